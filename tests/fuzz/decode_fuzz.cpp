// Any bytes as code, for both architectures. The last two bytes choose where and how to sample.
#include <algorithm>
#include <cstdlib>

#include "conclevel/decode/decoder.h"

namespace {

using namespace conclevel;

constexpr size_t kSamplesPerInput = 4;

struct FuzzedCode final : CodeSource {
  size_t read(Address address, std::span<std::uint8_t> into) override {
    if (address - base >= bytes.size()) return 0;
    const auto rest = bytes.subspan(address - base);
    const size_t size = std::min(into.size(), rest.size());
    std::copy_n(rest.begin(), size, into.begin());
    return size;
  }
  std::optional<Address> function_start(Address address) override {
    return jit ? std::nullopt : std::optional(address & ~Address{255});
  }
  bool may_change(Address) override { return jit; }

  std::span<const std::uint8_t> bytes;
  Address base = 0;
  bool jit = false;
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  if (size < 2) return 0;
  const std::uint8_t choices = data[size - 1];
  FuzzedCode code;
  code.bytes = {data, size};
  code.jit = choices & 1;
  // Also at both ends of the address space, where sums wrap.
  code.base = choices & 2 ? 0x400000 : choices & 4 ? -Address{512} : 0;

  for (const Arch arch : {Arch::x86_64, Arch::arm64}) {
    Decoder decoder(arch, code);
    Registers registers;
    registers.general.fill(0x8000000080000000);
    registers.ip = code.base + size * data[size - 2] / 256 / 4 * 4;
    for (size_t i = 0; i < kSamplesPerInput; ++i, registers.ip += arch == Arch::arm64 ? 4 : 1) {
      const Decoded first = decoder.decode(registers);
      const Decoded cached = decoder.decode(registers);
      const bool accesses = first.access != Access::unknown && first.access != Access::none;
      if (first.access != cached.access || first.address != cached.address) std::abort();
      if (!accesses && first.address != 0) std::abort();
    }
  }
  return 0;
}
