// The parts of capture that need no kernel: the governor's plans and the threads' arithmetic.
#include <limits>

#include "src/capture/call_returns.h"
#include "src/capture/governor.h"
#include "src/capture/thread_deltas.h"
#include "tests/support/catch.h"

namespace conclevel {
namespace {

constexpr HookCost kCost{150e-9, 300e-9};
constexpr std::uint64_t kSecond = 1'000'000'000;

// One CPU's calls in a second.
std::vector<CpuActivity> making(Count calls) {
  return {{.hits = {calls}, .tallied = {calls}}, {}};
}

cl_thread row_at(double seconds, double running, cl_state state = CL_RUNNABLE) {
  return {.tid = 7,
          .time_ns = static_cast<std::uint64_t>(seconds * kSecond),
          .born_ns = 1,
          .running_ns = static_cast<std::uint64_t>(running * kSecond),
          .state = static_cast<std::uint8_t>(state)};
}

ThreadSlice slice_after(ThreadDeltas& deltas, const cl_thread& row) {
  deltas.enter(row, {10 * kSecond, 10 * kSecond, 10 * kSecond, row.time_ns});
  return deltas.take().at(0);
}

}  // namespace

TEST_CASE("hooks stay attached while they are cheap, and are held to the budget when not") {
  const double budget = GENERATE(0.005, 0.02, 0.1);
  Governor governor(budget, kCost);
  governor.learn(CL_CALL_HOOKS, making(100), 1);
  SlicePlan plan = governor.plan(100);
  CHECK(plan.window[CL_CALL_HOOKS] == plan.seconds);
  CHECK(!governor.overspent(CL_CALL_HOOKS, making(25)));
  CHECK(governor.overspent(CL_CALL_HOOKS, making(1'000'000)));

  governor.learn(CL_CALL_HOOKS, making(1'000'000), 1);
  plan = governor.plan(100);
  CHECK(plan.window[CL_CALL_HOOKS] >= governor.shortest_window());
  CHECK(plan.window[CL_CALL_HOOKS] / plan.seconds * 1e6 * kCost.tallied < budget / 4);
  CHECK(plan.window[CL_SWITCH_HOOKS] == plan.seconds);
}

TEST_CASE("hooks that take longer in the trace than in a loop get shorter windows") {
  const auto coverage = [](std::uint64_t ns_for_each, bool machine_full, Count traced = 5000) {
    constexpr Count kRuns = 5000;
    const std::vector<CpuActivity> activity{
        {.hits = {0, kRuns}, .tallied = {0, traced}, .run_ns = {0, kRuns * ns_for_each}}};
    Governor governor(0.01, kCost);
    governor.learn_own_work({.machine_full = machine_full});
    governor.learn(CL_SWITCH_HOOKS, activity, 1);
    const SlicePlan plan = governor.plan(100);
    return plan.window[CL_SWITCH_HOOKS] / plan.seconds;
  };
  CHECK(coverage(100, true) == 1);
  CHECK(coverage(525, true) == Approx(0.4));
  CHECK(coverage(525, false) == 1);
  CHECK(coverage(525, false, 500) == Approx(0.4));  // bystanders would pay
  CHECK(coverage(1125, false) == Approx(0.2));
}

TEST_CASE("a CPU that only pays for a hook pays half as much") {
  const auto coverage = [](Count tallied) {
    Governor governor(0.01, {150e-9, 150e-9});
    governor.learn(CL_CALL_HOOKS, std::vector<CpuActivity>{{{100'000}, {tallied}}}, 1);
    const SlicePlan plan = governor.plan(100);
    return plan.window[CL_CALL_HOOKS] / plan.seconds;
  };
  CHECK(coverage(50'000) == Approx(0.08));
  CHECK(coverage(10) == Approx(0.04));
}

TEST_CASE("hooks get less once looks show a program that fills the machine without waiting") {
  const auto coverage = [](const OwnWork& work) {
    Governor governor(0.01, kCost);
    governor.learn(CL_CALL_HOOKS, making(40'000), 1);
    governor.learn_own_work(work);
    const SlicePlan plan = governor.plan(100);
    return plan.window[CL_CALL_HOOKS] / plan.seconds;
  };
  CHECK(coverage({.machine_full = true}) == Approx(0.1));
  CHECK(coverage({.looks_quiet = true}) == Approx(0.1));
  CHECK(coverage({.machine_full = true, .looks_quiet = true}) == Approx(0.04));
}

TEST_CASE("slices lengthen sooner on a full machine, and where looks find nothing") {
  const auto slice_after_work = [](OwnWork work) {
    Governor governor(0.01, kCost);
    work.cpu = 0.005;
    work.age = 1.25;
    for (int slice = 0; slice < 3; ++slice) governor.learn_own_work(work);
    return governor.plan(100).seconds;
  };
  CHECK(slice_after_work({}) < 0.35);
  CHECK(slice_after_work({.machine_full = true}) > 0.55);
  CHECK(slice_after_work({.looks_quiet = true}) > 0.55);
}

TEST_CASE("once a trace is under way, windows come about once a second") {
  const auto slice_with = [](Count calls, double age, double budget = 0.01) {
    Governor governor(budget, kCost);
    governor.learn(CL_CALL_HOOKS, making(calls), 1);
    governor.learn_own_work({.age = age});
    return governor.plan(100).seconds;
  };
  CHECK(slice_with(100, 10) < 0.35);
  CHECK(slice_with(100'000, 1) < 0.35);
  CHECK(slice_with(100'000, 10) > 0.55);
  CHECK(slice_with(100'000, 10, 0.05) < 0.35);
}

TEST_CASE("a burst ends a slice sooner where the hook's share is smaller") {
  Governor governor(0.01, kCost);
  CHECK_FALSE(governor.overspent(CL_CALL_HOOKS, making(1500)));
  governor.learn_own_work({.machine_full = true, .looks_quiet = true});
  CHECK(governor.overspent(CL_CALL_HOOKS, making(1500)));
}

TEST_CASE("what the task hooks take comes off the others' shares, up to a half") {
  const auto coverage = [](std::uint64_t task_ns) {
    Governor governor(0.01, kCost);
    governor.learn(CL_CALL_HOOKS, making(40'000), 1);
    governor.learn_task_hooks(std::vector<CpuActivity>{{.run_ns = {0, 0, 0, task_ns}}}, 1);
    const SlicePlan plan = governor.plan(100);
    return plan.window[CL_CALL_HOOKS] / plan.seconds;
  };
  CHECK(coverage(0) == Approx(0.1));
  CHECK(coverage(2'000'000) == Approx(0.08));
  CHECK(coverage(50'000'000) == Approx(0.05));
}

TEST_CASE("without a budget nothing is ever detached") {
  Governor governor(std::numeric_limits<double>::infinity(), kCost);
  governor.learn(CL_CALL_HOOKS, making(2'000'000), 1);
  CHECK(governor.affordable(CL_CALL_HOOKS));
  CHECK(!governor.overspent(CL_CALL_HOOKS, making(2'000'000)));
}

TEST_CASE("slices lengthen for lasting costs of the tracer's own, and end on time") {
  Governor governor(0.02, kCost);
  governor.learn_own_work({0.5, 4, 10});
  CHECK(governor.plan(100).seconds < 0.4);
  for (int slice = 0; slice < 3; ++slice) governor.learn_own_work({0.02, 4, 1});
  CHECK(governor.plan(100).seconds < 0.4);
  governor.learn_own_work({0.02, 4, 10});
  CHECK(governor.plan(100).seconds > 1);
  CHECK(governor.plan(0.3).seconds == 0.3);

  Governor crowded(0.02, kCost);
  crowded.learn_own_work({0, 10'000, 0});
  CHECK(crowded.plan(100).seconds > 1);
}

TEST_CASE("only what a thread does during the trace counts") {
  ThreadDeltas deltas;
  CHECK(slice_after(deltas, row_at(10, 5)).running == 0);
  const ThreadSlice slice = slice_after(deltas, row_at(11, 5.25));
  CHECK(slice.alive == Approx(1));
  CHECK(slice.running == Approx(0.25));

  // Its id is reused by a thread that was born during the trace.
  cl_thread young = row_at(12, 0.125);
  young.born_ns = 11 * kSecond + kSecond / 2;
  young.kind = CL_EXIT;
  const ThreadSlice whole_life = slice_after(deltas, young);
  CHECK(whole_life.alive == Approx(0.5));
  CHECK(whole_life.running == Approx(0.125));
  CHECK(whole_life.state == ThreadState::exited);
}

TEST_CASE("a starved thread's queue time is counted as it passes, and once") {
  ThreadDeltas deltas;
  slice_after(deltas, row_at(10, 5));
  CHECK(slice_after(deltas, row_at(11, 5)).queued == Approx(1));
  cl_thread served = row_at(12, 5.5);
  served.queued_ns = kSecond + kSecond / 2;
  CHECK(slice_after(deltas, served).queued == Approx(0.5));
}

TEST_CASE("a thread that runs on a CPU without ticks is running, not starved") {
  ThreadDeltas deltas;
  // Its run time is brought up to date once a second.
  for (int slice = 0; slice < 12; ++slice) {
    const double now = 10.125 + slice * 0.25;
    cl_thread row = row_at(now, static_cast<int>(now));
    row.on_cpu = 1;
    const ThreadSlice thread = slice_after(deltas, row);
    CHECK(thread.queued == 0);
    CHECK(thread.running == Approx(thread.alive));
  }
}

TEST_CASE("a sleep that the kernel also counts as queue time is counted once") {
  const bool flagged = GENERATE(true, false);
  ThreadDeltas deltas;
  slice_after(deltas, row_at(10, 5));
  cl_thread row = row_at(11, 5.25);
  row.queued_ns = kSecond / 2;
  deltas.add_sleeps(7, {.ns = kSecond / 2, .queued_ns = flagged ? kSecond / 2 : 0});
  CHECK(slice_after(deltas, row).queued == Approx(flagged ? 0.25 : 0.5));
}

TEST_CASE("a sleep ages until the thread switches") {
  ThreadDeltas deltas;
  slice_after(deltas, row_at(10, 5, CL_ASLEEP));
  CHECK(slice_after(deltas, row_at(12, 5, CL_ASLEEP)).wait->age == Approx(2));
  cl_thread again = row_at(13, 5, CL_ASLEEP);
  again.voluntary = 1;
  again.asleep_since_ns = again.time_ns - kSecond / 4;
  const OpenWait wait = *slice_after(deltas, again).wait;
  CHECK(wait.age == Approx(0.25));
  CHECK(wait.watched == Approx(0.25));
}

#if defined(__x86_64__)
TEST_CASE("a sample at the return from a system call belongs to the call") {
  CallReturns returns;
  cl_registers registers{.ip = 0x4000};
  registers.general[2] = registers.ip;
  registers.general[5] = 0x5000;
  Sample inside{.kernel = true, .call = Call::futex, .object = 0x5000};
  returns.attribute(registers, inside);
  Sample after;
  returns.attribute(registers, after);
  CHECK((after.kernel && after.call == Call::futex && after.object == 0x5000));

  registers.ip += 6;
  Sample later;
  returns.attribute(registers, later);
  CHECK(!later.kernel);
}
#endif

}  // namespace conclevel
