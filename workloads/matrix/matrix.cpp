#include "workloads/matrix/matrix.h"

#include <algorithm>

#include "workloads/matrix/matrix_job.h"

using conclevel::workloads::kMaxThreads;
using conclevel::workloads::kPadding;
using conclevel::workloads::kRows;

alignas(kPadding) std::uint32_t total_hits;
alignas(kPadding) std::uint32_t row_hits[kRows];
alignas(kPadding) std::uint32_t padded_hits[kRows * kPadding / sizeof(std::uint32_t)];
alignas(kPadding) std::uint32_t worker_hits[kMaxThreads];

namespace conclevel::workloads {
namespace {

// Volatile makes every hit a load and a store. Otherwise the compiler would count in a register,
// and so turn every variant into matrix-local.
using Slot = volatile std::uint32_t;

bool is_odd(int value) {
  return value % 2 != 0;
}

Hits zeroed(Hits hits) {
  std::fill(hits.begin(), hits.end(), 0);
  return hits;
}

}  // namespace

// The baseline, on one worker.
Result matrix_serial(Run& run) {
  MatrixJob job(run);
  const Hits hits = zeroed({&total_hits, 1});
  Result result = job.repeat({}, [](Row row, Hits) {
    Slot& slot = total_hits;
    for (int value : row) {
      if (is_odd(value)) slot = slot + 1;
    }
  });
  job.check(hits, result.operations);
  return result;
}

// Level 2. No two workers share a slot, but sixteen rows' slots share a cache line, and
// neighbouring rows run at the same time.
Result matrix_shared(Run& run) {
  MatrixJob job(run);
  Result result = job.repeat(zeroed(row_hits), [](Row row, Hits own) {
    Slot& slot = own.front();
    for (int value : row) {
      if (is_odd(value)) slot = slot + 1;  // site: matrix-shared
    }
  });
  job.check(row_hits, result.operations);
  return result;
}

// The first cure: the same kernel, with every slot on a line of its own.
Result matrix_padded(Run& run) {
  MatrixJob job(run);
  Result result = job.repeat(zeroed(padded_hits), [](Row row, Hits own) {
    Slot& slot = own.front();
    for (int value : row) {
      if (is_odd(value)) slot = slot + 1;
    }
  });
  job.check(padded_hits, result.operations);
  return result;
}

// The better cure, which needs no more memory: touch the shared line once a row.
Result matrix_local(Run& run) {
  MatrixJob job(run);
  Result result = job.repeat(zeroed(row_hits), [](Row row, Hits own) {
    Slot local = 0;  // volatile only so that the loop is the same as the others'
    for (int value : row) {
      if (is_odd(value)) local = local + 1;
    }
    own.front() = local;
  });
  job.check(row_hits, 1);
  return result;
}

// Level 2, and the commonest false sharing in practice: an array with an element for each thread.
Result matrix_per_worker(Run& run) {
  MatrixJob job(run);
  const Hits hits = zeroed(worker_hits);
  Result result = job.repeat({}, [&job](Row row, Hits) {
    Slot& slot = worker_hits[job.worker_index()];
    for (int value : row) {
      if (is_odd(value)) slot = slot + 1;  // site: matrix-per-worker
    }
  });
  job.check(hits, result.operations);
  return result;
}

}  // namespace conclevel::workloads
