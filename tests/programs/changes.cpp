// Targets that change under the trace, or whose waits are hard to keep track of.
#include <dlfcn.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <mutex>
#include <string>

#include "tests/programs/program.h"

std::atomic<long> shared_total;
std::timed_mutex held_for_ever;

// Its sleeps are too short for a listing to find, and too few to compete with the sockets'.
[[gnu::noinline]] void rare_nap() {
  usleep(50);
  asm volatile("");
}

namespace {

void exec_again_and_again() {
  repeat_on(2, [](int) { ++shared_total; });
  say_ready();
  nap(200);
  execl("/proc/self/exe", "changes", "exec-again-and-again", nullptr);
}

// When a line comes on standard input. It then goes back to sleep, and runs none of that code.
void load_runtime() {
  repeat_on(1, [](int) {
    if (std::getchar() == '\n' && dlopen("libgomp.so.1", RTLD_NOW) != nullptr) {
      std::fputs("loaded\n", stderr);
    }
  });
}

void timed_waits() {
  held_for_ever.lock();
  repeat_on(1, [](int) { static_cast<void>(held_for_ever.try_lock_for(std::chrono::hours(1))); });
  repeat_on(1, [](int) {
    pollfd nothing{-1, 0, 0};
    poll(&nothing, 1, 3'600'000);
  });
  repeat_on(1, [](int) { sleep(3600); });
}

// Every thread reads every socket in turn, until a timeout.
void many_sockets() {
  static std::array<int, 256> sockets;
  const timeval timeout{0, 1000};
  for (size_t pair = 0; pair < sockets.size(); pair += 2) {
    socketpair(AF_UNIX, SOCK_DGRAM, 0, &sockets.at(pair));
  }
  for (const int socket : sockets) {
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  }
  repeat_on(128, [next = size_t{0}](int index) mutable {
    char byte = 0;
    recv(sockets.at((next++ + index * 2) % sockets.size()), &byte, 1, 0);
  });
  repeat_on(1, [](int) {
    compute(20'000'000);
    rare_nap();
  });
}

// Two processes take turns at a file lock, which each gives up by closing the file, and pass bytes
// through a pipe.
void two_processes() {
  const std::string file = "/proc/self/fd/" + std::to_string(memfd_create("lock", 0));
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return;
  const bool child = fork() == 0;
  repeat_on(1, [file](int) {
    const int fd = open(file.c_str(), O_RDONLY);
    flock(fd, LOCK_EX);
    nap(3);
    close(fd);
    nap(1);
  });
  repeat_on(1, [=](int) {
    char byte = 0;
    if (child) nap(2);
    if ((child ? write(ends[1], &byte, 1) : read(ends[0], &byte, 1)) != 1) _exit(1);
  });
}

// The worker serves 50 requests a second, and sleeps through each.
void idle_master() {
  if (fork() == 0) repeat_on(1, [](int) { nap(20); });
}

void map_and_unmap() {
  repeat_on(
      1, [](int) { munmap(mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0), 4096); });
}

// The kernel starts a thread to poll the ring, which soon goes to sleep.
void io_ring() {
  io_uring_params params{.flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1};
  if (syscall(SYS_io_uring_setup, 4, &params) < 0) {
    std::perror("this test needs io_uring");
    _exit(1);
  }
}

void sleepy_churn() {
  for (int creator = 0; creator < 4; ++creator) {
    std::thread([] {
      for (;;) std::thread([] { usleep(1); }).join();
    }).detach();
  }
}

}  // namespace

int main(int argc, char** argv) {
  return behave(argc, argv,
                {{"exec-again-and-again", exec_again_and_again},
                 {"load-runtime", load_runtime},
                 {"timed-waits", timed_waits},
                 {"many-sockets", many_sockets},
                 {"two-processes", two_processes},
                 {"idle-master", idle_master},
                 {"map-and-unmap", map_and_unmap},
                 {"io-ring", io_ring},
                 {"sleepy-churn", sleepy_churn}});
}
