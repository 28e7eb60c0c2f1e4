#pragma once

#include "src/analysis/rules/rule.h"

namespace conclevel {

using Rule = Proposals (*)(const Observed& seen);

#define RULE(name) Proposals propose_##name(const Observed& seen);
#include "src/analysis/rules/table.inc"
#undef RULE

inline constexpr std::array kRules{
#define RULE(name) Rule{propose_##name},
#include "src/analysis/rules/table.inc"
#undef RULE
};

}  // namespace conclevel
