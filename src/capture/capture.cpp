#include "conclevel/capture/capture.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "conclevel/base/clock.h"
#include "conclevel/probe/counters.h"
#include "conclevel/probe/requirements.h"
#include "src/capture/slicer.h"

namespace conclevel {
namespace {

Probe::Options probe_options(const CaptureOptions& options) {
  return {.all_processes = options.pids.empty() && options.cgroup.empty(),
          .follow_children = options.children || !options.cgroup.empty(),
          .one_report = options.combined,
          .verbose = options.verbose};
}

// Loading is by far the tracer's longest stretch of work. A signal makes the kernel's verifier
// start again, so it has no yields.
std::unique_ptr<Probe> load_giving_way(Host& host, const CaptureOptions& options) {
  host.give_way(0, 0);
  return load_probe(probe_options(options));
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

std::optional<CounterSet> counters_for(const CaptureOptions& options) {
  if (!options.combined || options.pids.size() != 1) return std::nullopt;
  return CounterSet(options.pids.front());
}

}  // namespace

struct Capture::Impl {
  explicit Impl(const CaptureOptions& options)
      : info(describe_trace(options)),
        host(this_host(options.debuginfod)),
        probe(load_giving_way(*host, options)),
        counters(counters_for(options)),
        slicer(*probe, *host, options) {}

  TraceInfo info;
  std::unique_ptr<Host> host;
  std::unique_ptr<Probe> probe;
  std::optional<CounterSet> counters;
  Slicer slicer;
};

Capture::Capture(const CaptureOptions& options) : impl_(std::make_unique<Impl>(options)) {
  TraceInfo& info = impl_->info;
  info.started = unix_now() - impl_->slicer.age();
  info.notes.insert(info.notes.end(), impl_->slicer.notes().begin(), impl_->slicer.notes().end());
}

Capture::~Capture() = default;

const TraceInfo& Capture::info() const {
  return impl_->info;
}

Snapshot Capture::next(double until, const Interrupt& interrupt) {
  Snapshot snapshot = impl_->slicer.next(until, interrupt);
  if (impl_->counters) snapshot.counters = impl_->counters->take();
  return snapshot;
}

double Capture::elapsed() const {
  return impl_->slicer.elapsed();
}

bool Capture::finished() const {
  return impl_->slicer.finished();
}

void Capture::focus(Pid pid) {
  impl_->slicer.focus(pid);
}

void Capture::rest() {
  impl_->slicer.rest();
}

}  // namespace conclevel
