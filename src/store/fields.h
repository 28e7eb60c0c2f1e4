#pragma once

#include <tuple>

#include "conclevel/model/snapshot.h"

// Every stored field, once, for writing and reading. A new field of the model needs one line here.
// The names are the file format: a renamed member keeps its old one.
namespace conclevel::store {

// The values that a floating-point field may have. By default, those of a duration.
struct Range {
  double least = 0;
  double most = 1e9;
};
constexpr Range kUnixTime{0, 9e9};
constexpr Range kCostNs{1e-3, 1e9};

template <class Owner, class Value>
struct Field {
  const char* name;
  Value Owner::*member;
  Range range;
};

template <class Owner, class Value>
constexpr Field<Owner, Value> field(const char* name, Value Owner::*member, Range range = {}) {
  return {name, member, range};
}

template <class T>
inline constexpr auto kFields = std::tuple{};

// What an enumerator from a later conclevel reads as: one from which analysis concludes nothing.
template <class T>
inline constexpr T kUnknownEnumerator{};
template <>
inline constexpr Call kUnknownEnumerator<Call> = Call::other;
template <>
inline constexpr StackRole kUnknownEnumerator<StackRole> = StackRole::call;

template <class T>
concept Described = std::tuple_size_v<decltype(kFields<T>)>
!= 0;

template <Described T>
void for_each_field(auto&& visit) {
  std::apply([&](const auto&... fields) { (visit(fields), ...); }, kFields<T>);
}

template <>
inline constexpr auto kFields<Frame> = std::tuple{
    field("function", &Frame::function), field("file", &Frame::file),
    field("line", &Frame::line),         field("module", &Frame::module),
    field("offset", &Frame::offset),     field("library", &Frame::library),
    field("language", &Frame::language),
};

template <>
inline constexpr auto kFields<Service> = std::tuple{
    field("unit", &Service::unit),
    field("container", &Service::container),
};

template <>
inline constexpr auto kFields<Place> = std::tuple{
    field("name", &Place::name),
    field("region", &Place::region),
    field("kind", &Place::kind),
};

template <>
inline constexpr auto kFields<Losses> = std::tuple{
    field("records", &Losses::records),     field("calls", &Losses::calls),
    field("sleeps", &Losses::sleeps),       field("threads", &Losses::threads),
    field("undecoded", &Losses::undecoded), field("thread_state", &Losses::thread_state),
};

template <>
inline constexpr auto kFields<HardwareCounters> = std::tuple{
    field("cycles", &HardwareCounters::cycles),
    field("instructions", &HardwareCounters::instructions),
    field("l1d_loads", &HardwareCounters::l1d_loads),
    field("l1d_misses", &HardwareCounters::l1d_misses),
};

template <>
inline constexpr auto kFields<Costs> = std::tuple{
    field("plain_ns", &Costs::plain_ns, kCostNs),
    field("atomic_ns", &Costs::atomic_ns, kCostNs),
    field("contended_ns", &Costs::contended_ns, kCostNs),
    field("syscall_ns", &Costs::syscall_ns, kCostNs),
    field("switch_ns", &Costs::switch_ns, kCostNs),
    field("calibrated", &Costs::calibrated),
};

template <>
inline constexpr auto kFields<OpenWait> = std::tuple{
    field("call", &OpenWait::call),   field("object", &OpenWait::object),
    field("op", &OpenWait::op),       field("value", &OpenWait::value),
    field("timed", &OpenWait::timed), field("watched", &OpenWait::watched),
    field("age", &OpenWait::age),     field("owner", &OpenWait::owner),
    field("stack", &OpenWait::stack), field("retry", &OpenWait::retry),
};

template <>
inline constexpr auto kFields<ThreadSlice> = std::tuple{
    field("tid", &ThreadSlice::tid),
    field("name", &ThreadSlice::name),
    field("state", &ThreadSlice::state),
    field("alive", &ThreadSlice::alive),
    field("running", &ThreadSlice::running),
    field("queued", &ThreadSlice::queued),
    field("voluntary", &ThreadSlice::voluntary),
    field("involuntary", &ThreadSlice::involuntary),
    field("wait", &ThreadSlice::wait),
};

template <>
inline constexpr auto kFields<CallTally> = std::tuple{
    field("tid", &CallTally::tid),
    field("call", &CallTally::call),
    field("object", &CallTally::object),
    field("op", &CallTally::op),
    field("count", &CallTally::count),
    field("fruitless", &CallTally::fruitless),
    field("timed_out", &CallTally::timed_out),
    field("woken", &CallTally::woken),
    field("lock_like", &CallTally::lock_like),
    field("seconds", &CallTally::seconds),
};

template <>
inline constexpr auto kFields<SleepTally> = std::tuple{
    field("tid", &SleepTally::tid),
    field("call", &SleepTally::call),
    field("object", &SleepTally::object),
    field("op", &SleepTally::op),
    field("waker", &SleepTally::waker),
    field("count", &SleepTally::count),
    field("lock_like", &SleepTally::lock_like),
    field("seconds", &SleepTally::seconds),
    field("longest", &SleepTally::longest),
    field("waker_asleep", &SleepTally::waker_asleep),
    field("waker_call", &SleepTally::waker_call),
    field("histogram", &SleepTally::histogram),
    field("together", &SleepTally::together),
    field("waker_process", &SleepTally::waker_process),
};

template <>
inline constexpr auto kFields<SwitchTally> = std::tuple{
    field("tid", &SwitchTally::tid),
    field("yielded", &SwitchTally::yielded),
    field("rival", &SwitchTally::rival),
    field("count", &SwitchTally::count),
};

template <>
inline constexpr auto kFields<Sample> = std::tuple{
    field("time", &Sample::time), field("tid", &Sample::tid),
    field("cpu", &Sample::cpu),   field("kernel", &Sample::kernel),
    field("call", &Sample::call), field("access", &Sample::access),
    field("size", &Sample::size), field("object", &Sample::object),
    field("code", &Sample::code), field("stack", &Sample::stack),
};

template <>
inline constexpr auto kFields<ObjectStack> = std::tuple{
    field("tid", &ObjectStack::tid),     field("role", &ObjectStack::role),
    field("call", &ObjectStack::call),   field("object", &ObjectStack::object),
    field("stack", &ObjectStack::stack),
};

template <>
inline constexpr auto kFields<TaskSample> = std::tuple{
    field("look", &TaskSample::look),         field("task", &TaskSample::task),
    field("tid", &TaskSample::tid),           field("tasks", &TaskSample::tasks),
    field("activity", &TaskSample::activity), field("object", &TaskSample::object),
    field("owner", &TaskSample::owner),       field("capacity", &TaskSample::capacity),
    field("timed", &TaskSample::timed),       field("fair", &TaskSample::fair),
    field("age", &TaskSample::age),           field("turns", &TaskSample::turns),
    field("call", &TaskSample::call),         field("word", &TaskSample::word),
    field("stack", &TaskSample::stack),
};

template <>
inline constexpr auto kFields<NamedObject> = std::tuple{
    field("call", &NamedObject::call),
    field("object", &NamedObject::object),
    field("place", &NamedObject::place),
};

template <>
inline constexpr auto kFields<TaskEvents> = std::tuple{
    field("forks", &TaskEvents::forks),     field("threads", &TaskEvents::threads),
    field("exits", &TaskEvents::exits),     field("execs", &TaskEvents::execs),
    field("renames", &TaskEvents::renames),
};

template <>
inline constexpr auto kFields<Quota> = std::tuple{
    field("cgroup", &Quota::cgroup),
    field("cpus", &Quota::cpus),
    field("throttled", &Quota::throttled),
};

template <>
inline constexpr auto kFields<ProcessSlice> = std::tuple{
    field("pid", &ProcessSlice::pid),
    field("born", &ProcessSlice::born),
    field("name", &ProcessSlice::name),
    field("exited", &ProcessSlice::exited),
    field("narrow", &ProcessSlice::narrow),
    field("threads", &ProcessSlice::threads),
    field("calls", &ProcessSlice::calls),
    field("sleeps", &ProcessSlice::sleeps),
    field("switches", &ProcessSlice::switches),
    field("samples", &ProcessSlice::samples),
    field("object_stacks", &ProcessSlice::object_stacks),
    field("stacks", &ProcessSlice::stacks),
    field("names", &ProcessSlice::names),
    field("events", &ProcessSlice::events),
    field("quota", &ProcessSlice::quota),
    field("runtimes", &ProcessSlice::runtimes),
    field("notes", &ProcessSlice::notes),
    field("looks", &ProcessSlice::looks),
    field("task_samples", &ProcessSlice::task_samples),
    field("paused", &ProcessSlice::paused),
    field("cpus", &ProcessSlice::cpus),
    field("parent", &ProcessSlice::parent),
    field("service", &ProcessSlice::service),
    field("tasks_hidden", &ProcessSlice::tasks_hidden),
};

template <>
inline constexpr auto kFields<Rival> = std::tuple{
    field("pid", &Rival::pid),
    field("name", &Rival::name),
    field("samples", &Rival::samples),
    field("descendant", &Rival::descendant),
};

template <>
inline constexpr auto kFields<Snapshot> = std::tuple{
    field("start", &Snapshot::start),
    field("seconds", &Snapshot::seconds),
    field("call_window", &Snapshot::call_window),
    field("switch_window", &Snapshot::switch_window),
    field("kernel_lock_window", &Snapshot::kernel_lock_window),
    field("hook_cost", &Snapshot::hook_cost),
    field("sample_period", &Snapshot::sample_period),
    field("processes", &Snapshot::processes),
    field("rivals", &Snapshot::rivals),
    field("lost", &Snapshot::lost),
    field("own_cpu", &Snapshot::own_cpu),
    field("probe_cpu", &Snapshot::probe_cpu),
    field("counters", &Snapshot::counters),
    field("machine_busy", &Snapshot::machine_busy),
    field("machine_stolen", &Snapshot::machine_stolen),
};

template <>
inline constexpr auto kFields<TraceInfo> = std::tuple{
    field("version", &TraceInfo::version),   field("host", &TraceInfo::host),
    field("kernel", &TraceInfo::kernel),     field("started", &TraceInfo::started, kUnixTime),
    field("cpus", &TraceInfo::cpus),         field("emulated", &TraceInfo::emulated),
    field("exact", &TraceInfo::exact),       field("from_exec", &TraceInfo::from_exec),
    field("combined", &TraceInfo::combined), field("pid", &TraceInfo::pid),
    field("costs", &TraceInfo::costs),       field("notes", &TraceInfo::notes),
};

}  // namespace conclevel::store
