#include "conclevel/probe/counters.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "src/probe/perf_event.h"

namespace conclevel {
namespace {

// Each thread takes four descriptors, and the usual limit on those is 1024.
constexpr size_t kMaxCountedThreads = 128;

constexpr std::uint64_t l1d_read(std::uint64_t result) {
  return PERF_COUNT_HW_CACHE_L1D | PERF_COUNT_HW_CACHE_OP_READ << 8 | result << 16;
}

// In the order of HardwareCounters.
constexpr std::array<std::pair<std::uint32_t, std::uint64_t>, 4> kCounterEvents{{
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {PERF_TYPE_HW_CACHE, l1d_read(PERF_COUNT_HW_CACHE_RESULT_ACCESS)},
    {PERF_TYPE_HW_CACHE, l1d_read(PERF_COUNT_HW_CACHE_RESULT_MISS)},
}};

std::vector<Pid> threads_of(Pid pid) {
  std::vector<Pid> threads;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/" + std::to_string(pid) + "/task", error);
       !error && entry != std::filesystem::directory_iterator(); entry.increment(error)) {
    threads.push_back(std::stoi(entry->path().filename()));
    if (threads.size() > kMaxCountedThreads) return {};
  }
  return threads;
}

// Scaled up for the time that the event had to share its counter with others.
Count read_counter(const Fd& event) {
  struct {
    Count value, enabled, running;
  } reading{};
  if (read(event.get(), &reading, sizeof reading) != sizeof reading || reading.running == 0) {
    return 0;
  }
  return static_cast<Count>(static_cast<double>(reading.value) * reading.enabled / reading.running);
}

}  // namespace

CounterSet::CounterSet(Pid pid) {
  const std::vector<Pid> threads = threads_of(pid);
  for (size_t kind = 0; kind < events_.size(); ++kind) {
    perf_event_attr attributes{};
    attributes.type = kCounterEvents[kind].first;
    attributes.config = kCounterEvents[kind].second;
    attributes.inherit = 1;
    attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (const Pid tid : threads) {
      if (Fd event = open_perf_event(attributes, tid, -1)) {
        events_[kind].push_back(std::move(event));
      } else if (errno != ESRCH) {
        events_[kind].clear();  // a total over some of the threads would mislead
        break;
      }
    }
  }
}

std::optional<HardwareCounters> CounterSet::take() {
  if (events_[0].empty() || events_[1].empty()) return std::nullopt;
  std::array<Count, 4> since{};
  for (size_t kind = 0; kind < events_.size(); ++kind) {
    Count total = 0;
    for (const Fd& event : events_[kind]) total += read_counter(event);
    total = std::max(total, taken_[kind]);
    since[kind] = total - std::exchange(taken_[kind], total);
  }
  return HardwareCounters{since[0], since[1], since[2], since[3]};
}

}  // namespace conclevel
