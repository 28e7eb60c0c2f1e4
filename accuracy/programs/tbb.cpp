// Cases built on oneTBB. The number after a mutex's mode is the number of threads.
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/queuing_mutex.h>
#include <oneapi/tbb/spin_mutex.h>
#include <oneapi/tbb/task_group.h>

#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

template <class Mutex>
struct alignas(128) Total {
  Mutex lock;
  long value = 0;

  void add() {
    const typename Mutex::scoped_lock held(lock);
    ++value;
  }
};

template <class Mutex>
void one_total() {
  static Total<Mutex> total;
  threads(argument, [](int) { total.add(); });
}

template <class Mutex>
void own_totals() {
  threads(argument, [](int) {
    thread_local Total<Mutex> total;
    total.add();
  });
}

void parallel_loop(int /*worker*/) {
  tbb::parallel_for(0, 1000, [](int) { compute(50); });
}

// The workers that these tasks start stay parked for good.
void rest_after_tasks() {
  tbb::task_group group;
  for (int i = 0; i < 4; ++i) group.run([] { usleep(5000); });
  group.wait();
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"spin", one_total<tbb::spin_mutex>},
                   {"spin-own", own_totals<tbb::spin_mutex>},
                   {"queuing", one_total<tbb::queuing_mutex>},
                   {"queuing-own", own_totals<tbb::queuing_mutex>},
                   {"parallel-for", [] { threads(1, parallel_loop, 1000); }},
                   {"idle", rest_after_tasks},
               });
}
