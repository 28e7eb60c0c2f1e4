// What the things that tasks wait on are called.
#include "src/analysis/explain/explain.h"

namespace conclevel {
namespace {

Object name_word(const Evidence& evidence, const WaitGroup& group,
                 const std::vector<Frame>& sites) {
  const ObjectKey& key = group.key;
  Object object = name_memory(evidence, key.pid, key.object, sites);
  if (group.tasks) {
    const Place place = place_at(evidence, key.pid, key.object);
    if (place.name.empty() && place.kind.empty()) {
      object.name = (group.role == Role::pool   ? "a pool"
                     : group.role == Role::lock ? "a lock"
                                                : "an object") +
                    in_function(sites);
    }
    return object;
  }
  // Which of a variable's words is the busier changes from one trace to the next.
  if (object.address && !group.per_waiter) object.address = group.members.front().object;
  if (group.per_waiter && object.nameless) {
    object.name =
        (group.role == Role::pool ? "a pool" : "the waiters' own words") + in_function(sites);
  }
  return object;
}

Object name_by_call(const Evidence& evidence, const WaitGroup& group,
                    const std::vector<Frame>& sites) {
  const ObjectKey& key = group.key;
  if (group.scattered) return {"many futex words" + in_function(sites)};
  if (group.role == Role::poll) return {"a retry loop" + in_function(sites)};
  if (key.call == Call::futex || group.tasks) return name_word(evidence, group, sites);
  if (key.call == Call::yield) return {"sched_yield" + in_function(sites)};
  if (key.call == Call::semaphore) return {fmt::format("System V semaphore {}", key.object)};
  if (key.call == Call::kernel_lock) {
    return {
        key.object == kMmapLock ? "mmap_lock" : "a kernel lock" + in_function(sites), {}, "kernel"};
  }
  const auto named = evidence.names.find(key);
  const bool unnamed = named == evidence.names.end() || named->second.region.empty();
  const std::string kind = unnamed ? "descriptor" : named->second.region;
  if (key.call == Call::file_lock) return {"the lock on " + (unnamed ? "a file" : kind), {}, kind};
  if (kind.starts_with('/')) return {kind, {}, kind};
  if (group.per_waiter || key.object == 0) return {kind + "s" + in_function(sites), {}, kind};
  return {fmt::format("{} {}", kind, static_cast<int>(key.object)), {}, kind};
}

}  // namespace

Object name_group(const Observed& seen, const WaitGroup& group, const std::vector<Frame>& sites) {
  Object object = name_by_call(seen.evidence, group, sites);
  if (group.known != nullptr && !group.known->title.empty()) {
    object.name = group.known->title;
    object.nameless = false;
  }
  return object;
}

}  // namespace conclevel
