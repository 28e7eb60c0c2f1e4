#pragma once

#include <map>

#include "src/target/process.h"
#include "src/target/text/perf_map.h"

namespace conclevel::target {

// Names of generated code, from /tmp/perf-PID.map as the process sees that path. The file may
// appear late, grow, or be written anew.
class JitSymbols {
 public:
  JitSymbols(const Process& process, Notes& notes) : process_(process), notes_(notes) {}

  // Good until the next call.
  const JitSymbol* at(Address address);

 private:
  void catch_up();
  void add(JitSymbol symbol);

  const Process& process_;
  Notes& notes_;
  std::map<Address, JitSymbol> symbols_;  // by end; no two overlap
  std::uint64_t consumed_ = 0;
  std::string tail_;  // the last bytes consumed: while they are in place, the file has only grown
  double next_look_ = 0;
};

}  // namespace conclevel::target
