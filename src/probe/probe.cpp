#include "conclevel/probe/probe.h"

#include <bpf/bpf.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <utility>

#include "src/probe/loader.h"
#include "src/probe/perf_event.h"
#include "src/probe/shared_array.h"

namespace conclevel {
namespace {

// A rare stall has only one chance of a stack, and most slices use few of these.
constexpr int kFirstStacks = 6;

struct LinkCloser {
  void operator()(bpf_link* link) const { bpf_link__destroy(link); }
};
using Link = std::unique_ptr<bpf_link, LinkCloser>;

struct RingCloser {
  void operator()(ring_buffer* ring) const { ring_buffer__free(ring); }
};

Link attach_or_throw(const bpf_program* program) {
  Link link(bpf_program__attach(program));
  if (!link) throw errno_error(std::string("cannot attach ") + bpf_program__section_name(program));
  return link;
}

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

}  // namespace

struct Probe::Impl {
  explicit Impl(const Options& options)
      : skeleton(load_programs(options, possible_cpus())),
        marks(skeleton->maps.marks),
        cpus(skeleton->maps.cpus),
        tallies(skeleton->maps.tallies) {}

  volatile cl_control& control() const { return skeleton->bss->control; }

  std::vector<const bpf_program*> programs_of(cl_group group) const {
    const auto& programs = skeleton->progs;
    if (group == CL_CALL_HOOKS) return {programs.on_syscall_exit};
    if (group == CL_SWITCH_HOOKS) return {programs.on_switch, programs.on_waking};
    return {programs.on_contention_begin, programs.on_contention_end};
  }

  // An exception must not pass through libbpf.
  static int on_record(void* self, void* data, size_t size) noexcept {
    auto& impl = *static_cast<Impl*>(self);
    try {
      (*impl.take_record)({static_cast<const std::uint8_t*>(data), size});
      return 0;
    } catch (...) {
      impl.failure = std::current_exception();
      return -1;
    }
  }

  Skeleton skeleton;
  SharedArray<std::uint8_t> marks;
  SharedArray<cl_cpu> cpus;
  SharedArray<cl_tally> tallies;
  std::unique_ptr<ring_buffer, RingCloser> ring;
  const std::function<void(std::span<const std::uint8_t>)>* take_record = nullptr;
  std::exception_ptr failure;
  std::vector<Link> task_hooks;
  std::array<std::vector<Link>, CL_GROUPS> hot_hooks;
  Link listing;
  std::vector<cl_thread> rows = std::vector<cl_thread>(256);
  std::vector<Fd> timers;
  Losses reported;
  std::int64_t clock_offset = time_namespace_offset();
};

Probe::Probe(const Options& options) : impl_(std::make_unique<Impl>(options)) {
  const conclevel_bpf& skeleton = *impl_->skeleton;
  impl_->ring.reset(
      ring_buffer__new(bpf_map__fd(skeleton.maps.records), Impl::on_record, impl_.get(), nullptr));
  if (!impl_->ring) throw errno_error("cannot map the ring buffer");
  impl_->listing = attach_or_throw(skeleton.progs.list_threads);
  for (const bpf_program* program : {skeleton.progs.on_new_task, skeleton.progs.on_exec,
                                     skeleton.progs.on_rename, skeleton.progs.on_exit}) {
    impl_->task_hooks.push_back(attach_or_throw(program));
  }
}

Probe::~Probe() = default;

std::uint64_t Probe::now_ns() const {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec - impl_->clock_offset;
}

void Probe::mark(Pid pid, std::uint8_t bits) {
  if (pid > 0 && pid < CL_PID_LIMIT) impl_->marks.all()[pid] = bits;
}

bool Probe::attach(cl_group group) {
  auto& links = impl_->hot_hooks.at(group);
  if (!links.empty()) return true;
  try {
    for (const bpf_program* program : impl_->programs_of(group)) {
      links.push_back(attach_or_throw(program));
    }
  } catch (const Error&) {
    links.clear();
    if (group != CL_LOCK_HOOKS) throw;
  }
  return !links.empty();
}

void Probe::detach(cl_group group) {
  impl_->hot_hooks.at(group).clear();
}

void Probe::open(cl_group group, std::uint64_t now) {
  volatile cl_control& control = impl_->control();
  if (group == CL_SWITCH_HOOKS) control.switches_open_ns = now;
  if (group == CL_LOCK_HOOKS && control.counting[group] == 0) control.locks_open_ns = now;
  control.counting[group] = 1;
}

void Probe::close(cl_group group) {
  impl_->control().counting[group] = 0;
}

void Probe::start_samples(double period) {
  perf_event_attr timer{};
  timer.type = PERF_TYPE_SOFTWARE;
  timer.config = PERF_COUNT_SW_CPU_CLOCK;
  timer.sample_period = static_cast<std::uint64_t>(period * 1e9);
  timer.disabled = 1;
  const int program = bpf_program__fd(impl_->skeleton->progs.on_sample);
  std::vector<Fd> timers;
  for (size_t cpu = 0; cpu < impl_->cpus.all().size(); ++cpu) {
    Fd event = open_perf_event(timer, -1, static_cast<int>(cpu));
    if (!event && errno == ENODEV) continue;  // offline
    if (!event && errno == EACCES) {
      throw Error(
          "the kernel forbids timer samples; run as root, grant CAP_SYS_ADMIN, or set "
          "kernel.perf_event_paranoid to 2");
    }
    if (!event || ioctl(event.get(), PERF_EVENT_IOC_SET_BPF, program) != 0) {
      throw errno_error("cannot start timer samples");
    }
    timers.push_back(std::move(event));
  }
  // Started back to back, the timers fire together, so samples show what happens at the same time.
  for (const Fd& event : timers) ioctl(event.get(), PERF_EVENT_IOC_ENABLE, 0);
  impl_->timers = std::move(timers);
}

void Probe::allow_stacks(int stacks, bool forget_seen) {
  const int each = std::max(1, stacks / std::max<int>(2, impl_->timers.size()));
  for (cl_cpu& cpu : impl_->cpus.all()) {
    cpu.first_stacks = std::max(each, kFirstStacks);
    cpu.repeat_stacks = each;
    cpu.sample_stacks = each;
    if (forget_seen) std::memset(cpu.seen, 0, sizeof cpu.seen);
  }
}

void Probe::flip() {
  impl_->control().bank = impl_->control().bank ^ 1;
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

void Probe::harvest(const std::function<void(const cl_tally&)>& take) {
  const size_t bank = impl_->control().bank ^ 1;
  const size_t slots = impl_->skeleton->rodata->table_slots;
  const auto cpus = impl_->cpus.all();
  for (size_t cpu = 0; cpu < cpus.size(); ++cpu) {
    for (size_t table = 0; table < CL_TABLES; ++table) {
      const auto all = impl_->tallies.all();
      auto left = std::exchange(cpus[cpu].used[table][bank], 0);
      for (cl_tally& slot : all.subspan(((cpu * CL_TABLES + table) * 2 + bank) * slots, slots)) {
        if (left == 0) break;
        if (slot.key.is.kind == CL_FREE) continue;
        take(slot);
        std::memset(&slot, 0, sizeof slot);
        --left;
      }
    }
  }
}

int Probe::records_fd() const {
  return ring_buffer__epoll_fd(impl_->ring.get());
}

void Probe::drain(const std::function<void(std::span<const std::uint8_t>)>& take) {
  impl_->take_record = &take;
  // Polling also clears the descriptor's readiness, but reads nothing that came without a wake-up.
  if (ring_buffer__poll(impl_->ring.get(), 0) <= 0) ring_buffer__consume(impl_->ring.get());
  if (impl_->failure) std::rethrow_exception(std::exchange(impl_->failure, nullptr));
}

void Probe::list_threads(const std::function<void(const cl_thread&)>& take) {
  impl_->control().listed_ns = UINT64_MAX;
  const Fd listing(bpf_iter_create(bpf_link__fd(impl_->listing.get())));
  if (!listing) throw errno_error("cannot list threads");
  // The kernel hands over whole rows, as long as the buffer holds a whole number of them.
  auto& rows = impl_->rows;
  while (const ssize_t got = read(listing.get(), rows.data(), rows.size() * sizeof(cl_thread))) {
    if (got < 0 && (errno == EAGAIN || errno == EINTR)) continue;
    if (got < 0) throw errno_error("cannot list threads");
    std::for_each_n(rows.begin(), got / sizeof(cl_thread), std::cref(take));
  }
  impl_->control().listed_ns = now_ns();
}

std::vector<CpuActivity> Probe::activity() const {
  std::vector<CpuActivity> all;
  for (const cl_cpu& cpu : impl_->cpus.all()) {
    CpuActivity& one = all.emplace_back();
    std::ranges::copy(cpu.hits, one.hits.begin());
    std::ranges::copy(cpu.tallied, one.tallied.begin());
    one.samples = cpu.samples;
  }
  return all;
}

Losses Probe::take_losses() {
  Losses total;
  for (const cl_cpu& cpu : impl_->cpus.all()) {
    total.records += cpu.lost_records + cpu.lost_tallies[CL_TASK_TABLE];
    total.calls += cpu.lost_tallies[CL_CALL_TABLE];
    total.sleeps += cpu.lost_tallies[CL_SWITCH_TABLE];
    total.thread_state += cpu.lost_state;
  }
  const Losses before = std::exchange(impl_->reported, total);
  return {.records = total.records - before.records,
          .calls = total.calls - before.calls,
          .sleeps = total.sleeps - before.sleeps,
          .thread_state = total.thread_state - before.thread_state};
}

}  // namespace conclevel
