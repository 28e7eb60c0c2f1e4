#include "workloads/matrix/matrix_job.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "workloads/scheduler/function_task.h"
#include "workloads/scheduler/streaming_task.h"

namespace conclevel::workloads {

MatrixJob::MatrixJob(Run& run)
    : run_(run),
      elements_(kRows * run.options.columns),
      scheduler_(run.options.threads, run.options.pin) {
  std::minstd_rand random;
  for (int& element : elements_) element = static_cast<int>(random());
}

Result MatrixJob::repeat(Hits hits, const std::function<void(Row, Hits)>& kernel) {
  // The loop is itself a task, and helps while it waits. Run from the main thread, it would put
  // every worker to sleep between passes.
  FunctionTask passes([&] {
    do {
      StreamingTask<int, std::uint32_t> pass(elements_, hits, kRows, kernel);
      scheduler_.spawn(pass);
      scheduler_.wait(pass);
      run_.progress.add(0, 1);
    } while (!stopping());
  });

  run_.start_clock();
  scheduler_.spawn(passes);
  run_.steady();
  scheduler_.wait(passes);

  Result result = run_.result();
  result.remark =
      fmt::format("{:.3f} ms for each pass over the {} x {} matrix",
                  1e3 * result.seconds / result.operations, kRows, run_.options.columns);
  return result;
}

void MatrixJob::check(Hits hits, std::uint64_t passes) const {
  const std::uint64_t odd =
      std::count_if(elements_.begin(), elements_.end(), [](int value) { return value % 2 != 0; });
  expect_equal("the count of odd elements",
               std::accumulate(hits.begin(), hits.end(), std::uint32_t{0}),
               static_cast<std::uint32_t>(odd * passes));
}

}  // namespace conclevel::workloads
