#pragma once

#include "src/decode/lead_up.h"

namespace conclevel::decode {

// What every sample at one address is charged to.
struct Charge {
  Access access = Access::unknown;
  Address code = 0;
  std::uint8_t size = 0;
  std::optional<Formula> address;  // of the sampled registers
  // In a test-and-set loop, the register with what the attempt found. If that is zero, the lock was
  // free: the thread paid for an atomic, and is not waiting.
  std::optional<Register> found;
};

// Charges a sample to the instruction before it, or to an atomic that it has skidded past.
Charge charge_instruction(Code& code, const LeadUp& lead_up, Address ip);

}  // namespace conclevel::decode
