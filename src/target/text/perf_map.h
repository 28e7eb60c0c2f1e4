#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conclevel/model/basics.h"

namespace conclevel::target {

struct JitSymbol {
  Address start = 0;
  Address end = 0;
  std::string name;
};

// Lines of "START SIZE NAME", in hexadecimal, in the order written. Malformed lines are skipped,
// and so is a last one without a newline, which may still be being written.
std::vector<JitSymbol> parse_perf_map(std::string_view text);

}  // namespace conclevel::target
