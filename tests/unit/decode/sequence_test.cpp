// Exact answers for the sequences of subjects/x86.s and subjects/arm64.s.
#include <utility>

#include "tests/support/catch.h"
#include "tests/unit/decode/subject.h"

namespace conclevel::test {
namespace {

constexpr Address kThreadBase = 0x7e0000000000;

// Each register has a value of its own. The low halves are negative as 32-bit numbers.
constexpr Address value_in(int dwarf_number) {
  return (Address{1} + dwarf_number) << 36 | 0xffffff00;
}
constexpr Address kRax = value_in(0), kRbx = value_in(3), kRsi = value_in(4), kRdi = value_in(5),
                  kStackTop = value_in(7);

Registers registers_at(Address ip) {
  Registers registers{.ip = ip, .thread_pointer = kThreadBase};
  for (size_t i = 0; i < registers.general.size(); ++i) registers.general[i] = value_in(i);
  return registers;
}

struct Expected {
  std::string sampled;
  Access access;
  Address address = 0;
  int size = 0;
  std::string charged = {};  // not checked if empty
};

void check_sequences(CodeSubject& subject, const std::vector<Expected>& table) {
  Decoder decoder(subject.arch, subject);
  for (const Expected& row : table) {
    INFO(row.sampled);
    const Decoded decoded = decoder.decode(registers_at(subject[row.sampled]));
    CHECK(decoded.access == row.access);
    CHECK(decoded.address == row.address);
    CHECK(decoded.size == row.size);
    if (!row.charged.empty()) CHECK(decoded.code == subject[row.charged]);
  }
}

}  // namespace

TEST_CASE("x86-64: addresses are rebuilt from the sampled registers") {
  CodeSubject x86("x86");
  check_sequences(x86, {
                           {"indexed.ip", Access::atomic, kRdi + kRsi * 8 + 16, 8, "indexed"},
                           {"global.ip", Access::atomic, x86["global.word"], 4},
                           {"thread_local.ip", Access::store, kThreadBase - 16, 8},
                           {"thread_local_pointer.ip", Access::load, kThreadBase - 24, 8},
                           {"overwritten.ip", Access::load, 0, 8},
                           {"recovered.ip", Access::load, kRbx + 40, 4},
                           {"constant.ip", Access::atomic, 0x7f0012345678, 8},
                           {"joined.ip", Access::load, 0, 8},
                           {"fence.ip", Access::atomic, 0, 0},
                           {"stack_fence.ip", Access::atomic, kStackTop - 64, 4},
                       });
}

TEST_CASE("x86-64: the right instruction is charged") {
  CodeSubject x86("x86");
  x86.jit = GENERATE(false, true);
  check_sequences(x86, {
                           {"skid.one", Access::atomic, kRdi, 4, "skid"},
                           {"skid.ip", Access::atomic, kRdi - 64, 4, "skid"},
                           {"skid.beyond", Access::none, 0, 0, "skid.ip"},
                           {"fused.ip", Access::atomic, kRdi, 4, "fused"},
                           {"loop_head.ip", Access::none},
                           {"not_yet.ip", Access::none, 0, 0, "not_yet"},
                           {"jumped_to.ip", Access::none, 0, 0, "jumped_to.ip"},
                           {"false_prefix.ip", Access::store, kRdi, 4},
                           {"true_prefix.ip", Access::atomic, kRdi, 4},
                           {"no_access.ip", Access::none},
                           {"no_access.lea", Access::none},
                           {"other_word.ip", Access::load, kRdi, 4},
                           {"same_word.ip", Access::store, kRdi, 4},
                       });
}

TEST_CASE("x86-64: a spin names its loop's head and the word that it watches") {
  CodeSubject x86("x86");
  check_sequences(x86, {
                           {"safepoint.ip", Access::spin, 0x7f0012345678 + 0x70, 1, "safepoint"},
                           {"procyield.ip", Access::spin, 0, 0, "procyield"},
                           {"ticket.ip", Access::atomic, kRdi, 4, "ticket"},
                           {"ticket.waiting", Access::spin, kRdi + 4, 4, "ticket.ip"},
                           {"indirect.ip", Access::spin, kRax + 12, 4, "indirect"},
                       });
}

TEST_CASE("arm64: atomics, addressing modes and waits") {
  CodeSubject arm("arm64");
  const Address next_page = (arm["page"] | 0xfff) + 1;
  check_sequences(arm, {
                           {"lse.ip", Access::atomic, value_in(3), 4, "lse"},
                           {"double_cas.ip", Access::atomic, value_in(4), 16},
                           {"exclusive.loaded", Access::atomic, value_in(0), 8, "exclusive"},
                           {"exclusive.ip", Access::atomic, value_in(0), 8},
                           {"fence.ip", Access::atomic},
                           {"load_fence.ip", Access::none},
                           {"global.ip", Access::load, arm["global.word"] + 8, 4},
                           {"page.ip", Access::load, next_page + 0x120, 1},
                           {"thread_local.ip", Access::load, kThreadBase + 16, 8},
                           {"post_index.ip", Access::load, value_in(2) - 8, 8},
                           {"pre_index.ip", Access::store, value_in(31), 16},
                           {"signed_index.ip", Access::load, value_in(1) - 0x200, 2},
                           {"vector.ip", Access::store, value_in(5) + 32, 16},
                           {"unscaled.ip", Access::store, value_in(5) - 4, 4},
                           {"prefetch.ip", Access::none},
                           {"event.ip", Access::spin, value_in(6), 4, "event"},
                           {"barrier_pause.ip", Access::spin, 0, 0, "barrier_pause"},
                       });
}

TEST_CASE("code in a file is read once") {
  CodeSubject x86("x86");
  Decoder decoder(x86.arch, x86);
  Registers registers = registers_at(x86["skid.one"]);
  decoder.decode(registers);
  x86.reads = 0;
  registers.general[5] = 0x1234;
  CHECK(decoder.decode(registers).address == 0x1234);
  CHECK(x86.reads == 0);
}

TEST_CASE("JIT code is decoded again when it is rewritten, and remembered when it is gone") {
  CodeSubject x86("x86");
  x86.jit = true;
  Decoder decoder(x86.arch, x86);
  const Registers registers = registers_at(x86["skid.one"]);
  CHECK(decoder.decode(registers).access == Access::atomic);
  x86.reads = 0;
  decoder.decode(registers);
  CHECK(x86.reads == 0);
  x86.text[x86["skid"] - CodeSubject::kBase] = 0x90;  // a nop in place of the lock prefix
  decoder.recheck();
  CHECK(decoder.decode(registers).access == Access::store);
  x86.text.clear();
  decoder.recheck();
  CHECK(decoder.decode(registers).access == Access::store);
}

TEST_CASE("unreadable code is unknown until it can be read") {
  CodeSubject subject(GENERATE("x86", "arm64"));
  Decoder decoder(subject.arch, subject);
  const Registers registers = registers_at(subject["fence.ip"]);
  const auto text = std::exchange(subject.text, {});
  CHECK(decoder.decode(registers).access == Access::unknown);
  subject.text = text;
  CHECK(decoder.decode(registers).access == Access::atomic);
  CHECK(decoder.decode(registers_at(0)).access == Access::unknown);
  CHECK(decoder.decode(registers_at(~Address{})).access == Access::unknown);
}

}  // namespace conclevel::test
