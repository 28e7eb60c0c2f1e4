#include "src/runtime/go/stacks.h"

#include "conclevel/runtime/runtime.h"
#include "src/runtime/go/library.h"

namespace conclevel::runtime::go {
namespace {

constexpr size_t kMostCalls = 48;
constexpr size_t kMostFrames = 96;
constexpr size_t kMostKnownCode = 32768;
constexpr size_t kMostPaths = 2048;

}  // namespace

const Stacks::Code& Stacks::code_at(Address pc) {
  if (code_.size() >= kMostKnownCode) code_.clear();
  const auto [known, fresh] = code_.try_emplace(pc);
  if (!fresh) return known->second;
  const auto function = program_.table.function_at(pc);
  if (function && function->stack_used.value_or(-1) >= 0) {
    known->second = {function->start, static_cast<Address>(function->stack_used.value_or(0)),
                     function->name == "runtime.goexit",
                     matches({"runtime.asyncPreempt", "runtime.sigpanic"}, function->name)};
  }
  return known->second;
}

// A walk counts if it ends where every goroutine's stack does, or is still sound at our limits.
bool Stacks::walk(const Goroutine& goroutine, std::string_view copy) {
  constexpr Address kAboveOutermost = 64;
  constexpr Address kArm64Interruption = 16;
  const bool arm64 = program_.arch == Arch::arm64;
  calls_.clear();
  arguments_.clear();
  Address pc = goroutine.pc;
  Address link = goroutine.link;
  Address sp = 0;
  bool interrupted = false;
  while (calls_.size() < kMostCalls) {
    const Code code = code_at(pc);
    if (code.start == 0) return false;
    if (code.outermost) return !calls_.empty() && goroutine.stack.size - sp <= kAboveOutermost;
    calls_.push_back(interrupted || pc == code.start ? pc : pc - 1);

    // x86-64 has the return address above the frame. arm64 has it at the bottom, or without a frame
    // still in the link register.
    const Address above = sp + code.frame_size;
    arguments_.push_back(load<Address>(copy, above + kWord));
    if (above + kWord > copy.size()) return copy.size() < goroutine.stack.size;
    pc = arm64 && code.frame_size == 0 ? link : load<Address>(copy, arm64 ? sp : above);
    sp = arm64 ? above : above + kWord;
    link = 0;
    interrupted = code.interrupts;
    if (arm64 && interrupted) {
      link = load<Address>(copy, sp);
      sp += kArm64Interruption;
    }
  }
  return true;
}

std::shared_ptr<const CallPath> Stacks::name_calls() {
  Stack stack;
  std::vector<std::string> functions;
  for (const Address call : calls_) {
    if (stack.size() >= kMostFrames) break;
    for (Frame& frame : target_.frames_at(call)) {
      frame.library = frame.library || is_library_frame(frame);
      stack.push_back(std::move(frame));
    }
    functions.push_back(stack.back().function);
  }
  CallPath path{.parking = parking_of(stack),
                .runtime_helper = is_runtime_helper(stack),
                .ranges_over_channel = has_function(stack, {"runtime.chanrecv2"})};
  const auto call_of = [&](std::string_view name) -> std::optional<size_t> {
    const auto found = std::ranges::find(functions, name);
    if (name.empty() || found == functions.end()) return std::nullopt;
    return found - functions.begin();
  };
  path.argument_call = call_of(path.parking.argument_of);
  path.witness_call = call_of(path.parking.witness);
  path.stack = std::make_shared<const Stack>(std::move(stack));
  return std::make_shared<const CallPath>(std::move(path));
}

Stacks::Unwound Stacks::unwind(const Goroutine& goroutine, std::string_view copy) {
  if (copy.empty() || !walk(goroutine, copy)) return {};
  if (paths_.size() >= kMostPaths) paths_.clear();
  auto& path = paths_[calls_];
  if (!path) path = name_calls();
  if (!path->argument_call) return {path};

  constexpr Address kLowestObject = 4096;
  const Address argument = arguments_[*path->argument_call];
  const Parking& parking = path->parking;
  const Address object = argument - (parking.argument_of == kAcquire ? parking.queue_offset : 0);
  const bool sound = argument >= kLowestObject && argument % 4 == 0 &&
                     (!path->witness_call || arguments_[*path->witness_call] == object);
  return {path, sound ? object : 0};
}

}  // namespace conclevel::runtime::go
