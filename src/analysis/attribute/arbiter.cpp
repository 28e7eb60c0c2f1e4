#include "src/analysis/attribute/arbiter.h"

#include <unordered_map>

namespace conclevel {
namespace {

class Arbiter {
 public:
  explicit Arbiter(const Observed& seen)
      : seen_(seen), taken_(seen.groups.size()), charged_(seen.groups.size(), Sleeps::none) {}

  std::optional<Claim> grant(const Proposal& proposal) {
    if (!stands(proposal)) return std::nullopt;
    Claim claim{.proposal = proposal};
    for (const Take& take : proposal.takes) grant_group(take, claim);
    grant_cells(proposal, claim);
    for (const auto& [tid, seconds] : proposal.queued) claim.charges[tid].queued += seconds;
    for (const auto& [tid, samples] : proposal.plain_samples)
      claim.charges[tid].user_samples += samples;
    claim.seconds = claim.goroutine_seconds;
    for (const auto& [tid, charge] : claim.charges) {
      claim.samples += charge.user_samples + charge.kernel_samples;
      claim.seconds += charge.asleep + charge.queued + charge.in_kernel_lock;
    }
    claim.seconds += claim.samples * seen_.sample_seconds;
    return claim;
  }

  std::vector<Sleeps> charged() && { return std::move(charged_); }

 private:
  double free_share(const Cell* cell) const {
    const auto used = cells_used_.find(cell);
    return used == cells_used_.end() ? 1 : 1 - used->second;
  }

  bool stands(const Proposal& proposal) const {
    if (proposal.group) return !taken_[*proposal.group];
    if (proposal.cells.members.empty()) return true;
    double free = 0;
    for (const CellSet::Member& member : proposal.cells.members) {
      free += free_share(member.cell) * member.cell->samples;
    }
    return free > (proposal.takes_leftovers ? 0 : limit::kMost * proposal.cells.samples());
  }

  void grant_group(const Take& take, Claim& claim) {
    if (taken_[take.group]) return;
    const WaitGroup& group = seen_.groups[take.group];
    const bool whole = take.part.empty();
    for (const auto& [tid, use] : group.total.threads) {
      if (!whole && !take.part.contains(tid)) continue;
      double& used = calls_used_[{take.group, tid}];
      const double share = whole ? 1 - used : std::min(1 - used, take.part.at(tid));
      used += share;
      Charge& charge = claim.charges[tid];
      charge.kernel_samples += share * use.samples;
      (group.key.call == Call::kernel_lock ? charge.in_kernel_lock : charge.asleep) +=
          charged_sleep(use, take.sleeps);
    }
    if (!whole) return;
    taken_[take.group] = true;
    charged_[take.group] = take.sleeps;
    claim.groups.push_back(take.group);
    if (take.sleeps == Sleeps::all) claim.goroutine_seconds += group.goroutine_seconds();
  }

  void grant_cells(const Proposal& proposal, Claim& claim) {
    for (const CellSet::Member& member : proposal.cells.members) {
      const double share = std::min(proposal.cell_share, free_share(member.cell));
      if (share <= 0) continue;
      cells_used_[member.cell] += share;
      claim.charges[member.key.tid].user_samples += share * member.cell->samples;
      claim.cells.members.push_back(member);
    }
  }

  const Observed& seen_;
  std::vector<bool> taken_;
  std::vector<Sleeps> charged_;
  std::map<std::pair<size_t, Pid>, double> calls_used_;
  std::unordered_map<const Cell*, double> cells_used_;
};

void add_time(Claim& into, const Claim& other) {
  into.groups.insert(into.groups.end(), other.groups.begin(), other.groups.end());
  into.cells.add(other.cells);
  for (const auto& [tid, more] : other.charges) {
    using C = Charge;
    for (const auto field :
         {&C::user_samples, &C::kernel_samples, &C::asleep, &C::queued, &C::in_kernel_lock}) {
      into.charges[tid].*field += more.*field;
    }
  }
  into.goroutine_seconds += other.goroutine_seconds;
  into.samples += other.samples;
  into.seconds += other.seconds;
}

// One rule's claims, of which the costliest of each kin takes in the rest.
std::vector<Claim> join_kin(std::vector<Claim> claims) {
  std::ranges::stable_sort(claims, std::greater{}, &Claim::seconds);
  std::vector<Claim> joined;
  std::map<std::pair<int, std::string>, size_t> homes;
  for (Claim& claim : claims) {
    const Proposal& own = claim.proposal;
    const size_t home = own.kin.empty()
                            ? joined.size()
                            : homes.try_emplace({own.level, own.kin}, joined.size()).first->second;
    if (home == joined.size()) {
      joined.push_back(std::move(claim));
      continue;
    }
    Claim& first = joined[home];
    // A lock that is hardly waited for is not worth counting.
    first.objects +=
        own.group && claim.seconds >= limit::kMaterialShare * first.seconds / first.objects;
    add_time(first, claim);
    first.proposal.observations += own.observations;
    if (own.operations)
      first.proposal.operations = first.proposal.operations.value_or(0) + *own.operations;
  }
  return joined;
}

// A runtime's lock moves, or lies apart from the object that stands for it. So its atomics are
// known only by the line of code that they are on.
void join_atomics_to_locks(const Observed& seen, std::vector<Claim>& claims) {
  const StackStore& stacks = seen.evidence.stacks();
  std::map<size_t, size_t> lock_at;
  for (size_t index = 0; index < claims.size(); ++index) {
    const auto subject = claims[index].proposal.group;
    if (!subject || !seen.groups[*subject].tasks || seen.groups[*subject].role != Role::lock)
      continue;
    const WaitGroup& group = seen.groups[*subject];
    for (const StackWeights* taken : {&group.where, &group.total.stacks_at(StackRole::wake)}) {
      for (const auto& [stack, weight] : *taken)
        lock_at.try_emplace(stacks.entry(stack).place, index);
    }
  }
  for (Claim& claim : claims) {
    if (lock_at.empty() || claim.proposal.level != 2 || claim.proposal.group ||
        claim.cells.members.empty())
      continue;
    const auto stack =
        commonest_stack(seen.evidence, claim.cells.stacks(claim.proposal.named_after));
    const auto lock = stack ? lock_at.find(stacks.entry(*stack).place) : lock_at.end();
    if (lock == lock_at.end()) continue;
    add_time(claims[lock->second], claim);
    claim.seconds = 0;
  }
}

}  // namespace

Confidence confidence_from(double observations, double ample) {
  if (observations >= ample) return Confidence::high;
  return observations >= limit::kFairShareOfAmple * ample ? Confidence::medium : Confidence::low;
}

double charged_sleep(const WaitUse& use, Sleeps sleeps) {
  if (sleeps == Sleeps::none) return 0;
  return sleeps == Sleeps::all ? use.asleep : use.handed_seconds;
}

Attribution arbitrate(const Observed& seen, std::span<const Rule> rules) {
  std::array<Proposals, kRules.size()> by_precedence;
  for (const Rule rule : rules)
    by_precedence.at(std::ranges::find(kRules, rule) - kRules.begin()) = rule(seen);

  Arbiter arbiter(seen);
  Attribution attribution{.claim_of = std::vector<std::optional<size_t>>(seen.groups.size())};
  std::vector<Claim>& claims = attribution.claims;
  for (const Proposals& proposals : by_precedence) {
    std::vector<Claim> granted;
    for (const Proposal& proposal : proposals) {
      if (auto claim = arbiter.grant(proposal)) {
        (proposal.level == kNoFinding ? attribution.others : granted).push_back(std::move(*claim));
      }
    }
    std::ranges::move(join_kin(std::move(granted)), std::back_inserter(claims));
  }
  join_atomics_to_locks(seen, claims);
  std::erase_if(claims, [](const Claim& claim) { return claim.seconds == 0; });
  std::ranges::stable_sort(claims, std::greater{}, &Claim::seconds);
  for (size_t index = 0; index < claims.size(); ++index) {
    const Proposal& proposal = claims[index].proposal;
    claims[index].confidence =
        std::min(proposal.at_most, confidence_from(proposal.observations, proposal.ample));
    for (const size_t group : claims[index].groups) attribution.claim_of[group] = index;
  }
  attribution.charged = std::move(arbiter).charged();
  return attribution;
}

}  // namespace conclevel
