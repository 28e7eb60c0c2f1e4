#include <cstdlib>

#include "src/target/text/maps.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel::target;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  conclevel::Address end = 0;
  for (const Mapping& mapping : parse_maps(text)) {
    if (mapping.start < end || mapping.end <= mapping.start) std::abort();
    end = mapping.end;
  }
  return 0;
}
