// The verdict's first line.
#include "src/analysis/explain/explain.h"

namespace conclevel {
namespace {

std::string standstill(const Finding& finding) {
  if (finding.pattern == Pattern::stuck_lock)
    return "a wait for " + finding.object.name + " does not end";
  std::string locks;
  for (const CycleStep& step : finding.cycle)
    locks += (locks.empty() ? "" : " and ") + step.lock.name;
  return fmt::format("{} can never get {}", counted(finding.cycle.size(), "thread"), locks);
}

std::string why_no_verdict(const Conclusions& all) {
  switch (all.verdict.doubt) {
    case Doubt::is_32bit:
      return "32-bit programs are not supported";
    case Doubt::stopped:
      return "the process is stopped; continue it and trace again";
    case Doubt::emulated:
      return "levels 0 to 2 look alike under CPU emulation, and none higher was seen";
    case Doubt::no_timer:
      return "levels 0 to 2 need timer samples, and none higher was seen";
    case Doubt::unreadable_code:
      return "its code could not be read, and no level above 2 was seen";
    case Doubt::few_samples:
      return fmt::format("it ran too little ({}); trace for longer",
                         counted(all.seen.evidence.samples, "sample"));
    case Doubt::short_trace:
      return "the trace was too short; trace for longer";
    case Doubt::unclassified:
      return "its threads wait for each other, for a lock or for work";
    default:
      return "no thread was seen";
  }
}

// What keeps a clean bill from being one; empty if nothing does.
std::string_view reservation(Doubt doubt) {
  if (doubt == Doubt::unclassified) return "much of its waiting could be for a lock or for work";
  if (doubt == Doubt::crowded) return "its threads queue for the CPUs, which may hide a lock";
  if (doubt == Doubt::paused) return "its runtime stops it for much of the time";
  if (doubt == Doubt::full_queue) return "some of its tasks are held up by a full queue";
  if (doubt == Doubt::unanswered)
    return "several tasks wait for a condition or a future that never came, so it may be hung";
  if (doubt == Doubt::timers) return "its tasks spend their time in sleeps, which may be polling";
  if (doubt == Doubt::tasks_unseen) return "waits between its tasks are out of sight";
  if (doubt == Doubt::busy_children)
    return "its child processes are at work; trace them with --children";
  if (doubt == Doubt::no_way_out)
    return "none of its threads waits for anything but another, so it may be hung";
  return "";
}

std::string_view limit_of_healthy(const Limiter& limiter) {
  if (limiter.kind == Limit::quota) return "a CPU quota throttles it";
  if (limiter.kind == Limit::imbalance) return "its threads' shares of the work are uneven";
  if (limiter.kind == Limit::io) return "it is limited by I/O";
  if (limiter.kind != Limit::thread) return "";
  return limiter.threads.size() > 1 ? "it is limited by a few busy threads"
                                    : "it is limited by one thread";
}

std::string clean_bill(const Conclusions& all, const Report& report) {
  std::string_view but = reservation(all.verdict.doubt);
  if (report.state == State::idle) {
    const TimeSplit& time = report.time;
    const bool on_io = time[Use::io] > time[Use::idle] + time[Use::sleep];
    const std::string idle =
        on_io ? "its threads wait for I/O" : "its threads sleep or wait for work";
    return but.empty() ? idle : fmt::format("{}, but {}", idle, but);
  }
  if (but.empty() || all.verdict.doubt == Doubt::full_queue) {
    const std::string_view limit = limit_of_healthy(*all.limiter);
    if (!limit.empty()) but = limit;
  }
  if (report.level == 1) {
    return but.empty() ? "healthy, its atomics are not contended"
                       : fmt::format("its atomics are not contended, but {}", but);
  }
  if (!but.empty()) return fmt::format("little synchronisation, but {}", but);
  return report.impact >= limit::kMaterialShare
             ? "no cost is large enough to set a level"
             : "healthy, little or no time goes to synchronisation";
}

}  // namespace

std::string culprit_phrase(const Finding& finding) {
  const std::string_view pattern = describe(finding.pattern);
  const bool by_site =
      finding.pattern == Pattern::yield_loop || finding.pattern == Pattern::thread_churn ||
      finding.pattern == Pattern::sleep_polling || finding.pattern == Pattern::blocked_worker;
  if (finding.pattern == Pattern::exhausted_pool)
    return fmt::format("{}: {}", pattern, finding.object.name);
  if (!by_site) return fmt::format("{} on {}", pattern, finding.object.name);
  return finding.sites.empty() ? std::string(pattern)
                               : fmt::format("{} in {}", pattern, describe(finding.sites.front()));
}

std::string summarise(const Conclusions& all, const Report& report) {
  if (report.state == State::inconclusive) return why_no_verdict(all);
  if (report.state == State::idle || (report.level && *report.level <= 1))
    return clean_bill(all, report);
  const Finding* finding = culprit_of(report);
  if (finding == nullptr) return "many small costs";
  return report.level ? culprit_phrase(*finding) : standstill(*finding);
}

}  // namespace conclevel
