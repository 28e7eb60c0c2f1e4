// The level of each reference workload, and for each pattern its object and source line.
#include <filesystem>

#include "tests/live/tracer/tracing.h"

namespace conclevel::test {
namespace {

struct Counter {
  const char* name;
  const char* alone;
  const char* fits;
  const char* over;  // null where the level is not fixed
};

constexpr std::array<Counter, 11> kCounters{{
    {"tls-add", "0", "0", "0"},
    {"cas-multi", "1", "1", "1"},
    {"atomic-add", "1", "2", "2"},
    {"cas-add", "1", "2", "2"},
    {"mutex-add", "1", "2", "2"},
    {"futex-mutex", "1", "2", "2"},
    {"ticket-yield", "1", "3", "4"},
    {"ticket-blocking", "1", "4", "4"},
    {"queued-fifo", "1", "4", "4"},
    {"ticket-spin", "1", "2", "5"},
    {"always-wake", "3", "3", nullptr},
}};

struct Culprit {
  std::string workload;
  int threads;
  const char* pattern;
  const char* object;  // a part of its name
  const char* file;
};

const std::vector<Culprit> kCulprits{
    {"cas-multi", 2, "uncontended-atomic", "striped_counter.slots[", "counters/atomic_counters.h"},
    {"atomic-add", 2, "true-sharing", "atomic_counter.value", "counters/atomic_counters.h"},
    {"cas-add", 2, "true-sharing", "cas_counter.value", "counters/atomic_counters.h"},
    {"mutex-add", 2, "contended-lock", "mutex_counter.lock", "counters/locked_counter.h"},
    {"futex-mutex", 2, "contended-lock", "futex_counter.lock", "counters/futex_mutex.h"},
    {"ticket-spin", 2, "contended-lock", "spin_counter.lock", "counters/ticket_locks.h"},
    {"ticket-spin", 4, "preempted-spin", "spin_counter.lock", "counters/ticket_locks.h"},
    {"always-wake", 1, "syscall-per-op", "wake_counter.lock", "counters/always_wake_lock.h"},
    {"ticket-yield", 2, "yield-loop", "YieldingTicketLock::lock", "counters/ticket_locks.h"},
    {"ticket-blocking", 2, "lock-convoy", "blocking_counter.lock",
     "counters/blocking_ticket_lock.h"},
    // queued_counter.lock if its inner mutex was seen contended, and otherwise QueuedLock::lock.
    {"queued-fifo", 2, "lock-convoy", "ueued", "counters/queued_lock.h"},
    {"matrix-per-worker", 2, "false-sharing", "worker_hits[", "matrix/matrix.cpp"},
    {"async-churn", 1, "thread-churn", "thread creation", "async/churn.cpp"},
    {"blocked-holder", 2, "blocked-holder", "journal_lock", "controls/blocked_holder.cpp"},
};

Json check_level(const std::string& name, int threads, const std::string& expected) {
  INFO(name << " with " << threads << " threads");
  const Verdict verdict(trace(workload(name, threads)));
  CHECK(verdict.outcome() == expected);
  for (const Culprit& culprit : kCulprits) {
    if (culprit.workload != name || culprit.threads != threads) continue;
    const Json& finding = verdict.first();
    CHECK(finding["pattern"] == culprit.pattern);
    CHECK(contains(finding["object"]["name"], culprit.object));
    REQUIRE(!finding["sites"].empty());
    CHECK(where(finding["sites"][0]) == marked(std::string("workloads/") + culprit.file, name));
  }
  return verdict.report;
}

}  // namespace

TEST_CASE("every cell of the counters table comes out of a one-second attach") {
  const Counter counter = GENERATE(from_range(kCounters));
  check_level(counter.name, 1, counter.alone);
  check_level(counter.name, 2, counter.fits);
  if (counter.over != nullptr) check_level(counter.name, 4, counter.over);
}

TEST_CASE("healthy programs are not accused") {
  check_level("compute", 2, "0");
  check_level("compute", 12, "0");
  check_level("busy-pool", 2, "0");
  check_level("idle-pool", 4, "idle");
}

TEST_CASE(
    "a hot mutex stays at level 2 when most of its threads sleep, and shows its kernel time") {
  CHECK(check_level("mutex-add", 8, "2")["kernel_share"] > 0);
}

TEST_CASE("threads that take turns on a line are not contending") {
  check_level("cas-multi", 8, "1");
  CHECK(Verdict(trace(workload("atomic-add", 2), 1)).outcome() == "1");
}

TEST_CASE("false sharing through plain stores is found") {
  check_level("matrix-per-worker", 2, "2");
}

TEST_CASE("the cures for false sharing are not accused") {
  // Rows are handed out through one atomic. With short rows, and CPUs that are far apart, that
  // comes near to being a material cost of its own.
  const std::string name = GENERATE("matrix-serial", "matrix-padded", "matrix-local");
  const Verdict verdict(trace(workload(name, 2) + Argv{"--columns", "8192"}));
  CHECK(verdict.outcome() == "0");
  CHECK(!contains(verdict.report["findings"].dump(), "false-sharing"));
  const Verdict short_rows(trace(workload(name, 2)));
  CHECK(!contains(short_rows.report["findings"].dump(), "false-sharing"));
}

TEST_CASE("a thread for each tiny task is level 4") {
  check_level("async-churn", 1, "4");
}

TEST_CASE("a holder that sleeps is level 5, with the line where it sleeps") {
  const Json report = check_level("blocked-holder", 2, "5");
  CHECK(where(report.at("findings").at(0).at("blocking_sites").at(0)) ==
        marked("workloads/controls/blocked_holder.cpp", "blocked-holder-sleep"));
}

TEST_CASE("a deadlock that formed before the attach has both its locks named") {
  const Verdict verdict(trace(workload("deadlock", 2)));
  REQUIRE(verdict.outcome() == "deadlock");
  const Json& cycle = verdict.first()["cycle"];
  CHECK(cycle.size() == 2);
  CHECK(contains(cycle.dump(), "checking_lock"));
  CHECK(contains(cycle.dump(), "savings_lock"));
  CHECK(where(verdict.first()["sites"].at(0)) ==
        marked("workloads/controls/deadlock.cpp", "deadlock"));
}

TEST_CASE("a stripped, renamed and deleted copy gets the same verdicts") {
  const auto [name, threads, level] =
      GENERATE(table<const char*, int, const char*>({{"cas-multi", 2, "1"},
                                                     {"mutex-add", 2, "2"},
                                                     {"queued-fifo", 2, "4"},
                                                     {"ticket-spin", 4, "5"}}));
  const TempDir folder;
  Argv argv = workload(name, threads);
  output_of({"strip", "-o", folder / "anonymous", argv[0]});
  argv[0] = folder / "anonymous";
  const Subject subject(argv);
  std::filesystem::remove(argv[0]);
  const Verdict verdict(attach(subject.id()));
  CHECK(verdict.outcome() == level);
  CHECK(verdict.first()["sites"].at(0)["module"] == "anonymous");
}

}  // namespace conclevel::test
