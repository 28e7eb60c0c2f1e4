#include "src/decode/charge.h"

namespace conclevel::decode {
namespace {

// Instructions that retire together with a slow one before the interrupt is taken.
constexpr size_t kMaxSkid = 2;
// How far after a load its store may come: in the block, and after the branch that ends it.
constexpr int kStoreReach = 16;
constexpr int kStoreReachAfterBranch = 6;
// How many assignments an address is traced back through.
constexpr int kMaxRecoveryDepth = 4;

bool is_cheap(const Instruction& one) {
  const bool light = one.op == Op::nop || one.op == Op::move || one.op == Op::count ||
                     one.op == Op::compare || one.op == Op::arithmetic;
  return light && !one.loads && !one.stores && one.flow != Flow::call;
}

// The constant that an instruction adds to a register, if that is all it does to it.
std::optional<std::uint64_t> step_of(const Instruction& one, Register reg) {
  const std::optional<Formula> value = one.value_of(reg);
  if (value && *value == Formula::of(reg, value->constant)) return value->constant;
  return std::nullopt;
}

// Rewrites formulas of the registers at some point of the lead-up in terms of the sampled ones.
class Recovery {
 public:
  explicit Recovery(const LeadUp& lead_up) : path_(lead_up.instructions), joins_(lead_up.joins) {}

  std::optional<Formula> before(size_t index, const Formula& formula, int depth = 0) const {
    return formula.substitute([&](Register reg) {
      std::optional<Formula> value = from_sample(index, reg);
      return value || depth == kMaxRecoveryDepth ? value : from_assignment(index, reg, depth);
    });
  }

 private:
  std::optional<Formula> from_sample(size_t index, Register reg) const {
    std::uint64_t added = 0;
    for (; index < path_.size(); ++index) {
      if (!(path_[index]->writes & only(reg))) continue;
      const std::optional<std::uint64_t> step = step_of(*path_[index], reg);
      if (!step) return std::nullopt;
      added += *step;
    }
    return Formula::of(reg, -added);
  }

  std::optional<Formula> from_assignment(size_t index, Register reg, int depth) const {
    while (index > 0 && !joins_.contains(path_[index]->at)) {
      const Instruction& one = *path_[--index];
      if (one.flow == Flow::call) break;
      if (!(one.writes & only(reg))) continue;
      const std::optional<Formula> value = one.value_of(reg);
      return value ? before(index, *value, depth + 1) : std::nullopt;
    }
    return std::nullopt;
  }

  const std::vector<const Instruction*>& path_;
  const std::set<Address>& joins_;
};

// Whether the path from `one` on soon stores to `address`, with the same kind of store.
bool stores_soon(Code& code, const Instruction* one, Formula address, bool exclusive, int reach,
                 bool may_branch) {
  for (; one && reach > 0; --reach) {
    if (one->stores && one->address == address) {
      return exclusive ? one->exclusive : !one->atomic();
    }
    if (one->flow == Flow::call || one->flow == Flow::leave) return false;
    if (one->flow == Flow::branch) {
      const auto continues = [&](Address at) {
        return stores_soon(code, code.at(at), address, exclusive, kStoreReachAfterBranch, false);
      };
      return may_branch && (continues(one->end()) || continues(one->target));
    }
    const auto moved = address.substitute([&](Register reg) -> std::optional<Formula> {
      if (!(one->writes & only(reg))) return Formula::of(reg);
      const std::optional<std::uint64_t> step = step_of(*one, reg);
      return step ? std::optional(Formula::of(reg, -*step)) : std::nullopt;
    });
    if (!moved) return false;
    address = *moved;
    one = code.at(one->flow == Flow::jump ? one->target : one->end());
  }
  return false;
}

Access access_of(Code& code, const Instruction& one) {
  if (one.atomic()) return Access::atomic;
  if (one.stores) return Access::store;
  if (!one.loads) return Access::none;
  // The load is what waits for the line; the store that made it contended retires at once.
  if (one.address && stores_soon(code, &one, *one.address, one.exclusive, kStoreReach, true)) {
    return one.exclusive ? Access::atomic : Access::store;
  }
  return Access::load;
}

size_t charged_index(Code& code, const LeadUp& lead_up) {
  const auto& path = lead_up.instructions;
  const size_t last = path.size() - 1;
  // Most samples at a loop's head come from its own end, not from an atomic that ran once before
  // it.
  if (lead_up.before_loop) return last;
  for (size_t index = last; index > 0 && last - index < kMaxSkid; --index) {
    // Past a join, the sample may have come by a path without the atomic.
    if (!is_cheap(*path[index]) || lead_up.joins.contains(path[index]->at)) break;
    if (access_of(code, *path[index - 1]) == Access::atomic) return index - 1;
  }
  return last;
}

}  // namespace

Charge charge_instruction(Code& code, const LeadUp& lead_up, Address ip) {
  if (lead_up.instructions.empty()) return {Access::none, ip};
  const size_t index = charged_index(code, lead_up);
  const Instruction& one = *lead_up.instructions[index];
  // After a return, the time went to the callee, which has also changed the registers.
  if (one.flow == Flow::call) return {Access::none, one.at};

  Charge charge{access_of(code, one), one.at};
  if (charge.access == Access::none) return charge;
  charge.size = one.size;
  if (one.address) charge.address = Recovery(lead_up).before(index, *one.address);
  return charge;
}

}  // namespace conclevel::decode
