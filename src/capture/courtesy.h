#pragma once

#include "src/capture/host.h"

namespace conclevel {

// The tracer's kinds of work, by how much it matters when they happen. Work that waits for a free
// CPU sees only the moments at which there is one.
enum class Urgency : std::uint8_t {
  chore,        // decoding, naming, analysis, attaching
  observation,  // a listing, a look, or the opening of a window
  timed,        // the end of a short window
};

// Decides, from how busy the machine is, which work gives way to other threads.
class Courtesy {
 public:
  // `hurried`: the program may be gone before a tracer that gives way has read it.
  Courtesy(Host& host, bool hurried) : host_(host), busy_(hurried ? kBusy : kLight) {}

  // The share of all CPUs that was in use, or wanted, in the last slice.
  void learn(double busy) { busy_ = busy; }
  // Whether hardly any of the tracer's work finds a CPU that would have been idle.
  bool machine_full() const { return busy_ > kFull; }

  // A thread takes a CPU from another as it wakes, so this comes before the sleep, if there is one.
  void before(Urgency work, double asleep = 0) {
    if (work == Urgency::chore && busy_ < kBusy) {
      host_.give_way(kPatienceForChores, asleep);
    } else if (work == Urgency::observation && busy_ < kLight) {
      host_.give_way(kPatienceForObservations, asleep);
    } else {
      host_.stop_giving_way();
    }
  }

 private:
  static constexpr double kLight = 0.5;  // below this, a CPU is free at most moments
  static constexpr double kBusy = 0.75;  // above this, work that gives way would only be late
  static constexpr double kFull = 0.9;
  // How long work may be kept from its CPU before it stops yielding.
  static constexpr double kPatienceForChores = 0.01;
  static constexpr double kPatienceForObservations = 0.001;

  Host& host_;
  double busy_;
};

}  // namespace conclevel
