#pragma once

// Programs that a classifier could easily get wrong: three healthy ones, and two that are sick
// while using almost no CPU.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result compute(Run& run);
Result idle_pool(Run& run);
Result busy_pool(Run& run);
Result deadlock(Run& run);
Result blocked_holder(Run& run);

}  // namespace conclevel::workloads
