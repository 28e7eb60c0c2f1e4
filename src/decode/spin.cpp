// Which loops only wait. Calling real work a spin is the worst mistake, so every doubt says no. A
// pause instruction is the programmer's own word that a loop waits, and earns it more freedom.
#include "src/decode/spin.h"

#include <algorithm>
#include <bit>
#include <set>
#include <tuple>

#include "src/decode/loop.h"

namespace conclevel::decode {
namespace {

// Without a pause: the word, a stop flag or safepoint, and a bound. More is a state machine.
constexpr size_t kMaxBareSize = 16;
constexpr int kMaxBareConditions = 2;
// A queue's two ends and a stop flag. Loops that test more retry until they read a consistent set.
constexpr int kMaxBareWordsTested = 3;
// With a pause: a back-off's counters, their doubling and their clamping.
constexpr int kMaxBackOffSteps = 12;
constexpr size_t kMaxExitPath = 96;
constexpr int kMaxWatchDepth = 3;

std::vector<size_t> each(Members members) {
  std::vector<size_t> indices;
  for (; members; members &= members - 1) indices.push_back(std::countr_zero(members));
  return indices;
}

bool fits_wait_loop(const Instruction& one) {
  if (one.flow == Flow::call || one.flow == Flow::leave) return false;
  return one.op != Op::work && !one.atomic() && !one.stores && (!one.loads || one.address);
}

bool fits_retry_loop(const Instruction& one) {
  return fits_wait_loop(one) || (one.op == Op::swap && one.address);
}

// The parts that a loop's instructions play.
struct Roles {
  explicit Roles(const Loop& loop)
      : pauses(loop.where([](auto& one) { return one.op == Op::pause; })),
        loads(loop.where([](auto& one) { return one.loads; })),
        moves(loop.where([](auto& one) { return one.op == Op::move; })),
        counts(loop.where([](auto& one) { return one.op == Op::count; })),
        arithmetic(loop.where([](auto& one) { return one.op == Op::arithmetic; })),
        carried(loop.carried()) {
    for (size_t i = 0; i < loop.size(); ++i) {
      addressing |= loop.address_sources(i);
      if (loop[i].flow == Flow::branch) deciding |= loop.inputs(i);
      if (!loop.exit(i)) continue;
      exits |= member(i);
      ending |= loop.inputs(i);
    }
  }

  Members pauses, loads, moves, counts, arithmetic, carried;
  Members exits = 0;
  Members addressing = 0;  // goes into an address
  Members deciding = 0;    // goes into a branch
  Members ending = 0;      // goes into an exit
};

// Scans and pointer chases.
bool walks_memory(const Roles& roles) {
  return roles.addressing & roles.carried;
}

// Whether anything is loaded or accumulated for use after the loop. HotSpot's safepoint poll, which
// loads into the flags alone, is not.
bool yields_results(const Loop& loop, const Roles& roles) {
  const Members kept = loop.where([](auto& one) { return one.writes & ~only(kFlags); });
  const Members unused = kept & ~roles.deciding & ~roles.addressing;
  if (unused & roles.loads) return true;
  if (roles.pauses) return unused & roles.carried & roles.arithmetic;
  return unused & (roles.counts | roles.arithmetic);
}

// Sequence locks and lock-free code read a word twice, and go round again only if it changed.
bool validates_a_read(const Loop& loop, const Roles& roles) {
  const auto words_in = [&](Members sources) {
    Members words = 0;
    for (const size_t load : each(sources & roles.loads & ~roles.addressing)) {
      words |= loop.where([&](auto& one) { return one.address == loop[load].address; });
    }
    return words;
  };
  for (const size_t i : each(loop.where([](auto& one) { return one.op == Op::compare; }))) {
    Members seen = words_in(member(i));
    for (const size_t reg : each(loop[i].reads & ~only(kFlags))) {
      const Members words = words_in(loop.sources(i, only(reg)));
      if (seen & words) return true;
      seen |= words;
    }
  }
  return false;
}

// A path that comes back with the count still running is the rest of a counted loop's body, as in
// `for (i = 0; i < n; ++i) if (config->verbose) log(i);`.
bool resumes_count(Code& code, const Loop& loop, const Roles& roles, RegisterSet counter) {
  std::vector<Address> queue;
  for (const size_t i : each(roles.exits)) queue.push_back(loop.exit(i).value_or(0));
  std::set<Address> seen;
  for (size_t next = 0; next < queue.size() && seen.size() < kMaxExitPath; ++next) {
    const Instruction* one = seen.insert(queue[next]).second ? code.at(queue[next]) : nullptr;
    if (!one || (one->writes & counter & ~one->reads)) continue;
    if (loop.where([&](auto& inside) { return inside.at == one->at; })) return true;
    if (one->falls_through()) queue.push_back(one->end());
    if (one->flow == Flow::branch || one->flow == Flow::jump) queue.push_back(one->target);
  }
  return false;
}

// Without a pause, a wait is a few tests of memory, and at most one counter that bounds it.
bool waits_without_pause(Code& code, const Loop& loop, const Roles& roles) {
  if (loop.size() > kMaxBareSize) return false;
  // An address computed from loaded values is a look-up, as in a ring buffer's fast path.
  if (roles.addressing & roles.arithmetic) return false;

  int conditions = 0;
  int words_tested = 0;
  for (const size_t i : each(roles.exits)) {
    const bool on_memory = loop.inputs(i) & roles.loads;
    const bool on_count = loop.inputs(i) & roles.carried;
    // Both: a bound that is reloaded. Neither: what it tests changes on a path that does work.
    if (on_memory == on_count) return false;
    conditions += on_memory;
    words_tested += std::popcount(loop.inputs(i) & roles.loads & ~roles.addressing);
  }
  if (conditions == 0 || conditions > kMaxBareConditions) return false;
  if (words_tested > kMaxBareWordsTested) return false;

  const Members steps = roles.carried & ~roles.moves;
  if (!steps) return !roles.carried;
  if (!std::has_single_bit(steps) || !(steps & roles.counts & roles.ending)) return false;
  return !resumes_count(code, loop, roles, loop[std::countr_zero(steps)].writes & ~only(kFlags));
}

bool only_waits(Code& code, const Loop& loop, const Roles& roles) {
  if (walks_memory(roles) || yields_results(loop, roles) || validates_a_read(loop, roles)) {
    return false;
  }
  if (!roles.pauses) return waits_without_pause(code, loop, roles);
  return std::popcount(roles.carried & ~roles.moves) <= kMaxBackOffSteps;
}

// Rewrites a formula of the registers at instruction `index` in terms that hold at `ip`.
std::optional<Formula> at_sample(const Loop& loop, const Roles& roles, Address ip, size_t index,
                                 const Formula& formula, int depth = 0) {
  return formula.substitute([&](Register reg) -> std::optional<Formula> {
    const Members writers = loop.where([&](auto& one) { return one.writes & only(reg); });
    if (!writers) return Formula::of(reg);
    size_t writer = index;
    do {
      if (!std::has_single_bit(loop.predecessors(writer))) return std::nullopt;
      writer = std::countr_zero(loop.predecessors(writer));
    } while (!(writers & member(writer)));
    if (const auto value = loop[writer].value_of(reg); value && depth < kMaxWatchDepth) {
      if (auto known = at_sample(loop, roles, ip, writer, *value, depth + 1)) return known;
    }
    // A pointer that is reloaded each time round is there once the loop has passed the load.
    const bool passed = roles.pauses || ip > loop[writer].at;
    if (std::has_single_bit(writers) && passed) return Formula::of(reg);
    return std::nullopt;
  });
}

// Of the loads that end the wait, prefers a lock word to a spilled local or a one-byte stop flag.
std::optional<size_t> watched_load(const Loop& loop, const Roles& roles, Register stack_pointer) {
  Members candidates = roles.loads & ~roles.addressing & roles.ending;
  if (!candidates) candidates = roles.loads & ~roles.addressing & roles.deciding;
  const std::vector<size_t> loads = each(candidates);
  const auto rank = [&](size_t i) {
    const bool local = loop[i].address.value_or(Formula{}).registers() & only(stack_pointer);
    return std::tuple(local, loop[i].size == 1);
  };
  if (loads.empty()) return std::nullopt;
  return *std::min_element(loads.begin(), loads.end(),
                           [&](size_t a, size_t b) { return rank(a) < rank(b); });
}

Charge spin_charge(Code& code, const Loop& loop, const Roles& roles, Address ip) {
  Charge charge{Access::spin, loop[0].at};
  if (const auto load = watched_load(loop, roles, code.front_end().stack_pointer)) {
    const Instruction& one = loop[*load];
    charge.size = one.size;
    if (one.address) charge.address = at_sample(loop, roles, ip, *load, *one.address);
  }
  return charge;
}

}  // namespace

std::optional<Charge> charge_wait_loop(Code& code, Address ip) {
  // The widest loop gives a back-off's delay the word that the loop around it watches. The
  // tightest finds a wait inside a loop that computes.
  for (const Loop::Extent extent : {Loop::Extent::widest, Loop::Extent::tightest}) {
    const std::optional<Loop> loop = Loop::through(code, ip, fits_wait_loop, extent);
    if (!loop) break;
    const Roles roles(*loop);
    if (only_waits(code, *loop, roles)) return spin_charge(code, *loop, roles, ip);
  }
  return std::nullopt;
}

std::optional<Charge> charge_retry_loop(Code& code, Address ip) {
  const std::optional<Loop> loop = Loop::through(code, ip, fits_retry_loop, Loop::Extent::widest);
  if (!loop) return std::nullopt;
  const Roles roles(*loop);
  const Members swaps = loop->where([](auto& one) { return one.op == Op::swap; });
  const Members exclusives = loop->where([](auto& one) { return one.exclusive; });
  if (!std::has_single_bit(swaps) || (roles.loads & ~swaps & ~exclusives)) return std::nullopt;

  // A compare-and-swap loop that works out a new value from the old one makes progress.
  const size_t swap = std::countr_zero(swaps);
  const Members operands = loop->sources(swap, (*loop)[swap].reads);
  if (operands & (roles.loads | roles.carried)) return std::nullopt;
  if (!(roles.ending & roles.loads) || !only_waits(code, *loop, roles)) return std::nullopt;

  Charge charge = spin_charge(code, *loop, roles, ip);
  const Instruction& attempt = (*loop)[swap];
  // A store-exclusive gives only its own success; what was found is in the load before it.
  const Members loads = exclusives & ~swaps;
  const Instruction& finder = loads != 0 ? (*loop)[std::countr_zero(loads)] : attempt;
  const RegisterSet result = finder.writes & ~only(kFlags);
  const bool overwritten = loop->where(
      [&](auto& one) { return one.at > finder.at && one.at < ip && (one.writes & result); });
  if (ip > attempt.at && std::has_single_bit(result) && !overwritten) {
    charge.found = std::countr_zero(result);
  }
  return charge;
}

}  // namespace conclevel::decode
