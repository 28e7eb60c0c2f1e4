#include <deque>
#include <utility>

#include "workloads/io/connection.h"
#include "workloads/io/io.h"
#include "workloads/io/io_thread.h"
#include "workloads/io/job.h"

namespace conclevel::workloads {
namespace {

// Exponential on purpose. Not inlined, so that all three variants run the same machine code.
[[gnu::noinline]] std::uint64_t fibonacci_slowly(int n) {
  return n < 2 ? n : fibonacci_slowly(n - 1) + fibonacci_slowly(n - 2);
}

std::uint64_t fibonacci(int n) {
  std::uint64_t current = 0;
  for (std::uint64_t next = 1; n > 0; --n) current = std::exchange(next, current + next);
  return current;
}

class MapReduce {
 public:
  using Sum = Job<std::uint64_t>;
  using Leaf = Sum (MapReduce::*)();

  MapReduce(Run& run, Leaf leaf)
      : run_(run), leaf_(leaf), scheduler_(run.options.threads, run.options.pin) {}

  void start_io_threads() {
    for (int index = 0; index < scheduler_.size(); ++index) {
      io_threads_.emplace_back(index, run_.options.pin);
    }
  }

  // The job once, or over and over for --seconds.
  Result measure() {
    run_.start_clock();
    run_.steady(std::nullopt);
    std::uint64_t sum = 0;
    do {
      sum += reduce(run_.options.connections).start(scheduler_).wait();
    } while (run_.options.seconds && !stopping());

    Result result = run_.result();
    expect_equal("the sum", sum, result.operations * fibonacci(run_.options.fib));
    if (!stopping()) expect_equal("the number served", result.operations, run_.options.connections);
    return result;
  }

  // The three kinds of leaf.

  Sum ideal() { co_return map(Connection::kAnswer); }

  Sum with_future() {
    const Connection connection(latency());
    const Future<std::uint64_t> answer = io_threads_[scheduler_.worker_index()].read(connection);
    co_await answer;
    co_return map(answer.value());
  }

  Sum blocking() {
    const Connection connection(latency());
    co_return map(connection.read());
  }

 private:
  Sum reduce(int connections) { return connections == 1 ? (this->*leaf_)() : halve(connections); }

  // Awaiting a job forks it; awaiting its future joins it.
  Sum halve(int connections) {
    if (stopping()) co_return 0;
    const Future<std::uint64_t> left = co_await reduce(connections / 2);
    const Future<std::uint64_t> right = co_await reduce(connections - connections / 2);
    // Wait for both before either can throw: no job may outlive the scheduler.
    co_await left;
    co_await right;
    co_return left.value() + right.value();
  }

  std::uint64_t map(std::uint64_t answer) {
    if (stopping()) return 0;
    const std::uint64_t value = answer * fibonacci_slowly(run_.options.fib);
    run_.progress.add(scheduler_.worker_index(), 1);
    return value;
  }

  std::chrono::nanoseconds latency() const {
    return std::chrono::nanoseconds(static_cast<std::int64_t>(run_.options.latency_ms * 1e6));
  }

  Run& run_;
  Leaf leaf_;
  Scheduler scheduler_;
  // Destroyed first: one of them may still be returning from a call into the scheduler.
  std::deque<IoThread> io_threads_;
};

}  // namespace

// The baseline: every answer is there already.
Result io_ideal(Run& run) {
  return MapReduce(run, &MapReduce::ideal).measure();
}

// All the connections wait at once, so the job pays the latency about once.
Result io_futures(Run& run) {
  reserve_descriptors(run.options.connections + IoThread::kDescriptors * run.options.threads);
  MapReduce job(run, &MapReduce::with_future);
  job.start_io_threads();
  return job.measure();
}

// A worker waits for one connection at a time, so the job pays the latency for each of them.
Result io_blocking(Run& run) {
  reserve_descriptors(run.options.threads);
  return MapReduce(run, &MapReduce::blocking).measure();
}

}  // namespace conclevel::workloads
