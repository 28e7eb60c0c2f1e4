#pragma once

#include "conclevel/model/report.h"
#include "src/analysis/evidence.h"

// From stacks and addresses to the names and source lines that a finding shows.
namespace conclevel {

void add_stacks(StackWeights& into, const StackWeights& more);
// The user's own frames, the commonest first. Library frames only if there is nothing else.
std::vector<Frame> sites_of(const Evidence& evidence, const StackWeights& weights);
std::vector<WeightedStack> ranked_stacks(const Evidence& evidence, const StackWeights& weights);
// The same place in the source, whichever instruction of it.
bool same_site(const Frame& one, const Frame& other);

// What is known of an address. `pid` is as in an ObjectKey.
Place place_at(const Evidence& evidence, Pid pid, Address address);
// " in enqueue" for the first site; empty without one.
std::string in_function(const std::vector<Frame>& sites);
// By its symbol, or else by its region and the code that uses it.
Object name_memory(const Evidence& evidence, Pid pid, Address address,
                   const std::vector<Frame>& sites);

}  // namespace conclevel
