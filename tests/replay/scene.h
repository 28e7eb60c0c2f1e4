#pragma once

#include <functional>
#include <random>

#include "conclevel/analysis/analyzer.h"

namespace conclevel::test {

// What a thread does for a share of its time.
struct Doing {
  double share;
  Sample sample;
};
Doing computing(double share);
Doing accessing(double share, Access access, Address address, Address code = 0x1000);
Doing calling(double share, Call call, Address object = 0);

// One second of a made-up process on two CPUs, with every hook attached throughout. Threads come
// into being when they are first mentioned.
class Scene {
 public:
  static constexpr Pid kPid = 100;
  static constexpr double kPeriod = 0.002;
  static constexpr std::uint32_t kLooks = 25;

  explicit Scene(unsigned seed = 1);

  // The thread has the CPU between these times. Its samples are drawn at random from `mix`.
  Scene& runs(Pid tid, int cpu, const std::vector<Doing>& mix, double from = 0, double to = 1);
  // Likewise, with a function of the tick's number.
  Scene& runs(Pid tid, int cpu, const std::function<Sample(int)>& at_tick);
  Scene& queued(Pid tid, double seconds, Count preemptions = 100);
  Scene& calls(const CallTally& tally);
  Scene& sleeps(SleepTally tally);
  Scene& yields(Pid tid, Count count, Count switching);
  // In one sleep from start to end.
  Scene& asleep(Pid tid, OpenWait wait);
  Scene& names(Address address, const std::string& name);
  Scene& stack(Pid tid, StackRole role, Call call, Address object, const Stack& frames);

  // A sample's stack, for all of this thread's plain samples so far.
  Scene& runs_in(Pid tid, const Stack& frames);
  // The same in each of `kLooks` looks. The task's age grows with them, unless it has turns.
  Scene& seen(TaskSample sample, const Stack& frames);
  Scene& uses(const std::vector<std::string>& runtimes);

  StackId add_stack(const Stack& frames);
  ThreadSlice& thread(Pid tid);
  ProcessSlice& process() { return snapshot.processes.front(); }
  Report report() const;

  TraceInfo info;
  Snapshot snapshot;

 private:
  std::mt19937 random_;
};

Frame own(const std::string& function, int line);
Frame in_library(const std::string& function);
bool has(const Report& report, Pattern pattern);

// Scenes that several tests use. `word` is where their lock or counter is.
Scene hot_mutex(unsigned seed = 1, Address word = 0x5000);
Scene convoy(unsigned seed = 1, Address word = 0x5000);
Scene shared_counter(unsigned seed = 1, Address word = 0x5000);
Scene spin_lock(bool oversubscribed, unsigned seed = 1, Address word = 0x5000);
Scene needless_wakes(unsigned seed = 1, Address word = 0x5000);
Scene plain_compute(unsigned seed = 1);

// Threads that each hold one of `size` items for `hold` seconds, and then queue again.
struct Ring {
  int threads = 8;
  int size = 1;
  double hold = 0.002;
  Call holder_sleeps_in = Call::none;  // Call::none if it computes
  bool on_mutex = true;                // else each waits on a condition variable of its own
  int cpus = 2;
};
Scene ring(const Ring& shape);

}  // namespace conclevel::test
