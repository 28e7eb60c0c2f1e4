#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "conclevel/base/error.h"
#include "src/capture/slicer.h"

// A machine that is only a script, under the real Slicer. Time passes when the tracer waits.
namespace conclevel::test {

constexpr std::uint64_t kNsPerSecond = 1'000'000'000;
constexpr Pid kTracer = 99;

struct FakeProbe final : Probe {
  std::uint64_t now_ns() const override { return clock_ns; }
  void mark(Pid pid, std::uint8_t bits) override { marks[pid] = bits; }
  HookCost measure_cost() override { return {150e-9, 300e-9, 5e-6}; }
  bool attach(cl_group group) override { return attached.at(group) = true; }
  void detach(cl_group group) override { attached.at(group) = false; }
  void open(cl_group /*group*/, std::uint64_t /*now*/) override {}
  void close(cl_group /*group*/) override {}
  void start_samples(double /*period*/) override {
    if (!allows_samples) throw Error("the kernel forbids timer samples");
  }
  void restart_samples() override { ++restarts; }
  void allow_stacks(const cl_allowance& /*allowance*/, bool /*forget_seen*/) override {}
  void read_new_programs(bool wanted) override { reads_new_programs = wanted; }
  void flip() override {}
  void harvest(const std::function<void(const cl_tally&)>& take) override {
    std::ranges::for_each(std::exchange(tallies, {}), take);
  }
  void wait(double seconds, bool /*for_records*/, int /*wake_fd*/) override {
    clock_ns += static_cast<std::uint64_t>(seconds * 1e9) + 1000;
    if (attached[CL_CALL_HOOKS]) cpus[0].hits[CL_CALL_HOOKS] += Count(seconds * calls_per_second);
    for (size_t cpu = 0; cpu < cpus.size(); ++cpu)
      cpus[cpu].last_sample_ns = clock_ns + cpu * lag_ns;
  }
  void drain(const std::function<void(std::span<const std::uint8_t>)>& take) override {
    for (const auto& record : std::exchange(records, {})) take(record);
  }
  void list_threads(const TakeRow& take) override {
    if (before_listing) before_listing();
    for (cl_thread& row : threads) {
      row.time_ns = clock_ns;
      take(row);
    }
  }
  void list_threads_of(std::span<const Pid> pids, const TakeRow& take) override {
    list_threads([&](const cl_thread& row) {
      if (std::ranges::count(pids, Pid(row.pid)) != 0) take(row);
    });
  }
  std::vector<CpuActivity> activity() const override { return cpus; }
  Losses take_losses() override { return {}; }

  template <typename Record>
  void send(const Record& record) {
    std::vector<std::uint8_t>& bytes = records.emplace_back(sizeof(cl_position_with_stack));
    std::memcpy(bytes.data(), &record, sizeof record);
  }

  std::uint64_t clock_ns = 100 * kNsPerSecond;
  std::map<Pid, std::uint8_t> marks;
  std::array<bool, CL_GROUPS> attached{};
  std::vector<CpuActivity> cpus{2};
  std::vector<cl_thread> threads;
  std::vector<cl_tally> tallies;
  std::vector<std::vector<std::uint8_t>> records;
  std::function<void()> before_listing;
  double calls_per_second = 0;  // of every process
  std::uint64_t lag_ns = 0;     // of the second CPU's samples
  bool allows_samples = true;
  bool reads_new_programs = false;
  int restarts = 0;
};

// What a process runs. Every instruction is an atomic on the address in the first register, and
// every name is the program's own.
struct FakeProgram {
  std::string name = "program";
  runtime::Runtimes runtimes;
  Activity activity = Activity::permit;  // of every thread, in a look
  Pid lock_owner = 0;
  int stacks_copied = 0;
};

inline const runtime::Runtime kReadable{
    .name = "readable",
    .open_reader = [](runtime::Target&) -> std::unique_ptr<runtime::Reader> { return nullptr; }};

struct FakeReader final : runtime::Reader {
  explicit FakeReader(const FakeProgram& of) : program(of) {}

  runtime::Look look(double /*now*/, std::span<const runtime::KernelThread> threads,
                     const NativeStack& /*native_stack*/) override {
    runtime::Look look;
    for (const runtime::KernelThread& thread : threads) {
      look.tasks.push_back({.sample = {.tid = thread.tid, .activity = program.activity},
                            .stack = std::make_shared<Stack>(1)});
    }
    return look;
  }

  const FakeProgram& program;
};

class FakeInspector final : public Inspector {
 public:
  explicit FakeInspector(FakeProgram& program) : live_(program), seen_(program), reader_(program) {}

  bool still_running() override { return true; }
  void refresh() override { seen_ = live_; }
  const runtime::Runtimes& runtimes() override { return seen_.runtimes; }
  std::vector<runtime::Reader*> readers() override {
    if (seen_.runtimes.empty() || seen_.runtimes[0]->open_reader == nullptr) return {};
    return {&reader_};
  }
  Decoded decode(const cl_registers& registers) override {
    return {Access::atomic, registers.general[0], 8, registers.ip};
  }
  Stack frames_at(Address instruction) override {
    return {{.function = seen_.name, .offset = instruction}};
  }
  Stack unwind(const cl_registers& registers, std::span<const std::uint8_t> /*copy*/,
               Address /*code*/) override {
    return frames_at(registers.ip);
  }
  std::vector<std::uint8_t> copy_stack(const Registers& /*registers*/) override {
    ++live_.stacks_copied;
    return {};
  }
  Sleeper unwind_sleeper(const Registers& registers, std::span<const std::uint8_t> /*copy*/,
                         Call /*call*/) override {
    return {frames_at(registers.ip)};
  }
  Pid owner_of(const OpenWait& /*wait*/, const Stack& /*stack*/) override {
    return live_.lock_owner;
  }
  Place place_of(Address /*address*/) override { return {.name = seen_.name}; }
  std::string descriptor_name(int /*fd*/) override { return live_.name; }
  Address shared_identity(Address address) override { return address; }
  std::vector<std::string> take_notes() override { return {}; }

 private:
  FakeProgram& live_;
  FakeProgram seen_;  // when its memory map was last read
  FakeReader reader_;
};

struct FakeHost final : Host {
  std::unique_ptr<Inspector> inspect(Pid pid) override {
    if (before_opening) before_opening();
    opened.insert(pid);
    cpu += cost_of_opening;
    return std::make_unique<FakeInspector>(programs[pid]);
  }
  std::optional<ProcessStatus> process_status(Pid pid) override {
    return ProcessStatus{.pid = pid, .name = programs[pid].name};
  }
  std::vector<Pid> descendants_of(Pid /*pid*/) override { return {}; }
  std::vector<Pid> cgroup_processes(const std::string& /*directory*/) override { return members; }
  Service service_of(Pid pid) override { return {.unit = programs[pid].name + ".service"}; }
  std::optional<CpuQuota> cpu_quota_of(Pid /*pid*/) override { return std::nullopt; }
  std::optional<double> throttled_seconds(const CpuQuota& /*quota*/) override { return 0; }
  MachineTime machine_time() override { return machine; }
  int cpus() override { return 2; }
  Pid own_pid() override { return kTracer; }
  double own_cpu_seconds() override { return cpu; }
  void give_way(double for_seconds, double /*asleep*/) override {
    giving_way = true;
    patience = for_seconds;
  }
  void stop_giving_way() override { giving_way = false; }

  std::map<Pid, FakeProgram> programs;
  std::vector<Pid> members;
  std::multiset<Pid> opened;
  std::function<void()> before_opening;
  double cost_of_opening = 0;
  double cpu = 0;
  MachineTime machine;
  bool giving_way = false;
  double patience = 0;
};

struct FakeMachine {
  // A thread that has been asleep since long before the trace. The reference lasts until the next.
  cl_thread& add_thread(Pid pid, Pid tid) {
    return probe.threads.emplace_back(cl_thread{.kind = CL_THREAD_ROW,
                                                .pid = static_cast<__u32>(pid),
                                                .tid = static_cast<__u32>(tid),
                                                .inner_tid = static_cast<__u32>(tid),
                                                .born_ns = 1,
                                                .process_born_ns = 1,
                                                .syscall = {.call = CL_SLEEP},
                                                .ip = static_cast<__u64>(tid),
                                                .live_threads = 1,
                                                .state = CL_ASLEEP});
  }
  cl_position sample_of(Pid pid, Address address = 0, unsigned threads = 1) const {
    return {.kind = CL_SAMPLE,
            .pid = static_cast<__u32>(pid),
            .tid = static_cast<__u32>(pid),
            .live_threads = threads,
            .time_ns = probe.clock_ns,
            .registers = {.general = {address}, .ip = 0x4000}};
  }
  cl_tally& add_tally(cl_tally_kind kind, Pid pid, Count count = 1) {
    cl_tally& tally = probe.tallies.emplace_back();
    std::memset(&tally, 0, sizeof tally);
    tally.key.is.kind = kind;
    tally.key.is.pid = tally.key.is.tid = pid;
    tally.count = count;
    return tally;
  }

  void start(const CaptureOptions& options) { slicer.emplace(probe, host, options); }
  Snapshot next() { return slicer->next(slicer->elapsed() + 0.25, {}); }

  FakeProbe probe;
  FakeHost host;
  std::optional<Slicer> slicer;
};

}  // namespace conclevel::test
