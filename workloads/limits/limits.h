#pragma once

// Programs that lose their throughput by waiting, each with a fix that does the same work.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result long_section(Run& run);
Result short_section(Run& run);
Result small_pool(Run& run);
Result large_pool(Run& run);
Result pipeline(Run& run);
Result uneven_barrier(Run& run);
Result even_barrier(Run& run);

}  // namespace conclevel::workloads
