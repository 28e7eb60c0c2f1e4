#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace conclevel::workloads {

inline std::system_error failed_call(const char* name) {
  return {errno, std::generic_category(), name};
}

// Owns the file descriptor that the named call returned.
class Descriptor {
 public:
  Descriptor(int fd, const char* call) : fd_(fd) {
    if (fd < 0) throw failed_call(call);
  }
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() { close(fd_); }

  int get() const { return fd_; }

 private:
  int fd_;
};

}  // namespace conclevel::workloads
