#pragma once

#include "conclevel/model/report.h"
#include "src/analysis/accumulate/evidence.h"

// From stacks and addresses to the names and source lines that a finding shows.
namespace conclevel {

// The user's own frames, the commonest first. Library frames only if there is nothing else.
std::vector<Frame> sites_of(const Evidence& evidence, const StackWeights& weights);
std::vector<WeightedStack> ranked_stacks(const Evidence& evidence, const StackWeights& weights);
// Of those that reach the user's code, if any does.
std::optional<size_t> commonest_stack(const Evidence& evidence, const StackWeights& weights);
// The same place in the source, whichever instruction of it.
bool same_site(const Frame& one, const Frame& other);

// What a runtime knows of more than `least_share` of these stacks; null if nothing.
template <typename Fact>
const Fact* commonest_fact(const Evidence& evidence, const StackWeights& stacks,
                           const Fact* StackStore::Entry::*fact, double least_share) {
  std::map<const Fact*, double> votes;
  const Fact* best = nullptr;
  for (const auto& [stack, weight] : stacks) {
    const Fact* own = evidence.stacks().entry(stack).*fact;
    if (own != nullptr && (votes[own] += weight) > votes[best]) best = own;
  }
  return votes[best] > least_share * weight_of(stacks) ? best : nullptr;
}
// The same, from the name of an address.
const runtime::KnownWait* known_by_name(const Evidence& evidence, Pid pid, Address address);

// What is known of an address. `pid` is as in an ObjectKey.
Place place_at(const Evidence& evidence, Pid pid, Address address);
// " in enqueue" for the first site; empty without one.
std::string in_function(const std::vector<Frame>& sites);
// By its symbol, or else by its region and the code that uses it.
Object name_memory(const Evidence& evidence, Pid pid, Address address,
                   const std::vector<Frame>& sites);

}  // namespace conclevel
