#include "src/decode/callees.h"

#include <fnmatch.h>

#include <string>

namespace conclevel::decode {
namespace {

struct KnownCallees {
  Callee kind;
  std::vector<const char*> patterns;  // without leading underscores
};

Address pointer_at(CodeSource& source, Address slot) {
  Address value = 0;
  const std::span bytes(reinterpret_cast<std::uint8_t*>(&value), sizeof value);
  return source.read(slot, bytes) == sizeof value ? value : 0;
}

// The slot that a stub jumps through: `jmp *slot` on x86-64, and `adrp; ldr; add; br` on arm64.
Address slot_of_stub(Code& code, Address at) {
  const Instruction* first = code.at(at);
  // A landing pad for indirect branches may come first.
  if (first && first->op == Op::nop && first->flow == Flow::next) first = code.at(first->end());
  if (!first) return 0;
  if (first->flow == Flow::leave) return first->slot;
  if (!code.front_end().fixed_length || !first->assignment) return 0;
  constexpr Register kStubRegister = 16;
  const Formula& page = first->assignment->value;
  const Instruction* load = code.at(first->end());
  const bool stub = first->assignment->reg == kStubRegister && page.terms.empty() && load &&
                    load->loads && load->address &&
                    load->address->registers() == only(kStubRegister);
  return stub ? page.constant + load->address->constant : 0;
}

// Rust loads a function's address into a register before a loop, and calls through that.
Address held_in_register(const Instruction& call, Code& code, CodeSource& source) {
  constexpr Address kFurthestStart = 8192;
  const std::optional<Address> start = source.function_start(call.at);
  if (call.reads == 0 || !start || call.at - *start > kFurthestStart) return 0;
  Address held = 0;
  for (const Instruction* one = code.at(*start); one && one->at < call.at;
       one = code.at(one->end())) {
    // A pop belongs to a way out of the function, and not to the way to the call.
    if (!(one->writes & call.reads) || one->stack_change != 0) continue;
    const bool fixed = one->loads && one->words[0] && one->address && one->address->terms.empty();
    const bool constant = one->assignment && one->assignment->value.terms.empty();
    held = fixed      ? pointer_at(source, one->address->constant)
           : constant ? one->assignment->value.constant
                      : 0;
  }
  return held;
}

}  // namespace

Callee callee_named(std::string_view function) {
  static const std::vector<KnownCallees> kKnown{
      {Callee::sleep,
       {"sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "select", "pselect",
        "poll", "std::*this_thread::*sleep_*", "std::*thread::*sleep",
        "boost::this_thread::*sleep*", "absl::*SleepFor", "AbslInternalSleepFor*", "pg_usleep",
        "g_usleep", "uv_sleep"}},
      {Callee::clock,
       {"time", "clock_gettime", "gettimeofday", "vdso_*", "std::*chrono::*", "std::time::*",
        "std::sys::*::time::*"}},
      {Callee::attempt,
       {"*[Tt]ry[Ll]ock", "*try_lock", "*try_lock_shared", "*tryrdlock", "*trywrlock", "*trywait",
        "*::try_read", "*::try_write", "*::try_acquire", "aarch64_cas*", "aarch64_swp*",
        "std::*atomic*::load", "std::*atomic*::operator bool", "std::*atomic*::exchange",
        "std::*atomic*::compare_exchange_*", "std::*atomic_flag::test_and_set"}},
      {Callee::release, {"*[Uu]nlock", "std::sys::*::wake*", "std::panicking::panic_count::*"}},
      {Callee::fatal,
       {"abort", "exit", "stack_chk_fail", "assert_fail", "cxa_throw", "Unwind_Resume",
        "std::*__throw_*", "core::panicking::*", "core::*_failed"}},
  };
  function.remove_prefix(std::min(function.find_first_not_of('_'), function.size()));
  const std::string name(function);
  for (const auto& [kind, patterns] : kKnown) {
    for (const char* pattern : patterns) {
      if (fnmatch(pattern, name.c_str(), 0) == 0) return kind;
    }
  }
  return Callee::work;
}

Address destination_of(const Instruction& call, Code& code, CodeSource& source) {
  if (call.target == 0 && call.slot == 0) return held_in_register(call, code, source);
  const Address slot = call.target != 0 ? slot_of_stub(code, call.target) : call.slot;
  return slot != 0 ? pointer_at(source, slot) : call.target;
}

}  // namespace conclevel::decode
