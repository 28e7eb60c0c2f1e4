#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace conclevel {

// Owns a file descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd() { reset(); }

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }
  int release() { return std::exchange(fd_, -1); }
  void reset();

 private:
  int fd_ = -1;
};

// Both ends close on exec.
struct Pipe {
  Fd read;
  Fd write;
};
Pipe make_pipe();

// Reads to the end, or `limit` bytes. Empty if a read fails.
std::optional<std::string> read_all(int fd, size_t limit = 64 << 20);
// For paths that we trust, such as those in /proc and /sys.
std::optional<std::string> read_file(const std::string& path, size_t limit = 64 << 20);
// False, with errno set, if not everything was written.
bool write_all(int fd, std::string_view bytes);
// From now on write_all fails with EINTR if two signals in a row find that it has got nowhere. Safe
// in a signal handler.
void abandon_stalled_writes();

}  // namespace conclevel
