#pragma once

#include <cstdint>
#include <thread>

#include "workloads/io/connection.h"
#include "workloads/io/future.h"

namespace conclevel::workloads {

// Waits in epoll on one worker's behalf, and fulfils its futures as the answers come.
class IoThread {
 public:
  static constexpr int kDescriptors = 2;

  // If pinned, it shares the CPU of the worker with this index.
  IoThread(int index, bool pin);
  // No read may be outstanding.
  ~IoThread();

  // Returns at once. The connection must live until the future is ready.
  Future<std::uint64_t> read(const Connection& connection);

 private:
  struct Request {
    const Connection& connection;
    Future<std::uint64_t> future;
  };

  void serve();
  void complete(Request& request);

  Descriptor epoll_;
  Descriptor quit_;
  std::jthread thread_;
};

}  // namespace conclevel::workloads
