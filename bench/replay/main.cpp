// `make bench-replay`: how long `top --replay` takes to open a long recording, and to seek in it.
// main RECORDING SCRATCH: stretches the first refresh of a recording of `top` to 1,000 processes,
// and repeats it for 67 minutes.
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "conclevel/base/clock.h"
#include "conclevel/base/error.h"
#include "conclevel/trace/replay_feed.h"
#include "src/store/framing.h"
#include "src/store/payload.h"

namespace conclevel {
namespace {

constexpr int kProcesses = 1000;
constexpr int kThreads = 4;
constexpr int kRefreshes = 67 * 60;
constexpr int kSlices = 4;
constexpr int kSeeks = 10;

// The recorded processes stay as they are. The others have a few threads, which run a little, so
// that none is spared its analysis.
Snapshot stretched(Snapshot snapshot, std::mt19937& random) {
  for (auto number = static_cast<Pid>(snapshot.processes.size()); number < kProcesses; ++number) {
    ProcessSlice process{.pid = 100'000 + kThreads * number, .born = 1, .name = "server"};
    for (Pid thread = 0; thread < kThreads; ++thread) {
      process.threads.push_back({.tid = process.pid + thread,
                                 .name = "worker",
                                 .state = ThreadState::asleep,
                                 .alive = snapshot.seconds,
                                 .running = std::uniform_real_distribution(0.0, 1e-4)(random),
                                 .voluntary = 1,
                                 .wait = OpenWait{.call = Call::poll}});
    }
    snapshot.processes.push_back(std::move(process));
  }
  return snapshot;
}

void write_long_recording(const std::string& from, const std::string& to) {
  RecordingReader reader(from);
  const Snapshot first = std::get<Snapshot>(reader.next().value());
  store::Compressor compressor;
  const auto record = [&](store::RecordKind kind, const auto& object) {
    return store::frame_record(kind, compressor.compress(store::pack(object)));
  };
  std::mt19937 random;
  std::string refresh;
  for (int slice = 0; slice < kSlices; ++slice) {
    refresh += record(store::RecordKind::snapshot, stretched(first, random));
  }
  refresh += store::frame_record(store::RecordKind::refresh, {});

  const Fd file(open(to.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  bool written =
      write_all(file.get(), store::file_header() + record(store::RecordKind::info, reader.info()));
  for (int i = 0; i < kRefreshes; ++i) written = written && write_all(file.get(), refresh);
  if (!written) throw errno_error("cannot write " + to);
  fmt::print("{} refreshes of {} processes, {} MB\n", kRefreshes, kProcesses,
             refresh.size() * kRefreshes / 1'000'000);
}

void time_replay(const std::string& path) {
  double began = monotonic_now();
  ReplayFeed feed(path, 1, {});
  feed.seek(0);
  fmt::print("first screen: {:.2f} s\n", monotonic_now() - began);
  std::mt19937 random;
  double slowest = 0;
  for (int i = 0; i < kSeeks; ++i) {
    began = monotonic_now();
    feed.seek(random() % feed.count());
    slowest = std::max(slowest, monotonic_now() - began);
  }
  fmt::print("slowest of {} seeks: {:.2f} s\n", kSeeks, slowest);
}

}  // namespace
}  // namespace conclevel

int main(int argc, char** argv) try {
  if (argc != 3) throw conclevel::Error("usage: replay RECORDING SCRATCH");
  conclevel::write_long_recording(argv[1], argv[2]);
  conclevel::time_replay(argv[2]);
  return unlink(argv[2]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
