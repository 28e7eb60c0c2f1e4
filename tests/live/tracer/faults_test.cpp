// Whatever goes wrong, the result is a true partial report or a clear error.
#include <unistd.h>

#include <bit>
#include <csignal>
#include <filesystem>
#include <regex>

#include "tests/live/tracer/tracing.h"

namespace conclevel::test {
namespace {

// A long attach that is known to be under way.
class Attached {
 public:
  explicit Attached(const std::string& pid, const Argv& options = {})
      : tracer(tool(Argv{pid, "-d", "300", "--json", "--record", folder_ / "trace"} + options)) {
    await_snapshot(folder_ / "trace");
  }

  Json report() {
    const Outcome outcome = tracer.wait();
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
    return Json::parse(outcome.out);
  }
  Json interrupt() {
    tracer.signal(SIGINT);
    return report();
  }

 private:
  TempDir folder_;

 public:
  Child tracer;
};

void await_cpu(const Child& child, double seconds) {
  const double goal = cpu_seconds_of(child.id()) + seconds;
  REQUIRE(eventually([&] { return cpu_seconds_of(child.id()) >= goal; }));
}

bool is_stopped(const Child& child) {
  return contains(contents("/proc/" + child.id() + "/status"), "T (stopped)");
}

}  // namespace

TEST_CASE("a target that exits ends the trace, with names and a note") {
  const Subject subject(workload("always-wake", 1));
  Attached attached(subject.id());
  await_cpu(subject, 0.6);
  subject.signal(SIGKILL);
  const Verdict verdict(attached.report());
  CHECK(verdict.outcome() == "3");
  CHECK(contains(verdict.first()["object"]["name"], "wake_counter"));
  CHECK(verdict.notes("exited"));
}

TEST_CASE("after an exec, names come from the new program") {
  const Subject subject(program("faults", "exec-on-request"));
  Attached attached(subject.id());
  subject.send("\n");
  subject.await("replaced");
  await_cpu(subject, 0.8);
  const Verdict verdict(attached.interrupt());
  CHECK(verdict.first()["object"]["name"] == "second_doorbell");
  CHECK(verdict.report["events"]["execs"] == 1);
  CHECK(verdict.notes("exec"));
}

TEST_CASE("a stopped target gets no level, and stays stopped") {
  const Subject subject(workload("compute", 1));
  subject.signal(SIGSTOP);
  REQUIRE(eventually([&] { return is_stopped(subject); }));
  const Verdict verdict(attach(subject.id(), {"-d", "0.5"}));
  CHECK(verdict.outcome() == "inconclusive");
  CHECK(contains(verdict.report["summary"], "stopped"));
  CHECK(is_stopped(subject));
}

TEST_CASE("a target that is stopped midway is judged on the time that it ran") {
  const Subject subject(workload("always-wake", 1));
  Attached attached(subject.id());
  await_cpu(subject, 0.6);
  subject.signal(SIGSTOP);
  REQUIRE(eventually([&] { return is_stopped(subject); }));
  CHECK(Verdict(attached.interrupt()).outcome() == "3");
}

TEST_CASE("a process whose main thread has exited is still traced and named") {
  const Verdict verdict(trace(program("faults", "main-exits-first")));
  CHECK(verdict.outcome() == "3");
  CHECK(verdict.first()["object"]["name"] == "doorbell");
}

TEST_CASE("a new process with the target's PID is not taken for it") {
  // The tracer is held still while the id changes hands, in a PID namespace where we choose ids.
  const TempDir folder;
  const Verdict verdict(
      json_of(Argv{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child"} +
              shell(R"(
    sleep 300 & first=$!
    "$1" $first -d 300 --json --record "$3/trace" & tracer=$!
    until "$1" report "$3/trace" > /dev/null 2>&1; do sleep 0.05; done
    kill -STOP $tracer; kill -KILL $first; wait $first 2> /dev/null
    echo $((first - 1)) > /proc/sys/kernel/ns_last_pid
    "$2" always-wake --threads 1 --seconds 300 --ready 2> "$3/said" & second=$!
    [ $second = $first ] || exit 9
    until grep -qs ready "$3/said"; do sleep 0.05; done
    sleep 0.2; kill -CONT $tracer; wait $tracer)",
                    {built("conclevel"), built("conclevel-workload"), folder.path()})));
  CHECK(verdict.report["level"] != 3);
  CHECK(verdict.report["findings"].empty());
  CHECK(verdict.notes("exited"));
}

TEST_CASE("when the tables fill, the costliest object survives and the loss is counted") {
  const Subject subject(program("faults", "many-words"));
  const Verdict verdict(attach(subject.id(), {"-d", "1", "--exact"}));
  CHECK(verdict.first()["object"]["name"] == "doorbell");
  CHECK(verdict.report["lost"]["calls"] > 0);
}

TEST_CASE("when the ring buffer fills, the loss is counted and the verdict stands") {
  const Subject subject(workload("atomic-add", 2));
  Attached attached(subject.id(), {"--exact"});
  attached.tracer.signal(SIGSTOP);
  // The buffer holds about 6,000 samples for each 16 CPUs, and one is taken every millisecond.
  await_cpu(subject, 8.0 * std::bit_ceil((sysconf(_SC_NPROCESSORS_CONF) + 15UL) / 16));
  attached.tracer.signal(SIGCONT);
  const Verdict verdict(attached.interrupt());
  CHECK(verdict.report["lost"]["records"] > 0);
  CHECK(verdict.outcome() == "2");
}

TEST_CASE("two copies trace one process at once") {
  const Subject subject(workload("always-wake", 1));
  Attached other(subject.id());
  CHECK(Verdict(attach(subject.id())).outcome() == "3");
  CHECK(Verdict(other.interrupt()).outcome() == "3");
}

TEST_CASE("SIGKILL leaves no BPF object behind, and the target runs on") {
  const Subject subject(workload("compute", 1));
  Attached attached(subject.id());
  std::vector<Argv> lookups;
  const std::regex id_line(R"((prog|map|link)_id:\s+(\d+))");
  for (const auto& fd :
       std::filesystem::directory_iterator("/proc/" + attached.tracer.id() + "/fdinfo")) {
    const std::string info = contents(fd.path());
    if (std::smatch id; std::regex_search(info, id, id_line)) {
      lookups.push_back({"/usr/sbin/bpftool", id[1], "show", "id", id[2]});
    }
  }
  const auto present = [](const Argv& lookup) { return run(lookup).status == 0; };
  REQUIRE(std::ranges::any_of(lookups, present));
  attached.tracer.signal(SIGKILL);
  attached.tracer.wait();
  for (const Argv& lookup : lookups) CHECK(eventually([&] { return !present(lookup); }));
  await_cpu(subject, 0.05);
}

}  // namespace conclevel::test
