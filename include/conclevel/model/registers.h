#pragma once

#include <array>
#include <cstdint>

namespace conclevel {

enum class Arch { x86_64, arm64 };
#if defined(__aarch64__)
constexpr Arch kHostArch = Arch::arm64;
#else
constexpr Arch kHostArch = Arch::x86_64;
#endif

// A thread's user registers.
struct Registers {
  // By DWARF number. x86-64: rax rdx rcx rbx rsi rdi rbp rsp r8..r15. arm64: x0..x30, sp.
  std::array<std::uint64_t, 32> general{};
  std::uint64_t ip = 0;
  std::uint64_t thread_pointer = 0;  // the fs base, or tpidr_el0
};

constexpr std::uint64_t stack_pointer(const Registers& registers, Arch arch = kHostArch) {
  return registers.general[arch == Arch::arm64 ? 31 : 7];
}

}  // namespace conclevel
