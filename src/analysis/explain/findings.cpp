// A claim as a finding: its object, its places in the code, its evidence and its advice.
#include "src/analysis/explain/explain.h"

namespace conclevel {
namespace {

constexpr size_t kWorkSitesShown = 4;

// Within its bucket, a percentile is taken to lie as far along as it does among the bucket's waits.
std::optional<double> percentile(const WaitObject& object, double longest, double share) {
  double total = 0;
  for (const double count : object.histogram) total += count;
  double wanted = share * total;
  for (size_t bucket = 0; bucket < kWaitBuckets && total > 0; ++bucket) {
    const double count = object.histogram[bucket];
    if (count > 0 && wanted <= count) {
      const double low = bucket == 0 ? 0 : wait_bucket_end(bucket - 1);
      const double within = low + (wait_bucket_end(bucket) - low) * wanted / count;
      return longest > 0 ? std::min(longest, within) : within;
    }
    wanted -= count;
  }
  return std::nullopt;
}

std::optional<WaitStats> wait_stats(const WaitGroup& group) {
  const WaitObject& total = group.total;
  const double longest = std::max(total.longest, group.tasks ? group.tasks->longest : 0);
  WaitStats stats{
      .waits = std::max({total.all.waits, total.all.sleeps, group.tasks ? group.tasks->turns : 0}),
      .p50 = percentile(total, total.longest, 0.5),
      .p99 = percentile(total, total.longest, 0.99),
      .histogram = total.histogram};
  if (group.key.call == Call::yield || (stats.waits == 0 && longest == 0)) return std::nullopt;
  if (total.all.waits > 0) stats.slept_share = std::max(0.0, 1 - total.refused / total.all.waits);
  if (total.all.wakes > 0) stats.woken_per_wake = total.woken / total.all.wakes;
  if (longest > 0) stats.max = longest;
  return stats;
}

void describe_holders(const Evidence& evidence, const WaitGroup& group, Finding& finding) {
  const Holders& holders = group.holders;
  const StackWeights& wakes = group.total.stacks_at(StackRole::wake);
  const bool blocked = holders.blocked_share >= limit::kBlockedHolderShare &&
                       finding.pattern != Pattern::lock_convoy;
  finding.holders = holders.threads;
  if (finding.busy_share && (group.role == Role::lock || group.role == Role::pool)) {
    const StackWeights& work = blocked ? holders.blocked_at : holders.working_at;
    finding.work_sites = holders.section;
    for (const Frame& site : sites_of(evidence, work)) {
      const auto is_it = [&](const Frame& known) { return same_site(known, site); };
      if (finding.work_sites.size() < kWorkSitesShown &&
          std::ranges::none_of(finding.work_sites, is_it))
        finding.work_sites.push_back(site);
    }
    finding.work_stacks = ranked_stacks(evidence, work);
    if (blocked) finding.blocking_sites = finding.work_sites;
  }
  finding.holder_sites = sites_of(evidence, wakes);
  finding.holder_stacks = ranked_stacks(evidence, wakes);
  // An interpreter's own frames say nothing of who holds its user's lock.
  if (group.tasks && (finding.holder_sites.empty() || finding.holder_sites.front().library)) {
    finding.holder_sites.clear();
    finding.holder_stacks = finding.work_stacks;
    if (finding.work_sites.empty()) finding.holder_sites = holders.section;
  }
}

void describe_group(const Observed& seen, const Claim& claim, const WaitGroup& group,
                    Finding& finding) {
  const Evidence& evidence = seen.evidence;
  StackWeights paying = group.paying_stacks();
  if (paying.empty()) paying = group.cells.stacks(Access::atomic);
  finding.sites = sites_of(evidence, paying);
  finding.stacks = ranked_stacks(evidence, paying);
  finding.object = name_group(seen, group, finding.sites);
  finding.waits = wait_stats(group);
  describe_holders(evidence, group, finding);
  // A library's workers are handed their items by the user's code.
  const auto is_own = [](const std::vector<Frame>& sites) {
    return !sites.empty() && !sites.front().library;
  };
  if (finding.pattern == Pattern::handoff && !is_own(finding.sites) &&
      is_own(finding.holder_sites)) {
    finding.sites = finding.holder_sites;
    finding.stacks = finding.holder_stacks;
  }
  // The waiters' own words are on their stacks, but the lock that queues them has a name.
  for (const size_t index : claim.groups) {
    const ObjectKey& key = seen.groups[index].key;
    if (group.per_waiter && finding.object.nameless && key.call == Call::futex &&
        !place_at(evidence, key.pid, key.object).name.empty()) {
      finding.object = name_memory(evidence, key.pid, key.object, {});
    }
  }
  if (claim.objects > 1 && group.role == Role::lock) {
    finding.evidence.push_back(
        fmt::format("This stands for {} locks of one kind; the figures are of "
                    "the busiest.",
                    claim.objects));
  }
}

void describe_cells(const Evidence& evidence, const Claim& claim, const runtime::KnownWait* known,
                    Finding& finding) {
  const StackWeights stacks = claim.cells.stacks(claim.proposal.named_after);
  finding.sites = sites_of(evidence, stacks);
  finding.stacks = ranked_stacks(evidence, stacks);
  finding.object = claim.cells.name(evidence, claim.proposal.named_after, finding.sites);
  if (known != nullptr && !known->title.empty()) {
    finding.object.name = known->title;
    finding.object.nameless = false;
  }
}

// A lock that a library takes on the user's behalf is not the user's to split.
struct Library {
  std::string module;
  std::string function;  // the innermost that has a name
};

std::optional<Library> library_behind(const Observed& seen, const Finding& finding) {
  if (finding.stacks.empty()) return std::nullopt;
  const Stack& frames = finding.stacks.front().frames;
  const Frame& site = *own_frame(frames);
  const runtime::Runtimes runtimes = seen.evidence.runtimes_of(0);
  std::optional<Library> library;
  for (const Frame& frame : frames) {
    if (!frame.library) break;
    const bool makes_locks =
        frame.module == frames.front().module || frame.language != Language::native ||
        runtime::matches({"libstdc++*", "libc++*", "libpthread*"}, frame.module) ||
        std::ranges::any_of(runtimes, [&](const runtime::Runtime* one) {
          return one->open_reader != nullptr && runtime::matches(one->files, frame.module);
        });
    if (makes_locks || (frame.module == site.module && !site.library) || frame.module.empty())
      continue;
    if (!library) library = Library{frame.module};
    if (library->function.empty() && library->module == frame.module)
      library->function = frame.function;
  }
  return library;
}

std::string gain_sentence(const std::optional<Gain>& gain, const Finding& finding) {
  if (!gain || finding.share < limit::kMaterialShare) return "";
  if (gain->speedup.expected >= kWorthwhileGain)
    return fmt::format(" Predicted gain: {}.", gain_phrase(*gain));
  const std::string_view reason = gain->next == Limit::cpu     ? "the CPUs are full"
                                  : gain->next == Limit::quota ? "the CPU quota is used up"
                                                               : "something else is the limit";
  return fmt::format(" Predicted gain: no more throughput, since {}.", reason);
}

}  // namespace

Finding explain_claim(const Observed& seen, const Claim& claim, double share,
                      const std::optional<Gain>& gain) {
  const Proposal& proposal = claim.proposal;
  const WaitGroup* group = proposal.group ? &seen.groups[*proposal.group] : nullptr;
  Finding finding{.level = proposal.level,
                  .pattern = proposal.pattern,
                  .confidence = claim.confidence,
                  .seconds = claim.seconds,
                  .share = share,
                  .busy_share = proposal.busy_share,
                  .hold_seconds = proposal.hold_seconds};
  if (proposal.operations) finding.operations_per_second = seen.per_second(*proposal.operations);
  if (gain) finding.speedup = gain->speedup;
  for (const auto& [tid, charge] : claim.charges) {
    if (charge.user_samples + charge.kernel_samples + charge.asleep + charge.queued +
            charge.in_kernel_lock >
        0)
      finding.threads.push_back(tid);
  }
  const runtime::KnownWait* known = nullptr;
  if (group != nullptr) {
    known = group->known;
    describe_group(seen, claim, *group, finding);
  } else if (!claim.cells.members.empty()) {
    if (proposal.pattern == Pattern::contended_lock)
      known = claim.cells.known_wait(seen.evidence, proposal.named_after);
    describe_cells(seen.evidence, claim, known, finding);
  }

  const Subject subject{seen, group, claim.cells, ratio(claim.samples, seen.evidence.samples)};
  proposal.facts->complete(subject, finding);
  std::vector<std::string> evidence = proposal.facts->evidence(subject);
  std::erase(evidence, "");
  finding.evidence.insert(finding.evidence.begin(), evidence.begin(), evidence.end());
  const Advice advice = proposal.facts->advice(subject);
  finding.advice = advice.words;
  finding.reachable_level = advice.reaches;
  const bool on_lock = group != nullptr
                           ? group->role == Role::lock && group->key.call == Call::futex
                           : proposal.pattern == Pattern::contended_lock;
  if (const auto library = on_lock ? library_behind(seen, finding) : std::nullopt) {
    finding.evidence.push_back(
        fmt::format("The lock is inside {}{}.", library->module,
                    library->function.empty() ? "" : ", under " + library->function));
    if (advice.general) {
      finding.advice = fmt::format(
          "The lock is {}'s own. Give each thread its own handle or instance, look for a setting "
          "that avoids the lock, or call the library less often.",
          library->module);
    }
  }
  if (advice.general && known != nullptr && !known->advice.empty()) finding.advice = known->advice;
  finding.advice += gain_sentence(gain, finding);
  return finding;
}

std::optional<Stall> longest_stall(const Conclusions& all, const Report& report) {
  std::optional<Stall> stall;
  for (size_t index = 0; index < all.attribution.claims.size(); ++index) {
    const Proposal& proposal = all.attribution.claims[index].proposal;
    if (!proposal.group || proposal.waits_for_work) continue;
    const WaitGroup& group = all.seen.groups[*proposal.group];
    // A thread may also be idle on a word that is its own, or among peers that take turns.
    const bool may_idle = !group.tasks &&
                          (group.reason == Reason::rapid_turns || group.role == Role::barrier ||
                           !group.can_be_lock()) &&
                          group.scheduler == nullptr;
    const double longest =
        may_idle ? percentile(group.total, group.total.longest, 0.99).value_or(0)
                 : std::max(group.total.longest, group.tasks ? group.tasks->longest : 0);
    if (longest < (stall ? stall->seconds : limit::kNotableStall)) continue;
    const auto listed = all.finding_of[index];
    const Finding& finding = listed ? report.findings[*listed]
                                    : explain_claim(all.seen, all.attribution.claims[index], 0);
    stall = Stall{longest, group.total.longest_tid, finding.object};
    if (!finding.sites.empty()) stall->site = finding.sites.front();
  }
  return stall;
}

}  // namespace conclevel
