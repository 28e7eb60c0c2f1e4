#include "conclevel/analysis/analyzer.h"

#include <algorithm>

#include "src/analysis/judge.h"
#include "src/analysis/phases.h"
#include "src/analysis/thresholds.h"

namespace conclevel {

struct Analyzer::Impl {
  TraceInfo info;
  Evidence whole;
  Evidence stretch;  // since the last entry in the log
  PhaseLog log;
};

Analyzer::Analyzer(TraceInfo info) : impl_(std::make_unique<Impl>(Impl{std::move(info)})) {}

Analyzer::~Analyzer() = default;

void Analyzer::add(const Snapshot& snapshot) {
  Impl& self = *impl_;
  fold(self.whole, snapshot, snapshot.processes);
  fold(self.stretch, snapshot, snapshot.processes);
  if (self.stretch.seconds < limit::kPhaseStep) return;
  self.log.add(self.stretch.start, judge(self.stretch, self.info, self.info.pid));
  self.stretch = {};
}

Report Analyzer::report() const {
  Report report = judge(impl_->whole, impl_->info, impl_->info.pid);
  report.phases = impl_->log.phases();
  if (!report.phases.empty() && report.state == State::classified) {
    report.confidence = std::min(report.confidence, Confidence::medium);
    report.summary += ", over phases that differ";
  }
  return report;
}

}  // namespace conclevel
