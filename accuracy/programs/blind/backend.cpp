// Blind cases in C++. The number after the mode is 1 for the fix.
#include <sqlite3.h>
#include <zlib.h>

#include <array>
#include <ctime>
#include <filesystem>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "accuracy/programs/harness.h"

namespace {

bool fixed() {
  return harness::argument != 0;
}

// Tenants' ledgers in SQLite: one file for all, or a file each.
std::string ledger_folder;

void execute(sqlite3* db, const char* sql) {
  int status = SQLITE_BUSY;
  while (status == SQLITE_BUSY) status = sqlite3_exec(db, sql, nullptr, nullptr, nullptr);
  if (status != SQLITE_OK) harness::fail(sqlite3_errmsg(db));
}

void post_entry(sqlite3* db) {
  execute(db, "begin immediate");
  harness::compute(300);  // checks the entry against the balance
  execute(db, "update balance set cents = cents + 1");
  execute(db, "commit");
}

void start_ledgers() {
  ledger_folder = std::filesystem::temp_directory_path() / "conclevel-ledgers-XXXXXX";
  if (!mkdtemp(ledger_folder.data())) harness::fail("mkdtemp");
  harness::at_end = [] {
    std::error_code ignored;
    std::filesystem::remove_all(ledger_folder, ignored);
  };
  static std::array<sqlite3*, 4> connections;
  for (std::size_t tenant = 0; tenant < connections.size(); ++tenant) {
    sqlite3*& db = connections[tenant];
    const std::string path = ledger_folder + "/" + std::to_string(fixed() ? tenant : 0);
    if (sqlite3_open(path.c_str(), &db) != SQLITE_OK) harness::fail("sqlite3_open");
    sqlite3_busy_timeout(db, 5000);
    execute(db, "pragma synchronous = off; pragma journal_mode = wal");
    execute(db, "create table if not exists balance as select 0 as cents");
  }
  harness::threads(connections.size(), [](int tenant) { post_entry(connections[tenant]); });
}

// The log is a pipe to another process, which ships 4 kB every 2 ms.
FILE* log_stream;

void handle_order(int worker) {
  static const std::string body(1000, 'x');
  harness::compute(100);
  if (!fixed()) std::fprintf(log_stream, "debug worker=%d body=%s\n", worker, body.c_str());
  std::fprintf(log_stream, "info worker=%d status=200\n", worker);
}

void start_logging() {
  int ends[2];
  if (pipe(ends) != 0) harness::fail("pipe");
  const pid_t shipper = fork();
  if (shipper < 0) harness::fail("fork");
  if (shipper == 0) {
    close(ends[1]);
    for (char chunk[4096]; read(ends[0], chunk, sizeof chunk) > 0;) usleep(2000);
    _exit(0);
  }
  close(ends[0]);
  log_stream = fdopen(ends[1], "w");
  if (!log_stream) harness::fail("fdopen");
  harness::threads(6, handle_order);
}

// Counts events by local hour. localtime_r takes the C library's lock on the time zone.
void count_event(int) {
  thread_local std::array<long, 24> by_hour;
  thread_local std::time_t events = 0, converted = -1;
  thread_local std::tm local;
  const std::time_t second = 1700000000 + ++events / 1000;
  if (!fixed() || second != converted) localtime_r(&second, &local);
  converted = second;
  ++by_hour[local.tm_hour];
  asm volatile("" : : "r"(by_hour.data()) : "memory");
}

// A cache of compressed pages, in four stripes.
struct Stripe {
  std::mutex mutex;
  std::vector<Bytef> page;
};
std::array<Stripe, 4> stripes;
std::string page_text;

std::vector<Bytef> deflate_page() {
  uLongf size = compressBound(page_text.size());
  std::vector<Bytef> packed(size);
  const auto* text = reinterpret_cast<const Bytef*>(page_text.data());
  if (compress(packed.data(), &size, text, page_text.size()) != Z_OK) harness::fail("compress");
  packed.resize(size);
  return packed;
}

void store_page(int worker) {
  thread_local std::mt19937 keys(worker);
  Stripe& stripe = stripes[keys() % stripes.size()];
  if (fixed()) {
    std::vector<Bytef> packed = deflate_page();
    const std::lock_guard brief(stripe.mutex);
    stripe.page.swap(packed);
  } else {
    const std::lock_guard held(stripe.mutex);
    stripe.page = deflate_page();
  }
}

void start_cache() {
  for (int row = 0; row < 1500; ++row) page_text += "<td>" + std::to_string(row * row) + "</td>";
  harness::threads(12, store_page);
}

}  // namespace

int main(int argc, char** argv) {
  return harness::serve(argc, argv,
                        {{"ledgers", start_ledgers},
                         {"logging", start_logging},
                         {"hours", [] { harness::threads(2, count_event); }},
                         {"cache", start_cache}});
}
