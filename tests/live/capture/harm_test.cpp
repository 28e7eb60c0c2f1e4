// That the tracer is safe for the machine, and does not blame a target for its own doing.
#include <linux/bpf.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "conclevel/base/clock.h"
#include "conclevel/probe/probe.h"
#include "tests/live/capture/captured.h"

namespace conclevel::test {
namespace {

unsigned long field_in(const std::string& text, const std::string& name) {
  return std::stoul(text.substr(text.find(name) + name.size()), nullptr, 0);
}

Count sleeps_for_mmap_lock(const Snapshot& snapshot) {
  Count sleeps = 0;
  for (const CallTally& tally : snapshot.processes.at(0).calls) {
    if (tally.call == Call::kernel_lock && tally.object == kMmapLock)
      sleeps += tally.count - tally.fruitless;
  }
  return sleeps;
}

}  // namespace

TEST_CASE("no map allocates memory once it has been created") {
  const Sleeper target;
  const Capture capture({.pids = {target.pid()}});
  int maps = 0;
  for (int fd = 0; fd < 1024; ++fd) {
    const std::string info = contents("/proc/self/fdinfo/" + std::to_string(fd));
    if (!contains(info, "map_type:")) continue;
    ++maps;
    INFO(info);
    const auto type = field_in(info, "map_type:");
    CHECK(
        (type == BPF_MAP_TYPE_ARRAY || type == BPF_MAP_TYPE_HASH || type == BPF_MAP_TYPE_RINGBUF));
    CHECK((field_in(info, "map_flags:") & BPF_F_NO_PREALLOC) == 0);
  }
  CHECK(maps >= 5);
}

TEST_CASE("hooks count and time their runs, and a harvest leaves no tally behind") {
  const std::unique_ptr<Probe> probe = load_probe({});
  probe->mark(getpid(), CL_TRACED);
  probe->attach(CL_CALL_HOOKS);
  probe->open(CL_CALL_HOOKS, probe->now_ns());
  std::vector<int> words(300);
  for (int& word : words) syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
  probe->close(CL_CALL_HOOKS);
  probe->detach(CL_CALL_HOOKS);

  std::uint64_t run_ns = 0;
  for (const CpuActivity& cpu : probe->activity()) run_ns += cpu.run_ns[CL_CALL_HOOKS];
  CHECK(run_ns >= words.size());
  const auto harvest = [&] {
    Count calls = 0;
    probe->flip();
    probe->harvest([&](const cl_tally& tally) {
      const Address offset = tally.key.is.object - reinterpret_cast<Address>(words.data());
      if (offset < words.size() * sizeof(int)) calls += tally.count;
    });
    return calls;
  };
  const Count calls = harvest();
  CHECK(calls + probe->take_losses().calls == words.size());
  CHECK(harvest() + harvest() == 0);
}

TEST_CASE("the task hooks are timed, though they have no windows") {
  const auto probe = load_probe({});
  for (int thread = 0; thread < 100; ++thread) std::thread([] {}).join();
  Count runs = 0;
  std::uint64_t run_ns = 0;
  for (const CpuActivity& cpu : probe->activity()) {
    runs += cpu.hits[CL_TASK_HOOKS];
    run_ns += cpu.run_ns[CL_TASK_HOOKS];
  }
  CHECK(runs >= 190);  // an exit can come after its join
  CHECK(run_ns > 0);
}

TEST_CASE("more threads can come and go than the hooks have room for at once") {
  const Changing target("sleepy-churn");
  Capture capture({.pids = {target.pid()}, .exact = true});
  Count lost = 0;
  for (Count exits = 0; exits < 30'000;) {
    REQUIRE(capture.elapsed() < 60);
    const Snapshot snapshot = capture.next(60, {});
    exits += snapshot.processes.at(0).events.exits;
    lost += snapshot.lost.thread_state;
  }
  CHECK(lost == 0);
}

TEST_CASE("waits for mmap_lock are left out when the tracer holds it, and only then") {
  const Changing target("map-and-unmap");
  const std::string environment = "/proc/" + target.id() + "/environ";
  Capture capture({.pids = {target.pid()}, .exact = true});
  // This process is the tracer, and reading that file takes the target's lock.
  const auto read_for_a_while = [&] {
    for (const double end = monotonic_now() + 0.5; monotonic_now() < end;) contents(environment);
    return true;
  };
  const Count ours = sleeps_for_mmap_lock(capture.next(10, {read_for_a_while}));
  const auto read_in_another_process = [&] {
    const pid_t reader = fork();
    if (reader == 0) _exit(read_for_a_while() ? 0 : 1);
    return waitpid(reader, nullptr, 0) == reader;
  };
  const Count others = sleeps_for_mmap_lock(capture.next(10, {read_in_another_process}));
  INFO(ours << " and " << others);
  CHECK(others >= 10);
  CHECK(ours < others / 5);
}

}  // namespace conclevel::test
