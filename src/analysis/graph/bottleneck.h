#pragma once

#include "src/analysis/graph/gain.h"

namespace conclevel {

// What limits throughput, in numbers.
struct Limiter {
  Limit kind = Limit::unknown;
  std::optional<size_t> claim;
  std::optional<size_t> group;  // the waits that show it, if no claim does
  std::set<Pid> threads;
  StackWeights stacks;  // what it does while others wait
  double busy = 0;      // the share of the time that it is
  std::optional<Gain> gain;
};

// `gains` are those of the claims. Empty without a verdict.
std::optional<Limiter> find_limiter(const Observed& seen, const Attribution& attribution,
                                    const Verdict& verdict, const Load& load,
                                    std::span<const std::optional<Gain>> gains);

}  // namespace conclevel
