#pragma once

#include "src/decode/charge.h"

namespace conclevel::decode {

// If `ip` is in a loop that only waits, by reading or pausing.
std::optional<Charge> charge_wait_loop(Code& code, Address ip);
// If `ip` is in a loop that only retries one test-and-set.
std::optional<Charge> charge_retry_loop(Code& code, Address ip);

}  // namespace conclevel::decode
