#pragma once

// Eleven ways for threads to increment one logical counter, after Travis Downs, "A Concurrency Cost
// Hierarchy" (2020). An operation is one increment.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result tls_add(Run& run);
Result cas_multi(Run& run);
Result atomic_add(Run& run);
Result cas_add(Run& run);
Result mutex_add(Run& run);
Result futex_mutex(Run& run);
Result ticket_yield(Run& run);
Result ticket_blocking(Run& run);
Result queued_fifo(Run& run);
Result ticket_spin(Run& run);
Result always_wake(Run& run);

}  // namespace conclevel::workloads
