#include "src/analysis/rules/rule.h"

namespace conclevel {
namespace {

// A mutex and its condition variable, declared together, span at most this many bytes.
constexpr Address kCompanionBytes = 112;
// One that is so many times busier than the condition variable has a life of its own.
constexpr double kBusierCompanion = 4;

bool goes_with(const Observed& seen, const WaitGroup& group, const std::vector<Frame>& sites,
               const WaitGroup& other) {
  if (&other == &group || other.key.call != Call::futex || other.scattered || other.tasks)
    return false;
  const WaitUse& own = group.total.all;
  const WaitUse& theirs = other.total.all;
  if (theirs.waits > kBusierCompanion * std::max(own.waits, own.sleeps)) return false;
  // Anything but a mutex may hold idle threads, whose sleeps cost nothing.
  if (theirs.asleep > 0 && !other.mutex_like()) return false;
  const auto beside = [&](const ObjectKey& word) {
    return word.pid == other.key.pid && word.call == Call::futex &&
           std::max(word.object, other.key.object) - std::min(word.object, other.key.object) <=
               kCompanionBytes;
  };
  if (std::ranges::any_of(group.members, beside)) return true;
  // A condition variable's own mutex is held for a moment. One that is held for long only shares a
  // function.
  if (theirs.asleep > theirs.sleeps * limit::kSwitchesInLongTurn * seen.prices.context_switch)
    return false;
  const std::vector<Frame> their_sites = sites_of(seen.evidence, other.paying_stacks());
  return !their_sites.empty() && std::ranges::any_of(sites, [&](const Frame& site) {
    return site.function.empty() ? same_site(site, their_sites.front())
                                 : site.function == their_sites.front().function;
  });
}

// Locks that are taken at one place are shards of one, unless their names say otherwise.
std::string kin_of(const Observed& seen, const WaitGroup& group) {
  if (group.known != nullptr && !group.known->title.empty()) return std::string(group.known->title);
  const auto stack = commonest_stack(seen.evidence, group.paying_stacks());
  if (!stack) return "";
  std::string name = place_at(seen.evidence, group.key.pid, group.key.object).name;
  name = name.substr(0, name.find_first_of("[+"));
  return fmt::format("{} {}", seen.evidence.stacks().entry(*stack).place, name);
}

}  // namespace

Proposal propose_on(const Observed& seen, const WaitGroup& group, int level, Pattern pattern,
                    Sleeps sleeps) {
  const size_t index = seen.index_of(group);
  const double looks = !group.tasks        ? 0
                       : group.tasks->lock ? group.tasks->lock->looks
                                           : group.tasks->sightings;
  return {.level = level,
          .pattern = pattern,
          .group = index,
          .takes = {{index, sleeps}},
          .cells = group.cells,
          .observations = std::max(group.total.seen_events, looks),
          .waits_for_work = sleeps == Sleeps::none};
}

Proposal propose_on(const CellSet& cells, Access named_after, int level, Pattern pattern) {
  return {.level = level,
          .pattern = pattern,
          .cells = cells,
          .named_after = named_after,
          .observations = cells.samples(),
          .ample = limit::kAmpleObjectSamples};
}

Proposal propose_on_lock(const Observed& seen, const WaitGroup& group, int level, Pattern pattern) {
  // A descriptor also serves for ordinary I/O.
  const Sleeps sleeps = group.can_be_lock() || group.tasks ? Sleeps::all : Sleeps::handed;
  Proposal proposal = propose_on(seen, group, level, pattern, sleeps);
  add_companions(seen, group, proposal);
  proposal.kin = kin_of(seen, group);
  return proposal;
}

void add_companions(const Observed& seen, const WaitGroup& group, Proposal& proposal) {
  if (group.key.call != Call::futex || group.mutex_like()) return;
  std::vector<Frame> sites = sites_of(seen.evidence, group.paying_stacks());
  std::ranges::copy(sites_of(seen.evidence, group.total.stacks_at(StackRole::wake)),
                    std::back_inserter(sites));
  for (const WaitGroup& other : seen.groups) {
    if (!goes_with(seen, group, sites, other)) continue;
    proposal.takes.push_back({seen.index_of(other), Sleeps::all});
    proposal.cells.add(other.cells);
  }
}

}  // namespace conclevel
