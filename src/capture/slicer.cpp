#include "src/capture/slicer.h"

#include <limits>
#include <utility>

#include "conclevel/base/error.h"
#include "src/capture/observing_needs.h"

namespace conclevel {
namespace {

// What two busy CPUs give in a slice, for want of a first one to go by.
constexpr Count kLikelySamples = 250;

// Records are cheaper in batches, so a wake-up for a look leaves them unless they are this old.
constexpr double kRecordsMayWait = 0.05;

double budget_of(const CaptureOptions& options) {
  return options.exact ? std::numeric_limits<double>::infinity() : options.overhead;
}

size_t threads_in(const Snapshot& snapshot) {
  size_t threads = 0;
  for (const ProcessSlice& process : snapshot.processes) threads += process.threads.size();
  return threads;
}

}  // namespace

Slicer::Slicer(Probe& probe, Host& host, const CaptureOptions& options)
    : probe_(probe),
      host_(host),
      open_ended_(options.pids.empty() || !options.cgroup.empty()),
      processes_(probe, host, options, budget_of(options)),
      windows_(probe, budget_of(options)),
      looks_(budget_of(options)),
      courtesy_(host, options.from_exec) {
  processes_.open_targets();
  courtesy_.before(Urgency::timed);
  windows_.attach();
  processes_.mark_targets();
  times_.start_ns = times_.trace_start_ns = probe_.now_ns();
  windows_.start(times_.start_ns);
  probe_.allow_stacks(stack_allowance(0, kLikelySamples), true);
  start_samples();
  processes_.list(times_);
  Snapshot baseline;
  processes_.take(baseline);
  if (finished()) {
    throw Error("the process exited before tracing began; start it with `conclevel run` instead");
  }
  windows_.learn({.threads = threads_in(baseline)}, 1);
  machine_ = host_.machine_time();
  own_cpu_ = host_.own_cpu_seconds();
}

void Slicer::start_samples() {
  try {
    probe_.start_samples(windows_.sample_period());
    sample_period_ = windows_.sample_period();
  } catch (const Error& error) {
    notes_.push_back(std::string("Levels 0 to 2 cannot be seen: ") + error.what() + ".");
  }
}

bool Slicer::look_if_due() {
  if (next_look() > now()) return false;
  courtesy_.before(Urgency::observation);
  const double before = host_.own_cpu_seconds();
  processes_.look();
  looks_.looked(now(), host_.own_cpu_seconds() - before);
  return true;
}

double Slicer::next_look() {
  return processes_.wants_looks() ? looks_.due() : std::numeric_limits<double>::infinity();
}

void Slicer::drain() {
  processes_.drain(times_);
  drained_ = now();
}

void Slicer::wait_for_slice_end(const Capture::Interrupt& interrupt) {
  while (!(interrupt.requested && interrupt.requested())) {
    const double pause = windows_.tend([&] { courtesy_.before(Urgency::chore); });
    if (pause <= 0) return;
    if (windows_.need_attention()) {
      courtesy_.before(Urgency::timed);
      probe_.wait(pause, false, interrupt.wake_fd);
      continue;
    }
    const double windows_due = now() + pause;
    if (!look_if_due() || now() - drained_ >= kRecordsMayWait) {
      courtesy_.before(Urgency::chore);
      drain();
    }
    if (!open_ended_ && processes_.all_gone()) return;
    const double look_due = next_look();
    const double asleep = std::max(0.0, std::min(windows_due, look_due) - now());
    const bool only_checks = windows_due < look_due && windows_.only_checks_next();
    courtesy_.before(only_checks ? Urgency::chore : Urgency::observation, asleep);
    probe_.wait(asleep, true, interrupt.wake_fd);
  }
}

void Slicer::take_machine_time(Snapshot& snapshot) {
  const MachineTime before = std::exchange(machine_, host_.machine_time());
  if (before.busy == 0) return;
  snapshot.machine_busy = std::max(0.0, machine_.busy - before.busy);
  snapshot.machine_stolen = std::max(0.0, machine_.stolen - before.stolen);
  courtesy_.learn((snapshot.machine_busy + snapshot.machine_stolen) /
                  (host_.cpus() * snapshot.seconds));
}

// perf stops a timer that fires too often between two scheduler ticks, as on a CPU that has none,
// and starts it again at any moment. One late interrupt looks the same, so it takes two slices.
void Slicer::keep_samples_in_phase() {
  if (sample_period_ == 0) return;
  const bool apart = !samples_in_phase(probe_.activity(), sample_period_, times_.start_ns);
  const bool still_apart = apart && out_of_phase_;
  out_of_phase_ = apart && !still_apart;
  if (still_apart) probe_.restart_samples();
}

void Slicer::prepare_next_slice(Snapshot& snapshot) {
  keep_samples_in_phase();
  times_.start_ns = times_.end_ns;
  ++slices_;
  processes_.follow_cgroup();
  const double before = std::exchange(own_cpu_, host_.own_cpu_seconds());
  snapshot.own_cpu = own_cpu_ - before;
  const bool full = courtesy_.machine_full();
  looks_.slice_ended(snapshot.seconds, looks_matter(snapshot, full), full);
  const OwnWork work{.cpu = snapshot.own_cpu - looks_.take_spent(),
                     .threads = threads_in(snapshot),
                     .age = elapsed(),
                     .machine_full = full,
                     .looks_quiet = processes_.wants_looks() && !looks_.eager()};
  windows_.learn(work, need_for_calls(snapshot));
  probe_.allow_stacks(stack_allowance(slices_, processes_.samples_in_focus(), work.sparing()),
                      wants_fresh_stacks(slices_));
}

Snapshot Slicer::next(double until, const Capture::Interrupt& interrupt) {
  Snapshot snapshot{.start = elapsed(), .sample_period = sample_period_};
  // A little over, so that rounding never leaves the caller a sliver of a slice to ask for.
  windows_.begin(times_.start_ns, until - snapshot.start + 1e-6);
  wait_for_slice_end(interrupt);

  times_.end_ns = probe_.now_ns();
  snapshot.seconds = seconds_between(times_.start_ns, times_.end_ns);
  times_.switches_opened_ns = windows_.end(times_.end_ns, snapshot);
  // A sleep that ends between the window and the listing is lost, and a short window has few.
  const bool few_sleeps = snapshot.switch_window > 0 && snapshot.switch_window < kShortWindow;
  courtesy_.before(few_sleeps ? Urgency::timed : Urgency::observation);
  processes_.list(times_);
  courtesy_.before(Urgency::chore);  // as is what the caller does until the next slice
  windows_.settle();
  drain();
  processes_.harvest();
  processes_.take(snapshot);
  take_machine_time(snapshot);
  prepare_next_slice(snapshot);
  return snapshot;
}

void Slicer::rest() {
  courtesy_.before(Urgency::timed);
  windows_.rest();
}

void Slicer::focus(Pid pid) {
  processes_.focus(pid);
  slices_ = 0;
  looks_.start_afresh();
  probe_.allow_stacks(stack_allowance(0, kLikelySamples), true);
}

}  // namespace conclevel
