#include <chrono>
#include <mutex>
#include <thread>

#include "workloads/controls/arithmetic.h"
#include "workloads/controls/controls.h"
#include "workloads/harness/team.h"

std::mutex journal_lock;

namespace conclevel::workloads {
namespace {

struct Journal {
  std::uint64_t entries = 0;
  std::uint64_t last = 0;
};

// The sleep stands for a write to a slow disk, made while everybody else waits for the lock.
void append(Journal& journal, std::uint64_t entry) {
  std::lock_guard guard(journal_lock);  // site: blocked-holder
  journal.last = entry;
  ++journal.entries;
  if (stopping()) return;  // or a long queue would take seconds to drain
  std::this_thread::sleep_for(std::chrono::milliseconds(10));  // site: blocked-holder-sleep
}

}  // namespace

// Level 5: every wait for the lock lasts as long as somebody else's sleep.
Result blocked_holder(Run& run) {
  Journal journal;
  Result result = run_team(run, [&journal](Worker& worker) {
    std::uint64_t entry = worker.index;
    worker.repeat(1, [&] {
      // Preparing an entry gives a waiter the time to wake, so that the lock changes hands.
      entry = step_generator(entry, 200'000);
      append(journal, entry);
    });
  });
  expect_equal("the number of entries", journal.entries, run.all_operations());
  return result;
}

}  // namespace conclevel::workloads
