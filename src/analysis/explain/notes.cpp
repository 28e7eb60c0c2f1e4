// Sentences of evidence about the whole, and notes on the verdict's limits.
#include "src/analysis/explain/explain.h"
#include "src/analysis/rules/phrases.h"

namespace conclevel {
namespace {

// Fewer threads than this in the run queue are the ordinary jostling of any machine.
constexpr double kNotableQueue = 0.25;
// A runtime's pauses are worth a sentence from this share of the time.
constexpr double kNotablePauses = 0.02;

using Sentences = std::vector<std::string>;

double notable_seconds(const Report& report) {
  return limit::kMaterialShare * std::max(report.active, limit::kIdleLoad * report.seconds);
}

Sentences activity(const Observed& seen, const Report& report) {
  if (report.state == State::idle || !report.kernel_share) {
    return {fmt::format("{} used {} of CPU time in {}.", counted(report.threads.size(), "thread"),
                        human_duration(report.cpu), human_duration(report.seconds))};
  }
  const auto rate = [&](const EventCount& event) {
    return seen.per_second(event.total.value_or(0));
  };
  const Events& events = report.events;
  const std::string calls =
      !events.yields.total
          ? ""
          : fmt::format("{}, {}, ",
                        counted(rate(events.futex_waits) + rate(events.futex_wakes), "futex call"),
                        counted(rate(events.yields), "yield"));
  return {fmt::format("It keeps {:.1f} CPUs busy, {} of that in the kernel.",
                      seen.per_second(report.cpu), human_share(*report.kernel_share)),
          fmt::format("Each second: {}{}, {} other switches.", calls,
                      counted(rate(events.voluntary_switches), "sleep"),
                      human_count(rate(events.involuntary_switches)))};
}

// A note on a file begins with its name. An interpreter needs no symbols once its frames can be
// read.
bool is_about_read_runtime(const Evidence& evidence, std::string_view note) {
  const std::string_view file = note.substr(0, note.find(' '));
  for (const auto& [pid, process] : evidence.processes) {
    for (const runtime::Runtime* runtime : process.runtimes) {
      if (process.looks > 0 && runtime->open_reader != nullptr &&
          runtime::matches(runtime->files, file))
        return true;
    }
  }
  return false;
}

void note_changes(const Observed& seen, const Report& report, Sentences& notes) {
  const Evidence& evidence = seen.evidence;
  const auto own = evidence.processes.find(report.pid);
  if (own != evidence.processes.end() && own->second.exited)
    notes.emplace_back("The process exited; the report covers the time until then.");
  if (evidence.events.execs > (seen.info.from_exec ? 1 : 0) && evidence.processes.size() == 1) {
    notes.emplace_back("The process ran exec; the report covers the programs before and after.");
  }
  if (evidence.names_changed)
    notes.emplace_back(
        "Some memory was put to a new use during the trace. Objects have their latest names.");
}

void note_limits(const Observed& seen, const Report& report, Sentences& notes) {
  const Evidence& evidence = seen.evidence;
  if (seen.info.emulated)
    notes.emplace_back(
        "Under CPU emulation samples miss atomics, so levels 0 to 2 cannot be told apart.");
  const auto is_32bit = [](const auto& entry) { return entry.second.is_32bit; };
  if (evidence.processes.size() > 1 && std::ranges::any_of(evidence.processes, is_32bit)) {
    notes.emplace_back("Some of the processes are 32-bit; their calls and code are not decoded.");
  }
  if (evidence.lost.calls > 0) {
    notes.emplace_back(
        "There were more futex words than the tables hold. The busiest were kept, and the totals "
        "of calls are too low.");
  }
  if (report.time[Use::unclassified] > notable_seconds(report)) {
    notes.push_back(fmt::format(
        "{} of waiting could be for a lock or for work, and is left out of the verdict.",
        human_duration(report.time[Use::unclassified])));
  }
  for (const runtime::Runtime* runtime : unseen_runtimes(evidence))
    notes.emplace_back(runtime->blind_spot);
}

}  // namespace

Sentences evidence_of_whole(const Conclusions& all, const Report& report) {
  const Observed& seen = all.seen;
  Sentences sentences = activity(seen, report);
  const double notable = notable_seconds(report);
  const auto threads = [&](Use use) { return seen.per_second(report.time[use]); };
  if (const auto& quota = seen.evidence.quota; quota && report.time[Use::throttled] > notable) {
    sentences.push_back(
        fmt::format("The quota of {:.2f} CPUs on cgroup {} throttles {:.1f} threads on average. "
                    "Raise it, or run fewer threads.",
                    quota->cpus, quota->cgroup, threads(Use::throttled)));
  }
  if (report.level != 5 && report.time[Use::queued] > notable &&
      threads(Use::queued) > kNotableQueue) {
    const std::string rival = rival_sentence(seen.evidence);
    sentences.push_back(fmt::format("On average {:.1f} threads are queued for a CPU.{}{}",
                                    threads(Use::queued), rival.empty() ? "" : " ", rival));
  }
  if (report.time[Use::polling] > notable) {
    sentences.push_back(
        fmt::format("{:.1f} CPUs go to wait loops that poll for work and hold up no other thread.",
                    threads(Use::polling)));
  }
  const double paused = paused_share(seen.evidence);
  if (paused >= kNotablePauses) {
    sentences.push_back(fmt::format(
        "For {} of the time its runtime stops every task, at safepoints or to collect garbage.",
        human_share(paused)));
  }
  return sentences;
}

Sentences notes_on(const Conclusions& all, const Report& report) {
  const Observed& seen = all.seen;
  Sentences notes;
  if (all.verdict.distorted_by_steal) {
    notes.push_back(
        fmt::format("The hypervisor took {} of the time that the CPUs wanted, so threads ran "
                    "together less than they would. Trace again when its host is less busy.",
                    human_share(report.stolen_share.value_or(0))));
  }
  note_changes(seen, report, notes);
  note_limits(seen, report, notes);
  for (const Claim& claim : all.attribution.others) {
    if (!claim.proposal.facts) continue;
    std::ranges::move(claim.proposal.facts->evidence({seen, nullptr, claim.cells, 0}),
                      std::back_inserter(notes));
  }
  std::ranges::copy_if(
      seen.evidence.notes, std::back_inserter(notes),
      [&](const std::string& note) { return !is_about_read_runtime(seen.evidence, note); });
  notes.insert(notes.end(), seen.info.notes.begin(), seen.info.notes.end());
  std::set<std::string> said;
  std::erase_if(notes, [&](const std::string& note) { return !said.insert(note).second; });
  return notes;
}

}  // namespace conclevel
