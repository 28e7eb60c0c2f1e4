// Cases built on idioms of network services.
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>

#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

// A producer tells an event loop of each item. The loop handles what has gathered in 1 ms rounds.
void wake_event_loop(bool coalesce) {
  static const int wakeup = eventfd(0, 0);
  alignas(128) static std::atomic<long> pending{0};
  if (wakeup < 0) fail("eventfd");
  helper([] {
    pollfd watched{wakeup, POLLIN, 0};
    eventfd_t count = 0;
    if (poll(&watched, 1, -1) < 0 || eventfd_read(wakeup, &count) < 0) fail("event loop");
    pending.exchange(0);
    compute(1000);
  });
  threads(1, [=](int) {
    const bool first = pending.fetch_add(1) == 0;
    if ((first || !coalesce) && eventfd_write(wakeup, 1) < 0) fail("eventfd_write");
  });
}

// A pool of `argument` workers spends a quarter of each request under one spin lock.
void spin_lock_pool() {
  alignas(128) static pthread_spinlock_t table_lock;
  pthread_spin_init(&table_lock, PTHREAD_PROCESS_PRIVATE);
  threads(argument, [](int) {
    compute(6);
    pthread_spin_lock(&table_lock);
    compute(2);
    pthread_spin_unlock(&table_lock);
  });
}

struct alignas(128) Quote {
  std::atomic<unsigned> sequence{0};  // odd during an update
  std::atomic<long> bid{0};
  std::atomic<long> ask{0};
};

[[gnu::noinline]] long spread(const Quote& quote) {
  for (;; relax()) {
    const unsigned before = quote.sequence.load();
    const long difference = quote.ask.load() - quote.bid.load();
    if (before % 2 == 0 && quote.sequence.load() == before) return difference;
  }
}

void read_quotes() {
  static Quote quote;
  helper([] {
    usleep(10000);
    ++quote.sequence;
    ++quote.bid;
    ++quote.ask;
    ++quote.sequence;
  });
  threads(2, [](int) {
    if (spread(quote) != 0) std::abort();  // a torn read
  });
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"eventfd", [] { wake_event_loop(false); }},
                   {"eventfd-coalesced", [] { wake_event_loop(true); }},
                   {"spin-lock", spin_lock_pool},
                   {"seqlock", read_quotes},
               });
}
