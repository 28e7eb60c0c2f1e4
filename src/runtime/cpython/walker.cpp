#include "src/runtime/cpython/walker.h"

#include <utility>

namespace conclevel::runtime::cpython {
namespace {

constexpr size_t kDeepestWalk = 2048;
constexpr size_t kMostFramesPerLook = 50'000;
constexpr int kMostReadings = 8;
constexpr int kMostEntered = 32;
constexpr Address kLongestBytecode = 1 << 28;

// From 3.12 the interpreter puts a frame of its own under each call from C.
constexpr std::uint8_t kOwnedByInterpreter = 3;

// From 3.14 a reference in a frame has flags in its low bits.
constexpr Address untagged(Address reference) {
  return reference & ~Address{3};
}

// The outer frames that both readings have. The innermost of them may have moved on since.
Walk agreed(const Walk& earlier, Walk later) {
  size_t same = 0;
  while (same < std::min(earlier.size(), later.size())) {
    const PythonFrame& was = earlier[earlier.size() - 1 - same];
    const PythonFrame& is = later[later.size() - 1 - same];
    if (was.address != is.address || was.code != is.code) break;
    ++same;
    if (was.offset != is.offset) break;
  }
  later.erase(later.begin(), later.end() - static_cast<std::ptrdiff_t>(same));
  return later;
}

}  // namespace

void Walker::begin_look() {
  codes_.begin_look();
  frames_left_ = kMostFramesPerLook;
}

std::optional<Walk> Walker::walk(const ThreadState& state, bool moving) {
  std::optional<Walk> earlier;
  for (int reading = 0; reading < kMostReadings; ++reading) {
    std::optional<Walk> walk = read_once(state);
    if (!walk) continue;
    if (!moving || (earlier && earlier->empty() && walk->empty())) return walk;
    if (earlier) {
      if (Walk both = agreed(*earlier, *walk); !both.empty()) return both;
    }
    earlier = std::move(walk);
  }
  return std::nullopt;
}

std::optional<Address> Walker::top_frame(const ThreadState& state) {
  if (pages_.word(state.address + layout_.thread.thread_id) != state.pthread) return std::nullopt;
  const auto top = pages_.value_at<Address>(state.address + layout_.thread.frame);
  if (!top || !layout_.thread.cframe) return top;
  return pages_.value_at<Address>(*top + *layout_.thread.cframe);
}

std::optional<Walk> Walker::read_once(const ThreadState& state) {
  pages_.forget();
  Walk walk;
  bool entry = false;
  bool freed = false;
  std::optional<Address> at = top_frame(state);
  for (size_t depth = 0; at && *at != 0; ++depth) {
    if (depth == kDeepestWalk) return walk;  // recursion; losing it would bias the samples
    if (frames_left_ == 0) return std::nullopt;
    --frames_left_;
    entry = layout_.minor >= 12 &&
            pages_.value_at<std::uint8_t>(*at + layout_.frame.owner) >= kOwnedByInterpreter;
    // Up to 3.10 a frame is an object. One that has been freed may link to a list of spare ones.
    freed = layout_.minor <= 10 && pages_.word(*at) == 0;
    if (freed) {
      walk.clear();
    } else if (!entry) {
      auto frame = frame_at(*at);
      if (!frame) return std::nullopt;
      // From 3.13 a frame of no function checks what a constructor returns.
      if (frame->code->file != "__init__") walk.push_back(std::move(*frame));
    }
    at = pages_.value_at<Address>(*at + layout_.frame.previous);
  }
  if (!at || freed) return std::nullopt;
  // A generator that has just yielded has no caller, and would pass for a whole stack.
  const bool whole = walk.empty() || entry || !walk.back().code->is_generator();
  return whole ? std::optional(std::move(walk)) : std::nullopt;
}

std::optional<PythonFrame> Walker::frame_at(Address address) {
  const Address code_address = untagged(pages_.word(address + layout_.frame.code));
  std::shared_ptr<Code> code = codes_.at(code_address);
  const auto offset = code ? offset_in(address, code_address, *code) : std::nullopt;
  if (!offset) return std::nullopt;
  const Code::Position position = code->position(layout_.minor, *offset);
  PythonFrame frame{address,
                    code,
                    *offset,
                    position.line,
                    pages_.word(address + layout_.frame.globals),
                    untagged(pages_.word(address + layout_.frame.locals)),
                    entered_by(address, *code, position.depth)};
  if (!layout_.free_threaded) return frame;
  Address slot = address + layout_.frame.locals +
                 Address{8} * (code->head.local_count + std::min(position.depth, kMostEntered));
  for (Address& operand : frame.operands)
    operand = untagged(pages_.word(std::exchange(slot, slot + 8)));
  return frame;
}

// Negative for a frame that has not begun.
std::optional<int> Walker::offset_in(Address frame, Address code_address, const Code& code) {
  if (layout_.minor <= 10) {
    const auto last = pages_.value_at<std::int32_t>(frame + layout_.frame.position);
    if (!last || *last < -1 || *last > static_cast<int>(kLongestBytecode)) return std::nullopt;
    return layout_.minor == 10 ? *last * 2 : *last;
  }
  Address start = code_address + layout_.header + layout_.code.bytecode;
  if (layout_.free_threaded && layout_.minor >= 14) {
    // Each thread runs a copy of its own. The array of them comes just before the first.
    constexpr Address kCopyIndex = 72;
    const Address copy = pages_.value_at<std::uint32_t>(frame + kCopyIndex).value_or(0);
    if (copy != 0) start = pages_.word(pages_.word(start - 8) + 8 + 8 * copy);
  }
  const Address from_before = pages_.word(frame + layout_.frame.position) - start + 2;
  if (from_before > 2 * std::min(code.head.instructions, kLongestBytecode)) return std::nullopt;
  return static_cast<int>(from_before) - 2;
}

// Higher slots may hold anything, since a frame does not note how many it uses while it runs.
std::vector<Address> Walker::entered_by(Address frame, const Code& code, int depth) {
  Address slots = frame + layout_.frame.locals + Address{8} * code.head.local_count;
  if (layout_.minor <= 10) {
    // The frame lists its open blocks, as three numbers each, of which the last is the depth.
    constexpr Address kValueStack = 64, kBlockBytes = 12, kMostBlocks = 20;
    const Address blocks = pages_.value_at<std::uint32_t>(frame + layout_.frame.blocks).value_or(0);
    if (blocks == 0 || blocks > kMostBlocks) return {};
    const Address end = frame + layout_.frame.blocks + 8 + blocks * kBlockBytes;
    depth = pages_.value_at<std::int32_t>(end - 4).value_or(0);
    slots = pages_.word(frame + kValueStack);
  }
  std::vector<Address> entered;
  for (int slot = 0; slot < std::min(depth, kMostEntered); ++slot) {
    if (const Address object = untagged(pages_.word(slots + Address{8} * slot))) {
      entered.push_back(object);
    }
  }
  return entered;
}

}  // namespace conclevel::runtime::cpython
