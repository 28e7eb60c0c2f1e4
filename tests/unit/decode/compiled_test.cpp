// Samples every instruction of subjects/idioms.c, as each compiler made it.
#include <bit>
#include <set>

#include "src/decode/code.h"
#include "tests/support/catch.h"
#include "tests/unit/decode/subject.h"

namespace conclevel::test {
namespace {

constexpr Address kWord = 0x7f0000001000;

struct Sampled {
  Decoded decoded;
  decode::Instruction at;
  std::optional<decode::Instruction> before;
};

// Every register points at the word, so it does not matter which one the compiler chose.
std::vector<Sampled> sample_all(CodeSubject& subject, const CodeSubject::Symbol& function) {
  Decoder decoder(subject.arch, subject);
  decode::Code code(subject.arch == Arch::arm64 ? decode::kArm64FrontEnd : decode::kX86FrontEnd,
                    subject);
  Registers registers;
  registers.general.fill(kWord);
  std::vector<Sampled> samples;
  for (registers.ip = function.start; registers.ip < function.end;) {
    const decode::Instruction* at = code.at(registers.ip);
    REQUIRE(at);
    const auto before = samples.empty() ? std::nullopt : std::optional(samples.back().at);
    samples.push_back({decoder.decode(registers), *at, before});
    registers.ip = at->end();
  }
  return samples;
}

int count_of(const std::vector<Sampled>& samples, Access access, std::optional<Address> word = {}) {
  return std::count_if(samples.begin(), samples.end(), [&](const Sampled& one) {
    return one.decoded.access == access && (!word || one.decoded.address == *word);
  });
}

void check_spins(const std::vector<Sampled>& samples, Address word) {
  CHECK(count_of(samples, Access::spin, word) >= 2);
  CHECK(count_of(samples, Access::spin, word) == count_of(samples, Access::spin));
}

void check_idiom(const std::string& kind, const std::vector<Sampled>& samples) {
  CHECK(count_of(samples, Access::unknown) == 0);
  if (kind == "spin" || kind == "lock" || kind == "delay") {
    check_spins(samples, kind == "delay" ? 0 : kWord);
  } else {
    CHECK(count_of(samples, Access::spin) == 0);
  }
  if (kind == "lock" || kind == "atomic") {
    CHECK(count_of(samples, Access::atomic, kWord) > 0);
  } else if (kind != "spin") {
    CHECK(count_of(samples, Access::atomic) == 0);
  }
  if (kind == "store") {
    CHECK(count_of(samples, Access::store, kWord) >= 2);
    CHECK(count_of(samples, Access::load) == 0);
  }
  for (const Sampled& one : samples) {
    if (kind == "atomic" && one.before && one.before->atomic()) {
      CHECK(one.decoded.access == Access::atomic);
      CHECK(one.decoded.code == one.before->at);
    }
  }
}

}  // namespace

TEST_CASE("a test-and-set that finds the lock free is an atomic, and one that does not is a spin") {
  CodeSubject subject(
      GENERATE("idioms-host", "idioms-x86", "idioms-arm64-lse", "idioms-arm64-exclusive"));
  const auto samples = sample_all(subject, subject.symbols.at("spin_test_and_set"));
  const auto after =
      std::ranges::find_if(samples, [](auto& one) { return one.before && one.before->atomic(); });
  REQUIRE(after != samples.end());
  CHECK(after->decoded.access == Access::spin);
  Decoder decoder(subject.arch, subject);
  CHECK(decoder.decode({.ip = after->at.at}).access == Access::atomic);
  if (!after->before->exclusive) return;
  // The store succeeded, but what it replaced was a held lock.
  Registers held{.ip = after->at.at};
  held.general.fill(1);
  held.general.at(std::countr_zero(after->before->writes)) = 0;
  CHECK(decoder.decode(held).access == Access::spin);
}

TEST_CASE("compiled idioms are told apart, with and without function starts") {
  const std::string name =
      GENERATE("idioms-host", "idioms-x86", "idioms-arm64-lse", "idioms-arm64-exclusive");
  CodeSubject subject(name);
  subject.jit = GENERATE(false, true);
  std::set<std::string> kinds;
  for (const auto& [function, symbol] : subject.symbols) {
    if (!symbol.function) continue;
    INFO(name << ": " << function << (subject.jit ? ", as JIT code" : ""));
    const std::string kind = function.substr(0, function.find('_'));
    kinds.insert(kind);
    check_idiom(kind, sample_all(subject, symbol));
  }
  CHECK(kinds == std::set<std::string>{"atomic", "delay", "lock", "spin", "store", "work"});
}

}  // namespace conclevel::test
