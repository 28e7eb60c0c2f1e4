#pragma once

#include "src/analysis/rules/rule.h"

// Words that several rules use.
namespace conclevel {

// "sleeps", "waits for I/O", and so on, for a holder that is in this call.
std::string_view blocked_doing(Call call);
// A sentence naming the other process that takes the target's CPUs most; empty if there is none.
std::string rival_sentence(const Evidence& evidence);
// What the runtime whose code spins or yields here advises; empty if there is none.
std::string_view spin_advice(const Observed& seen, const StackWeights& stacks);
// "On average 6.9 threads wait for it."
std::string waiters_sentence(const Subject& subject);

}  // namespace conclevel
