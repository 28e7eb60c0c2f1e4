#include "src/runtime/go/merge.h"

#include <algorithm>
#include <tuple>

namespace conclevel::runtime::go {
namespace {

constexpr size_t kMostLoneObjects = 8;  // at one place

auto site_of(const Sighting& one) {
  const CallPath* path = one.wait != nullptr ? one.wait->path.get() : nullptr;
  return std::tuple(reinterpret_cast<std::uintptr_t>(path), one.sample.activity, one.sample.tid,
                    one.sample.timed);
}

void join_equal(std::vector<Sighting>& sightings) {
  const auto key = [](const Sighting& one) { return std::pair(site_of(one), one.sample.object); };
  std::ranges::sort(sightings, {}, key);
  std::vector<Sighting> joined;
  for (const Sighting& one : sightings) {
    if (joined.empty() || key(joined.back()) != key(one)) {
      joined.push_back(one);
      continue;
    }
    joined.back().seen += one.seen;
    TaskSample& all = joined.back().sample;
    all.tasks += one.sample.tasks;
    all.turns += one.sample.turns;
    // Among equals the lowest number, so that each look names the same one.
    if (std::pair(one.sample.age, all.task) > std::pair(all.age, one.sample.task)) {
      all.task = one.sample.task;
      all.age = one.sample.age;
    }
  }
  sightings = std::move(joined);
}

}  // namespace

std::vector<Sighting> merge_alike(std::vector<Sighting> sightings) {
  join_equal(sightings);
  size_t lone_objects = 0;
  for (size_t i = 0; i < sightings.size(); ++i) {
    Sighting& one = sightings[i];
    if (i > 0 && site_of(one) != site_of(sightings[i - 1])) lone_objects = 0;
    if (one.seen == 1 && (one.stands_in || ++lone_objects > kMostLoneObjects)) {
      one.sample.object = 0;
      one.sample.capacity = 0;
    }
  }
  join_equal(sightings);
  return sightings;
}

}  // namespace conclevel::runtime::go
