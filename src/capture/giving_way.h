#pragma once

#include <sys/types.h>

#include <atomic>
#include <ctime>
#include <thread>

#include "conclevel/base/fd.h"

namespace conclevel {

// Lets any other thread take the CPU at once from the thread that made this object. A millisecond
// of the tracer's work would otherwise hold up whichever request wakes behind it.
//
// Such a thread gets next to nothing of a busy CPU, so a second one ends it once it has got little
// for a while. Where it could not safely be ended, it never begins.
class GivingWay {
 public:
  GivingWay();
  GivingWay(const GivingWay&) = delete;
  ~GivingWay();

  bool possible() const { return guard_.joinable(); }
  // `patience`: the seconds for which it may be starved. `asleep`: those for which it is about to
  // wait, and so needs no CPU.
  void begin(double patience, double asleep = 0);
  void end();

 private:
  void set_timer(double seconds);
  void guard();

  pid_t thread_;
  clockid_t thread_clock_{};
  bool begun_ = false;
  Fd timer_;
  std::atomic<double> patience_ = 0;
  std::atomic<double> cpu_at_timer_ = 0;
  std::atomic<bool> stopping_ = false;
  std::thread guard_;
};

}  // namespace conclevel
