#include "src/target/unwinder.h"

#include <dwarf.h>

namespace conclevel::target {
namespace {

constexpr unsigned stack_register(Arch arch) {
  return arch == Arch::arm64 ? 31 : 7;
}
constexpr unsigned frame_register(Arch arch) {
  return arch == Arch::arm64 ? 29 : 6;
}

// The operations that compilers and linkers put in unwind tables.
std::optional<std::uint64_t> combine(unsigned operation, std::uint64_t left, std::uint64_t right) {
  switch (operation) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_shl:
      return left << (right & 63);
    case DW_OP_ge:
      return static_cast<std::int64_t>(left) >= static_cast<std::int64_t>(right);
    default:
      return std::nullopt;
  }
}

}  // namespace

FrameRules rules_for(const FrameLayout& layout, Arch arch) {
  const auto sum = [](const FrameLayout::Value& value) {
    return Expression{{DW_OP_bregx, value.base, static_cast<Dwarf_Word>(value.offset)}};
  };
  FrameRules rules{.frame_address = sum(layout.stack_pointer),
                   .return_register = arch == Arch::arm64 ? 30U : 16U};
  const auto save = [&](unsigned number, const FrameLayout::Value& value) {
    rules.saved.push_back({number, sum(value)});
    if (!value.in_memory) rules.saved.back().where.push_back({DW_OP_stack_value});
  };
  save(rules.return_register, layout.return_address);
  if (layout.frame_pointer) save(frame_register(arch), *layout.frame_pointer);
  return rules;
}

Unwinder::Unwinder(const Registers& registers, std::span<const std::uint8_t> stack, Arch arch)
    : arch_(arch),
      registers_(registers),
      stack_(stack),
      stack_start_(stack_pointer(registers, arch)) {}

std::optional<std::uint64_t> Unwinder::word_at(Address address) const {
  std::uint64_t word = 0;
  const std::uint64_t offset = address - stack_start_;
  if (stack_.size() < sizeof word || offset > stack_.size() - sizeof word) return std::nullopt;
  std::memcpy(&word, &stack_[offset], sizeof word);
  return word;
}

std::optional<std::uint64_t> Unwinder::evaluate(std::span<const Dwarf_Op> steps,
                                                Address frame) const {
  const auto relative = [&](Dwarf_Word number, Dwarf_Word offset) -> std::optional<std::uint64_t> {
    if (arch_ == Arch::x86_64 && number == 16) return registers_.ip + offset;
    if (number >= registers_.general.size()) return std::nullopt;
    return registers_.general[number] + offset;
  };
  std::array<std::uint64_t, 8> values{};
  size_t depth = 0;
  for (const Dwarf_Op& step : steps) {
    const unsigned atom = step.atom;
    std::optional<std::uint64_t> value;
    if (atom == DW_OP_call_frame_cfa) {
      value = frame;
    } else if (atom == DW_OP_bregx) {
      value = relative(step.number, step.number2);
    } else if (atom == DW_OP_regx) {
      value = relative(step.number, 0);
    } else if (atom >= DW_OP_breg0 && atom <= DW_OP_breg31) {
      value = relative(atom - DW_OP_breg0, step.number);
    } else if (atom >= DW_OP_lit0 && atom <= DW_OP_lit31) {
      value = atom - DW_OP_lit0;
    } else if (atom >= DW_OP_const1u && atom <= DW_OP_consts) {
      value = step.number;
    } else if (depth >= 1 && atom == DW_OP_plus_uconst) {
      value = values[--depth] + step.number;
    } else if (depth >= 1 && atom == DW_OP_deref) {
      value = word_at(values[--depth]);
    } else if (depth >= 2) {
      depth -= 2;
      value = combine(atom, values[depth], values[depth + 1]);
    }
    if (!value || depth == values.size()) return std::nullopt;
    values[depth++] = *value;
  }
  return depth > 0 ? std::optional(values[depth - 1]) : std::nullopt;
}

std::optional<std::uint64_t> Unwinder::saved_value(const Expression& where, Address frame) const {
  if (where.back().atom == DW_OP_stack_value) {
    return evaluate(std::span(where).first(where.size() - 1), frame);
  }
  const auto result = evaluate(where, frame);
  return result && where.back().atom != DW_OP_regx ? word_at(*result) : result;
}

std::optional<Registers> Unwinder::caller_by_rules(const FrameRules& rules) const {
  const auto frame = rules.outermost ? std::nullopt : evaluate(rules.frame_address, 0);
  if (!frame) return std::nullopt;
  Registers caller = registers_;
  caller.general[stack_register(arch_)] = *frame;
  for (const auto& [number, where] : rules.saved) {
    // An epilogue's rules still point at slots that have been popped, and so were not copied. The
    // register itself has the value then.
    if (const auto value = saved_value(where, *frame)) {
      caller.general[number] = *value;
    } else if (number == rules.return_register) {
      return std::nullopt;
    }
  }
  caller.ip = caller.general[rules.return_register];
  return caller;
}

// On both architectures it points at the caller's frame pointer, with the return address above.
std::optional<Registers> Unwinder::caller_by_frame_pointer() const {
  const Address record = registers_.general[frame_register(arch_)];
  const auto outer = word_at(record);
  const auto return_address = word_at(record + 8);
  if (!outer || !return_address || record % 8 != 0) return std::nullopt;
  Registers caller = registers_;
  caller.general[frame_register(arch_)] = *outer;
  caller.general[stack_register(arch_)] = record + 16;
  caller.ip = *return_address;
  return caller;
}

Address Unwinder::leaf_return_address() const {
  return arch_ == Arch::arm64 ? registers_.general[30] : word_at(stack_start_).value_or(0);
}

void Unwinder::step_out_of_leaf() {
  registers_.ip = leaf_return_address();
  if (arch_ == Arch::x86_64) registers_.general[stack_register(arch_)] += 8;
  after_call_ = true;
}

bool Unwinder::step_through(GeneratedCode& code, Stack& frames) {
  if (!code.step(registers_, after_call_, {stack_start_, stack_}, frames)) return false;
  after_call_ = true;
  return true;
}

bool Unwinder::step(const FrameRules* rules) {
  auto caller = rules != nullptr ? caller_by_rules(*rules) : caller_by_frame_pointer();
  if (!caller) return false;
  // Pointer authentication signs return addresses in their top bits.
  if (arch_ == Arch::arm64) caller->ip &= (Address{1} << 48) - 1;
  // Only a function that has made no call can be without a frame.
  const Address before = stack_pointer(registers_, arch_);
  const Address after = stack_pointer(*caller, arch_);
  if (caller->ip == 0 || after < before || (after == before && after_call_)) return false;
  registers_ = *caller;
  after_call_ = rules == nullptr || !rules->signal_frame;
  return true;
}

}  // namespace conclevel::target
