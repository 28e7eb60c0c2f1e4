#include "conclevel/decode/retries.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <set>

#include "src/decode/callees.h"
#include "src/decode/loop.h"

namespace conclevel {
namespace decode {
namespace {

// Sleep functions call one another, a few deep.
constexpr size_t kMostSleepCalls = 8;
constexpr size_t kMostCachedSites = 4096;
// How far the code after a successful attempt is followed, in instructions.
constexpr size_t kMostFollowed = 600;

// The constants in the first two argument registers, where they are known.
using Arguments = std::array<std::optional<std::uint64_t>, 2>;

// The shortest way from the return of a sleep function back to its call.
class SleepLoop {
 public:
  SleepLoop(Arch arch, CodeSource& source, const RetryFinder::FunctionName& name, Address resume)
      : code_(front_end_for(arch), source), source_(source), name_(name), resume_(resume) {}

  RetryFinder::Site judge() {
    loop_ = Loop::through(
        code_, resume_, [&](const Instruction& one) { return fits(one); }, Loop::Extent::tightest);
    if (!loop_ || !loop_->where([&](const Instruction& one) { return is_the_sleep(one); })) {
      return {};
    }
    RetryFinder::Site site;
    bool periodic = false;
    for (size_t index = 0; index < loop_->size(); ++index) {
      const std::optional<Address> exit = loop_->exit(index);
      const Members probes = exit ? probes_behind(index) : 0;
      if (probes == 0) continue;
      site.retries = true;
      for (const Arguments& arguments : sleeps_after_work(*exit, probes)) {
        periodic = true;
        if (!site.duration) site.duration = own_duration(arguments);
      }
    }
    // "Sleep, and do some work if there is any" goes round the same way while there is none.
    return periodic && !site.duration ? RetryFinder::Site() : site;
  }

 private:
  bool is_the_sleep(const Instruction& one) const {
    return one.flow == Flow::call && one.end() == resume_;
  }

  bool calls(const Instruction& one, Callee kind) {
    if (one.flow != Flow::call) return false;
    const auto [known, fresh] = callees_.try_emplace(one.at, Callee::work);
    if (const Address to = fresh ? destination_of(one, code_, source_) : 0) {
      known->second = callee_named(name_(to));
    }
    return known->second == kind;
  }

  // Optimised code keeps anything in the frame pointer, but reaches no object by a negative offset.
  bool is_local(const Instruction& one) const {
    if (!one.address) return one.stack_change != 0;
    const RegisterSet used = one.address->registers();
    const bool in_frame =
        code_.front_end().fixed_length != 0 || static_cast<std::int64_t>(one.address->constant) < 0;
    return (used & only(code_.front_end().stack_pointer)) ||
           (in_frame && (used & only(code_.front_end().frame_pointer)));
  }

  bool is_attempt(const Instruction& one) {
    return one.op == Op::swap || calls(one, Callee::attempt);
  }

  bool fits(const Instruction& one) {
    if (one.flow == Flow::call) {
      return is_the_sleep(one) || calls(one, Callee::clock) || calls(one, Callee::attempt);
    }
    // The loop that resumes an interrupted sleep tests a word too: errno.
    if (one.compared == EINTR || one.system_call) return false;
    return one.op == Op::swap || !one.stores || is_local(one);
  }

  // The attempts, or loads of shared words, on which a branch depends.
  Members probes_behind(size_t branch) {
    const Members inputs = loop_->inputs(branch);
    const auto among = [&](auto test) { return inputs & loop_->where(test); };
    if (const Members tries = among([&](const Instruction& one) { return is_attempt(one); })) {
      return tries;
    }
    // A word that is compared with a count or a clock is the length of a pause.
    const Members limits = among([&](const Instruction& one) {
      return one.flow == Flow::call || (one.loads && is_local(one));
    });
    if (limits != 0 || (inputs & loop_->carried()) != 0) return 0;
    return among([](const Instruction& one) { return one.loads; });
  }

  // Compilers copy a loop's test to its entry, perhaps with other registers.
  bool repeats_probe(const Instruction& one, Members probes) {
    const Members alike = loop_->where([&](const Instruction& probe) {
      if (probe.flow == Flow::call) return calls(one, Callee::attempt);
      return one.flow != Flow::call && !is_local(one) && one.address && probe.address &&
             (probe.op == Op::swap ? one.op == Op::swap : one.loads && !one.stores) &&
             one.address->constant == probe.address->constant;
    });
    return (alike & probes) != 0;
  }

  // Giving a lock back is no work. Rust's may also set a byte, which marks it as poisoned.
  bool does_work(const Instruction& one) {
    if (one.flow == Flow::call) return calls(one, Callee::work);
    return one.system_call || (one.stores && !one.atomic() && one.size > 1 && !is_local(one));
  }

  void note_arguments(const Instruction& one, Arguments& arguments) const {
    for (size_t index = 0; index < arguments.size(); ++index) {
      const Register reg = code_.front_end().arguments[index];
      if (one.flow != Flow::call && !(one.writes & only(reg))) continue;
      const std::optional<Formula> value = one.value_of(reg);
      arguments[index] =
          value && value->terms.empty() ? std::optional(value->constant) : std::nullopt;
    }
  }

  // The arguments of the sleep, for each way to it that does work and then does not look again.
  std::vector<Arguments> sleeps_after_work(Address exit, Members probes) {
    struct Path {
      Address at = 0;
      bool worked = false;
      Arguments arguments;
      auto operator<=>(const Path&) const = default;
    };
    std::vector<Arguments> found;
    std::set<Path> seen;
    for (std::vector<Path> paths{{exit}}; !paths.empty() && seen.size() < kMostFollowed;) {
      Path path = paths.back();
      paths.pop_back();
      const Instruction* one = seen.insert(path).second ? code_.at(path.at) : nullptr;
      if (one == nullptr) continue;
      if (is_the_sleep(*one)) {
        if (path.worked) found.push_back(path.arguments);
        continue;
      }
      if (calls(*one, Callee::fatal) || calls(*one, Callee::sleep)) continue;
      path.worked = !repeats_probe(*one, probes) && (path.worked || does_work(*one));
      note_arguments(*one, path.arguments);
      if (one->flow == Flow::branch || one->flow == Flow::jump) {
        paths.push_back({one->target, path.worked, path.arguments});
      }
      if (one->falls_through()) paths.push_back({one->end(), path.worked, path.arguments});
    }
    return found;
  }

  // The loop's argument to the sleep, if another way there has a different one.
  std::optional<std::uint64_t> own_duration(const Arguments& others) const {
    std::vector<size_t> backwards;
    Members at = loop_->where([&](const Instruction& one) { return is_the_sleep(one); });
    while (backwards.size() + 1 < loop_->size()) {
      at = loop_->predecessors(std::countr_zero(at));
      backwards.push_back(std::countr_zero(at));
    }
    Arguments own;
    for (auto index = backwards.rbegin(); index != backwards.rend(); ++index) {
      note_arguments((*loop_)[*index], own);
    }
    for (size_t index = 0; index < own.size(); ++index) {
      if (own[index].value_or(0) != 0 && others[index] && others[index] != own[index]) {
        return own[index];
      }
    }
    return std::nullopt;
  }

  Code code_;
  CodeSource& source_;
  const RetryFinder::FunctionName& name_;
  Address resume_;
  std::optional<Loop> loop_;
  std::map<Address, Callee> callees_;
};

// Whether the sleep functions' frames, which end at `end`, hold a timespec of this duration, given
// in seconds, microseconds or nanoseconds.
bool sleeps_for(std::uint64_t duration, const StackCopy& stack, Address end) {
  constexpr std::uint64_t kMicro = 1'000'000;
  using Timespec = std::array<std::uint64_t, 2>;
  const std::array<Timespec, 3> forms{
      {{duration, 0}, {duration / kMicro, duration % kMicro * 1000}, {0, duration}}};
  const size_t size = std::min<Address>(stack.bytes.size(), end - stack.start);
  for (size_t at = 0; at + sizeof(Timespec) <= size; at += sizeof duration) {
    Timespec time;
    std::memcpy(&time, &stack.bytes[at], sizeof time);
    if (std::ranges::find(forms, time) != forms.end()) return true;
  }
  return false;
}

}  // namespace
}  // namespace decode

bool RetryFinder::is_retrying(std::span<const CallSite> calls, const StackCopy& stack) {
  // The outermost sleep function's caller has the loop.
  for (size_t caller = std::min(calls.size(), decode::kMostSleepCalls); caller-- > 1;) {
    if (!is_in_sleep_function(calls[caller - 1].ip - 1)) continue;
    if (source_.may_change(calls[caller].ip)) return false;
    const Site& site = site_at(calls[caller].ip);
    return site.retries &&
           (!site.duration || decode::sleeps_for(*site.duration, stack, calls[caller].sp));
  }
  return false;
}

const RetryFinder::Site& RetryFinder::site_at(Address return_address) {
  if (sites_.size() >= decode::kMostCachedSites) sites_.clear();
  const auto [known, fresh] = sites_.try_emplace(return_address);
  if (fresh) known->second = decode::SleepLoop(arch_, source_, name_, return_address).judge();
  return known->second;
}

bool RetryFinder::is_in_sleep_function(Address address) {
  if (sleep_functions_.size() >= decode::kMostCachedSites) sleep_functions_.clear();
  const auto [known, fresh] = sleep_functions_.try_emplace(address);
  if (fresh) known->second = decode::callee_named(name_(address)) == decode::Callee::sleep;
  return known->second;
}

void RetryFinder::forget() {
  sleep_functions_.clear();
  sites_.clear();
}

}  // namespace conclevel
