#pragma once

// The map-reduce benchmark of Singer, Agrawal and Lee, "Reduced I/O Latency with Futures" (SPAA
// 2019): read from each connection, compute a Fibonacci number, and sum the results. An operation
// is one connection.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result io_ideal(Run& run);
Result io_futures(Run& run);
Result io_blocking(Run& run);

}  // namespace conclevel::workloads
