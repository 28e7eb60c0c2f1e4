#include "src/decode/formula.h"

namespace conclevel::decode {
namespace {

// Real addresses need three. The bound keeps hostile code from doubling a formula at every step.
constexpr size_t kMaxTerms = 4;

std::uint64_t narrowed(std::uint64_t value, Width width) {
  if (width == Width::unsigned32) return static_cast<std::uint32_t>(value);
  if (width == Width::signed32) return std::int64_t{static_cast<std::int32_t>(value)};
  return value;
}

}  // namespace

RegisterSet Formula::registers() const {
  RegisterSet set = 0;
  for (const Term& term : terms) set |= only(term.reg);
  return set;
}

Address Formula::evaluate(const Registers& values) const {
  Address sum = constant;
  for (const Term& term : terms) {
    const auto value =
        term.reg == kThreadPointer ? values.thread_pointer : values.general[term.reg];
    sum += narrowed(value, term.width) * term.scale;
  }
  return sum;
}

std::optional<Formula> Formula::substitute(
    const std::function<std::optional<Formula>(Register)>& value_of) const {
  Formula result{constant, {}};
  for (const Term& term : terms) {
    const std::optional<Formula> value = value_of(term.reg);
    if (!value) return std::nullopt;
    if (term.width == Width::full || value->terms.empty()) {
      result.constant += narrowed(value->constant, term.width) * term.scale;
      for (const Term& inner : value->terms) {
        result.terms.push_back({inner.reg, inner.scale * term.scale, inner.width});
      }
    } else if (*value == of(value->terms[0].reg)) {
      result.terms.push_back({value->terms[0].reg, term.scale, term.width});
    } else {
      return std::nullopt;
    }
  }
  if (result.terms.size() > kMaxTerms) return std::nullopt;
  return result;
}

}  // namespace conclevel::decode
