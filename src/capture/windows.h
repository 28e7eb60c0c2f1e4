#pragma once

#include "conclevel/model/snapshot.h"
#include "src/capture/governor.h"
#include "src/capture/slice_times.h"

namespace conclevel {

// The tracer's other work would disturb a window that is shorter than this.
constexpr double kShortWindow = 0.02;

// Attaches and detaches the hot hooks as the governor says. Every window ends with its slice, so
// the listing of threads that follows finds the sleeps that were still going on.
class Windows {
 public:
  Windows(Probe& probe, double budget);

  double sample_period() const { return governor_.sample_period(); }

  // Measures what the hooks cost, and attaches them all. It comes before the clock starts, so that
  // a trace of a short program misses nothing.
  void attach();
  // Opens every window: what they cost is not yet known.
  void start(std::uint64_t now_ns);
  // Plans the slice that began at `start_ns`.
  void begin(std::uint64_t start_ns, double remaining);
  // Opens the windows that are due. Gives the seconds until there is more to do, or 0 if the slice
  // should end now.
  double tend(const std::function<void()>& before_attaching);
  // Whether other work should wait: it would disturb a short window, or keep us from detaching
  // hooks whose cost has not been checked yet.
  bool need_attention() const;
  // Whether the pause that tend() gave ends in a mere check of the hooks' cost, which may be late.
  bool only_checks_next() const { return only_checks_next_; }
  // Stops counting for this slice, and says when the switch window opened (0 if it did not).
  std::uint64_t end(std::uint64_t now_ns, Snapshot& snapshot);
  // Detaches what the next slice cannot afford. This is slow, so it comes after the listing.
  void settle();
  void learn(const OwnWork& work, double need_for_calls);
  void rest();

 private:
  struct Window {
    std::uint64_t opened_ns = 0;  // 0 while it is closed
    std::vector<CpuActivity> at_opening;
    bool available = true;
  };

  void open(cl_group group, std::uint64_t now_ns);
  void shut(cl_group group);

  Probe& probe_;
  double budget_;
  HookCost cost_;
  Governor governor_;
  SlicePlan plan_;
  std::uint64_t start_ns_ = 0;
  bool watching_closely_ = false;
  bool only_checks_next_ = false;
  double check_interval_ = 0;
  std::array<Window, CL_GROUPS> windows_;
  std::vector<CpuActivity> at_start_;
};

}  // namespace conclevel
