// Writes a synthetic recording for `make bench-page`: ten minutes of 1,000 threads in 50 groups.
// Every thread works, waits for a lock and reads a socket, each on a deep stack of its own, and the
// mix changes each minute. So it has more to show than a real program is likely to.
#include "conclevel/store/recording.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <random>

#include "conclevel/base/error.h"

using namespace conclevel;

namespace {

constexpr int kSeconds = 600;
constexpr int kThreads = 1000;
constexpr int kGroups = 50;
constexpr int kDepth = 30;
constexpr int kThreadsWithStacks = 50;  // in each slice, in turn
constexpr Pid kPid = 1000;

Address lock_of(int thread) {
  return 0x10000 + kCacheLine * (thread % kGroups);
}

StackId add_stack(ProcessSlice& process, const char* call, int thread) {
  Stack stack{{call, "", 0, "libc.so.6", 0x1000, true}};
  for (int depth = 0; depth < kDepth; ++depth) {
    const int branch = depth > 0 && depth < kDepth / 2 ? thread : thread % kGroups;
    stack.push_back({fmt::format("shop::Handler{}::step_{}", branch, depth),
                     fmt::format("src/handler_{}.cpp", branch), 10 + depth, "shop",
                     0x2000U + 64 * branch + depth});
  }
  process.stacks.push_back(stack);
  return process.stacks.size();
}

void add_thread(ProcessSlice& process, int thread, int second, double locked) {
  constexpr double kRunning = 0.02;
  constexpr Count kSleeps = 20;
  const Pid tid = kPid + thread;
  const Pid neighbour = kPid + (thread + kGroups) % kThreads;
  const int group = thread % kGroups;
  const std::string name =
      fmt::format("pool{:c}{:c}-{}", 'a' + group / 26, 'a' + group % 26, thread);
  const Address lock = lock_of(thread);
  const double reading = 1 - kRunning - locked;
  process.threads.push_back({tid, name, ThreadState::runnable, 1, kRunning, 0, 2 * kSleeps});
  process.calls.push_back({tid, Call::futex, lock, FutexOp::wait, kSleeps, 0, 0, 0, kSleeps});
  process.calls.push_back({tid, Call::futex, lock, FutexOp::wake, kSleeps, 0, 0, kSleeps});
  process.sleeps.push_back(
      {tid, Call::futex, lock, FutexOp::wait, neighbour, kSleeps, kSleeps, locked, locked / 10});
  process.sleeps.back().histogram.at(10 + (thread + second) % 6) = kSleeps;
  process.sleeps.push_back(
      {tid, Call::read, 3U + thread, FutexOp::none, -1, kSleeps, 0, reading, reading / 10});
  if (thread / kThreadsWithStacks != second % (kThreads / kThreadsWithStacks)) return;
  process.samples.push_back(
      {.tid = tid, .access = Access::none, .stack = add_stack(process, "memcpy", thread)});
  process.object_stacks.push_back(
      {tid, StackRole::sleep, Call::futex, lock, add_stack(process, "pthread_mutex_lock", thread)});
  process.object_stacks.push_back({tid, StackRole::wake, Call::futex, lock,
                                   add_stack(process, "pthread_mutex_unlock", thread)});
  process.object_stacks.push_back(
      {tid, StackRole::sleep, Call::read, 3U + thread, add_stack(process, "read", thread)});
}

Snapshot slice_at(int second, std::mt19937& random) {
  ProcessSlice process{.pid = kPid, .name = "shop"};
  std::uniform_real_distribution locked(0.0, second / 60 % 2 == 0 ? 0.9 : 0.2);
  for (int thread = 0; thread < kThreads; ++thread)
    add_thread(process, thread, second, locked(random));
  for (int group = 0; group < kGroups; ++group) {
    process.names.push_back(
        {Call::none,
         lock_of(group),
         {fmt::format("lock_{:c}{:c}", 'a' + group / 26, 'a' + group % 26), "shop"}});
  }
  return {.start = 1.0 * second,
          .seconds = 1,
          .call_window = 1,
          .switch_window = 1,
          .sample_period = 0.4,
          .processes = {process}};
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw Error("usage: recording FILE");
  Fd file(open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file) throw Error(fmt::format("cannot write {}", argv[1]));
  RecordingWriter writer(
      std::move(file),
      {.version = CONCLEVEL_VERSION, .host = "synthetic", .cpus = 64, .pid = kPid});
  std::mt19937 random(1);
  for (int second = 0; second < kSeconds; ++second) writer.append(slice_at(second, random));
  writer.finish();
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
