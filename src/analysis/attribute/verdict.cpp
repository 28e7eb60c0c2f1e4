#include "src/analysis/attribute/verdict.h"

#include <cmath>

namespace conclevel {
namespace {

// In a shorter trace a busy program may happen to be asleep.
constexpr double kShortestIdleTrace = 0.05;
// A verdict has high confidence if it survives this many standard errors, and medium if one.
constexpr double kSureErrors = 3;
// More than this share of the evidence lost, or undecoded, could hide a material finding.
constexpr double kTolerableLoss = 0.10;
// A hypervisor that takes this much of the CPUs' time changes how threads meet: one runs alone, or
// waits for a holder that seems to be running. At the second, they hardly run together.
constexpr double kDistortingSteal = 0.20;
constexpr double kHeavySteal = 0.40;
// The kernel counts busy and stolen time in hundredths of a second, so less than this says nothing.
constexpr double kMeasurableCpu = 0.2;
// Unexplained waits of this many threads, or this share of active time, could be the main cost.
constexpr double kUnexplainedWaiters = 0.5;
constexpr double kUnexplainedShare = 0.5;
// A collector that is tuned well stops its program for a few per cent of the time.
constexpr double kLongPauses = 0.25;
constexpr double kLightLoad = 2 * limit::kIdleLoad;
// One such task is the main thread, or housekeeping.
constexpr double kSeveralWaiters = 1.5;
constexpr int kFirstBugLevel = 3;

class Judge {
 public:
  Judge(const Observed& seen, const Attribution& attribution, const TimeAccount& account)
      : seen_(seen),
        evidence_(seen.evidence),
        claims_(attribution.claims),
        account_(account),
        time_(account.whole),
        active_(time_.active()) {
    for (int level = 1; level < kLevels; ++level) {
      levels_.at(level - 1) = {ratio(time_[static_cast<Use>(level - 1)], active_), level};
    }
    std::ranges::sort(levels_, std::greater{});
    for (const Claim& claim : attribution.others)
      put_down_to_cpus_ += claim.proposal.use == Use::queued ? claim.seconds : 0;
  }

  Verdict decide() && {
    const double impact = std::min(1.0, ratio(time_.lost(), active_));
    verdict_.doubt = why_unobserved();
    if (verdict_.doubt != Doubt::none) return verdict_;
    if (decide_standstill()) {
      verdict_.impact = impact;
      return verdict_;
    }
    const double demand = active_ + time_[Use::queued] + time_[Use::throttled];
    if (demand <= limit::kIdleLoad * evidence_.seconds) {
      decide_quiet();
    } else {
      decide_level(impact);
    }
    return verdict_;
  }

 private:
  void limit_to(Confidence most) { verdict_.confidence = std::min(verdict_.confidence, most); }

  template <typename Predicate>
  std::optional<size_t> first_claim(Predicate wanted) const {
    const auto found = std::ranges::find_if(claims_, wanted, &Claim::proposal);
    return found == claims_.end() ? std::nullopt : std::optional<size_t>(found - claims_.begin());
  }

  // Whether a gap between two shares of active time, which add up to `both`, survives the sampling
  // error. Only CPU time is sampled; waits are measured.
  Confidence survives(double gap, double both) const {
    const double sampled = std::min(1.0, ratio(seen_.cpu, active_));
    const double error =
        std::sqrt(both * sampled / std::max(1.0, evidence_.samples)) * std::sqrt(sampled);
    if (gap >= kSureErrors * error) return Confidence::high;
    return gap >= error ? Confidence::medium : Confidence::low;
  }

  // The costliest level, if synchronisation matters at all. Levels 3 to 5 accuse the program of a
  // bug, so they must be material without the help of its atomics, and by more than a sampling
  // error.
  int material_level() const {
    double bugs = 0;
    double atomics = 0;
    for (const auto& [share, level] : levels_) (level >= kFirstBugLevel ? bugs : atomics) += share;
    if ((bugs + atomics) * active_ < limit::kIdleLoad * evidence_.seconds) return 0;
    const bool accused = bugs > limit::kMaterialShare &&
                         survives(bugs - limit::kMaterialShare, bugs) != Confidence::low;
    for (const auto& [share, level] : levels_) {
      if (level >= kFirstBugLevel ? accused
                                  : atomics + (accused ? bugs : 0) >= limit::kMaterialShare)
        return level;
    }
    return 0;
  }

  // Time that could not be classified, or was lost, might have tipped the verdict by this margin.
  Confidence despite_gaps(double margin) const {
    const Losses& lost = evidence_.lost;
    double events = evidence_.samples;
    for (const WaitGroup& group : seen_.groups) events += group.total.seen_events;
    const bool leaky = lost.records + evidence_.undecoded > kTolerableLoss * evidence_.samples ||
                       lost.calls + lost.sleeps + lost.thread_state > kTolerableLoss * events ||
                       lost.threads > 0;
    return leaky || ratio(time_[Use::unclassified], active_) > margin ? Confidence::medium
                                                                      : Confidence::high;
  }

  // One busy thread behaves the same however often its CPU is taken away. Nor does steal cast doubt
  // on levels 4 and 5: their waits are measured, and waking an idle CPU itself counts as steal.
  void allow_for_steal() {
    const auto& threads = account_.threads;
    const auto busy = std::ranges::count_if(threads, [&](const ThreadRow& thread) {
      return thread.cpu >= limit::kMaterialShare * seen_.cpu / threads.size();
    });
    const double stolen = stolen_share(evidence_).value_or(0);
    if (busy < 2 || verdict_.level >= 4 || stolen < kDistortingSteal) return;
    limit_to(stolen >= kHeavySteal ? Confidence::low : Confidence::medium);
    verdict_.distorted_by_steal = true;
  }

  bool decide_standstill() {
    for (const auto& one : {std::pair{Pattern::deadlock, State::deadlock},
                            std::pair{Pattern::stuck_lock, State::stuck}}) {
      verdict_.claim =
          first_claim([&](const Proposal& proposal) { return proposal.pattern == one.first; });
      if (!verdict_.claim) continue;
      verdict_.state = one.second;
      verdict_.confidence = claims_[*verdict_.claim].confidence;
      return true;
    }
    return false;
  }

  Doubt why_unobserved() const {
    double stopped = 0;
    for (const auto& [tid, thread] : evidence_.threads) stopped += thread.stopped;
    if (evidence_.threads.empty()) return Doubt::no_threads;
    if (std::ranges::all_of(evidence_.processes,
                            [](const auto& one) { return one.second.is_32bit; }))
      return Doubt::is_32bit;
    const bool frozen = stopped > 0 && active_ < limit::kIdleLoad * evidence_.seconds &&
                        stopped >= limit::kMost * time_.total();
    return frozen ? Doubt::stopped : Doubt::none;
  }

  // Why levels 0 to 2 cannot be told apart, or a higher one may have gone unseen.
  Doubt why_blind() const {
    double undecoded_cpu = 0;
    for (const auto& [tid, thread] : evidence_.threads)
      undecoded_cpu += thread.is_32bit ? thread.running : 0;
    if (undecoded_cpu > limit::kMaterialShare * seen_.cpu) return Doubt::is_32bit;
    if (seen_.info.emulated) return Doubt::emulated;
    if (evidence_.ticks == 0) return Doubt::no_timer;
    if (!seen_.sees_instructions()) return Doubt::unreadable_code;
    // On so little of a CPU, a cost would have to take most of it to set a level, and a few samples
    // show that.
    const bool light = evidence_.samples > 0 && seen_.per_second(seen_.cpu) < kLightLoad;
    return evidence_.samples < limit::kFewestSamples && !light ? Doubt::few_samples : Doubt::none;
  }

  // Nothing but a signal or another process can end such waits.
  bool has_no_way_out() const {
    return std::ranges::all_of(evidence_.threads, [](const auto& entry) {
      const ThreadEvidence& thread = entry.second;
      return thread.wait && thread.wait->call == Call::futex && !thread.wait->timed &&
             thread.voluntary == 0;
    });
  }

  // A clean bill needs evidence too.
  void doubt_clean_bill() {
    const auto is_child = [](const auto& entry) { return entry.second.descendant; };
    if (paused_share(evidence_) >= kLongPauses) {
      verdict_.doubt = Doubt::paused;
    } else if (time_[Use::unclassified] > kUnexplainedShare * active_ &&
               verdict_.state != State::idle) {
      verdict_.doubt = Doubt::unclassified;
      limit_to(Confidence::low);
    } else if (put_down_to_cpus_ > limit::kMaterialShare * active_ &&
               seen_.per_second(time_[Use::queued]) >= 1 && verdict_.state != State::idle) {
      verdict_.doubt = Doubt::crowded;
    } else if (verdict_.state == State::idle && std::ranges::any_of(evidence_.rivals, is_child)) {
      verdict_.doubt = Doubt::busy_children;
    } else if (has_unseen_tasks() && !is_saturated()) {
      verdict_.doubt = Doubt::tasks_unseen;
    } else if (has_no_way_out()) {
      verdict_.doubt = Doubt::no_way_out;
    } else if (!is_busy()) {
      verdict_.doubt = doubt_from_waits();
    }
    if (verdict_.doubt != Doubt::none) limit_to(Confidence::medium);
  }

  // Waits that are no finding, and that a stalled service has as well as a healthy one.
  Doubt doubt_from_waits() const {
    for (const WaitGroup& group : seen_.groups) {
      const double waiters = seen_.per_second(group.seconds());
      const bool moves = group.total.all.sleeps + group.handovers() > 0;
      if (group.reason == Reason::full_queue && waiters >= kUnexplainedWaiters)
        return Doubt::full_queue;
      if (!group.tasks || group.known != nullptr || waiters < kSeveralWaiters) continue;
      const auto sites = sites_of(evidence_, group.where);
      if (sites.empty() || sites.front().library) continue;
      if (group.tasks->activity == Activity::condition && !moves) return Doubt::unanswered;
      if (group.role == Role::timer && moves) return Doubt::timers;
    }
    return Doubt::none;
  }

  bool has_unseen_tasks() const {
    const auto hides = [](const auto& entry) { return entry.second.tasks_hidden; };
    return !unseen_runtimes(evidence_).empty() || std::ranges::any_of(evidence_.processes, hides);
  }

  // Tasks that hold each other up leave their threads idle.
  bool is_busy() const {
    return seen_.per_second(seen_.cpu + time_[Use::queued]) >= limit::kSaturated;
  }

  // Tasks that take turns under a lock keep one CPU busy, on whichever thread is free.
  bool is_saturated() const {
    const int cpus = seen_.allowed_cpus();
    const auto never_rests = [&](const auto& entry) {
      return seen_.busy_share(entry.first) >= limit::kSaturated;
    };
    return seen_.per_second(seen_.cpu + time_[Use::queued]) >= limit::kSaturated * cpus ||
           std::ranges::any_of(evidence_.threads, never_rests);
  }

  void decide_quiet() {
    if (evidence_.seconds < kShortestIdleTrace) {
      verdict_.doubt = Doubt::short_trace;
    } else if (seen_.per_second(time_[Use::unclassified]) >= kUnexplainedWaiters) {
      verdict_.doubt = Doubt::unclassified;
    } else {
      verdict_.state = State::idle;
      verdict_.confidence = Confidence::high;
      doubt_clean_bill();
    }
  }

  void decide_level(double impact) {
    const auto [top_share, top_level] = levels_.front();
    const int level = material_level();
    const int blamed = level == 0 ? top_level : level;
    const auto claim =
        first_claim([&](const Proposal& proposal) { return proposal.level == blamed; });
    const Confidence founded = claim ? claims_[*claim].confidence : Confidence::low;
    if (level < kFirstBugLevel || founded == Confidence::low) verdict_.doubt = why_blind();
    if (verdict_.doubt != Doubt::none) return;

    verdict_.state = State::classified;
    verdict_.level = level;
    verdict_.impact = impact;
    verdict_.confidence =
        survives(std::abs(impact - limit::kMaterialShare), std::max(impact, limit::kMaterialShare));
    allow_for_steal();
    if (level <= 1) doubt_clean_bill();
    if (level == 0) {
      limit_to(confidence_from(evidence_.samples, limit::kAmpleSamples));
      limit_to(despite_gaps(limit::kMaterialShare));
      if (impact >= limit::kMaterialShare) limit_to(Confidence::medium);
      return;
    }
    verdict_.claim = claim;
    if (level != top_level) limit_to(Confidence::low);
    // Stalls come in long runs, so their share varies between traces far more than sampling
    // explains.
    if (level < 5 && time_[Use::level5] >= limit::kMaterialShare * active_)
      limit_to(Confidence::medium);
    const double lead = top_share - levels_[1].first;
    limit_to(survives(lead, top_share + levels_[1].first));
    limit_to(despite_gaps(lead));
    limit_to(founded);
  }

  const Observed& seen_;
  const Evidence& evidence_;
  const std::vector<Claim>& claims_;
  const TimeAccount& account_;
  const TimeSplit& time_;
  double active_;
  double put_down_to_cpus_ = 0;
  // The levels from 1 up, the costliest first, with their shares of active time.
  std::array<std::pair<double, int>, kLevels - 1> levels_;
  Verdict verdict_;
};

}  // namespace

std::optional<double> stolen_share(const Evidence& evidence) {
  const double wanted = evidence.machine_busy + evidence.machine_stolen;
  return wanted >= kMeasurableCpu ? std::optional(evidence.machine_stolen / wanted) : std::nullopt;
}

double paused_share(const Evidence& evidence) {
  double most = 0;
  for (const auto& [pid, process] : evidence.processes)
    most = std::max(most, ratio(process.paused, process.seconds));
  return std::min(1.0, most);
}

runtime::Runtimes unseen_runtimes(const Evidence& evidence) {
  runtime::Runtimes unseen;
  for (const auto& [pid, process] : evidence.processes) {
    for (const runtime::Runtime* runtime : process.runtimes) {
      const bool read = runtime->open_reader != nullptr && process.looks > 0;
      if (!runtime->blind_spot.empty() && !read && std::ranges::count(unseen, runtime) == 0)
        unseen.push_back(runtime);
    }
  }
  return unseen;
}

Verdict decide(const Observed& seen, const Attribution& attribution, const TimeAccount& account) {
  return Judge(seen, attribution, account).decide();
}

}  // namespace conclevel
