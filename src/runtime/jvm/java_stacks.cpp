#include "src/runtime/jvm/java_stacks.h"

namespace conclevel::runtime::jvm {
namespace {

constexpr bool kArm = kHostArch == Arch::arm64;
// By DWARF number.
constexpr size_t kStackRegister = kArm ? 31 : 7;
constexpr size_t kFrameRegister = kArm ? 29 : 6;
constexpr size_t kBytecodeRegister = kArm ? 22 : 13;
// How far below its frame pointer an interpreted frame keeps each. The VM's tables do not say.
constexpr Address kCallerSpSlot = 1 * kWord;
constexpr Address kMethodSlot = 3 * kWord;
constexpr Address kBytecodeSlot = (kArm ? 9 : 8) * kWord;
// The same for the JavaCallWrapper of the frame in which the VM calls Java code.
constexpr Address kWrapperSlot = (kArm ? 8 : 6) * kWord;

constexpr size_t kMostSteps = 192;
constexpr size_t kMostJavaFrames = 128;
constexpr Address kMostStackBytes = 24 << 10;

// 0 outside the copy.
Address word_in(const StackCopy& stack, Address address) {
  Address word = 0;
  const Address offset = address - stack.start;
  if (stack.bytes.size() >= kWord && offset <= stack.bytes.size() - kWord) {
    std::memcpy(&word, &stack.bytes[offset], kWord);
  }
  return word;
}

// A frame ends with its caller's frame pointer and the return address.
Position caller_above(const StackCopy& stack, Address frame_end) {
  return {word_in(stack, frame_end - kWord), frame_end, word_in(stack, frame_end - 2 * kWord)};
}

Position with_pc(Position anchor, const StackCopy& stack) {
  if (anchor.pc == 0) anchor.pc = word_in(stack, anchor.sp - kWord);
  return anchor.sp != 0 ? anchor : Position{};
}

}  // namespace

JavaStacks::JavaStacks(VmStructs& vm, Metadata& metadata)
    : target_(vm.target()),
      metadata_(metadata),
      code_(vm, metadata),
      entry_return_(read_field(target_, 0, vm.field({"StubRoutines::_call_stub_return_address"}))),
      wrapper_anchor_(vm.field({"JavaCallWrapper::_anchor"}).offset),
      anchor_sp_(vm.field({"JavaFrameAnchor::_last_Java_sp"})),
      anchor_pc_(vm.field({"JavaFrameAnchor::_last_Java_pc"})),
      anchor_fp_(vm.field({"JavaFrameAnchor::_last_Java_fp"})) {}

Position JavaStacks::anchor_in(const Block& block, Address offset) const {
  return {block[{offset + anchor_pc_.offset}], block[{offset + anchor_sp_.offset}],
          block[{offset + anchor_fp_.offset}]};
}

Block JavaStacks::copy_stack(Position anchor, Extent stack) {
  const Address start = anchor.sp - kWord;
  return {target_, stack.contains(start) ? start : 0,
          std::min(stack.start + stack.size - start, kMostStackBytes)};
}

std::vector<SharedStack> JavaStacks::walk(Position anchor, const Block& copy) {
  const StackCopy stack{anchor.sp - kWord, copy.bytes()};
  std::vector<SharedStack> pieces;
  size_t frames = 0;
  Position at = with_pc(anchor, stack);
  for (size_t steps = 0; steps < kMostSteps && frames < kMostJavaFrames; ++steps) {
    const auto blob = code_.blob_at(at.pc);
    if (!blob) break;
    const Step step = step_out(*blob, at, {.in_vm = steps == 0}, stack);
    if (blob->kind != Blob::Kind::stub && step.frames) {
      pieces.push_back(step.frames);
      frames += step.frames->size();
    }
    at = step.caller;
  }
  return pieces;
}

Stack JavaStacks::frames_at(Address instruction) {
  const auto blob = code_.blob_at(instruction);
  return blob ? *code_.frames_at(*blob, instruction) : Stack();
}

bool JavaStacks::step(Registers& registers, bool after_call, const StackCopy& stack,
                      Stack& frames) {
  const auto blob = code_.blob_at(registers.ip);
  if (!blob) return false;
  const Position at{registers.ip, registers.general[kStackRegister],
                    registers.general[kFrameRegister]};
  const Doing doing{
      .calling = after_call,
      .in_vm = after_call && (frames.empty() || frames.back().language != Language::java),
      .bytecode = after_call ? 0 : registers.general[kBytecodeRegister]};
  const Step step = step_out(*blob, at, doing, stack);
  // A stack begins with what `frames_at` says of its first instruction.
  if (blob->kind == Blob::Kind::interpreter && !after_call) frames.push_back(blob->name->front());
  if (step.frames && registers.ip != entry_return_) {
    frames.insert(frames.end(), step.frames->begin(), step.frames->end());
  }
  registers.ip = step.caller.pc;
  registers.general[kStackRegister] = step.caller.sp;
  registers.general[kFrameRegister] = step.caller.fp;
  return true;
}

JavaStacks::Step JavaStacks::step_out(Blob& blob, Position at, Doing doing,
                                      const StackCopy& stack) {
  Step step = blob.kind == Blob::Kind::stub          ? out_of_stub(blob, at, doing, stack)
              : blob.kind == Blob::Kind::interpreter ? out_of_interpreter(at, doing, stack)
                                                     : out_of_method(blob, at, doing, stack);
  const bool genuine = blob.kind == Blob::Kind::stub ? code_.blob_at(step.caller.pc) != nullptr
                                                     : can_call_java(step.caller.pc);
  if (!genuine || step.caller.sp < at.sp) step.caller = {};
  return step;
}

JavaStacks::Step JavaStacks::out_of_interpreter(Position at, Doing doing, const StackCopy& stack) {
  if (at.fp < at.sp || at.fp % kWord != 0) return {};
  const auto method = metadata_.method_at(word_in(stack, at.fp - kMethodSlot));
  if (!method) return {};
  const Extent bytecodes = method->bytecodes;
  Address bytecode = word_in(stack, at.fp - kBytecodeSlot);
  // A frame that is being built or taken down has a method and a position that do not agree.
  if (bytecodes.size == 0 ? bytecode != 0 && bytecode != bytecodes.start
                          : !bytecodes.contains(bytecode)) {
    return {};
  }
  if (bytecodes.contains(doing.bytecode)) bytecode = doing.bytecode;
  Position caller = caller_above(stack, at.fp + 2 * kWord);
  // The frame may have grown into its caller's, to make room for its local variables.
  caller.sp = word_in(stack, at.fp - kCallerSpSlot);
  const Address index = bytecodes.size == 0 ? 0 : bytecode - bytecodes.start;
  return {metadata_.interpreted_frame(*method, index, doing.in_vm), caller};
}

JavaStacks::Step JavaStacks::out_of_method(Blob& blob, Position at, Doing doing,
                                           const StackCopy& stack) {
  if (doing.calling && blob.kind == Blob::Kind::method && at.pc >= blob.handlers) {
    at.pc = word_in(stack, at.sp + blob.original_pc);
    if (!blob.has_point(at.pc)) return {blob.name, {}};
  }
  Step step{code_.frames_at(blob, at.pc), {}};
  if (blob.frame_bytes != 0 && (doing.calling || frame_is_whole(blob, at.pc))) {
    step.caller = caller_above(stack, at.sp + blob.frame_bytes);
  }
  return step;
}

JavaStacks::Step JavaStacks::out_of_stub(const Blob& blob, Position at, Doing doing,
                                         const StackCopy& stack) {
  // The stubs that copy arrays, hash and encrypt keep a frame pointer, and little else.
  constexpr Address kLargestLeafFrame = 512;
  const std::string& name = blob.name->front().function;
  Step step{blob.name, {}};
  if (at.pc == entry_return_) {
    step.caller = before_entry(at, stack);
  } else if (doing.calling) {
    if (blob.frame_bytes != 0) step.caller = caller_above(stack, at.sp + blob.frame_bytes);
  } else if (name.starts_with("StubRoutines") && at.fp - at.sp < kLargestLeafFrame) {
    step.caller = caller_above(stack, at.fp + 2 * kWord);
  } else if (!kArm && name == "vtable chunks" && can_call_java(word_in(stack, at.sp))) {
    step.caller = {word_in(stack, at.sp), at.sp + kWord, at.fp};
  }
  return step;
}

// The VM has called Java code, as it does to start a thread, run a class's initialiser or invoke
// a method by reflection. The JavaCallWrapper on its stack has the Java frame before that, if any.
Position JavaStacks::before_entry(Position at, const StackCopy& stack) const {
  const Address anchor = word_in(stack, at.fp - kWrapperSlot) + wrapper_anchor_;
  return with_pc(
      {word_in(stack, anchor + anchor_pc_.offset), word_in(stack, anchor + anchor_sp_.offset),
       word_in(stack, anchor + anchor_fp_.offset)},
      stack);
}

// False in the prologue, and for the few instructions after one that gives the frame back.
bool JavaStacks::frame_is_whole(const Blob& blob, Address pc) {
  constexpr size_t kEpilogue = 24;
  if (pc < blob.frame_ready) return false;
  const Block code(target_, pc - kEpilogue, kEpilogue + 1);
  const std::uint64_t locals = blob.frame_bytes - 2 * kWord;
  for (size_t at = 0; at < kEpilogue; at += kArm ? 4 : 1) {
    // add sp, sp, N; or add rsp, N in either width and then pop rbp; or leave
    const bool releases =
        kArm ? (code[{at, 4}] & 0xff8003ff) == 0x910003ff
             : code[{at, 5}] == (0x5d00c48348 | locals << 24) ||
                   code[{at, 8}] == (0x5d00000000c48148 | locals << 24) ||
                   (blob.kind == Blob::Kind::native_method && code[{at, 1}] == 0xc9);
    if (releases) return false;
  }
  return static_cast<bool>(code);
}

// A compiled method calls another only at a point that it has recorded. So a wrong step, which
// finds some other word where the return address should be, ends the walk.
bool JavaStacks::can_call_java(Address pc) {
  const auto blob = code_.blob_at(pc);
  if (!blob) return false;
  if (blob->kind == Blob::Kind::stub) return pc == entry_return_;
  return blob->kind != Blob::Kind::method || blob->has_point(pc) || pc >= blob->handlers;
}

}  // namespace conclevel::runtime::jvm
