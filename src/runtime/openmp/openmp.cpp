#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// Threads spin at a barrier for milliseconds before they sleep. The runtime spins less when its own
// threads outnumber the CPUs, but knows nothing of other processes.
Runtime openmp_runtime() {
  return {.name = "openmp",
          .files = {"libgomp*", "libomp.*", "libiomp*"},
          .spin_advice =
              "Set OMP_WAIT_POLICY=passive, at the price of a wake-up for each parallel region, or "
              "lower OMP_NUM_THREADS so that all the processes together have no more threads than "
              "CPUs."};
}

}  // namespace conclevel::runtime
