#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// Its threads yield in a loop while they wait for the next matrix, and for each other.
Runtime openblas_runtime() {
  return {
      .name = "openblas",
      .files = {"libopenblas*", "libscipy_openblas*"},
      .spin_advice =
          "OpenBLAS's threads yield in a loop while they wait. For small matrices, or with several "
          "processes, set OPENBLAS_NUM_THREADS=1; large matrices then use only one CPU."};
}

}  // namespace conclevel::runtime
