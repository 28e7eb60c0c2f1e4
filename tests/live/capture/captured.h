#pragma once

#include "conclevel/capture/capture.h"
#include "tests/live/tool.h"

// These tests run a Capture themselves, on the real kernel, and read its Snapshots.
namespace conclevel::test {

// A behaviour of tests/programs/changes.cpp that has said "ready".
struct Changing : Child {
  explicit Changing(const std::string& behaviour)
      : Child({built("tests/programs/changes"), behaviour}) {
    await("ready");
  }
};

inline std::vector<Snapshot> slices_of(Capture& capture, double seconds) {
  std::vector<Snapshot> slices;
  for (const double end = capture.elapsed() + seconds; capture.elapsed() < end;) {
    slices.push_back(capture.next(end, {}));
  }
  return slices;
}

inline std::vector<Snapshot> slices_of(const CaptureOptions& options, double seconds) {
  Capture capture(options);
  return slices_of(capture, seconds);
}

// One list of all the processes in all the slices.
template <typename Item>
std::vector<Item> all_of(const std::vector<Snapshot>& slices,
                         std::vector<Item> ProcessSlice::*list) {
  std::vector<Item> all;
  for (const Snapshot& snapshot : slices) {
    for (const ProcessSlice& process : snapshot.processes) {
      all.insert(all.end(), (process.*list).begin(), (process.*list).end());
    }
  }
  return all;
}

}  // namespace conclevel::test
