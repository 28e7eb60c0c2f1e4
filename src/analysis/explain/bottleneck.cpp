// The bottleneck and the gain, in words.
#include "src/analysis/explain/explain.h"

namespace conclevel {
namespace {

std::string times(double factor) {
  return fmt::format("{:.{}f}", factor, factor < 10 ? 1 : 0);
}

std::string_view then_phrase(Limit next) {
  if (next == Limit::cpu) return "the CPUs are full";
  if (next == Limit::quota) return "the CPU quota is used up";
  if (next == Limit::lock) return "a lock is always held";
  if (next == Limit::pool) return "a pool is exhausted";
  return next == Limit::io ? "its tasks spend their time on I/O and timers"
                           : "its threads are always busy";
}

std::string mostly_in(const std::vector<Frame>& sites) {
  return sites.empty() || sites.front().function.empty() ? ""
                                                         : ", mostly in " + describe(sites.front());
}

// The same, with the caller that tells one stage from another.
std::string mostly_under(const Conclusions& all, const Limiter& limiter,
                         const std::vector<Frame>& sites) {
  if (mostly_in(sites).empty()) return "";
  for (const WeightedStack& stack : ranked_stacks(all.seen.evidence, limiter.stacks)) {
    const Frame* own = own_frame(stack.frames);
    if (own->function != sites.front().function) continue;
    const auto rest = std::span(own + 1, stack.frames.data() + stack.frames.size());
    const auto caller = std::ranges::find_if(
        rest, [](const Frame& at) { return !at.library && !at.function.empty(); });
    if (caller != rest.end())
      return fmt::format("{}, under {}", mostly_in(sites), describe(*caller));
  }
  return mostly_in(sites);
}

// What a runtime advises if the busy threads are all of one of its pools.
std::string pool_advice(const Conclusions& all, const Limiter& limiter) {
  for (const runtime::Runtime* runtime : all.seen.evidence.runtimes_of(0)) {
    const auto in_job = [&](const auto& entry) {
      return runtime::has_function(all.seen.evidence.stacks()[entry.first],
                                   runtime->pool->job_functions);
    };
    if (runtime->pool && std::ranges::any_of(limiter.stacks, in_job)) {
      return fmt::format(" That is {}. {}", runtime->pool->title, runtime->pool->advice);
    }
  }
  return "";
}

std::string finding_sentence(const Limiter& limiter, const Finding& finding,
                             const std::vector<Frame>& sites) {
  const std::string& name = finding.object.name;
  if (finding.pattern == Pattern::deadlock || finding.pattern == Pattern::stuck_lock) {
    return fmt::format("Limited by {}, which {}.", name,
                       limiter.kind == Limit::lock ? "is never released" : "lets nothing through");
  }
  if (limiter.kind == Limit::polling) return fmt::format("Limited by the sleeps of {}.", name);
  if (limiter.kind == Limit::overhead)
    return fmt::format("Limited by the cost of {}.", culprit_phrase(finding));
  if (!finding.busy_share)
    return fmt::format("Limited by {}: getting it takes {} of active time.", name,
                       human_share(finding.share));
  const std::string_view how = limiter.kind == Limit::pool     ? "all taken"
                               : limiter.kind == Limit::thread ? "blocked"
                                                               : "held";
  return fmt::format(
      "Limited by {}, {} {} of the time{}{}.", name, how, human_share(*finding.busy_share),
      finding.hold_seconds ? " for " + human_duration(*finding.hold_seconds) + " each" : "",
      mostly_in(sites));
}

std::string thread_sentence(const Conclusions& all, const Limiter& limiter,
                            const std::vector<Frame>& sites) {
  if (limiter.busy == 0) {
    const auto senders = sites_of(all.seen.evidence, all.seen.groups[*limiter.group].where);
    return fmt::format("Limited by the stage that empties the full queue{}.", in_function(senders));
  }
  std::string who = "one goroutine";
  if (limiter.threads.size() == 1) {
    const Pid tid = *limiter.threads.begin();
    who = fmt::format("thread {} ({})", tid, all.seen.evidence.threads.at(tid).name);
  } else if (!limiter.threads.empty()) {
    who = counted(limiter.threads.size(), "thread");
  }
  return fmt::format("Limited by {}, busy {} of the time{}.{}", who, human_share(limiter.busy),
                     mostly_under(all, limiter, sites), pool_advice(all, limiter));
}

std::string demand_sentence(const Conclusions& all, const Limiter& limiter) {
  std::string keeps_up =
      "It keeps up with its work: nothing in it is always busy, and it waits for requests, timers "
      "or other programs.";
  const auto sites = limiter.group
                         ? sites_of(all.seen.evidence, all.seen.groups[*limiter.group].where)
                         : std::vector<Frame>{};
  if (sites.empty() || sites.front().library || sites.front().function.empty()) return keeps_up;
  return fmt::format("{} If it is slow all the same, look at what it waits for in {}.", keeps_up,
                     describe(sites.front()));
}

std::string limit_sentence(const Conclusions& all, const Limiter& limiter,
                           const std::vector<Frame>& sites) {
  const Load& load = all.load;
  switch (limiter.kind) {
    case Limit::thread:
      return thread_sentence(all, limiter, sites);
    case Limit::imbalance:
      return fmt::format("Limited by uneven work: the others wait for the slowest of each step{}.",
                         mostly_under(all, limiter, sites));
    case Limit::quota:
      return fmt::format("Limited by the quota of {:.2f} CPUs on cgroup {}.",
                         all.seen.evidence.quota->cpus, all.seen.evidence.quota->cgroup);
    case Limit::cpu:
      return fmt::format("Limited by the CPUs: it uses {:.1f} of {:.3g}{}{}.",
                         load.working + load.polling, load.cpus, mostly_in(sites),
                         load.others >= limit::kMaterialShare * load.cpus
                             ? fmt::format(", and other programs use {:.1f}", load.others)
                             : "");
    case Limit::io:
      return fmt::format("Limited by I/O, which is waited for {} of the time{}.",
                         human_share(limiter.busy), mostly_in(sites));
    case Limit::overhead:
      return fmt::format(
          "Limited by its runtime's pauses, which take {} of the time. Allocate less, or give the "
          "collector more room.",
          human_share(limiter.busy));
    case Limit::demand:
      return demand_sentence(all, limiter);
    default:
      return "What limits it cannot be seen: no thread, lock or CPU is always busy, and its waits "
             "do not say why.";
  }
}

std::string gain_clause(const Limiter& limiter, const Finding* finding) {
  if (!limiter.gain) {
    const bool unseen = finding != nullptr && finding->reachable_level;
    return unseen ? " The gain depends on how many tasks queue behind it, which cannot be seen."
                  : "";
  }
  if (limiter.gain->speedup.expected < kWorthwhileGain) {
    return fmt::format(" {} would gain nothing: then {}.",
                       finding != nullptr ? "Removing it alone" : "More threads",
                       then_phrase(limiter.gain->next));
  }
  const std::string_view fix = finding != nullptr || limiter.kind == Limit::quota ? "Without it"
                               : limiter.kind == Limit::imbalance ? "With even shares"
                                                                  : "Spread over more threads";
  return fmt::format(" {}: {}.", fix, gain_phrase(*limiter.gain));
}

}  // namespace

std::string gain_phrase(const Gain& gain) {
  const Speedup& speedup = gain.speedup;
  return fmt::format("about {} times the throughput ({} to {}); then {}", times(speedup.expected),
                     times(speedup.low), times(speedup.high), then_phrase(gain.next));
}

Bottleneck explain_limiter(const Conclusions& all, const Report& report) {
  const Limiter& limiter = *all.limiter;
  Bottleneck bottleneck{.kind = limiter.kind,
                        .finding = limiter.claim ? all.finding_of[*limiter.claim] : std::nullopt,
                        .threads = {limiter.threads.begin(), limiter.threads.end()},
                        .sites = sites_of(all.seen.evidence, limiter.stacks)};
  const Finding* finding = bottleneck.finding ? &report.findings[*bottleneck.finding] : nullptr;
  if (finding != nullptr && !finding->work_sites.empty()) bottleneck.sites = finding->work_sites;
  bottleneck.summary = finding != nullptr ? finding_sentence(limiter, *finding, bottleneck.sites)
                                          : limit_sentence(all, limiter, bottleneck.sites);
  bottleneck.summary += gain_clause(limiter, finding);
  if (finding != nullptr && bottleneck.sites.empty()) bottleneck.sites = finding->sites;
  if (limiter.gain) {
    bottleneck.speedup = limiter.gain->speedup;
    bottleneck.next = limiter.gain->next;
  }
  return bottleneck;
}

}  // namespace conclevel
