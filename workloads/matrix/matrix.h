#pragma once

// Five ways to count the odd elements of a matrix, a row at a time, after Molecular Musings,
// "Building a load-balanced task scheduler, part 4". They differ only in where a hit is added. An
// operation is one pass over the matrix.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result matrix_serial(Run& run);
Result matrix_shared(Run& run);
Result matrix_padded(Run& run);
Result matrix_local(Run& run);
Result matrix_per_worker(Run& run);

}  // namespace conclevel::workloads
