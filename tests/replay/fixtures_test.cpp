// Real recordings in format version 1. Every later release must open them whole, and must still be
// right about them.
#include "conclevel/analysis/analyzer.h"
#include "conclevel/store/recording.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {

TEST_CASE("recordings of version 1 open whole and keep their verdicts") {
  const auto [name, level, pattern, object] =
      GENERATE(table<std::string, std::optional<int>, Pattern, std::string>({
          {"convoy", 4, Pattern::lock_convoy, "blocking_counter.lock.turn"},
          {"mutex", 2, Pattern::contended_lock, "mutex_counter.lock"},
          {"false-sharing", 2, Pattern::false_sharing, "worker_hits["},
          {"deadlock", std::nullopt, Pattern::deadlock, "_lock"},
          // Each of these was once judged wrongly.
          {"postgres-row-lock", 4, Pattern::lock_convoy, "PostgreSQL row"},
          {"mmap-mostly-awake", 2, Pattern::contended_lock, "mmap_lock"},
      }));
  INFO(name);
  RecordingReader reader(source("tests/fixtures/recording-v1-" + name));
  Analyzer analyzer(reader.info());
  while (const auto entry = reader.next()) analyzer.add(std::get<Snapshot>(*entry));
  CHECK(reader.note().empty());

  const Report report = analyzer.report();
  CHECK(report.level == level);
  CHECK(report.findings.at(0).pattern == pattern);
  CHECK(contains(report.findings.at(0).object.name, object));
}

TEST_CASE("a recording of top in version 1 opens whole") {
  RecordingReader reader(source("tests/fixtures/recording-v1-top"));
  Monitor monitor(reader.info());
  std::vector<Overview> refreshes;
  while (const auto entry = reader.next()) {
    if (const auto* snapshot = std::get_if<Snapshot>(&*entry)) {
      monitor.add(*snapshot);
    } else {
      refreshes.push_back(monitor.refresh());
    }
  }
  CHECK(reader.note().empty());
  REQUIRE(refreshes.size() == 2);
  CHECK(refreshes.back().processes.at(0).report.level == 3);
}

}  // namespace conclevel::test
