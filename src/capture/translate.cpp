#include "src/capture/translate.h"

#include <algorithm>

#include "src/capture/slice_times.h"

namespace conclevel {

Call call_in(std::uint64_t call) {
  constexpr std::pair<cl_call, Call> kCalls[] = {
      {CL_NO_CALL, Call::none},
      {CL_FUTEX, Call::futex},
      {CL_YIELD, Call::yield},
      {CL_SLEEP, Call::sleep},
      {CL_POLL, Call::poll},
      {CL_READ, Call::read},
      {CL_WRITE, Call::write},
      {CL_SEMAPHORE, Call::semaphore},
      {CL_CHILD, Call::child},
      {CL_THREAD, Call::thread},
      {CL_MEMORY, Call::memory},
      {CL_SIGNAL, Call::signal},
      {CL_KERNEL_LOCK, Call::kernel_lock},
      {CL_FILE_LOCK, Call::file_lock},
      {CL_FLUSH, Call::flush},
  };
  for (const auto& [theirs, ours] : kCalls) {
    if (call == theirs) return ours;
  }
  return Call::other;
}

FutexOp futex_op_in(std::uint8_t op) {
  constexpr std::pair<cl_op, FutexOp> kOps[] = {{CL_WAIT, FutexOp::wait},
                                                {CL_WAIT_BITSET, FutexOp::wait_bitset},
                                                {CL_WAIT_PI, FutexOp::wait_pi},
                                                {CL_WAIT_VECTOR, FutexOp::wait_vector},
                                                {CL_WAKE, FutexOp::wake}};
  for (const auto& [theirs, ours] : kOps) {
    if (op == theirs) return ours;
  }
  return FutexOp::none;
}

StackRole stack_role_in(std::uint8_t role) {
  if (role == CL_AT_SLEEP) return StackRole::sleep;
  return role == CL_AT_WAKE ? StackRole::wake : StackRole::call;
}

OpenWait wait_in(const cl_syscall& call) {
  return {.call = call_in(call.call),
          .object = call.object,
          .op = futex_op_in(call.op),
          .value = call.value,
          .timed = call.timed != 0};
}

CallTally calls_in(const cl_tally& tally) {
  const auto& key = tally.key.is;
  const cl_call_totals& totals = tally.of.calls;
  return {.tid = static_cast<Pid>(key.tid),
          .call = call_in(key.call),
          .object = key.object,
          .op = futex_op_in(key.op),
          .count = tally.count,
          .fruitless = totals.fruitless,
          .timed_out = totals.timed_out,
          .woken = totals.woken,
          .lock_like = totals.lock_like,
          .seconds = seconds_of(totals.ns)};
}

SleepTally sleeps_in(const cl_tally& tally) {
  const auto& key = tally.key.is;
  const cl_sleep_totals& totals = tally.of.sleeps;
  SleepTally sleep{.tid = static_cast<Pid>(key.tid),
                   .call = call_in(key.call),
                   .object = key.object,
                   .op = futex_op_in(key.op),
                   .waker = std::max(key.other, -1),
                   .count = tally.count,
                   .lock_like = totals.lock_like,
                   .seconds = seconds_of(totals.ns),
                   .longest = seconds_of(totals.longest_ns),
                   .waker_asleep = seconds_of(totals.waker_asleep_ns),
                   .waker_call = call_in(totals.waker_call),
                   .together = totals.together,
                   .waker_process = key.other < -1 ? -1 - key.other : 0};
  std::ranges::copy(totals.histogram, sleep.histogram.begin());
  return sleep;
}

SwitchTally switches_in(const cl_tally& tally) {
  const auto& key = tally.key.is;
  return {static_cast<Pid>(key.tid), key.call == CL_YIELD, key.other, tally.count};
}

Registers registers_in(const cl_registers& raw) {
  Registers registers{.ip = raw.ip, .thread_pointer = raw.thread_pointer};
  std::ranges::copy(raw.general, registers.general.begin());
  return registers;
}

Registers registers_in(const cl_thread& row) {
  constexpr bool kArm = kHostArch == Arch::arm64;
  Registers registers{.ip = row.ip, .thread_pointer = row.thread_pointer};
  registers.general[kArm ? 31 : 7] = row.sp;
  registers.general[kArm ? 29 : 6] = row.fp;
  if (kArm) registers.general[30] = row.link;
  return registers;
}

}  // namespace conclevel
