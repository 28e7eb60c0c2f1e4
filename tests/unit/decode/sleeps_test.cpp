// Retry loops and stack frames in compiled code, for both architectures.
#include "conclevel/decode/frames.h"
#include "conclevel/decode/retries.h"
#include "src/decode/code.h"
#include "tests/support/catch.h"
#include "tests/unit/decode/subject.h"

namespace conclevel::test {
namespace {

std::vector<Address> returns_from(CodeSubject& subject, const std::string& callee,
                                  const std::string& caller) {
  decode::Code code(decode::front_end_for(subject.arch), subject);
  std::vector<Address> found;
  for (Address at = subject[caller]; at < subject.symbols.at(caller).end; at = code.at(at)->end()) {
    const decode::Instruction& one = *code.at(at);
    if (one.flow == decode::Flow::call && one.target == subject[callee]) found.push_back(one.end());
  }
  return found;
}

RetryFinder::FunctionName names_in(const CodeSubject& subject) {
  return [&](Address address) {
    for (const auto& [name, symbol] : subject.symbols) {
      if (symbol.function && symbol.start <= address && address < symbol.end) return name;
    }
    return std::string();
  };
}

}  // namespace

TEST_CASE("a loop that sleeps to try again is told from one that sleeps between work") {
  const std::string build = GENERATE("host", "x86", "arm64-lse", "arm64-exclusive");
  CodeSubject subject("sleeps-" + build);
  RetryFinder finder(subject.arch, subject, names_in(subject));
  int judged = 0;
  for (const auto& entry : subject.symbols) {
    const std::string& name = entry.first;
    if (!name.starts_with("retry_") && !name.starts_with("other_")) continue;
    CAPTURE(build, name);
    const std::vector<Address> sites = returns_from(subject, "usleep", name);
    REQUIRE_FALSE(sites.empty());
    const bool retries = std::ranges::any_of(sites, [&](Address site) {
      return finder.is_retrying(std::array{CallSite{subject["usleep"] + 1}, CallSite{site}}, {});
    });
    CHECK(retries == name.starts_with("retry_"));
    ++judged;
  }
  CHECK(judged == 16);
}

TEST_CASE("only a call of a sleep function is judged, and only once") {
  CodeSubject subject("sleeps-x86");
  RetryFinder finder(subject.arch, subject, names_in(subject));
  const CallSite loop{returns_from(subject, "usleep", "retry_word").at(0)};
  CHECK_FALSE(finder.is_retrying(std::array{CallSite{subject["work"] + 1}, loop}, {}));
  const std::array calls{CallSite{subject["usleep"] + 1}, loop};
  CHECK(finder.is_retrying(calls, {}));
  subject.reads = 0;
  CHECK(finder.is_retrying(calls, {}));
  CHECK(subject.reads == 0);
}

TEST_CASE("a frame is found by following the code to its return") {
  const std::string build = GENERATE("host", "x86", "arm64-lse");
  CAPTURE(build);
  CodeSubject subject("sleeps-" + build);
  using Value = FrameLayout::Value;
  const bool arm = subject.arch == Arch::arm64;
  const unsigned sp = arm ? 31 : 7;
  const unsigned fp = arm ? 29 : 6;
  const auto after_call = [&](const std::string& function) {
    const Address ip = returns_from(subject, "work", function).at(0);
    return find_frame_layout(subject.arch, subject, ip, true).value();
  };

  // At the entry, all that the prologue will save is still in place.
  for (const char* function : {"frame_fixed", "frame_variable", "retry_with_deadline", "work"}) {
    CAPTURE(function);
    const FrameLayout layout =
        find_frame_layout(subject.arch, subject, subject[function], false).value();
    CHECK(layout.stack_pointer == Value{sp, arm ? 0 : 8});
    CHECK(layout.return_address == (arm ? Value{30} : Value{sp, 0, true}));
    CHECK(layout.frame_pointer == Value{fp});
  }

  const FrameLayout fixed = after_call("frame_fixed");
  CHECK(fixed.stack_pointer.base == sp);
  CHECK(fixed.stack_pointer.offset > 320);
  CHECK(fixed.stack_pointer.offset % 16 == 0);
  CHECK(fixed.return_address.in_memory);
  CHECK(fixed.return_address.offset >= 320);
  CHECK(fixed.return_address.offset < fixed.stack_pointer.offset);

  const FrameLayout variable = after_call("frame_variable");
  CHECK(variable.stack_pointer == Value{fp, 16});
  CHECK(variable.return_address == Value{fp, 8, true});
  CHECK(variable.frame_pointer == Value{fp, 0, true});

  CHECK_FALSE(find_frame_layout(subject.arch, subject, subject["other_forever"], false));
}

TEST_CASE("the function after a call that never returns is not taken for the rest of its caller") {
  CodeSubject subject("sleeps-x86");
  // push %rax; call .+5; then another function: push %rbx; call .+5; pop %rbx; ret
  subject.text = {0x50, 0xe8, 0, 0, 0, 0, 0x53, 0xe8, 0, 0, 0, 0, 0x5b, 0xc3};
  CHECK_FALSE(find_frame_layout(Arch::x86_64, subject, CodeSubject::kBase, false));
  CHECK_FALSE(find_frame_layout(Arch::x86_64, subject, CodeSubject::kBase + 6, true));
  CHECK(find_frame_layout(Arch::x86_64, subject, CodeSubject::kBase + 6, false));
}

}  // namespace conclevel::test
