#pragma once

#include <string>
#include <vector>

#include "conclevel/model/report.h"

// A stack in a few words. Nothing here is escaped yet.
namespace conclevel::view {

// "pthread_cond_wait <- enqueue (orders.cpp:88)": the telling calls, innermost first, without
// unnamed frames. It ends at `site`, or else at the first frame that is the user's own.
std::string call_path(const Stack& stack, const Frame* site = nullptr);

// The first of the stacks that passes through `site`, or null.
const Stack* stack_with(const Frame& site, const std::vector<WeightedStack>& stacks);

// "enqueue (orders.cpp:88)". A site that is unnamed or in a library is followed by what its stack
// says: "memcpy, under enqueue (orders.cpp:88)".
std::string site_words(const Frame& site, const std::vector<WeightedStack>& stacks);

// Outside the user's innermost frame, each run of library frames becomes "(5 library frames)".
Stack without_plumbing(const Stack& stack);

}  // namespace conclevel::view
