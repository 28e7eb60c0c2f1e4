#include "workloads/io/io_thread.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>
#include <memory>

#include "workloads/harness/cpus.h"

namespace conclevel::workloads {
namespace {

void watch(const Descriptor& epoll, int fd, void* tag) {
  epoll_event event{.events = EPOLLIN, .data = {.ptr = tag}};
  if (epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd, &event) != 0) throw failed_call("epoll_ctl");
}

}  // namespace

IoThread::IoThread(int index, bool pin)
    : epoll_(epoll_create1(EPOLL_CLOEXEC), "epoll_create1"),
      quit_(eventfd(0, EFD_CLOEXEC), "eventfd") {
  watch(epoll_, quit_.get(), nullptr);
  thread_ = std::jthread([this, index, pin] {
    if (pin) pin_this_thread(index);
    serve();
  });
}

IoThread::~IoThread() {
  eventfd_write(quit_.get(), 1);
}

Future<std::uint64_t> IoThread::read(const Connection& connection) {
  Future<std::uint64_t> future;
  auto request = std::make_unique<Request>(Request{connection, future});
  watch(epoll_, connection.fd(), request.get());
  static_cast<void>(request.release());  // NOLINT(bugprone-unused-return-value): serve() owns it
  return future;
}

void IoThread::serve() {
  std::array<epoll_event, 64> events;
  while (true) {
    // On a valid descriptor this can fail only by being interrupted, and then we just go round.
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), -1);
    for (int i = 0; i < count; ++i) {
      const std::unique_ptr<Request> request(static_cast<Request*>(events[i].data.ptr));
      if (!request) return;
      complete(*request);
    }
  }
}

void IoThread::complete(Request& request) {
  epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, request.connection.fd(), nullptr);
  Outcome<std::uint64_t> outcome;
  try {
    outcome = request.connection.read();
  } catch (const std::system_error&) {
    outcome = std::current_exception();
  }
  request.future.fulfil(std::move(outcome));
}

}  // namespace conclevel::workloads
