#include "conclevel/model/basics.h"

namespace conclevel {

Losses& Losses::operator+=(const Losses& other) {
  records += other.records;
  calls += other.calls;
  sleeps += other.sleeps;
  threads += other.threads;
  undecoded += other.undecoded;
  thread_state += other.thread_state;
  return *this;
}

}  // namespace conclevel
