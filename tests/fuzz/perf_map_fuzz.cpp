#include <cstdlib>

#include "src/target/names/demangle.h"
#include "src/target/names/jit.h"
#include "src/target/text/perf_map.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel::target;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  for (const JitSymbol& symbol : parse_perf_map(text)) {
    if (symbol.end <= symbol.start || symbol.name.empty()) std::abort();
    jit_frame(symbol.name);
  }
  // The other readers of names that the target chooses.
  readable_name(text);
  shortened(text);
  return 0;
}
