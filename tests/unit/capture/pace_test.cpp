// How much the tracer does, and when it gives way, on a scripted machine.
#include "src/capture/observing_needs.h"
#include "tests/support/catch.h"
#include "tests/unit/capture/fake_machine.h"

namespace conclevel::test {
namespace {

constexpr double kLightLoad = 0.2;
constexpr double kMiddlingLoad = 0.6;
constexpr double kHeavyLoad = 0.85;
constexpr double kFullLoad = 1;

// A process with a runtime. Each listing and each look costs the tracer 0.2 ms.
struct Server : FakeMachine {
  Server(Activity activity, double load_at_first) : load(load_at_first) {
    add_thread(10, 10).state = CL_RUNNABLE;
    host.programs[10] = {.runtimes = {&kReadable}, .activity = activity};
    host.machine.busy = 1;
    probe.before_listing = [this, last = probe.clock_ns]() mutable {
      host.cpu += 0.2e-3;
      host.machine.busy += 2 * load * seconds_between(last, probe.clock_ns);
      last = probe.clock_ns;
      ++listings;
      listings_giving_way += host.giving_way;
      if (host.giving_way) most_patience = std::max(most_patience, host.patience);
    };
    start({.pids = {10}, .overhead = 0.01});
  }

  // Gives the looks in that time.
  double pass(double seconds) {
    listings = listings_giving_way = 0;
    double looks = 0;
    for (const double end = slicer->elapsed() + seconds; slicer->elapsed() < end;) {
      looks += slicer->next(end, {}).processes.at(0).looks;
    }
    return looks;
  }

  double load;
  int listings = 0;
  int listings_giving_way = 0;
  double most_patience = 0;  // of those
};

}  // namespace

TEST_CASE("looks thin out while they find no waits, and come back when they do") {
  Server server(Activity::running, kLightLoad);
  CHECK(server.pass(0.5) >= 8);
  server.pass(1);
  CHECK(server.pass(10) == Approx(60).margin(10));
  server.host.programs[10].activity = Activity::lock;
  server.pass(1);
  CHECK(server.pass(10) == Approx(200).margin(20));
  server.load = kFullLoad;
  server.pass(1);
  CHECK(server.pass(10) == Approx(100).margin(15));
}

TEST_CASE("a glimpse of a queue is a reason to look more only while CPUs are idle") {
  Snapshot snapshot{.processes = {{.looks = 10}}};
  auto& samples = snapshot.processes[0].task_samples;
  samples.push_back({.tasks = 100, .activity = Activity::receive});
  CHECK_FALSE(looks_matter(snapshot, false));
  samples.push_back({.tasks = 8, .activity = Activity::lock});
  CHECK(looks_matter(snapshot, false));
  CHECK_FALSE(looks_matter(snapshot, true));
  for (std::uint32_t look = 1; look < 8; ++look)
    samples.push_back({.look = look, .activity = Activity::lock});
  CHECK(looks_matter(snapshot, true));
}

TEST_CASE("the busier the machine, the less of the tracer's work gives way") {
  Server server(Activity::running, kLightLoad);
  const auto settle_at = [&](double load) {
    server.load = load;
    server.pass(3);
    server.pass(3);
    REQUIRE(server.listings > 0);
  };
  settle_at(kLightLoad);
  CHECK(server.listings_giving_way == server.listings);
  CHECK(server.host.giving_way);
  settle_at(kMiddlingLoad);
  CHECK(server.listings_giving_way == 0);
  CHECK(server.host.giving_way);
  settle_at(kHeavyLoad);
  CHECK(server.listings_giving_way == 0);
  CHECK_FALSE(server.host.giving_way);
  settle_at(kLightLoad);
  server.slicer->rest();
  CHECK_FALSE(server.host.giving_way);
}

TEST_CASE("looks give way only on a lightly loaded machine, and with little patience") {
  Server server(Activity::lock, kLightLoad);
  server.pass(1);
  CHECK(server.pass(3) > 0);
  CHECK(server.listings_giving_way == server.listings);
  CHECK(server.most_patience == Approx(0.001));
  server.load = kMiddlingLoad;
  server.pass(1);
  CHECK(server.pass(3) > 0);
  CHECK(server.listings_giving_way == 0);
}

TEST_CASE("a large program is read before any hot hook is attached") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.host.before_opening = [&] {
    CHECK(machine.probe.attached == decltype(machine.probe.attached){});
  };
  machine.start({.pids = {10}});
  CHECK(machine.host.opened.count(10) == 1);
  CHECK(machine.probe.attached[CL_CALL_HOOKS]);
}

TEST_CASE("the stated cost includes the task hooks") {
  FakeMachine machine;
  machine.add_thread(10, 10);
  machine.start({.pids = {10}});
  machine.probe.cpus[1].run_ns[CL_TASK_HOOKS] = 2'000'000;
  CHECK(machine.next().probe_cpu == Approx(0.002));
  CHECK(machine.next().probe_cpu == 0);
}

TEST_CASE("calls are counted as much as they matter") {
  Snapshot snapshot{.seconds = 1, .call_window = 1, .switch_window = 1, .sample_period = 0.005};
  ProcessSlice& slice = snapshot.processes.emplace_back();
  CHECK(need_for_calls(snapshot) == 0);
  slice.sleeps.push_back({.call = Call::futex, .count = 500});
  const double slight = need_for_calls(snapshot);
  CHECK((slight > 0 && slight < 0.5));
  slice.samples.assign(3, {.kernel = true, .call = Call::futex});
  CHECK(need_for_calls(snapshot) == slight);
  slice.samples.assign(20, {.kernel = true, .call = Call::futex});
  CHECK(need_for_calls(snapshot) == 1);
}

}  // namespace conclevel::test
