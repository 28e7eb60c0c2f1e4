#include "conclevel/capture/capture.h"

#include <poll.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cmath>
#include <limits>
#include <utility>

#include "conclevel/base/clock.h"
#include "conclevel/base/error.h"
#include "conclevel/probe/counters.h"
#include "conclevel/probe/requirements.h"
#include "conclevel/target/procfs.h"
#include "src/capture/look_pace.h"
#include "src/capture/roster.h"
#include "src/capture/windows.h"

namespace conclevel {
namespace {

// Objects count as new again this often, so that each stretch of a trace has stacks of its own.
constexpr unsigned kSlicesBetweenFreshStacks = 4;
// Unwinding is the dearest thing that the tracer does, and after the first slices it finds little
// that is new.
constexpr unsigned kEarlySlices = 6;
constexpr int kEarlyStacks = 16;
constexpr int kLaterStacks = 4;

Probe::Options probe_options(const CaptureOptions& options) {
  // Each CPU takes a descriptor, and so does each file of each busy process.
  rlimit files{};
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
  return {.all_processes = options.pids.empty() && options.cgroup.empty(),
          .follow_children = options.children || !options.cgroup.empty(),
          .verbose = options.verbose};
}

TraceInfo describe_trace(const CaptureOptions& options) {
  utsname system{};
  uname(&system);
  return {.version = CONCLEVEL_VERSION,
          .host = system.nodename,
          .kernel = system.release,
          .cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
          .emulated = cpu_is_emulated(),
          .exact = options.exact,
          .from_exec = options.from_exec,
          .combined = options.combined,
          .pid = options.pids.empty() ? 0 : options.pids.front(),
          .costs = options.costs,
          .notes = options.notes};
}

double budget_of(const CaptureOptions& options) {
  return options.exact ? std::numeric_limits<double>::infinity() : options.overhead;
}

size_t threads_in(const Snapshot& snapshot) {
  size_t threads = 0;
  for (const ProcessSlice& process : snapshot.processes) threads += process.threads.size();
  return threads;
}

// Sleeps until the time is up, a signal comes, or a descriptor is readable.
void doze(double seconds, int first_fd, int second_fd) {
  std::array<pollfd, 2> fds{{{first_fd, POLLIN, 0}, {second_fd, POLLIN, 0}}};
  const timespec timeout{static_cast<time_t>(seconds), std::lround(std::fmod(seconds, 1) * 1e9)};
  ppoll(fds.data(), fds.size(), &timeout, nullptr);
}

}  // namespace

struct Capture::Impl {
  explicit Impl(const CaptureOptions& options)
      : info(describe_trace(options)),
        open_ended(options.pids.empty() || !options.cgroup.empty()),
        probe(probe_options(options)),
        roster(probe, options),
        windows(probe, budget_of(options)),
        looks(budget_of(options)) {}

  void start_samples() {
    try {
      probe.start_samples(windows.sample_period());
      sample_period = windows.sample_period();
    } catch (const Error& error) {
      info.notes.push_back(std::string("Levels 0 to 2 cannot be seen: ") + error.what() + ".");
    }
  }

  // Gives the time of the next look.
  double look_if_due() {
    if (!roster.wants_looks()) return std::numeric_limits<double>::infinity();
    if (looks.due() <= monotonic_now()) {
      const double before = own_cpu_seconds();
      roster.look();
      looks.looked(monotonic_now(), own_cpu_seconds() - before);
    }
    return looks.due();
  }

  void wait_for_slice_end(const Interrupt& interrupt) {
    while (!(interrupt.requested && interrupt.requested())) {
      const double pause = windows.tend();
      if (pause <= 0) return;
      if (windows.need_attention()) {
        doze(pause, -1, interrupt.wake_fd);
        continue;
      }
      const double slice_due = monotonic_now() + pause;
      const double due = std::min(slice_due, look_if_due());
      roster.drain(slice_start_ns, times);
      if (!open_ended && roster.all_gone()) return;
      doze(std::max(0.0, due - monotonic_now()), probe.records_fd(), interrupt.wake_fd);
    }
  }

  void take_machine_time(Snapshot& snapshot) {
    const MachineTime before = std::exchange(machine, machine_time());
    if (before.busy == 0) return;
    snapshot.machine_busy = std::max(0.0, machine.busy - before.busy);
    snapshot.machine_stolen = std::max(0.0, machine.stolen - before.stolen);
  }

  TraceInfo info;
  bool open_ended;  // processes may join, so the trace does not end when the present ones have
  Probe probe;
  Roster roster;
  Windows windows;
  LookPace looks;
  std::optional<CounterSet> counters;
  double sample_period = 0;
  SliceTimes times;
  std::uint64_t slice_start_ns = 0;
  double own_cpu = 0;
  MachineTime machine;
  unsigned slices = 0;
};

Capture::Capture(const CaptureOptions& options) : impl_(std::make_unique<Impl>(options)) {
  Impl& self = *impl_;
  if (options.combined && options.pids.size() == 1) self.counters.emplace(options.pids.front());
  self.roster.enrol();
  self.info.started = unix_now();
  self.slice_start_ns = self.times.trace_start_ns = self.probe.now_ns();
  self.windows.start(self.slice_start_ns);
  self.roster.list(self.times);
  Snapshot baseline;
  self.roster.take(baseline);
  if (!self.open_ended && self.roster.empty()) {
    throw Error("the process exited before tracing began; start it with `conclevel run` instead");
  }
  self.windows.learn_own_cpu(0, threads_in(baseline));
  self.start_samples();
  self.probe.allow_stacks(kEarlyStacks, true);
  self.machine = machine_time();
  self.own_cpu = own_cpu_seconds();
}

Capture::~Capture() = default;

const TraceInfo& Capture::info() const {
  return impl_->info;
}

Snapshot Capture::next(double until, const Interrupt& interrupt) {
  Impl& self = *impl_;
  Snapshot snapshot{.start = elapsed(), .sample_period = self.sample_period};
  // A little over, so that rounding never leaves the caller a sliver of a slice to ask for.
  self.windows.begin(self.slice_start_ns, until - snapshot.start + 1e-6);
  self.wait_for_slice_end(interrupt);

  self.times.end_ns = self.probe.now_ns();
  snapshot.seconds = seconds_between(self.slice_start_ns, self.times.end_ns);
  self.times.switches_opened_ns = self.windows.end(self.times.end_ns, snapshot);
  self.roster.list(self.times);
  self.windows.settle();
  self.roster.drain(self.slice_start_ns, self.times);
  self.roster.harvest();
  self.roster.take(snapshot);
  self.take_machine_time(snapshot);
  if (self.counters) snapshot.counters = self.counters->take();

  self.slice_start_ns = self.times.end_ns;
  ++self.slices;
  self.probe.allow_stacks(self.slices < kEarlySlices ? kEarlyStacks : kLaterStacks,
                          self.slices % kSlicesBetweenFreshStacks == 0);
  self.roster.follow_cgroup();
  const double before = std::exchange(self.own_cpu, own_cpu_seconds());
  snapshot.own_cpu = self.own_cpu - before;
  self.windows.learn_own_cpu(snapshot.own_cpu - self.looks.take_spent(), threads_in(snapshot));
  return snapshot;
}

double Capture::elapsed() const {
  return seconds_between(impl_->times.trace_start_ns, impl_->slice_start_ns);
}

bool Capture::finished() const {
  return !impl_->open_ended && impl_->roster.empty();
}

void Capture::focus(Pid pid) {
  impl_->roster.focus(pid);
  impl_->slices = 0;
  impl_->probe.allow_stacks(kEarlyStacks, true);
}

void Capture::rest() {
  impl_->windows.rest();
}

}  // namespace conclevel
