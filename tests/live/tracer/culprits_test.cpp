// Findings in programs that are not reference workloads, and their near misses.
#include "tests/live/tracer/tracing.h"

namespace conclevel::test {
namespace {

// On one CPU every hand-off still switches, but none has to wake a halted virtual CPU, which takes
// as long as the hypervisor likes.
constexpr int kWithoutHalts = 1;

std::string line_in(const std::string& name, const std::string& site) {
  return marked("tests/programs/" + name + ".cpp", site);
}

Json run_traced(const Argv& options, const Argv& command) {
  const TempDir folder;
  output_of(tool(Argv{"run", "--json", "-o", folder / "report"} + options + Argv{"--"} + command));
  return Json::parse(contents(folder / "report"));
}

}  // namespace

TEST_CASE("a hot lock comes first among a cold one and fifty idle workers") {
  const Verdict verdict(trace(program("locks", "hot-among-idle")));
  CHECK(verdict.first()["object"]["name"] == "hot_lock");
  CHECK(where(verdict.first()["sites"].at(0)) == line_in("locks", "hot"));
  CHECK(std::ranges::count_if(verdict.report["threads"], [](const Json& thread) {
          return thread["name"] == "pool" && thread["main_use"] == "idle" &&
                 thread["level"].is_null();
        }) == 50);
}

TEST_CASE("two problems are both found, in order of cost") {
  const Verdict verdict(trace(program("locks", "two-problems")));
  CHECK(verdict.first()["pattern"] == "blocked-holder");
  CHECK(verdict.first()["object"]["name"] == "slow_lock");
  const Json& second = verdict.report["findings"].at(1);
  CHECK(second["pattern"] == "syscall-per-op");
  CHECK(second["object"]["name"] == "doorbell");
}

TEST_CASE("I/O under a lock is blamed, but waiting there for the next request is not") {
  const Verdict verdict(trace(program("locks", "io-under-lock")));
  CHECK(verdict.outcome() == "5");
  CHECK(where(verdict.first()["blocking_sites"].at(0)) == line_in("locks", "io"));
  CHECK(Verdict(trace(program("locks", "leader-and-followers"))).outcome() == "idle");
}

TEST_CASE("a reader-writer lock with a busy writer is named") {
  CHECK(Verdict(trace(program("locks", "busy-writer"))).first()["object"]["name"] == "table_lock");
}

TEST_CASE("a lock inside libc is traced to the caller's line") {
  const Verdict verdict(trace(program("locks", "one-arena")));
  CHECK(verdict.first()["level"] >= 2);
  const std::string site = where(verdict.first()["sites"].at(0));
  CHECK((site == line_in("locks", "malloc") || site == line_in("locks", "free")));
}

TEST_CASE("a priority-inheritance mutex is handed on through the kernel") {
  const Verdict verdict(trace(program("locks", "priority-inheritance")));
  CHECK(verdict.outcome() == "4");
  CHECK(verdict.first()["object"]["name"] == "inheriting_lock");
}

TEST_CASE("a lock that is never released, without a cycle, is stuck") {
  const Verdict verdict(trace(program("locks", "never-released")));
  CHECK(verdict.outcome() == "stuck");
  CHECK(verdict.first()["object"]["name"] == "slow_lock");
  CHECK(verdict.first()["holders"] == Json::array({verdict.report["pid"]}));
}

TEST_CASE("threads parked on words of their own are idle, whatever value they expect") {
  CHECK(Verdict(trace(program("locks", "parked-on-own-word"))).outcome() == "idle");
}

TEST_CASE("a rare stall is shown under the verdict") {
  const Verdict verdict(run_traced({"--exact"}, program("locks", "rare-stall")));
  const Json& stall = verdict.report["longest_stall"];
  REQUIRE(stall.is_object());
  CHECK(stall["seconds"] > 0.01);
  CHECK(stall["object"]["name"] == "slow_lock");
}

TEST_CASE("tiny items passed through a condition variable are hand-offs, and large ones are not") {
  const Verdict verdict(trace(program("handoffs", "tiny-items"), kWithoutHalts));
  CHECK(verdict.outcome() == "4");
  CHECK(verdict.first()["pattern"] == "handoff");
  CHECK(contains(verdict.first()["object"]["name"], "mailbox."));
  CHECK(Verdict(trace(program("handoffs", "large-items"))).outcome() == "0");
}

TEST_CASE("a broadcast for each item is a thundering herd") {
  const Verdict verdict(trace(program("handoffs", "herd")));
  CHECK(verdict.first()["pattern"] == "thundering-herd");
  CHECK(verdict.first()["object"]["name"] == "mailbox.filled");
  CHECK(where(verdict.first()["sites"].at(0)) == line_in("handoffs", "herd"));
}

TEST_CASE("hand-offs through descriptors are level 4") {
  const std::string kind = GENERATE("pipe", "eventfd", "socket");
  const Verdict verdict(trace(program("handoffs", kind + "s"), kWithoutHalts));
  CHECK(verdict.outcome() == "4");
  CHECK(verdict.first()["pattern"] == "handoff");
  CHECK(contains(verdict.first()["object"]["name"], kind));
}

TEST_CASE("a System V semaphore used as a lock is level 4") {
  const Verdict verdict(trace(Argv{"unshare", "--ipc"} + program("handoffs", "semaphore")));
  CHECK(verdict.outcome() == "4");
  CHECK(contains(verdict.first()["object"]["name"], "System V semaphore"));
}

TEST_CASE("threads that map memory are seen waiting for mmap_lock") {
  CHECK(Verdict(trace(program("handoffs", "mappings"))).first()["object"]["name"] == "mmap_lock");
}

TEST_CASE("neighbouring atomics get a map of their line") {
  const Verdict verdict(trace(program("sharing", "neighbours")));
  CHECK(verdict.first()["pattern"] == "false-sharing");
  const Json& map = verdict.first()["line_map"];
  REQUIRE(map.size() == 2);
  CHECK(map[0]["member"] == "stats.hits");
  CHECK(where(map[0]["site"]) == line_in("sharing", "hits"));
  CHECK(map[1]["member"] == "stats.misses");
  CHECK(where(map[1]["site"]) == line_in("sharing", "misses"));
  CHECK(map[0]["tid"] != map[1]["tid"]);
}

TEST_CASE("a word that one thread writes while another reads it is true sharing") {
  const Verdict verdict(trace(program("sharing", "one-writer")));
  CHECK(verdict.first()["pattern"] == "true-sharing");
  CHECK(verdict.first()["object"]["name"] == "generation");
}

TEST_CASE("memory that threads use apart or in turn, and a lone poller, are healthy") {
  CHECK(Verdict(trace(program("sharing", "fill-in-chunks"))).outcome() == "0");
  CHECK(Verdict(trace(program("sharing", "taking-turns"))).outcome() == "1");
  const Verdict poller(trace(program("sharing", "poller")));
  CHECK(poller.outcome() == "0");
  CHECK(poller.report["time"]["polling"] > poller.report["time"]["work"]);
}

TEST_CASE("--exact counts every futex call and yield") {
  // Starting a C++ program makes a few calls of its own.
  const Json base = run_traced({"--exact"}, program("calls", "0"))["events"];
  const Json events = run_traced({"--exact"}, program("calls", "20000"))["events"];
  const auto added = [&](const char* key) {
    return events[key].get<long>() - base[key].get<long>();
  };
  CHECK(added("futex_waits") == 60000);
  CHECK(added("futex_wakes") == 60000);
  CHECK(added("yields") == 20000);
  CHECK(events["estimated"].empty());
}

TEST_CASE("by default a flood of calls is counted in windows, and marked as estimated") {
  const Verdict verdict(trace(workload("always-wake", 1)));
  CHECK(verdict.report["overhead"]["call_coverage"] < 1);
  CHECK(verdict.report["events"]["futex_wakes"] > 0);
  CHECK(contains(verdict.report["events"]["estimated"].dump(), "futex_wakes"));
}

TEST_CASE("programs written elsewhere get their levels") {
  const auto [command, level] = GENERATE(table<std::string, std::string>({
      {"sysbench cpu --threads=2 --time=300 run", "0"},
      {"sysbench threads --threads=8 --time=300 run", "4"},
      {"xz -T2 --block-size=1MiB < /dev/urandom", "0"},
      {"dd if=/dev/zero of=/dev/null bs=1", "0"},
  }));
  INFO(command);
  const Subject subject(shell("echo ready >&2; exec " + command + " > /dev/null"));
  // Under way once it has had a third of a second of CPU time.
  REQUIRE(eventually([&] { return cpu_seconds_of(subject.id()) > 0.3; }));
  CHECK(Verdict(attach(subject.id())).outcome() == level);
}

}  // namespace conclevel::test
