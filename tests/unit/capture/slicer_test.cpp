// What capture makes of the probe's output, on a scripted machine.
#include "src/capture/brief_processes.h"
#include "tests/support/catch.h"
#include "tests/unit/capture/fake_machine.h"

namespace conclevel::test {
namespace {

const ProcessSlice& slice_of(const Snapshot& snapshot, Pid pid) {
  const auto found = std::ranges::find(snapshot.processes, pid, &ProcessSlice::pid);
  REQUIRE(found != snapshot.processes.end());
  return *found;
}

std::string name_of(const ProcessSlice& slice, Address object) {
  const auto found = std::ranges::find(slice.names, object, &NamedObject::object);
  return found == slice.names.end() ? "" : found->place.name + found->place.region;
}

size_t with_stacks(const ProcessSlice& slice) {
  return std::ranges::count_if(slice.threads, [](const ThreadSlice& thread) {
    return thread.wait && thread.wait->stack != 0;
  });
}

}  // namespace

TEST_CASE("slices follow each other without gaps, and the trace ends with its target") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.pids = {10}});
  const Snapshot first = machine.next();
  const Snapshot second = machine.next();
  CHECK(first.seconds == Approx(0.25).margin(0.001));
  CHECK(second.start == Approx(first.seconds));
  CHECK(slice_of(second, 10).service.unit == "program.service");

  cl_thread last = std::exchange(machine.probe.threads, {}).at(0);
  last.kind = CL_EXIT;
  last.live_threads = 0;
  machine.probe.send(last);
  const Snapshot third = machine.next();
  CHECK(third.seconds < 0.1);
  CHECK(slice_of(third, 10).exited);
  CHECK(machine.slicer->finished());
}

TEST_CASE("a target that is gone is an error, and forbidden samples are only a note") {
  FakeMachine machine;
  CHECK_THROWS_WITH(machine.start({.pids = {10}}),
                    "the process exited before tracing began; start it with `conclevel run` "
                    "instead");
  machine.add_thread(10, 10);
  machine.probe.allows_samples = false;
  machine.start({.pids = {10}});
  CHECK(machine.slicer->notes().size() == 1);
  CHECK(machine.next().sample_period == 0);
}

TEST_CASE("a new process with an old one's id gets a slice of its own") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.combined = false});
  machine.probe.threads[0].born_ns = machine.probe.threads[0].process_born_ns = 2;
  const Snapshot snapshot = machine.next();
  REQUIRE(snapshot.processes.size() == 2);
  CHECK((snapshot.processes[0].born == 1 && snapshot.processes[0].exited));
  CHECK((snapshot.processes[1].born == 2 && !snapshot.processes[1].exited));
}

TEST_CASE("processes are marked and unmarked as they join and leave the cgroup") {
  FakeMachine machine;
  machine.host.members = {10, kTracer};
  machine.start({.cgroup = "group"});
  CHECK((machine.probe.marks[10] & CL_TRACED) != 0);
  CHECK(machine.probe.marks[kTracer] == CL_IGNORED);
  machine.host.members = {11};
  machine.next();
  CHECK(machine.probe.marks[10] == 0);
  CHECK((machine.probe.marks[11] & CL_TRACED) != 0);
}

TEST_CASE("samples from before an exec keep their addresses, and the old program's names") {
  FakeMachine machine;
  cl_thread exec = machine.add_thread(10, 10);
  machine.host.programs[10].name = "old";
  machine.start({.pids = {10}});
  machine.host.programs[10].name = "new";
  exec.kind = CL_EXEC;
  machine.probe.send(machine.sample_of(10, 0x1000));
  machine.probe.send(exec);
  machine.probe.send(machine.sample_of(10, 0x2000));
  const ProcessSlice slice = slice_of(machine.next(), 10);
  REQUIRE(slice.samples.size() == 2);
  CHECK(name_of(slice, slice.samples[0].object) == "old");
  CHECK(name_of(slice, slice.samples[1].object) == "new");
  CHECK(slice.stacks.at(slice.samples[0].stack - 1).at(0).function == "old");
  CHECK(slice.stacks.at(slice.samples[1].stack - 1).at(0).function == "new");
}

TEST_CASE("a 32-bit program is known from its exec, even if no listing finds it alive") {
  FakeMachine machine;
  cl_thread row = machine.add_thread(10, 10);
  machine.start({.pids = {10}, .children = true});
  row.pid = row.tid = 11;
  row.kind = CL_EXEC;
  row.is_32bit = 1;
  machine.probe.send(row);
  row.kind = CL_EXIT;
  row.is_32bit = row.live_threads = 0;
  machine.probe.send(row);
  CHECK(slice_of(machine.next(), 11).narrow);
}

TEST_CASE("a descriptor is named afresh in each slice") {
  FakeMachine machine;
  machine.add_thread(10, 10).syscall = {.object = 3, .call = CL_READ};
  machine.start({.pids = {10}});
  for (const char* kind : {"pipe", "socket"}) {
    machine.host.programs[10].name = kind;
    CHECK(name_of(slice_of(machine.next(), 10), 3) == kind);
  }
}

TEST_CASE("a runtime that is loaded later is noticed, and its tasks are looked at") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.pids = {10}});
  CHECK(slice_of(machine.next(), 10).runtimes.empty());
  machine.host.programs[10].runtimes = {&kReadable};
  CHECK(slice_of(machine.next(), 10).runtimes.empty());  // nothing says to read the map again
  machine.probe.threads[0].code_pages += 10;
  CHECK(slice_of(machine.next(), 10).runtimes == std::vector<std::string>{"readable"});
  const ProcessSlice slice = slice_of(machine.next(), 10);
  CHECK(slice.looks > 1);
  CHECK(slice.task_samples.size() == slice.looks);
}

TEST_CASE("a thread that moves to another wait during a look loses its frames, but not its time") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.add_thread(10, 11);
  machine.host.programs[10].runtimes = {&kReadable};
  machine.start({.pids = {10}});
  machine.probe.before_listing = [&] {
    for (cl_thread& row : machine.probe.threads) ++row.voluntary;
    ++machine.probe.threads[1].syscall.object;
  };
  const ProcessSlice slice = slice_of(machine.next(), 10);
  REQUIRE(slice.task_samples.size() >= 2);
  for (const TaskSample& sample : slice.task_samples) {
    CHECK(sample.activity == Activity::permit);
    CHECK((sample.stack != 0) == (sample.tid == 10));
  }
}

TEST_CASE("every long sleeper gets a stack in time, which is read once for each sleep") {
  FakeMachine machine;
  for (Pid tid = 10; tid < 210; ++tid) machine.add_thread(10, tid);
  machine.start({.pids = {10}});
  CHECK(with_stacks(slice_of(machine.next(), 10)) < 200);
  for (int slice = 0; slice < 4; ++slice) machine.next();
  CHECK(with_stacks(slice_of(machine.next(), 10)) == 200);
  CHECK(machine.host.programs[10].stacks_copied == 200);
  ++machine.probe.threads[5].voluntary;
  machine.next();
  CHECK(machine.host.programs[10].stacks_copied == 201);
}

TEST_CASE("a lock's owner is given in our numbering") {
  FakeMachine machine;
  machine.add_thread(10, 10).syscall = {.object = 0x5000, .value = 2, .call = CL_FUTEX};
  machine.add_thread(10, 11).inner_tid = 2;
  machine.host.programs[10].lock_owner = 2;
  machine.start({.pids = {10}});
  CHECK(slice_of(machine.next(), 10).threads.at(0).wait->owner == 11);
}

TEST_CASE("new programs are opened within a budget, and always once they have run for a while") {
  FakeMachine machine;
  cl_thread exec = machine.add_thread(10, 10);
  machine.start({.pids = {10}, .children = true});
  machine.host.cost_of_opening = 0.004;
  exec.kind = CL_EXEC;
  exec.time_ns = machine.probe.clock_ns;
  for (exec.pid = 100; exec.pid < 1100; ++exec.pid) machine.probe.send(exec);
  machine.probe.send(machine.sample_of(1099, 0x1000));
  machine.probe.send(machine.sample_of(1098, 0x1000, 2));
  for (const Pid pid : {1098, 1099}) machine.add_thread(pid, pid);
  Snapshot snapshot = machine.next();
  CHECK(machine.host.cpu < 0.025);
  CHECK(!machine.probe.reads_new_programs);
  CHECK(slice_of(snapshot, 1099).samples.at(0).access == Access::none);
  // One with several threads may use what is left.
  CHECK(slice_of(snapshot, 1098).samples.at(0).access == Access::atomic);
  CHECK(!machine.host.opened.contains(1099));
  machine.next();
  CHECK(machine.host.opened.contains(1099));
}

TEST_CASE("brief processes are counted with their parent") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.pids = {10}, .children = true});
  machine.add_tally(CL_TASKS, 10).of.tasks = {
      .brief = 50, .brief_processes = 50, .alive_ns = 1000, .running_ns = 1000};
  for (Pid pid = 100; pid < 150; ++pid) {
    machine.probe.send(machine.sample_of(pid, 0x1000));
    cl_tally& calls = machine.add_tally(CL_CALLS, pid, 2);
    calls.key.is.call = CL_FUTEX;
    calls.key.is.object = 0x1000;
  }
  const Snapshot snapshot = machine.next();
  REQUIRE(snapshot.processes.size() == 1);
  const ProcessSlice& parent = snapshot.processes[0];
  CHECK(parent.events.exits == 50);
  CHECK(parent.threads.at(0).tid == kBriefThreads);
  CHECK(parent.threads.at(0).running == Approx(50 * snapshot.sample_period));
  CHECK(std::ranges::count(parent.samples, 0U, &Sample::object) == 50);
  REQUIRE(parent.calls.size() == 1);
  CHECK((parent.calls[0].count == 100 && parent.calls[0].object == 0));
  CHECK(parent.notes == std::vector<std::string>{kBriefProcessesNote});
}

TEST_CASE("a busy child that takes no samples is named, and an idle one is not") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  for (const Pid child : {11, 12}) machine.add_thread(child, child).kind = CL_DESCENDANT_ROW;
  machine.start({.pids = {10}});
  machine.probe.threads[1].voluntary += 10;
  machine.probe.threads[2].voluntary += 1;
  machine.add_tally(CL_OTHERS_SAMPLES, 50, 30);
  const Snapshot snapshot = machine.next();
  CHECK(snapshot.processes.size() == 1);
  REQUIRE(snapshot.rivals.size() == 2);
  CHECK((snapshot.rivals[0].pid == 11 && snapshot.rivals[0].descendant));
  CHECK((snapshot.rivals[1].samples == 30 && !snapshot.rivals[1].descendant));
}

TEST_CASE("in top, a busy pool gets stacks and a runtime gets looks, without being opened") {
  FakeMachine machine;
  for (const Pid pid : {10, 20, 30}) {
    machine.add_thread(pid, pid);
    machine.add_thread(pid, pid + 1);
  }
  machine.host.programs[20].runtimes = {&kReadable};
  machine.start({.combined = false});
  machine.probe.threads[0].voluntary += 50;
  machine.next();
  const Snapshot snapshot = machine.next();
  CHECK(with_stacks(slice_of(snapshot, 10)) == 2);
  CHECK(slice_of(snapshot, 20).looks > 0);
  CHECK(slice_of(snapshot, 30).stacks.empty());
  CHECK((machine.probe.marks[30] & CL_WITH_STACKS) == 0);
  machine.slicer->focus(30);
  CHECK(with_stacks(slice_of(machine.next(), 30)) == 2);
}

TEST_CASE("on a machine that makes many calls, the call hook waits for evidence") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.probe.calls_per_second = 20'000;
  machine.start({.pids = {10}});
  CHECK(machine.next().call_window > 0);
  for (int slice = 0; slice < 4; ++slice) machine.next();
  CHECK(machine.next().call_window == 0);
  CHECK(!machine.probe.attached[CL_CALL_HOOKS]);

  cl_position yield = machine.sample_of(10);
  yield.in_kernel = 1;
  yield.syscall.call = CL_YIELD;
  for (int sample = 0; sample < 2; ++sample) machine.probe.send(yield);
  machine.next();
  CHECK(machine.next().call_window > 0);
}

TEST_CASE("timers are restarted only when they stay out of phase") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.pids = {10}});
  for (const std::uint64_t lag_ns : {50'000, 50'000, 1'000'000, 50'000, 1'000'000}) {
    machine.probe.lag_ns = lag_ns;
    machine.next();
  }
  CHECK(machine.probe.restarts == 0);
  machine.next();
  CHECK(machine.probe.restarts == 1);
}

}  // namespace conclevel::test
