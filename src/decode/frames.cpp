#include "conclevel/decode/frames.h"

#include <deque>
#include <set>

#include "src/decode/code.h"

namespace conclevel {
namespace decode {
namespace {

// Over all the paths that are tried.
constexpr size_t kMostSimulated = 2000;
constexpr size_t kMostSavedWords = 16;
constexpr Register kArm64Link = 30;

// In terms of the registers where the simulation began. Empty if it is not known.
using Traced = std::optional<FrameLayout::Value>;

Traced offset_by(Traced value, std::uint64_t offset) {
  if (!value || value->in_memory) return std::nullopt;
  value->offset = static_cast<std::int64_t>(value->offset + offset);
  return value;
}

// The stack pointer, frame pointer and link register along one path through a function.
class StackState {
 public:
  StackState(const FrontEnd& front_end, bool after_call)
      : sp_(front_end.stack_pointer),
        fp_(front_end.frame_pointer),
        has_link_(front_end.fixed_length != 0) {
    values_[sp_] = {sp_};
    values_[fp_] = {fp_};
    if (has_link_ && !after_call) values_[kArm64Link] = {kArm64Link};
    if (after_call) note_call();
  }

  void run(const Instruction& one) {
    if (one.flow == Flow::call) {
      note_call();
      values_.erase(kArm64Link);
      return;
    }
    if (one.drops_frame) set(sp_, value(fp_));
    const Traced top = offset_by(value(sp_), one.stack_change);
    Traced address = one.address ? evaluate(*one.address) : std::nullopt;
    if (one.stack_change != 0) address = one.stack_change < 0 ? top : value(sp_);
    const Traced assigned = one.assignment ? evaluate(one.assignment->value) : std::nullopt;

    if (one.stores) move_words(one, address);
    std::erase_if(values_, [&](const auto& entry) { return one.writes & only(entry.first); });
    if (one.assignment) set(one.assignment->reg, assigned);
    if (one.stack_change != 0) set(sp_, top);
    if (one.loads) move_words(one, address);
  }

  std::optional<FrameLayout> at_return() const {
    // A call that never returns is followed by another function, which finds no frame to drop.
    if (!has_link_ && value(sp_) && !is_above_calls(*value(sp_))) return std::nullopt;
    const Traced caller_sp = offset_by(value(sp_), has_link_ ? 0 : 8);
    const Traced address = has_link_ ? value(kArm64Link) : word_at(value(sp_));
    if (!caller_sp || !address) return std::nullopt;
    return FrameLayout{*caller_sp, *address, value(fp_)};
  }

 private:
  void note_call() {
    if (const Traced sp = value(sp_); sp && is_above_calls(*sp)) highest_call_ = sp;
  }

  bool is_above_calls(const FrameLayout::Value& sp) const {
    return !highest_call_ || sp.base != highest_call_->base || sp.offset > highest_call_->offset;
  }

  Traced value(Register reg) const {
    const auto found = values_.find(reg);
    return found != values_.end() ? Traced(found->second) : std::nullopt;
  }

  // Calls change most other registers, so those are not followed.
  void set(Register reg, const Traced& to) {
    values_.erase(reg);
    if (to && (reg == sp_ || reg == fp_ || reg == kArm64Link)) values_[reg] = *to;
  }

  Traced evaluate(const Formula& formula) const {
    if (formula.terms.size() != 1 || formula.terms[0] != Term{formula.terms[0].reg}) return {};
    return offset_by(value(formula.terms[0].reg), formula.constant);
  }

  Traced word_at(Traced address) const {
    if (!address) return std::nullopt;
    for (const auto& [slot, saved] : saved_) {
      if (slot == *address) return saved;
    }
    address->in_memory = true;
    return address;
  }

  void move_words(const Instruction& one, Traced address) {
    for (const std::optional<Register>& reg : one.words) {
      if (reg && one.loads) {
        set(*reg, word_at(address));
      } else if (reg && address && (reg == fp_ || reg == kArm64Link) &&
                 saved_.size() < kMostSavedWords) {
        saved_.emplace(saved_.begin(), *address, value(*reg));
      }
      address = offset_by(address, 8);
    }
  }

  Register sp_, fp_;
  bool has_link_;
  std::map<Register, FrameLayout::Value> values_;
  // What a prologue that is still to run will store, the latest first.
  std::vector<std::pair<FrameLayout::Value, Traced>> saved_;
  Traced highest_call_;  // of the stack pointers at the calls so far
};

}  // namespace
}  // namespace decode

// Paths with fewer calls are tried first, since a call may never return.
std::optional<FrameLayout> find_frame_layout(Arch arch, CodeSource& source, Address ip,
                                             bool after_call) {
  using decode::Flow;
  decode::Code code(decode::front_end_for(arch), source);
  std::deque<std::pair<Address, decode::StackState>> paths{{ip, {code.front_end(), after_call}}};
  std::set<Address> seen;
  while (!paths.empty() && seen.size() < decode::kMostSimulated) {
    auto [at, state] = std::move(paths.front());
    paths.pop_front();
    const decode::Instruction* one = seen.insert(at).second ? code.at(at) : nullptr;
    if (one == nullptr) continue;
    if (one->returns) {
      if (const auto layout = state.at_return()) return layout;
      continue;
    }
    state.run(*one);
    if (one->flow == Flow::branch || one->flow == Flow::jump) {
      paths.emplace_front(one->target, state);
    }
    if (one->flow == Flow::call) {
      paths.emplace_back(one->end(), std::move(state));
    } else if (one->falls_through()) {
      paths.emplace_front(one->end(), std::move(state));
    }
  }
  return std::nullopt;
}

}  // namespace conclevel
