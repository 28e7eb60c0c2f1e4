#include "src/store/payload.h"

#include "src/store/values.h"

namespace conclevel::store {
namespace {

std::string to_payload(const Json& value) {
  std::string payload;
  Json::to_msgpack(value, payload);
  if (payload.size() > kMaxPayloadBytes) {
    throw Error("more than " + std::to_string(kMaxPayloadBytes / kMiB) + " MiB");
  }
  // A value takes at least a byte, so ordinary payloads need no counting.
  if (payload.size() > kMaxValues) check_document(payload, Json::input_format_t::msgpack);
  return payload;
}

template <class T>
T from_payload(std::string_view payload) {
  check_document(payload, Json::input_format_t::msgpack);
  T object;
  ValueReader().read(Json::from_msgpack(payload.begin(), payload.end()), object);
  return object;
}

void check_cpus(int cpus) {
  if (cpus < 0 || cpus > kMaxCpus) throw Error("an impossible value of \"cpus\"");
}

void check_process(const ProcessSlice& process) {
  check_cpus(process.cpus);
  if (process.looks > kMaxLooks) throw Error("an impossible value of \"looks\"");
  const auto check = [&](StackId id) {
    if (id > process.stacks.size()) throw Error("a reference to a stack that it does not hold");
  };
  for (const ThreadSlice& thread : process.threads) {
    if (thread.wait) check(thread.wait->stack);
  }
  for (const Sample& sample : process.samples) check(sample.stack);
  for (const ObjectStack& taken : process.object_stacks) check(taken.stack);
  for (const TaskSample& sample : process.task_samples) {
    check(sample.stack);
    if (sample.look >= process.looks) throw Error("a task sample from a look that was not taken");
  }
}

}  // namespace

std::string pack(const TraceInfo& info) {
  return to_payload(ValueWriter::write(info));
}

std::string pack(const Snapshot& snapshot) {
  return to_payload(ValueWriter::write(snapshot));
}

TraceInfo unpack_info(std::string_view payload) {
  auto info = from_payload<TraceInfo>(payload);
  check_cpus(info.cpus);
  return info;
}

Snapshot unpack_snapshot(std::string_view payload) {
  auto snapshot = from_payload<Snapshot>(payload);
  for (const ProcessSlice& process : snapshot.processes) check_process(process);
  return snapshot;
}

// It did not list glibc or PostgreSQL among the runtimes, and applied their names to every process.
void upgrade_from_version_1(Snapshot& snapshot) {
  for (ProcessSlice& process : snapshot.processes) {
    process.runtimes.emplace_back("glibc");
    if (process.name == "postgres") process.runtimes.emplace_back("postgres");
  }
}

}  // namespace conclevel::store
