#pragma once

#include <set>

#include "src/decode/code.h"

namespace conclevel::decode {

// The instructions that lie just before a sampled address.
struct LeadUp {
  std::vector<const Instruction*> instructions;  // each falls through to the next
  std::set<Address> joins;                       // the targets of nearby branches
  bool before_loop = false;                      // the sampled address is the head of a loop
};

// Empty if no reading of the bytes arrives at `ip`. Has no instructions if `ip` can only be reached
// by a jump or a call.
std::optional<LeadUp> find_lead_up(Code& code, Address ip, std::optional<Address> function_start);

}  // namespace conclevel::decode
