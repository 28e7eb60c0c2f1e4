#include "conclevel/probe/probe.h"

#include <bpf/bpf.h>
#include <linux/futex.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <exception>
#include <utility>

#include "conclevel/base/clock.h"
#include "src/probe/listing.h"
#include "src/probe/loader.h"
#include "src/probe/shared_array.h"
#include "src/probe/timers.h"

namespace conclevel {
namespace {

static_assert(sizeof(cl_cpu) % 128 == 0, "CPUs must not share a pair of cache lines");

struct RingCloser {
  void operator()(ring_buffer* ring) const { ring_buffer__free(ring); }
};

unsigned possible_cpus() {
  const int cpus = libbpf_num_possible_cpus();
  if (cpus <= 0) throw Error("cannot count the CPUs; mount /sys");
  return cpus;
}

// Our clock is ahead of the programs' by this much in a time namespace.
std::int64_t time_namespace_offset() {
  long long seconds = 0;
  long long nanoseconds = 0;
  const auto offsets = read_file("/proc/self/timens_offsets").value_or("");
  std::sscanf(offsets.c_str(), "monotonic %lld %lld", &seconds, &nanoseconds);
  return seconds * 1'000'000'000 + nanoseconds;
}

// The fastest of several batches, which no interrupt or migration disturbed.
double time_a_futex_call() {
  constexpr int kBatches = 8;
  constexpr int kCalls = 25;
  int word = 0;
  double fastest = 1;
  for (int batch = 0; batch < kBatches; ++batch) {
    const double start = monotonic_now();
    for (int call = 0; call < kCalls; ++call) syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
    fastest = std::min(fastest, (monotonic_now() - start) / kCalls);
  }
  return fastest;
}

class BpfProbe final : public Probe {
 public:
  explicit BpfProbe(const Options& options)
      : skeleton_(load_programs(options, possible_cpus())),
        marks_(skeleton_->maps.marks),
        cpus_(skeleton_->maps.cpus),
        tallies_(skeleton_->maps.tallies),
        ring_(ring_buffer__new(bpf_map__fd(skeleton_->maps.records), on_record, this, nullptr)),
        listing_(skeleton_->progs.list_threads) {
    if (!ring_) throw errno_error("cannot map the ring buffer");
    const auto& programs = skeleton_->progs;
    for (const bpf_program* program :
         {programs.on_new_task, programs.on_exec, programs.on_rename, programs.on_exit}) {
      task_hooks_.push_back(attach_or_throw(program));
    }
  }

  std::uint64_t now_ns() const override {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1'000'000'000 + now.tv_nsec - clock_offset_;
  }

  void mark(Pid pid, std::uint8_t bits) override {
    if (pid > 0 && pid < CL_PID_LIMIT) marks_.all()[pid] = bits;
  }

  HookCost measure_cost() override {
    constexpr double kLeast = 30e-9;
    HookCost cost;
    const double bare = time_a_futex_call();
    attach(CL_CALL_HOOKS);
    cost.filtered = std::max(kLeast, time_a_futex_call() - bare);
    mark(getpid(), CL_TRACED);
    open(CL_CALL_HOOKS, 0);
    cost.tallied = std::max(cost.filtered, time_a_futex_call() - bare);
    close(CL_CALL_HOOKS);
    cost.sample = time_a_sample(sample_program());
    mark(getpid(), CL_IGNORED);
    return cost;
  }

  bool attach(cl_group group) override {
    auto& links = hot_hooks_.at(group);
    if (!links.empty()) return true;
    try {
      for (const bpf_program* program : programs_of(group)) {
        links.push_back(attach_or_throw(program));
      }
    } catch (const Error&) {
      links.clear();
      if (group != CL_LOCK_HOOKS) throw;
    }
    return !links.empty();
  }

  void detach(cl_group group) override { hot_hooks_.at(group).clear(); }

  void open(cl_group group, std::uint64_t now) override {
    if (group == CL_SWITCH_HOOKS) control().switches_open_ns = now;
    if (group == CL_LOCK_HOOKS && control().counting[group] == 0) control().locks_open_ns = now;
    control().counting[group] = 1;
  }

  void close(cl_group group) override { control().counting[group] = 0; }

  void start_samples(double period) override {
    timers_.start(sample_program(), cpus_.all().size(), period);
  }

  void restart_samples() override { timers_.restart(); }

  void allow_stacks(const cl_allowance& allowance, bool forget_seen) override {
    if (forget_seen) skeleton_->bss->seen = {};
    skeleton_->bss->allowance = allowance;
  }

  void read_new_programs(bool wanted) override { control().reads_new_programs = wanted; }

  void flip() override {
    control().bank = control().bank ^ 1;
    std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  void harvest(const std::function<void(const cl_tally&)>& take) override {
    const size_t bank = control().bank ^ 1;
    const size_t slots = skeleton_->rodata->table_slots;
    const auto cpus = cpus_.all();
    for (size_t cpu = 0; cpu < cpus.size(); ++cpu) {
      for (size_t table = 0; table < CL_TABLES; ++table) {
        const size_t first = ((cpu * CL_TABLES + table) * 2 + bank) * slots;
        cpus[cpu].used[table][bank] = 0;
        const auto occupied = std::span(cpus[cpu].occupied[table][bank]).first(slots);
        for (size_t place = 0; place < slots; ++place) {
          if (occupied[place] == 0) continue;
          occupied[place] = 0;
          cl_tally& slot = tallies_.all()[first + place];
          if (slot.key.is.kind != CL_FREE) take(slot);
          std::memset(&slot, 0, sizeof slot);
        }
      }
    }
  }

  void wait(double seconds, bool for_records, int wake_fd) override {
    const int records = for_records ? ring_buffer__epoll_fd(ring_.get()) : -1;
    std::array<pollfd, 2> fds{{{records, POLLIN, 0}, {wake_fd, POLLIN, 0}}};
    const timespec timeout = as_timespec(seconds);
    ppoll(fds.data(), fds.size(), &timeout, nullptr);
  }

  void drain(const std::function<void(std::span<const std::uint8_t>)>& take) override {
    take_record_ = &take;
    // Polling also clears the descriptor's readiness, but reads nothing that came without a
    // wake-up.
    if (ring_buffer__poll(ring_.get(), 0) <= 0) ring_buffer__consume(ring_.get());
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }

  void list_threads(const TakeRow& take) override {
    control().lists_all = 1;
    control().listed_ns = UINT64_MAX;
    const auto rows = listing_.of_machine();
    control().listed_ns = now_ns();
    std::ranges::for_each(rows, std::cref(take));
  }

  void list_threads_of(std::span<const Pid> pids, const TakeRow& take) override {
    control().lists_all = 0;
    std::ranges::for_each(listing_.of_processes(pids), std::cref(take));
  }

  std::vector<CpuActivity> activity() const override {
    std::vector<CpuActivity> all;
    for (const cl_cpu& cpu : cpus_.all()) {
      CpuActivity& one = all.emplace_back();
      std::ranges::copy(cpu.hits, one.hits.begin());
      std::ranges::copy(cpu.tallied, one.tallied.begin());
      std::ranges::transform(cpu.timed_ns, one.run_ns.begin(),
                             [](auto ns) { return ns * CL_RUNS_PER_TIMING; });
      one.samples = cpu.samples;
      one.last_sample_ns = cpu.last_sample_ns;
    }
    return all;
  }

  Losses take_losses() override {
    Losses total;
    for (const cl_cpu& cpu : cpus_.all()) {
      total.records += cpu.lost_records + cpu.lost_tallies[CL_TASK_TABLE];
      total.calls += cpu.lost_tallies[CL_CALL_TABLE];
      total.sleeps += cpu.lost_tallies[CL_SWITCH_TABLE];
      total.thread_state += cpu.lost_state;
    }
    const Losses before = std::exchange(reported_, total);
    return {.records = total.records - before.records,
            .calls = total.calls - before.calls,
            .sleeps = total.sleeps - before.sleeps,
            .thread_state = total.thread_state - before.thread_state};
  }

 private:
  volatile cl_control& control() const { return skeleton_->bss->control; }
  int sample_program() const { return bpf_program__fd(skeleton_->progs.on_sample); }

  std::vector<const bpf_program*> programs_of(cl_group group) const {
    const auto& programs = skeleton_->progs;
    if (group == CL_CALL_HOOKS) return {programs.on_syscall_exit};
    if (group == CL_SWITCH_HOOKS) return {programs.on_switch, programs.on_waking};
    return {programs.on_contention_begin, programs.on_contention_end};
  }

  // An exception must not pass through libbpf.
  static int on_record(void* self, void* data, size_t size) noexcept {
    auto& probe = *static_cast<BpfProbe*>(self);
    try {
      (*probe.take_record_)({static_cast<const std::uint8_t*>(data), size});
      return 0;
    } catch (...) {
      probe.failure_ = std::current_exception();
      return -1;
    }
  }

  Skeleton skeleton_;
  SharedArray<std::uint8_t> marks_;
  SharedArray<cl_cpu> cpus_;
  SharedArray<cl_tally> tallies_;
  std::unique_ptr<ring_buffer, RingCloser> ring_;
  const std::function<void(std::span<const std::uint8_t>)>* take_record_ = nullptr;
  std::exception_ptr failure_;
  std::vector<Link> task_hooks_;
  std::array<std::vector<Link>, CL_GROUPS> hot_hooks_;
  ThreadListing listing_;
  SampleTimers timers_;
  Losses reported_;
  std::int64_t clock_offset_ = time_namespace_offset();
};

}  // namespace

std::unique_ptr<Probe> load_probe(const Probe::Options& options) {
  return std::make_unique<BpfProbe>(options);
}

}  // namespace conclevel
