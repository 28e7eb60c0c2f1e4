#include "src/analysis/detectors/detectors.h"
#include "src/analysis/judge.h"

namespace conclevel {
namespace {

void comment_on_activity(const Case& c, Report& report) {
  if (report.state == State::idle || report.kernel_share == std::nullopt) {
    report.evidence.push_back(
        fmt::format("{} used {} of CPU time in {}.", counted(report.threads.size(), "thread"),
                    human_duration(report.cpu), human_duration(report.seconds)));
    return;
  }
  report.evidence.push_back(fmt::format("It keeps {:.1f} CPUs busy, {} of that in the kernel.",
                                        c.per_second(report.cpu),
                                        human_share(*report.kernel_share)));
  const auto rate = [&](const EventCount& event) { return c.per_second(event.total.value_or(0)); };
  const Events& events = report.events;
  std::string rates = "Each second: ";
  if (events.yields.total) {
    rates += fmt::format("{}, {}, ",
                         counted(rate(events.futex_waits) + rate(events.futex_wakes), "futex call"),
                         counted(rate(events.yields), "yield"));
  }
  report.evidence.push_back(rates + fmt::format("{}, {} other switches.",
                                                counted(rate(events.voluntary_switches), "sleep"),
                                                human_count(rate(events.involuntary_switches))));
}

// What takes time without raising the level.
void comment_on_delays(const Case& c, Report& report) {
  const double notable =
      limit::kMaterialShare * std::max(report.active, limit::kIdleLoad * report.seconds);
  const auto threads = [&](Use use) { return c.per_second(report.time[use]); };
  if (c.evidence.quota && report.time[Use::throttled] > notable) {
    report.evidence.push_back(fmt::format(
        "The quota of {:.2f} CPUs on cgroup {} throttles {:.1f} threads on average. Raise it, or "
        "run fewer threads.",
        c.evidence.quota->cpus, c.evidence.quota->cgroup, threads(Use::throttled)));
  }
  if (report.level != 5 && report.time[Use::queued] > std::max(notable, report.seconds / 4)) {
    const std::string rival = rival_sentence(c.evidence);
    report.evidence.push_back(fmt::format("On average {:.1f} threads are queued for a CPU.{}{}",
                                          threads(Use::queued), rival.empty() ? "" : " ", rival));
  }
  if (report.time[Use::polling] > notable) {
    report.evidence.push_back(
        fmt::format("{:.1f} CPUs go to wait loops that poll for work and hold up no other thread.",
                    threads(Use::polling)));
  }
  if (report.time[Use::unclassified] > notable) {
    report.notes.push_back(fmt::format(
        "{} of waiting could be for a lock or for work, and is left out of the verdict.",
        human_duration(report.time[Use::unclassified])));
  }
}

void note_limits(const Case& c, Report& report) {
  const Evidence& evidence = c.evidence;
  auto& notes = report.notes;
  if (evidence.exited.contains(report.pid)) {
    notes.emplace_back("The process exited; the report covers the time until then.");
  }
  if (evidence.events.execs > (c.info.from_exec ? 1 : 0) && evidence.processes.size() == 1) {
    notes.emplace_back("The process ran exec; the report covers the programs before and after.");
  }
  if (c.info.emulated) {
    notes.emplace_back(
        "Under CPU emulation samples miss atomics, so levels 0 to 2 cannot be told apart.");
  }
  if (evidence.narrow && evidence.processes.size() > 1) {
    notes.emplace_back("Some of the processes are 32-bit; their calls and code are not decoded.");
  }
  if (evidence.lost.calls > 0) {
    notes.emplace_back(
        "There were more futex words than the tables hold. The busiest were kept, and the totals "
        "of calls are too low.");
  }
  for (const Runtime* runtime : runtimes_of(evidence)) {
    if (!runtime->note.empty()) notes.emplace_back(runtime->note);
  }
  notes.insert(notes.end(), c.notes.begin(), c.notes.end());
  notes.insert(notes.end(), evidence.notes.begin(), evidence.notes.end());
  notes.insert(notes.end(), c.info.notes.begin(), c.info.notes.end());
}

}  // namespace

void comment(const Case& c, Report& report) {
  comment_on_activity(c, report);
  comment_on_delays(c, report);
  note_limits(c, report);
}

}  // namespace conclevel
