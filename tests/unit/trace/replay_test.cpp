#include "conclevel/trace/replay.h"

#include "conclevel/export/json.h"
#include "conclevel/trace/replay_feed.h"
#include "src/store/framing.h"
#include "src/store/payload.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

std::string record_holding(store::RecordKind kind, const std::string& payload) {
  return store::frame_record(kind, store::Compressor().compress(payload));
}

// One snapshot for each second, of a process that is named after that second. The one at
// `unreadable` passes its checksum, but throws when it is expanded.
std::string recording_of(int seconds, bool of_top, int unreadable = -1) {
  using store::RecordKind;
  std::string bytes =
      store::file_header() +
      record_holding(RecordKind::info, store::pack(TraceInfo{.cpus = 2, .combined = !of_top}));
  for (int second = 0; second < seconds; ++second) {
    Snapshot snapshot{.start = 1.0 * second, .seconds = 1};
    snapshot.processes.push_back(
        {.pid = 7,
         .born = 1,
         .name = "at " + std::to_string(second),
         .threads = {{.tid = 7, .alive = 1, .running = 0.1 * (second % 10)}}});
    bytes +=
        record_holding(RecordKind::snapshot, second == unreadable ? "\xc1" : store::pack(snapshot));
    if (of_top) bytes += store::frame_record(RecordKind::refresh, {});
  }
  return bytes + store::frame_record(RecordKind::end, {});
}

}  // namespace

TEST_CASE("a seek in any order gives what reading from the start gives") {
  const TempDir folder;
  const bool of_top = GENERATE(true, false);
  write_file(folder / "rec", recording_of(200, of_top));
  RefreshReader in_order(folder / "rec", 1);
  std::vector<Overview> expected;
  while (auto overview = in_order.next()) expected.push_back(std::move(*overview));

  ReplayFeed feed(folder / "rec", 1, {});
  REQUIRE(feed.count() == 200);
  CHECK(feed.note().empty());
  for (const size_t position : {0, 1, 199, 198, 135, 134, 3, 70, 71}) {
    CAPTURE(of_top, position);
    const Overview overview = feed.seek(position);
    CHECK(to_json_lines(overview) == to_json_lines(expected.at(position)));
    CHECK(overview.processes.at(0).history == expected.at(position).processes.at(0).history);
  }
}

TEST_CASE("opening a recording and seeking in it expand nothing that lies far off") {
  const TempDir folder;
  write_file(folder / "rec", recording_of(200, GENERATE(true, false), 20));
  ReplayFeed feed(folder / "rec", 1, {});
  CHECK(feed.seek(0).time == 1);
  CHECK(feed.seek(199).time == 200);
  CHECK_THROWS_AS(feed.seek(20), Error);
}

TEST_CASE("a replay ends where its recording is cut short or damaged, and says so") {
  const TempDir folder;
  const size_t half = recording_of(5, true).size();
  std::string bytes = recording_of(10, true);
  const bool cut = GENERATE(true, false);
  if (cut) bytes.resize(half + 4);
  bytes[half + 3] ^= 1;
  write_file(folder / "rec", bytes);
  const ReplayFeed feed(folder / "rec", 1, {});
  CHECK(feed.count() == 5);
  CHECK(contains(feed.note(), cut ? "cut short" : "damaged"));
}

TEST_CASE("recordings that were joined are named as such, also if the first was never closed") {
  const TempDir folder;
  std::string first = recording_of(3, false);
  if (GENERATE(true, false)) first.resize(first.size() - store::kRecordHeaderBytes);
  write_file(folder / "rec", first + recording_of(5, false));
  const ReplayFeed feed(folder / "rec", 1, {});
  CHECK(feed.count() == 3);
  CHECK(contains(feed.note(), "Another recording follows"));
}

}  // namespace conclevel::test
