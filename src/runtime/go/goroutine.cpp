#include "src/runtime/go/goroutine.h"

namespace conclevel::runtime::go {
namespace {

// The numbers of _Grunnable and the rest have never changed.
Status status_of(std::uint64_t number) {
  constexpr std::uint64_t kBeingScanned = 0x1000;
  switch (number & ~kBeingScanned) {
    case 1:
      return Status::runnable;
    case 2:
    case 8:  // growing its stack
      return Status::running;
    case 3:
      return Status::in_call;
    case 4:
    case 10:  // found to be leaked
      return Status::waiting;
    case 9:
      return Status::suspended;
    default:
      return Status::absent;
  }
}

}  // namespace

Goroutine parse_goroutine(const Layout& layout, std::string_view bytes) {
  const auto& g = layout.g;
  const auto value = [&](Field field) { return value_of(bytes, field); };
  const Status status = status_of(value(g.atomicstatus));
  const bool in_call = status == Status::in_call;
  Goroutine found{.status = status,
                  .id = value(g.goid),
                  .turns = static_cast<std::uint8_t>(value(g.trackingSeq)),
                  .reason = static_cast<std::uint8_t>(value(g.waitreason)),
                  .started_at = value(g.gopc),
                  .thread = value(g.m),
                  .waiting = value(g.waiting),
                  .pc = value(in_call ? g.syscallpc : g.pc),
                  .link = value(g.lr)};
  const Address sp = value(in_call ? g.syscallsp : g.sp);
  if (sp >= value(g.stack_lo) && sp < value(g.stack_hi)) found.stack = {sp, value(g.stack_hi) - sp};

  constexpr std::uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
  for (const std::uint64_t part :
       {static_cast<std::uint64_t>(status), found.id, std::uint64_t{found.turns}, found.waiting,
        found.pc, found.stack.size, value(g.trackingStamp), value(g.sleepWhen)}) {
    found.wait_mark = (found.wait_mark ^ found.wait_mark >> 32 ^ part) * kOddMultiplier;
  }
  return found;
}

}  // namespace conclevel::runtime::go
