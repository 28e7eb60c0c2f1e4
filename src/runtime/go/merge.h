#pragma once

#include "conclevel/runtime/reader.h"
#include "src/runtime/go/waits.h"

namespace conclevel::runtime::go {

// A goroutine that a look saw, or several alike.
struct Sighting {
  TaskSample sample;
  const Wait* wait = nullptr;  // null for one that runs
  // It was picked from a crowd and stands for others, who may wait on other objects.
  bool stands_in = false;
  size_t seen = 1;
};

// Joins those that do the same at the same place. Where each goroutine of a crowd has an object to
// itself, most of those objects are dropped, so that a look stays small.
std::vector<Sighting> merge_alike(std::vector<Sighting> sightings);

}  // namespace conclevel::runtime::go
