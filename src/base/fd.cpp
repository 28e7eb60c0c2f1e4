#include "conclevel/base/fd.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>

#include "conclevel/base/error.h"

namespace conclevel {
namespace {

std::atomic<bool> abandoning_stalled_writes{false};

}  // namespace

void Fd::reset() {
  if (fd_ >= 0) close(release());
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("cannot make a pipe");
  return {Fd(ends[0]), Fd(ends[1])};
}

std::optional<std::string> read_all(int fd, size_t limit) {
  std::string bytes;
  std::array<char, 16384> chunk;
  while (bytes.size() < limit) {
    const ssize_t got = read(fd, chunk.data(), std::min(chunk.size(), limit - bytes.size()));
    if (got == 0) break;
    if (got < 0 && errno != EINTR) return std::nullopt;
    if (got > 0) bytes.append(chunk.data(), got);
  }
  return bytes;
}

std::optional<std::string> read_file(const std::string& path, size_t limit) {
  const Fd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return fd ? read_all(fd.get(), limit) : std::nullopt;
}

void abandon_stalled_writes() {
  abandoning_stalled_writes = true;
}

bool write_all(int fd, std::string_view bytes) {
  int stalls = 0;
  while (!bytes.empty()) {
    const ssize_t put = write(fd, bytes.data(), bytes.size());
    if (put < 0 && errno != EINTR) return false;
    stalls = put < 0 && abandoning_stalled_writes ? stalls + 1 : 0;
    if (stalls == 2) return false;
    if (put > 0) bytes.remove_prefix(put);
  }
  return true;
}

}  // namespace conclevel
