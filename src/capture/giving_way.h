#pragma once

#include <atomic>
#include <ctime>
#include <optional>

namespace conclevel {

// Lets other threads have the CPU of the thread that made this object. A millisecond of the
// tracer's work would otherwise hold up whichever request wakes behind it.
//
// While it gives way, the thread preempts nobody, asks to be preempted by whoever wakes, and yields
// every 0.2 ms in case it was not. SCHED_IDLE will not do: it counts only among the threads of one
// cgroup or session, yet draws the wake-ups of all others to its CPU.
class GivingWay {
 public:
  GivingWay();
  GivingWay(const GivingWay&) = delete;
  ~GivingWay();

  // It stops yielding once it has been off the CPU for `patience` seconds, not counting the
  // `asleep` for which it is about to wait. A signal prompts each yield, so work that a signal
  // would spoil needs a patience of 0.
  void begin(double patience, double asleep = 0);
  void end();

 private:
  static void on_timer(int signal);
  void yield();
  void set_timer(double seconds);

  bool ordinary_;  // a policy that the user chose is left alone
  bool begun_ = false;
  std::optional<timer_t> timer_;
  std::atomic<double> most_time_away_ = 0;
  std::atomic<double> due_ = 0;
  std::atomic<double> least_lateness_ = 0;  // of a signal; 0 until one has come
};

}  // namespace conclevel
