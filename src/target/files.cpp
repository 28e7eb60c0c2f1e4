#include "src/target/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

// These hold "regular" files, such as /proc/kmsg, that act when they are opened or read.
bool is_kernel_interface(int fd) {
  struct statfs system {};
  if (fstatfs(fd, &system) != 0) return true;
  constexpr std::uint32_t kConfigfs = 0x62656570;  // not in linux/magic.h
  constexpr std::uint32_t kKinds[] = {PROC_SUPER_MAGIC, SYSFS_MAGIC,        DEBUGFS_MAGIC,
                                      TRACEFS_MAGIC,    SECURITYFS_MAGIC,   SELINUX_MAGIC,
                                      BPF_FS_MAGIC,     CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
                                      EFIVARFS_MAGIC,   PSTOREFS_MAGIC,     RDTGROUP_SUPER_MAGIC,
                                      BINFMTFS_MAGIC,   kConfigfs};
  return std::ranges::count(kKinds, static_cast<std::uint32_t>(system.f_type)) != 0;
}

// An O_PATH descriptor pins the inode without opening it, so the check cannot be raced.
Fd reopen_if_regular(const Fd& handle) {
  struct stat status {};
  if (!handle || fstat(handle.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  if (is_kernel_interface(handle.get())) return {};
  const std::string path = "/proc/self/fd/" + std::to_string(handle.get());
  // Without O_NONBLOCK, a lease on the file would hold us up.
  return Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
}

}  // namespace

Fd open_regular(int directory, const std::string& path) {
  return reopen_if_regular(Fd(openat(directory, path.c_str(), O_PATH | O_CLOEXEC)));
}

Fd open_regular_in_root(int root, const std::string& path) {
  open_how how{};
  how.flags = O_PATH | O_CLOEXEC;
  how.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS;
  // EAGAIN: a rename or mount, anywhere, happened while ".." was being resolved.
  for (int attempt = 0; attempt < 16; ++attempt) {
    const Fd handle(static_cast<int>(syscall(SYS_openat2, root, path.c_str(), &how, sizeof how)));
    if (handle || errno != EAGAIN) return reopen_if_regular(handle);
  }
  return {};
}

size_t read_at(int fd, std::uint64_t offset, void* into, size_t size) {
  size_t done = 0;
  while (done < size) {
    const ssize_t got =
        pread(fd, static_cast<char*>(into) + done, size - done, static_cast<off_t>(offset + done));
    if (got == 0 || (got < 0 && errno != EINTR)) break;
    if (got > 0) done += got;
  }
  return done;
}

std::string link_text(int directory, const std::string& path) {
  std::array<char, PATH_MAX> text;
  const ssize_t size = readlinkat(directory, path.c_str(), text.data(), text.size());
  return size > 0 ? std::string(text.data(), size) : std::string();
}

std::vector<Pid> numbered_entries(int directory, const std::string& path) {
  std::vector<Pid> numbers;
  Fd fd(openat(directory, path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  DIR* listing = fd ? fdopendir(fd.get()) : nullptr;
  if (listing == nullptr) return numbers;
  fd.release();
  while (const dirent* entry = readdir(listing)) {
    if (const auto number = to_number<Pid>(entry->d_name)) numbers.push_back(*number);
  }
  closedir(listing);
  return numbers;
}

}  // namespace conclevel::target
