#include "workloads/harness/progress.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <system_error>

namespace conclevel::workloads {
namespace {

void* map_zeros(std::size_t bytes, const std::string& path) {
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  if (path.empty()) return mmap(nullptr, bytes, kAccess, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  int file = open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (file < 0) return MAP_FAILED;
  void* memory =
      ftruncate(file, bytes) == 0 ? mmap(nullptr, bytes, kAccess, MAP_SHARED, file, 0) : MAP_FAILED;
  close(file);
  return memory;
}

}  // namespace

Progress::Progress(int workers, const std::string& path) {
  void* memory = map_zeros(workers * sizeof(Slot), path);
  if (memory == MAP_FAILED) {
    throw std::system_error(
        errno, std::generic_category(),
        "--progress needs a regular file that you may write, not '" + path + "'");
  }
  slots_ = {static_cast<Slot*>(memory), static_cast<std::size_t>(workers)};
}

Progress::~Progress() {
  munmap(slots_.data(), slots_.size_bytes());
}

std::uint64_t Progress::total() const {
  std::uint64_t sum = 0;
  for (const Slot& slot : slots_) sum += slot.count.load(std::memory_order_relaxed);
  return sum;
}

}  // namespace conclevel::workloads
