#pragma once

#include <memory>

#include "conclevel/model/report.h"
#include "conclevel/model/snapshot.h"

// Snapshots to Reports. Pure: the same Snapshots always give the same Report.
namespace conclevel {

// One report on everything in the snapshots. Its memory grows only by a name for each process.
class Analyzer {
 public:
  explicit Analyzer(TraceInfo info);
  ~Analyzer();

  void add(const Snapshot& snapshot);
  Report report() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

// A report for each process, on the last few refreshes, so that levels do not flicker.
class Monitor {
 public:
  explicit Monitor(TraceInfo info);
  ~Monitor();

  void add(const Snapshot& snapshot);
  // Ends a refresh, which is made of the snapshots added since the last call. The result is good
  // until the next add().
  const Overview& refresh();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
