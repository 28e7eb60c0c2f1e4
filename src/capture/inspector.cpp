#include "src/capture/inspector.h"

#include <linux/futex.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "conclevel/base/clock.h"

namespace conclevel {
namespace {

// Reading the map holds up the target's own calls to mmap, and takes long with many threads.
constexpr double kShortestMapAge = 2;
constexpr double kMapShareOfCpu = 0.0002;

Registers registers_of(const cl_registers& raw) {
  Registers registers{.ip = raw.ip, .thread_pointer = raw.thread_pointer};
  std::ranges::copy(raw.general, registers.general.begin());
  return registers;
}

// The start of glibc's pthread_mutex_t on 64-bit targets.
struct MutexHead {
  std::int32_t lock, count, owner, users, kind;
};

bool waits_in_rwlock(const Stack& stack) {
  return std::ranges::any_of(stack, [](const Frame& frame) {
    return frame.library && frame.function.find("pthread_rwlock") != std::string::npos;
  });
}

}  // namespace

Inspector::Inspector(Pid pid, Image::Options options)
    : image_(pid, options),
      decoder_(kHostArch, *this),
      next_refresh_(monotonic_now() + kShortestMapAge) {}

void Inspector::keep_current() {
  if (monotonic_now() < next_refresh_) return;
  const double before = own_cpu_seconds();
  image_.refresh();
  const double cost = own_cpu_seconds() - before;
  next_refresh_ = monotonic_now() + std::max(kShortestMapAge, cost / kMapShareOfCpu);
}

Decoded Inspector::decode(const cl_registers& registers) {
  if (std::exchange(decoded_generation_, image_.generation()) != image_.generation()) {
    decoder_.forget();
  }
  return decoder_.decode(registers_of(registers));
}

Stack Inspector::unwind(const cl_registers& raw, std::span<const std::uint8_t> copy, Address code) {
  const Registers registers = registers_of(raw);
  const size_t below = std::min<size_t>(stack_pointer(registers) % CL_STACK_CHUNK, copy.size());
  Stack stack = image_.unwind(registers, copy.subspan(below));
  if (code == 0 || code == raw.ip) return stack;
  const size_t sampled = std::min(image_.frames_at(raw.ip).size(), stack.size());
  Stack charged = image_.frames_at(code);
  charged.insert(charged.end(), stack.begin() + static_cast<std::ptrdiff_t>(sampled), stack.end());
  return charged;
}

Stack Inspector::unwind_sleeper(const cl_thread& row) {
  constexpr bool kArm = kHostArch == Arch::arm64;
  Registers registers{.ip = row.ip};
  registers.general[kArm ? 31 : 7] = row.sp;
  registers.general[kArm ? 29 : 6] = row.fp;
  if (kArm) registers.general[30] = row.link;
  std::vector<std::uint8_t> copy(CL_STACK_BYTES);
  copy.resize(image_.read(row.sp, copy));
  return image_.unwind(registers, copy);
}

Pid Inspector::owner_of(const OpenWait& wait, const Stack& stack) {
  std::array<std::int32_t, 5> words{};
  const std::span bytes(reinterpret_cast<std::uint8_t*>(words.data()), sizeof words);
  if (image_.read(wait.object, bytes) != bytes.size()) return 0;

  // Priority-inheritance and robust mutexes keep the holder in the futex word itself.
  const bool robust = wait.op == FutexOp::wait && (wait.value & FUTEX_WAITERS) != 0;
  if (wait.op == FutexOp::wait_pi || robust) return words[0] & FUTEX_TID_MASK;
  // A rwlock's writer follows its two futex words and two words of padding, which stay zero.
  if (waits_in_rwlock(stack)) return words[1] == 0 && words[3] != 0 ? words[3] : words[4];

  // Locks inside libc have no owner, and whatever follows them must not be taken for one.
  constexpr std::int32_t kKindBits = 0x3ff;
  const auto mutex = std::bit_cast<MutexHead>(words);
  const bool plausible = wait.value == 2 && mutex.lock == 2 && mutex.users >= 1 &&
                         mutex.count >= 0 && (mutex.kind & ~kKindBits) == 0;
  return plausible ? mutex.owner : 0;
}

Address Inspector::shared_identity(Address address) {
  const auto location = image_.shared_location(address);
  if (!location) return address;
  // The place within the page is kept, and with it the cache line and the word.
  constexpr Address kPage = 4096;
  constexpr Address kGolden = 0x9e3779b97f4a7c15;
  const Address file = (location->device * kGolden ^ location->inode) * kGolden;
  return kSharedObject | ((file & ~(kPage - 1)) + location->offset);
}

size_t Inspector::read(Address address, std::span<std::uint8_t> into) {
  return image_.read(address, into);
}

std::optional<Address> Inspector::function_start(Address address) {
  return image_.function_start(address);
}

bool Inspector::may_change(Address address) {
  return !image_.in_file(address);
}

}  // namespace conclevel
