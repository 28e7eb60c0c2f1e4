#pragma once

#include <cstddef>
#include <vector>

namespace conclevel::workloads {

// Lets every timed call start cold. No unprivileged instruction empties a cache, so this fills the
// core's own caches with a buffer, and flushes the buffer line by line.
class CacheFlusher {
 public:
  void flush() {
    for (std::size_t at = 0; at < buffer_.size(); at += kLine) ++buffer_[at];
    for (std::size_t at = 0; at < buffer_.size(); at += kLine) flush_line(&buffer_[at]);
    await_flushes();
  }

 private:
  static constexpr std::size_t kLine = 64;

#if defined(__x86_64__)
  static void flush_line(const void* line) {
    asm volatile("clflush (%0)" ::"r"(line) : "memory");
  }
  static void await_flushes() {
    asm volatile("mfence" ::: "memory");
  }
#elif defined(__aarch64__)
  static void flush_line(const void* line) {
    asm volatile("dc civac, %0" ::"r"(line) : "memory");
  }
  static void await_flushes() {
    asm volatile("dsb ish" ::: "memory");
  }
#else
  // Filling the caches has to do.
  static void flush_line(const void* line) {
    asm volatile("" ::"r"(line) : "memory");
  }
  static void await_flushes() {}
#endif

  std::vector<unsigned char> buffer_ = std::vector<unsigned char>(std::size_t{2} << 20);
};

}  // namespace conclevel::workloads
