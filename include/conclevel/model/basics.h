#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <vector>

// What Snapshots and Reports have in common. Durations are seconds, as doubles. Strings may come
// from the traced process and hold any bytes: whoever shows one escapes it.
namespace conclevel {

using Pid = std::int32_t;  // as the tracer's PID namespace sees it
using Address = std::uint64_t;
using Count = std::uint64_t;

constexpr Address kCacheLine = 64;
constexpr Address line_of(Address address) {
  return address & ~(kCacheLine - 1);
}

enum class Language : std::uint8_t { native, go, java, python, count };

struct Frame {
  std::string function;  // demangled, without parameters; empty if unknown
  std::string file;      // empty if unknown
  int line = 0;          // 0 if unknown
  std::string module;    // the file name of the executable or library
  Address offset = 0;    // in the module, or the address itself outside any
  bool library = false;  // in libc, a language's runtime, or inlined from a system header
  Language language = Language::native;

  auto operator<=>(const Frame&) const = default;
};
// Innermost first, with inlined calls as frames of their own.
using Stack = std::vector<Frame>;

// What is at an address.
struct Place {
  std::string name;    // "stats.hits", "slots[3]", "queue_lock+8"; empty without a symbol
  std::string region;  // "heap", "stack", "anonymous memory", "shared memory", or a module
  std::string kind;    // what a runtime knows it to be: "Cart monitor", "sync.Mutex"; often empty
};

// What a process runs as, going by its cgroup's path. Each is empty if there is none.
struct Service {
  std::string unit;       // systemd's: "nginx.service"
  std::string container;  // the container's id, whole
};

// Bucket 0 counts waits under 1 us, and bucket i those from 2^(i-1) up to 2^i us. The last has no
// upper end.
constexpr size_t kWaitBuckets = 24;
constexpr double wait_bucket_end(size_t bucket) {
  return 1e-6 * static_cast<double>(Count{1} << bucket);
}

// Evidence that was dropped, by kind.
struct Losses {
  Count records = 0;       // samples, stacks or exits that found the ring buffer full
  Count calls = 0;         // system calls whose tally was pushed out of a full table
  Count sleeps = 0;        // the same for sleeps
  Count threads = 0;       // threads beyond the limit of a listing
  Count undecoded = 0;     // samples whose code could not be read
  Count thread_state = 0;  // switches of threads for which the kernel had no memory to spare

  Losses& operator+=(const Losses& other);
};

struct HardwareCounters {
  Count cycles = 0;
  Count instructions = 0;
  Count l1d_loads = 0;  // these two stay 0 on a CPU that lacks them
  Count l1d_misses = 0;
};

// What one operation of each kind costs on a machine, in ns. `calibrate` measures them.
struct Costs {
  double plain_ns = 2;       // level 0
  double atomic_ns = 7;      // level 1
  double contended_ns = 40;  // level 2
  double syscall_ns = 500;   // level 3
  double switch_ns = 10000;  // level 4
  std::string calibrated;    // when, in RFC 3339; empty for these built-in figures
};

}  // namespace conclevel
