#pragma once

#include "src/analysis/attribute/verdict.h"

// How busy each thread, each team of threads and the CPUs are. All figures are mean numbers of
// threads or CPUs over the trace.
namespace conclevel {

struct ThreadLoad {
  double alive = 0;
  double working = 0;  // on a CPU, and not polling
  double polling = 0;
  double blocked = 0;       // on timers and I/O, which may be part of a request
  double held_up = 0;       // for locks and pools
  double idle_inside = 0;   // until another of the threads has work for it
  double idle_outside = 0;  // until a request or a timer comes
  bool saturated = false;   // it wants a CPU all the time
};

// Threads that have one name, run the same code and are equally busy.
struct Team {
  std::string name;
  std::vector<Pid> threads;
  bool saturated = false;
};

struct Load {
  Load(const Observed& seen, const Attribution& attribution);

  std::map<Pid, ThreadLoad> threads;
  std::vector<Team> teams;
  std::map<Pid, size_t> team_of;
  double working = 0;
  double polling = 0;
  double queued = 0;
  double switching = 0;  // of `working`, what its sleeps and wake-ups cost

  double cpus = 0;     // that it may use: its affinity or its quota
  double others = 0;   // of those, that other programs keep busy
  double clients = 0;  // of `others`, the programs whose requests it serves
  bool by_quota = false;

  bool cpus_are_full() const;
};

// "pool-3-thread-12" and "pool-3-thread-7" have the same.
std::string name_without_numbers(std::string_view name);

}  // namespace conclevel
