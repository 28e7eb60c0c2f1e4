#include "conclevel/analysis/analyzer.h"

#include <algorithm>

#include "src/analysis/classify.h"
#include "src/analysis/phases.h"
#include "src/analysis/thresholds.h"
#include "src/analysis/timeline.h"

namespace conclevel {

struct Analyzer::Impl {
  TraceInfo info;
  Evidence whole;
  Evidence stretch;  // since the last entry in the log
  PhaseLog log;
  TimelineLog timeline;
};

Analyzer::Analyzer(TraceInfo info) : impl_(std::make_unique<Impl>(Impl{std::move(info)})) {
  impl_->stretch.stack_store = impl_->whole.stack_store;
}

Analyzer::~Analyzer() = default;

void Analyzer::add(const Snapshot& snapshot) {
  Impl& self = *impl_;
  accumulate(self.whole, snapshot, snapshot.processes);
  accumulate(self.stretch, snapshot, snapshot.processes);
  if (self.stretch.seconds < limit::kPhaseStep) return;
  const Report stretch = classify_briefly(self.stretch, self.info);
  self.log.add(self.stretch.start, stretch);
  self.timeline.add(stretch);
  self.stretch = {.stack_store = self.whole.stack_store};
}

Report Analyzer::report() const {
  Report report = classify(impl_->whole, impl_->info, impl_->info.pid);
  report.phases = impl_->log.phases();
  TimelineLog timeline = impl_->timeline;
  if (impl_->stretch.seconds > 0) timeline.add(classify_briefly(impl_->stretch, impl_->info));
  report.timeline = timeline.timeline();
  if (!report.phases.empty() && report.state == State::classified) {
    report.confidence = std::min(report.confidence, Confidence::medium);
    report.summary += ", over phases that differ";
  }
  return report;
}

}  // namespace conclevel
