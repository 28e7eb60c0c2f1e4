#pragma once

#include "src/analysis/attribute/time_split.h"

namespace conclevel {

// Why there is no level, or why a clean bill is in doubt.
enum class Doubt {
  none,
  no_threads,
  is_32bit,
  stopped,
  emulated,
  no_timer,
  unreadable_code,
  few_samples,
  short_trace,
  unclassified,   // waits that may be for a lock
  crowded,        // waits for a lock were put down to crowded CPUs
  paused,         // its runtime stops it for much of the time
  full_queue,     // tasks are held up by a stage
  unanswered,     // several tasks wait throughout for what another should do
  timers,         // several tasks sleep in loops that cannot be decoded, and may be polling
  tasks_unseen,   // a runtime's tasks may wait for each other out of sight
  busy_children,  // the work is in processes that were not traced
  no_way_out,     // every thread waits for another, without a timeout
};

struct Verdict {
  State state = State::inconclusive;
  std::optional<int> level;
  std::optional<double> impact;
  Confidence confidence = Confidence::low;
  std::optional<size_t> claim;  // behind the state or the level
  Doubt doubt = Doubt::none;
  bool distorted_by_steal = false;
};

Verdict decide(const Observed& seen, const Attribution& attribution, const TimeAccount& account);
// Of the time that the machine's CPUs wanted, what a hypervisor gave to others.
std::optional<double> stolen_share(const Evidence& evidence);
// The share of the time for which a runtime had stopped every task.
double paused_share(const Evidence& evidence);
// The runtimes whose tasks could not be seen.
runtime::Runtimes unseen_runtimes(const Evidence& evidence);

}  // namespace conclevel
