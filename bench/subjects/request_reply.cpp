// A server, and a client that times its replies. Prints "ready SERVER_PID", then answers each line
// of input with the 99th percentile, in seconds, of the requests since the line before.
#include <sys/socket.h>

#include <chrono>
#include <mutex>
#include <utility>
#include <vector>

#include "accuracy/programs/harness.h"
#include "accuracy/programs/percentile.h"

using namespace harness;
using Clock = std::chrono::steady_clock;

namespace {

constexpr auto kInterval = std::chrono::microseconds(200);
constexpr int kWorkers = 4;

[[noreturn]] void run_server(int socket) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  static std::mutex table_lock;
  threads(kWorkers, [=](int) {
    char byte = 0;
    if (read(socket, &byte, 1) != 1) _exit(0);
    compute(40);
    {
      const std::lock_guard held(table_lock);
      compute(2);
    }
    if (write(socket, &byte, 1) != 1) _exit(0);
  });
  for (;;) pause();
}

std::mutex latencies_lock;
std::vector<Clock::duration> latencies;

// Latency counts from when a request was due, so that a stall delays all those behind it, as it
// would with independent clients.
[[noreturn]] void run_client(int socket) {
  prctl(PR_SET_TIMERSLACK, 1);
  for (auto due = Clock::now();; due += kInterval) {
    std::this_thread::sleep_until(due);
    char byte = 0;
    if (write(socket, &byte, 1) != 1 || read(socket, &byte, 1) != 1) fail("request");
    const auto latency = Clock::now() - due;
    const std::lock_guard held(latencies_lock);
    latencies.push_back(latency);
  }
}

std::vector<Clock::duration> take_latencies() {
  const std::lock_guard held(latencies_lock);
  return std::exchange(latencies, {});
}

}  // namespace

int main() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) fail("socketpair");
  const pid_t server = fork();
  if (server < 0) fail("fork");
  close(ends[server == 0 ? 1 : 0]);
  if (server == 0) run_server(ends[0]);

  std::thread(run_client, ends[1]).detach();
  dprintf(STDOUT_FILENO, "ready %d\n", server);
  for (int c = 0; (c = std::getchar()) != EOF;)
    if (c == '\n') dprintf(STDOUT_FILENO, "%.9f\n", p99_of(take_latencies()));
  _exit(0);
}
