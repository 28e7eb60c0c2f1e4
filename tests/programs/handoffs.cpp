// Threads that wake each other.
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/sem.h>
#include <sys/socket.h>

#include <array>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

#include "tests/programs/program.h"

struct Mailbox {
  std::mutex lock;
  std::condition_variable filled;
  std::condition_variable emptied;
  int items = 0;
};
Mailbox mailbox;

namespace {

void must(bool worked) {
  if (!worked) std::abort();
}

// One item at a time, from a producer to whichever worker takes it.
template <int kWorkers, long kWork>
void through_mailbox() {
  const auto consume = [](int) {
    std::unique_lock guard(mailbox.lock);
    while (mailbox.items == 0) mailbox.filled.wait(guard);  // site: worker
    --mailbox.items;
    guard.unlock();
    mailbox.emptied.notify_one();
    compute(kWork);
  };
  repeat_on(kWorkers, consume, 1);
  repeat_on(1, [](int) {
    std::unique_lock guard(mailbox.lock);
    while (mailbox.items > 0) mailbox.emptied.wait(guard);  // site: producer
    ++mailbox.items;
    guard.unlock();
    mailbox.filled.notify_all();
  });
}

// A broadcast for each item, paced so that the workers are asleep again by the next.
void herd() {
  repeat_on(16, [](int) {
    std::unique_lock guard(mailbox.lock);
    while (mailbox.items == 0) mailbox.filled.wait(guard);  // site: herd
    --mailbox.items;
  });
  repeat_on(1, [](int) {
    usleep(200);
    std::unique_lock guard(mailbox.lock);
    ++mailbox.items;
    guard.unlock();
    mailbox.filled.notify_all();
  });
}

using Ends = std::array<int, 2>;

void ping_pong(Ends there, Ends back) {
  repeat_on(2, [=](int index) {
    std::uint64_t ball = 1;
    if (index == 0) must(write(there[1], &ball, sizeof ball) > 0);
    must(read((index == 0 ? back : there)[0], &ball, sizeof ball) > 0);
    if (index == 1) must(write(back[1], &ball, sizeof ball) > 0);
  });
}

void pipes() {
  Ends there{};
  Ends back{};
  must(pipe(there.data()) == 0 && pipe(back.data()) == 0);
  ping_pong(there, back);
}

void eventfds() {
  const int there = eventfd(0, 0);
  const int back = eventfd(0, 0);
  ping_pong({there, there}, {back, back});
}

void sockets() {
  Ends ends{};
  must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  ping_pong({ends[1], ends[0]}, ends);
}

// Run it in an IPC namespace of its own, since the semaphore outlives the process.
void semaphore() {
  const int id = semget(IPC_PRIVATE, 1, 0600);
  must(id >= 0 && semctl(id, 0, SETVAL, 1) == 0);
  repeat_on(4, [=](int) {
    sembuf down{0, -1, 0};
    sembuf up{0, 1, 0};
    semop(id, &down, 1);
    compute(1000);
    semop(id, &up, 1);
  });
}

// Populating holds mmap_lock for milliseconds, and the other threads need it to map anything.
void mappings() {
  repeat_on(6, [](int) {
    constexpr size_t kBytes = 8 << 20;
    constexpr int kFlags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE;
    munmap(mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, kFlags, -1, 0), kBytes);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return behave(argc, argv,
                {{"tiny-items", through_mailbox<1, 0>},
                 {"large-items", through_mailbox<2, 5'000'000>},
                 {"herd", herd},
                 {"pipes", pipes},
                 {"eventfds", eventfds},
                 {"sockets", sockets},
                 {"semaphore", semaphore},
                 {"mappings", mappings}});
}
