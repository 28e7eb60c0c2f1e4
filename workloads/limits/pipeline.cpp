#include <pthread.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <queue>

#include "workloads/controls/arithmetic.h"
#include "workloads/harness/team.h"
#include "workloads/limits/limits.h"

namespace conclevel::workloads {

// A bounded queue between two stages. Once it is closed, both ends give up.
class Conveyor {
 public:
  struct Block {
    std::uint64_t number;
    std::uint64_t state;
  };

  void push(Block block) {
    std::unique_lock guard(lock_);
    while (blocks_.size() == kCapacity && !closed_) has_room_.wait(guard);
    if (closed_) return;
    blocks_.push(block);
    guard.unlock();
    has_block_.notify_one();
  }

  std::optional<Block> pop() {
    std::unique_lock guard(lock_);
    while (blocks_.empty() && !closed_) has_block_.wait(guard);
    if (closed_) return std::nullopt;
    const Block block = blocks_.front();
    blocks_.pop();
    guard.unlock();
    has_room_.notify_one();
    return block;
  }

  void set_closed(bool closed) {
    const std::lock_guard guard(lock_);
    closed_ = closed;
    blocks_ = {};
    has_room_.notify_all();
    has_block_.notify_all();
  }

 private:
  static constexpr std::size_t kCapacity = 16;
  std::mutex lock_;
  std::condition_variable has_room_;
  std::condition_variable has_block_;
  std::queue<Block> blocks_;
  bool closed_ = false;
};

}  // namespace conclevel::workloads

conclevel::workloads::Conveyor read_blocks;
conclevel::workloads::Conveyor compressed_blocks;

namespace conclevel::workloads {
namespace {

constexpr std::uint64_t kLightSteps = 200'000;
constexpr std::uint64_t kHeavySteps = 10 * kLightSteps;

void read_stage() {
  pthread_setname_np(pthread_self(), "read");
  for (std::uint64_t number = 0; !stopping(); ++number) {
    read_blocks.push({number, step_generator(number, kLightSteps)});
  }
}

void compress_stage() {
  pthread_setname_np(pthread_self(), "compress");
  while (auto block = read_blocks.pop()) {
    block->state = step_generator(block->state, kHeavySteps);  // site: slow-stage
    compressed_blocks.push(*block);
  }
}

void write_stage(Worker& worker) {
  pthread_setname_np(pthread_self(), "write");
  while (const auto block = compressed_blocks.pop()) {
    expect_equal("a block", step_generator(block->state, kLightSteps),
                 jump_generator(block->number, 2 * kLightSteps + kHeavySteps));
    worker.progress.add(worker.index, 1);
  }
}

void close_conveyors(bool closed) {
  read_blocks.set_closed(closed);
  compressed_blocks.set_closed(closed);
}

}  // namespace

// The first thread reads, the last writes, and those between them compress, which takes ten times
// as long. With three threads that stage limits the rest, although no time goes to synchronisation.
Result pipeline(Run& run) {
  close_conveyors(false);
  auto take_stage = [last = run.options.threads - 1](Worker& worker) {
    if (worker.index == 0) return read_stage();
    if (worker.index == last) return write_stage(worker);
    compress_stage();
  };
  return run_team(run, take_stage, [] { close_conveyors(true); });
}

}  // namespace conclevel::workloads
