#pragma once

#include "src/analysis/accumulate/evidence.h"

// Programmers name the functions that wait after what they wait for. That is a witness for a wait's
// role, and never the only one for an accusation.
namespace conclevel {

enum class Named { lock, read_lock, release, acquire, barrier, send, retry };

// Whether most of these stacks wait in a function that is named so.
bool named_as(const Evidence& evidence, const StackWeights& stacks, Named kind);

}  // namespace conclevel
