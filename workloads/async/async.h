#pragma once

// The standard library's ways to run one task and collect its result, after Manoj Rao's
// measurements of std::async. An operation is one call. The main thread makes the calls, so the
// only other threads in the process are those that the calls create.

#include "workloads/harness/run.h"

namespace conclevel::workloads {

Result async_deferred(Run& run);
Result async_default(Run& run);
Result async_thread(Run& run);
Result async_promise(Run& run);
Result async_packaged(Run& run);
Result async_churn(Run& run);

}  // namespace conclevel::workloads
