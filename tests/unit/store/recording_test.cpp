#include "conclevel/store/recording.h"

#include <fcntl.h>

#include <cmath>

#include "conclevel/base/error.h"
#include "conclevel/store/episodes.h"
#include "src/store/bounds.h"
#include "src/store/framing.h"
#include "src/store/payload.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/store/examples.h"

namespace conclevel::test {
namespace {

using store::RecordKind;
using namespace std::string_literals;

struct Played {
  TraceInfo info;
  std::vector<Snapshot> snapshots;
  std::string order;  // 's' for a snapshot, '|' for a refresh mark
  std::string note;
  std::string error;
};

Played play_file(const std::string& path) {
  Played played;
  try {
    RecordingReader reader(path);
    played.info = reader.info();
    while (const auto entry = reader.next()) {
      const auto* snapshot = std::get_if<Snapshot>(&*entry);
      played.order += snapshot ? 's' : '|';
      if (snapshot) played.snapshots.push_back(*snapshot);
    }
    played.note = reader.note();
  } catch (const Error& error) {
    played.error = error.what();
  }
  return played;
}

Played play(const std::string& bytes) {
  const TempDir folder;
  write_file(folder / "trace", bytes);
  return play_file(folder / "trace");
}

std::string record(const std::function<void(RecordingWriter&)>& write, const TraceInfo& info = {}) {
  const TempDir folder;
  const std::string path = folder / "trace";
  RecordingWriter writer(Fd(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600)), info);
  write(writer);
  writer.finish();
  return read_file(path).value_or("");
}

std::string sealed(RecordKind kind, const std::string& payload) {
  return store::frame_record(kind, store::Compressor().compress(payload));
}

std::string opening() {
  return store::file_header() + sealed(RecordKind::info, store::pack(TraceInfo{}));
}

Played play_payload(const std::string& payload) {
  return play(opening() + sealed(RecordKind::snapshot, payload));
}

// MessagePack, by hand.
std::string map_of(const std::string& key, const std::string& value) {
  return "\x81"s + static_cast<char>(0xa0 + key.size()) + key + value;
}
std::string zeros(std::uint32_t count) {
  std::string bytes = "\xdd";
  for (int shift = 24; shift >= 0; shift -= 8) bytes += static_cast<char>(count >> shift);
  return bytes + std::string(count, '\0');
}

struct Anything {
  template <class T>
  requires(!requires(T value) { value.has_value(); }) operator T() const;
};

template <class T, class... Members>
constexpr size_t count_members() {
  if constexpr (requires { T{Members{}..., Anything{}}; }) {
    return count_members<T, Members..., Anything>();
  } else {
    return sizeof...(Members);
  }
}

template <class T>
void check_all_listed() {
  if constexpr (store::Described<T>) {
    INFO("src/store/fields.h must list the table that begins with "
         << std::get<0>(store::kFields<T>).name << " in full");
    CHECK(std::tuple_size_v<decltype(store::kFields<T>)> == count_members<T>());
    store::for_each_field<T>([](const auto& field) {
      check_all_listed<std::remove_cvref_t<decltype(T{}.*field.member)>>();
    });
  } else if constexpr (requires { typename T::value_type; }) {
    check_all_listed<typename T::value_type>();
  }
}

}  // namespace

TEST_CASE("every member of the model is stored") {
  check_all_listed<TraceInfo>();
  check_all_listed<Snapshot>();
}

TEST_CASE("a recording gives back exactly what was written") {
  const auto info = example<TraceInfo>();
  const auto full = example<Snapshot>();
  Snapshot sparse;
  sparse.start = -0.0;
  sparse.processes.resize(1);
  sparse.processes[0].threads.resize(1);
  sparse.processes[0].stacks.resize(1);
  const auto write = [&](RecordingWriter& writer) {
    writer.append(full);
    writer.mark_refresh();
    writer.append(sparse);
  };
  const Played played = play(record(write, info));
  CHECK(played.error.empty());
  CHECK(played.note.empty());
  REQUIRE(played.order == "s|s");
  CHECK(identical(played.info, info));
  CHECK(identical(played.snapshots[0], full));
  CHECK(identical(played.snapshots[1], sparse));
  CHECK_FALSE(identical(full, sparse));
}

TEST_CASE("a recording that is cut short opens up to its last whole record, and says so") {
  const std::string one = sealed(RecordKind::snapshot, store::pack(Snapshot{}));
  const std::string bytes = opening() + one + one + store::frame_record(RecordKind::end, {});
  const size_t head = opening().size();
  for (size_t size = 0; size < bytes.size(); size += size < head ? 5 : 7) {
    INFO(size);
    const Played played = play(bytes.substr(0, size));
    CHECK(played.error.empty() == (size >= head));
    if (size < head) continue;
    CHECK(played.snapshots.size() == (size - head) / one.size());
    CHECK(contains(played.note, "cut short"));
  }
  CHECK(contains(play(opening() + one + one).note, "cut short after 2 whole snapshots"));
  CHECK(play(bytes).note.empty());
}

TEST_CASE("damage ends a recording at the record before it") {
  const std::string one = sealed(RecordKind::snapshot, store::pack(Snapshot{}));
  std::string flipped = one;
  flipped[GENERATE(4, 8, 30)] ^= 1;
  for (const std::string& tail :
       {flipped + one, std::string(4096, '\0'), std::string(12, '\xff')}) {
    const Played played = play(opening().append(one).append(tail));
    CHECK(played.order == "s");
    CHECK(contains(played.note, "damaged after 1 whole snapshot"));
  }
}

TEST_CASE("foreign and newer files are refused by name") {
  const TempDir folder;
  CHECK(contains(play("").error, "trace is empty"));
  CHECK(contains(play("{\"schema\": 1, \"pid\": 1}").error, "trace is not a conclevel recording"));
  CHECK(contains(play(store::file_header(3)).error, "newer conclevel (format 3"));
  CHECK(contains(play_file(folder / "absent").error, "No such file"));
  CHECK(contains(play_file(folder.path()).error, "Is a directory"));
}

TEST_CASE("fields and records that a later version adds are skipped") {
  const std::string payload = "\x82\xa5start\x07\xa3new\x92\x01\x80";
  const Played played =
      play(opening() + sealed(RecordKind{99}, "anything") + sealed(RecordKind::snapshot, payload));
  REQUIRE(played.order == "s");
  CHECK(played.snapshots[0].start == 7);
}

TEST_CASE("an enumerator from a later version reads as one that says nothing") {
  auto snapshot = example<Snapshot>();
  snapshot.processes[0].calls[0].call = static_cast<Call>(200);
  snapshot.processes[0].task_samples[0].activity = Activity::count;
  ProcessSlice& process = snapshot.processes[0];
  process.calls[0].op = FutexOp::count;
  process.samples[0].access = Access::count;
  process.object_stacks[0].role = StackRole::count;
  process.stacks[0][0].language = Language::count;
  const ProcessSlice read = play_payload(store::pack(snapshot)).snapshots.at(0).processes[0];
  CHECK(read.calls[0].call == Call::other);
  CHECK(read.task_samples[0].activity == Activity::unknown);
  CHECK(read.calls[0].op == FutexOp::none);
  CHECK(read.samples[0].access == Access::unknown);
  CHECK(read.object_stacks[0].role == StackRole::call);
  CHECK(read.stacks[0][0].language == Language::native);
}

TEST_CASE("stored enumerators keep their numbers") {
  CHECK(static_cast<int>(Call::other) == 13);
  CHECK(static_cast<int>(Call::flush) == 15);
  CHECK(static_cast<int>(FutexOp::wake) == 5);
  CHECK(static_cast<int>(ThreadState::exited) == 3);
  CHECK(static_cast<int>(Access::spin) == 5);
  CHECK(static_cast<int>(StackRole::call) == 2);
  CHECK(static_cast<int>(Activity::paused) == 13);
  CHECK(static_cast<int>(Language::python) == 3);
}

TEST_CASE("version 1 gains the runtimes that it took for granted, and version 2 does not") {
  Snapshot snapshot;
  snapshot.processes = {{.name = "postgres"}, {.name = "shop", .runtimes = {"rust"}}};
  const auto as_version = [&](std::uint32_t version) {
    return play(store::file_header(version) + sealed(RecordKind::info, store::pack(TraceInfo{})) +
                sealed(RecordKind::snapshot, store::pack(snapshot)))
        .snapshots.at(0)
        .processes;
  };
  using Names = std::vector<std::string>;
  CHECK(as_version(1)[0].runtimes == Names{"glibc", "postgres"});
  CHECK(as_version(1)[1].runtimes == Names{"rust", "glibc"});
  CHECK(as_version(2)[0].runtimes.empty());
}

TEST_CASE("values that analysis could not trust are refused") {
  const auto error_after = [](const std::function<void(Snapshot&, ProcessSlice&)>& spoil) {
    auto snapshot = example<Snapshot>();
    spoil(snapshot, snapshot.processes[1]);
    return play_payload(store::pack(snapshot)).error;
  };
  for (const double bad : {-1.0, 1e10, 1e-300, std::nan(""), HUGE_VAL}) {
    CHECK(contains(error_after([&](auto& all, auto&) { all.seconds = bad; }), "\"seconds\""));
    CHECK(contains(error_after([&](auto&, auto& one) { one.threads[1].wait->age = bad; }), "age"));
  }
  CHECK(contains(error_after([](auto&, auto& one) { one.task_samples[0].stack = 3; }), "a stack"));
  CHECK(contains(error_after([](auto&, auto& one) { one.looks = 0; }), "a look"));
  CHECK(contains(error_after([](auto&, auto& one) { one.looks = ~0U; }), "\"looks\""));
  CHECK(contains(error_after([](auto&, auto& one) { one.cpus = -1; }), "\"cpus\""));
  CHECK(contains(error_after([](auto&, auto& one) { one.task_samples[0].tasks = -1; }), "tasks"));
  CHECK(contains(error_after([](auto&, auto& one) { one.samples[1].stack = 3; }), "a stack"));
  CHECK(contains(error_after([](auto&, auto& one) { one.object_stacks[0].stack = 3; }), "a stack"));
  CHECK(contains(error_after([](auto&, auto& one) { one.threads[0].wait->stack = 3; }), "a stack"));
  CHECK(contains(play_payload(map_of("start", "\xc3")).error, "\"start\""));
  CHECK(contains(play_payload(map_of("lost", map_of("calls", "\xff"))).error, "\"calls\""));
  CHECK(contains(play_payload(map_of("rivals", "\x82\xa3pid\x91\x01\xa4name\x90")).error, "pid"));

  TraceInfo info;
  info.costs.atomic_ns = 0;
  CHECK(contains(play(record([](auto&) {}, info)).error, "atomic_ns"));
}

TEST_CASE("oversized and deeply nested records are refused") {
  CHECK(contains(play_payload(std::string(100000, '\x91')).error, "nesting deeper than 16"));
  CHECK(contains(play_payload("\xdd\xff\xff\xff\xff").error, "syntax error"));
  CHECK(contains(play_payload(zeros(store::kMaxValues)).error, "more than 2000000 values"));
  CHECK(contains(play_payload(map_of("processes", map_of("pid", zeros(450000)))).error, "128 MiB"));
  CHECK(contains(play_payload(std::string(store::kMaxPayloadBytes + 1, 0)).error, "32 MiB"));
}

TEST_CASE("a recording that had to refuse a snapshot is not marked as whole") {
  Snapshot huge;
  huge.processes.emplace_back().notes.emplace_back(store::kMaxPayloadBytes, 'x');
  const auto write = [&](RecordingWriter& writer) {
    writer.append({});
    CHECK_THROWS_AS(writer.append(huge), Error);
  };
  CHECK(contains(play(record(write, {})).note, "cut short after 1 whole snapshot"));
}

TEST_CASE("a full disk is an error that names the remedy") {
  CHECK_THROWS_WITH(RecordingWriter(Fd(open("/dev/full", O_WRONLY | O_CLOEXEC)), {}),
                    "cannot write the recording: No space left on device; free some space, or "
                    "record to another file");
}

TEST_CASE("only the seconds around episodes are kept") {
  const Played played = play(record([](RecordingWriter& writer) {
    EpisodeBuffer buffer(writer, 2);
    for (int second = 0; second < 30; ++second) {
      buffer.append({.start = 1.0 * second, .seconds = 1});
      buffer.mark_refresh(second == 5 || second == 6 || second == 10 || second == 20);
    }
    CHECK(buffer.episodes() == 3);
  }));
  std::vector<double> kept;
  kept.reserve(played.snapshots.size());
  for (const Snapshot& snapshot : played.snapshots) kept.push_back(snapshot.start);
  CHECK(kept == std::vector<double>{3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 18, 19, 20, 21, 22});
  CHECK(played.order.size() == 2 * kept.size());
}

}  // namespace conclevel::test
