#include "src/analysis/case.h"

#include <fmt/core.h>

#include <algorithm>

#include "src/analysis/sites.h"
#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// Within its bucket, a percentile is taken to lie as far along as it does among the bucket's waits.
std::optional<double> percentile(const WaitObject& object, double share) {
  double total = 0;
  for (const double count : object.histogram) total += count;
  double wanted = share * total;
  for (size_t bucket = 0; bucket < kWaitBuckets && total > 0; ++bucket) {
    const double count = object.histogram[bucket];
    if (count > 0 && wanted <= count) {
      const double low = bucket == 0 ? 0 : wait_bucket_end(bucket - 1);
      return std::min(object.longest, low + (wait_bucket_end(bucket) - low) * wanted / count);
    }
    wanted -= count;
  }
  return std::nullopt;
}

std::optional<WaitStats> wait_stats(const WaitGroup& group) {
  const WaitObject& total = group.total;
  WaitStats stats{.waits = std::max(total.all.waits, total.all.sleeps),
                  .p50 = percentile(total, 0.5),
                  .p99 = percentile(total, 0.99),
                  .histogram = total.histogram};
  if (group.key.call == Call::yield || (stats.waits == 0 && total.longest == 0))
    return std::nullopt;
  if (total.all.waits > 0) stats.slept_share = std::max(0.0, 1 - total.refused / total.all.waits);
  if (total.all.wakes > 0) stats.woken_per_wake = total.woken / total.all.wakes;
  if (total.longest > 0) stats.max = total.longest;
  return stats;
}

Object name_group(const Evidence& evidence, const WaitGroup& group,
                  const std::vector<Frame>& sites) {
  const ObjectKey& key = group.key;
  if (group.scattered) return {"many futex words" + in_function(sites)};
  if (key.call == Call::yield) return {"sched_yield" + in_function(sites)};
  if (key.call == Call::semaphore) return {fmt::format("System V semaphore {}", key.object)};
  if (key.call == Call::kernel_lock) {
    return {
        key.object == kMmapLock ? "mmap_lock" : "a kernel lock" + in_function(sites), {}, "kernel"};
  }
  if (key.call == Call::futex) {
    Object object = name_memory(evidence, key.pid, key.object, sites);
    // Which of a variable's words is the busier changes from one trace to the next.
    if (object.address && !group.per_waiter) object.address = group.members.front().object;
    if (group.per_waiter && place_at(evidence, key.pid, key.object).name.empty()) {
      object.name = "the waiters' own words" + in_function(sites);
    }
    return object;
  }
  const auto named = evidence.names.find(key);
  const bool unnamed = named == evidence.names.end() || named->second.region.empty();
  const std::string kind = unnamed ? "descriptor" : named->second.region;
  if (group.per_waiter || key.object == 0) return {kind + "s" + in_function(sites), {}, kind};
  return {fmt::format("{} {}", kind, static_cast<int>(key.object)), {}, kind};
}

void apply_known(const KnownLock* known, Claim& claim) {
  if (known == nullptr) return;
  if (!known->title.empty()) {
    claim.finding.object.name = known->title;
    claim.finding.object.nameless = false;
  }
  claim.special_advice = known->advice;
}

bool goes_with(const Evidence& evidence, const WaitGroup& group, const Claim& claim,
               const WaitGroup& other) {
  if (other.claimed || other.key.call != Call::futex || other.scattered) return false;
  // One that is much busier than the condition variable has a life of its own, and so has another
  // condition variable.
  const WaitUse& own = group.total.all;
  const WaitUse& theirs = other.total.all;
  if (theirs.waits > 4 * std::max(own.waits, own.sleeps)) return false;
  if (!other.mutex_like() && theirs.sleeps > own.sleeps / 4) return false;
  const auto beside = [&](const ObjectKey& word) {
    return word.pid == other.key.pid && word.call == Call::futex &&
           std::max(word.object, other.key.object) - std::min(word.object, other.key.object) <=
               limit::kCompanionBytes;
  };
  if (std::ranges::any_of(group.members, beside)) return true;
  const std::vector<Frame> sites = sites_of(evidence, other.paying_stacks());
  const auto near = [&](const Frame& site) {
    return site.function.empty() ? same_site(site, sites.front())
                                 : site.function == sites.front().function;
  };
  return !sites.empty() && (std::ranges::any_of(claim.finding.sites, near) ||
                            std::ranges::any_of(claim.finding.holder_sites, near));
}

}  // namespace

void Claim::charge_calls(const WaitGroup& group) {
  for (const auto& [tid, use] : group.total.threads) charges[tid].kernel_samples += use.samples;
}

void Claim::charge_sleeps(const WaitGroup& group) {
  // A descriptor also serves for ordinary I/O.
  const bool all = group.can_be_lock();
  for (const auto& [tid, use] : group.total.threads) {
    charges[tid].asleep += all ? use.asleep : use.handed_seconds;
  }
}

void Claim::charge_samples(const CellSet& cells, double share) {
  for (const CellSet::Member& member : cells.members)
    charges[member.key.tid].user_samples += share * member.unclaimed * member.cell->samples;
}

Confidence confidence_from(double seen, double ample) {
  if (seen >= ample) return Confidence::high;
  return seen >= ample / 5 ? Confidence::medium : Confidence::low;
}

Case::Case(const Evidence& facts, const TraceInfo& trace) : evidence(facts), info(trace) {
  for (const auto& [tid, thread] : evidence.threads) cpu += thread.running;
  sample_seconds = ratio(cpu, evidence.samples);
  groups = group_waits(evidence, sample_seconds);
  for (const auto& [line, cells] : evidence.lines) {
    for (const auto& [key, cell] : cells) lines[line].members.push_back({line, key, &cell});
  }
}

bool Case::sees_instructions() const {
  return !info.emulated && evidence.ticks > 0 && evidence.undecoded <= evidence.samples / 2;
}

CellSet Case::cells_under(const WaitGroup& group) const {
  std::set<LineKey> keys;
  for (const ObjectKey& word : group.members) {
    if (word.call == Call::futex) keys.insert({word.pid, line_of(word.object)});
  }
  CellSet under;
  for (const LineKey& key : keys) {
    const auto line = lines.find(key);
    if (line == lines.end()) continue;
    std::ranges::copy(line->second.members, std::back_inserter(under.members));
  }
  return under;
}

void Case::take_lines(const CellSet& cells) {
  std::vector<LineKey> keys;  // `cells` may be one of them
  keys.reserve(cells.members.size());
  for (const CellSet::Member& member : cells.members) keys.push_back(member.line);
  for (const LineKey& key : keys) lines.erase(key);
}

Claim Case::describe(const WaitGroup& group, int level, Pattern pattern) const {
  Claim claim{.finding = {.level = level, .pattern = pattern},
              .longest_tid = group.total.longest_tid};
  Finding& finding = claim.finding;
  StackWeights paying = group.paying_stacks();
  if (paying.empty()) paying = cells_under(group).stacks(Access::atomic);
  finding.confidence = confidence_from(group.total.seen_events, limit::kAmpleEvents);
  finding.sites = sites_of(evidence, paying);
  finding.stacks = ranked_stacks(evidence, paying);
  finding.holder_sites = sites_of(evidence, group.total.stacks_at(StackRole::wake));
  finding.holder_stacks = ranked_stacks(evidence, group.total.stacks_at(StackRole::wake));
  finding.object = name_group(evidence, group, finding.sites);
  finding.waits = wait_stats(group);
  for (const auto& [tid, use] : group.total.threads) {
    if (use.woke > 0) finding.holders.push_back(tid);
  }
  apply_known(group.known, claim);
  return claim;
}

Claim Case::describe(const CellSet& cells, Access preferred, int level, Pattern pattern) const {
  Claim claim{.finding = {.level = level, .pattern = pattern}};
  Finding& finding = claim.finding;
  const StackWeights stacks = cells.stacks(preferred);
  finding.confidence = confidence_from(cells.samples(), limit::kAmpleSamples / 2);
  finding.sites = sites_of(evidence, stacks);
  finding.stacks = ranked_stacks(evidence, stacks);
  finding.object = cells.name(evidence, preferred, finding.sites);
  const KnownLock* known = known_lock(evidence, stacks, finding.object.name);
  if (known != nullptr && pattern == Pattern::true_sharing) {
    finding.pattern = Pattern::contended_lock;
    apply_known(known, claim);
  }
  return claim;
}

void Case::take(WaitGroup& group, Claim& claim) {
  group.claimed = true;
  claim.charge_calls(group);
  const CellSet under = cells_under(group);
  claim.charge_samples(under);
  take_lines(under);
}

void Case::take_companions(const WaitGroup& group, Claim& claim) {
  if (group.key.call != Call::futex || group.mutex_like()) return;
  for (WaitGroup& other : groups) {
    if (!goes_with(evidence, group, claim, other)) continue;
    // Anything but a mutex may hold idle threads, whose sleeps cost nothing.
    if (other.total.all.asleep > 0 && !other.mutex_like()) continue;
    take(other, claim);
    claim.charge_sleeps(other);
    // The waiters' own words are on their stacks, but the lock that queues them has a name.
    const Object named = name_memory(evidence, other.key.pid, other.key.object, {});
    if (group.per_waiter && !place_at(evidence, other.key.pid, other.key.object).name.empty()) {
      claim.finding.object = named;
    }
  }
}

void Case::add(Claim claim) {
  for (const auto& [tid, charge] : claim.charges) {
    const double seconds = (charge.user_samples + charge.kernel_samples) * sample_seconds +
                           charge.asleep + charge.queued + charge.in_kernel_lock;
    claim.finding.seconds += seconds;
    if (seconds > 0) claim.finding.threads.push_back(tid);
  }
  if (claim.finding.seconds > 0) claims.push_back(std::move(claim));
}

}  // namespace conclevel
