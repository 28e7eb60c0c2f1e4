#pragma once

#include "src/analysis/graph/load.h"

// Predicts throughput after a fix as the least of three ceilings: the tasks', the CPUs' and the
// next stage's. docs/prediction.md has the method.
namespace conclevel {

struct Gain {
  Speedup speedup;
  Limit next = Limit::unknown;  // the ceiling that binds
};

// Empty where there is no basis.
std::optional<Gain> gain_of(const Observed& seen, const Attribution& attribution, const Load& load,
                            const Claim& claim);
// If these threads' work were spread over as many as the CPUs can run.
Gain gain_of_spreading(const Observed& seen, const Attribution& attribution, const Load& load,
                       const std::set<Pid>& threads);
// If these threads, or without any the goroutines, never waited for each other.
Gain gain_of_balancing(const Observed& seen, const Attribution& attribution, const Load& load,
                       const std::set<Pid>& threads);
// If the quota were lifted.
Gain gain_of_lifting_quota(const Observed& seen, const Load& load);

// The threads that bear a notable part of a claim, and its lock's holders.
std::set<Pid> affected_by(const Observed& seen, const Claim& claim);

}  // namespace conclevel
