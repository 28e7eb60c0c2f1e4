// Cases that wait on sockets, disks, semaphores and libraries, with real work between the waits.
#include <fcntl.h>
#include <sqlite3.h>
#include <sys/epoll.h>
#include <sys/sem.h>
#include <sys/socket.h>

#include <condition_variable>
#include <mutex>

#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

void serve_request(int watched, int shared) {
  epoll_event event{};
  char byte = 0;
  epoll_wait(watched, &event, 1, -1);
  if (recv(shared, &byte, 1, MSG_DONTWAIT) != 1) return;
  compute(150);
  send(shared, &byte, 1, 0);
}

// Sixty-four workers watch one socket, each through an epoll set of its own.
void share_socket(unsigned flags) {
  static int ends[2];
  if (socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) < 0) fail("socketpair");
  for (int i = 0; i < 64; ++i) {
    const int watched = epoll_create1(0);
    epoll_event event{EPOLLIN | flags, {}};
    if (epoll_ctl(watched, EPOLL_CTL_ADD, ends[0], &event) < 0) fail("epoll_ctl");
    helper([=] { serve_request(watched, ends[0]); });
  }
  threads(1, [](int) {
    char byte = 0;
    send(ends[1], &byte, 1, 0);
    recv(ends[1], &byte, 1, 0);
  });
}

struct Log {
  std::mutex mutex;
  std::condition_variable flushed;
  int file = -1;
  long appended = 0;
  long durable = 0;
  bool flushing = false;

  long append() {
    const char record[64] = {};
    if (pwrite(file, record, sizeof record, appended % 4096 * sizeof record) < 0) fail("pwrite");
    return ++appended;
  }
} wal;

void commit_alone(int /*worker*/) {
  const std::lock_guard held(wal.mutex);
  wal.append();
  fdatasync(wal.file);
}

// One committer flushes, outside the mutex, for all who have appended by then.
void commit_in_group(int /*worker*/) {
  std::unique_lock held(wal.mutex);
  for (const long mine = wal.append(); wal.durable < mine;) {
    if (wal.flushing) {
      wal.flushed.wait(held);
      continue;
    }
    wal.flushing = true;
    const long covered = wal.appended;
    held.unlock();
    fdatasync(wal.file);
    held.lock();
    wal.durable = covered;
    wal.flushing = false;
    wal.flushed.notify_all();
  }
}

template <void (*commit)(int)>
void write_log() {
  wal.file = open("/var/tmp", O_TMPFILE | O_WRONLY, 0600);  // /tmp is often in memory
  if (wal.file < 0) fail("/var/tmp");
  threads(8, [](int worker) { commit(worker); });
}

int semaphore = -1;

void book_under_semaphore(int /*worker*/) {
  sembuf take{0, -1, 0};
  sembuf give{0, 1, 0};
  semop(semaphore, &take, 1);
  semop(semaphore, &give, 1);
  compute(1);
}

void use_semaphore() {
  semaphore = semget(IPC_PRIVATE, 1, 0600);
  if (semaphore < 0 || semctl(semaphore, 0, SETVAL, 1) < 0) fail("semget");
  at_end = [] { semctl(semaphore, 0, IPC_RMID); };
  threads(1, [](int worker) { book_under_semaphore(worker); });
}

void book_under_mutex(int /*worker*/) {
  static std::mutex ledger_lock;
  ledger_lock.lock();
  ledger_lock.unlock();
  compute(1);
}

sqlite3_stmt* prepare_query() {
  sqlite3* database = nullptr;
  sqlite3_stmt* query = nullptr;
  sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  const char* text =
      "with recursive n(i) as (select 1 union all select i + 1 from n where i < 200) "
      "select sum(length(upper(hex(i)) || lower(quote(i)))) from n";
  if (sqlite3_prepare_v2(database, text, -1, &query, nullptr) != SQLITE_OK) fail("sqlite");
  return query;
}

void run_query(sqlite3_stmt* query) {
  sqlite3_step(query);
  sqlite3_reset(query);
}

// With its allocation statistics, the default, SQLite takes one mutex in every malloc and free.
void query_own_databases(int statistics) {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, statistics);
  sqlite3_initialize();
  threads(2, [](int) {
    thread_local sqlite3_stmt* const query = prepare_query();
    run_query(query);
  });
}

// Four threads share one connection, whose mutex SQLite holds through each step.
void query_one_connection(bool shared) {
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  static sqlite3_stmt* queries[4];
  sqlite3* database = nullptr;
  for (sqlite3_stmt*& query : queries) {
    if (!shared || !database)
      sqlite3_open_v2(":memory:", &database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_FULLMUTEX,
                      nullptr);
    const char* text =
        "with recursive n(i) as (select 1 union all select i + 1 from n where i < 4000) "
        "select sum(i) from n";
    if (sqlite3_prepare_v2(database, text, -1, &query, nullptr) != SQLITE_OK) fail("sqlite");
  }
  threads(4, [](int worker) { run_query(queries[worker]); });
}

struct alignas(128) Shard {
  std::mutex lock;
};
Shard shards[8];

void update_stock(int shard, int inside, int outside) {
  compute(outside);
  const std::lock_guard held(shards[shard].lock);
  compute(inside);
}

// `argument` threads spend this share of each millisecond under one lock, or under one each.
template <int percent, bool shared>
void hold_lock() {
  threads(argument, [](int worker) {
    update_stock(shared ? 0 : worker, 10 * percent, 10 * (100 - percent));
  });
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"epoll-all", [] { share_socket(0); }},
                   {"epoll-exclusive", [] { share_socket(EPOLLEXCLUSIVE); }},
                   {"commit-alone", write_log<commit_alone>},
                   {"commit-in-group", write_log<commit_in_group>},
                   {"semop", use_semaphore},
                   {"semop-replaced", [] { threads(1, book_under_mutex); }},
                   {"sqlite-statistics", [] { query_own_databases(1); }},
                   {"sqlite-no-statistics", [] { query_own_databases(0); }},
                   {"sqlite-one-connection", [] { query_one_connection(true); }},
                   {"sqlite-own-connections", [] { query_one_connection(false); }},
                   {"mostly-locked", hold_lock<70, true>},
                   {"briefly-locked", hold_lock<20, true>},
                   {"own-locks", hold_lock<50, false>},
               });
}
