#pragma once

#include <optional>
#include <vector>

#include "conclevel/base/fd.h"
#include "conclevel/model/basics.h"

namespace conclevel {

// Hardware counters over one process's threads, and the threads and processes that they start.
class CounterSet {
 public:
  // Counts nothing where the machine has no counters, or the process has too many threads.
  explicit CounterSet(Pid pid);

  // Since the last call.
  std::optional<HardwareCounters> take();

 private:
  std::array<std::vector<Fd>, 4> events_;
  std::array<Count, 4> taken_{};
};

}  // namespace conclevel
