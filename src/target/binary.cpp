#include "src/target/binary.h"

#include <sys/resource.h>
#include <sys/stat.h>

#include <map>
#include <tuple>

namespace conclevel::target {
namespace {

// Size and time tell a file that was rewritten in place.
using FileIdentity = std::tuple<dev_t, ino_t, off_t, time_t, long>;

// Per thread, because the tables are filled without locks.
std::map<FileIdentity, std::weak_ptr<Binary>>& open_binaries() {
  thread_local std::map<FileIdentity, std::weak_ptr<Binary>> binaries;
  return binaries;
}

void forget_closed_binaries() {
  std::erase_if(open_binaries(), [](const auto& entry) { return entry.second.expired(); });
}

}  // namespace

std::shared_ptr<Binary> Binary::share(Fd fd) {
  struct stat status {};
  if (!fd || fstat(fd.get(), &status) != 0) return nullptr;
  const FileIdentity identity{status.st_dev, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                              status.st_mtim.tv_nsec};
  if (auto known = open_binaries()[identity].lock()) return known;
  forget_closed_binaries();
  auto binary = std::make_shared<Binary>(std::move(fd));
  open_binaries()[identity] = binary;
  return binary;
}

bool Binary::descriptors_to_spare() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return true;
  if (open_binaries().size() >= limit.rlim_cur / 2) forget_closed_binaries();
  return open_binaries().size() < limit.rlim_cur / 2;
}

void Binary::set_supplement(std::shared_ptr<Binary> supplement) {
  supplement_ = std::move(supplement);
  debug_info().set_supplement(supplement_->debug_info());
}

}  // namespace conclevel::target
