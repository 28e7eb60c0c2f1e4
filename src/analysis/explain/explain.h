#pragma once

#include "src/analysis/graph/bottleneck.h"

// Puts what was decided into words. Nothing here changes a level, a confidence or a number.
namespace conclevel {

// All that the earlier stages concluded.
struct Conclusions {
  const Observed& seen;
  const Attribution& attribution;
  const Verdict& verdict;
  const Load& load;
  std::span<const std::optional<Gain>> gains;  // of the claims
  const std::optional<Limiter>& limiter;
  std::vector<std::optional<size_t>>
      finding_of;  // each claim's place in the report, if it is listed
};

Object name_group(const Observed& seen, const WaitGroup& group, const std::vector<Frame>& sites);
// `share` is the claim's, of active time.
Finding explain_claim(const Observed& seen, const Claim& claim, double share,
                      const std::optional<Gain>& gain = {});
// "lock convoy on queue_lock"
std::string culprit_phrase(const Finding& finding);
// "about 3.6 times the throughput (3.1 to 4.0); then the CPUs are full"
std::string gain_phrase(const Gain& gain);

// These read the report's findings and figures.
std::vector<Waiting> list_waits(const Conclusions& all);
std::optional<Stall> longest_stall(const Conclusions& all, const Report& report);
std::string summarise(const Conclusions& all, const Report& report);
Bottleneck explain_limiter(const Conclusions& all, const Report& report);
std::vector<std::string> evidence_of_whole(const Conclusions& all, const Report& report);
std::vector<std::string> notes_on(const Conclusions& all, const Report& report);

}  // namespace conclevel
