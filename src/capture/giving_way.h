#pragma once

#include <sys/types.h>

#include <atomic>
#include <thread>

#include "conclevel/base/fd.h"

namespace conclevel {

// Lets any other thread take the CPU at once from the thread that made this object. A millisecond
// of the tracer's work would otherwise hold up whichever request wakes behind it.
//
// Such a thread gets next to nothing of a busy CPU, so a second one ends it after a few
// milliseconds. Where it could not safely be ended, it never begins.
class GivingWay {
 public:
  static constexpr double kLongest = 0.01;  // seconds

  GivingWay();
  GivingWay(const GivingWay&) = delete;
  ~GivingWay();

  bool possible() const { return guard_.joinable(); }
  void begin();
  void end();

 private:
  void set_timer(double seconds);

  pid_t thread_;
  bool begun_ = false;
  Fd timer_;
  std::atomic<bool> stopping_ = false;
  std::thread guard_;
};

}  // namespace conclevel
