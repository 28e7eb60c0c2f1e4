#include "src/target/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "src/target/files.h"

namespace conclevel::target {
namespace {

// The device is not compared: overlayfs and btrfs give stat() another than the memory map shows.
bool is_inode(const Fd& file, std::uint64_t inode) {
  struct stat status {};
  return file && fstat(file.get(), &status) == 0 && status.st_ino == inode;
}

ssize_t first_byte(const Fd& file) {
  char byte = 0;
  return pread(file.get(), &byte, 1, 0);
}

}  // namespace

Process::Process(Pid pid, Notes& notes)
    : notes_(notes),
      directory_(open(fmt::format("/proc/{}", pid).c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)),
      thread_(pid) {
  const Fd status(openat(directory_.get(), "status", O_RDONLY | O_CLOEXEC));
  status_ = parse_status(read_all(status.get()).value_or("")).value_or(StatusFields{pid, pid});
  maps_ = Fd(openat(directory_.get(), "maps", O_RDONLY | O_CLOEXEC));
  if (!maps_ && (errno == EACCES || errno == EPERM)) {
    notes_.add(
        "The memory map of the process cannot be read, so its code and data have no names: run as "
        "root, or with CAP_SYS_PTRACE.");
    return;
  }
  if (first_byte(maps_) != 1) {
    maps_.reset();
    if (!choose_thread()) return;
  }
  const std::string task = fmt::format("task/{}/", thread_);
  root_ = Fd(openat(directory_.get(), (task + "root").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  root_path_ = link_text(directory_.get(), task + "root");
  executable_ = link_text(directory_.get(), task + "exe");
  constexpr std::string_view kDeleted = " (deleted)";
  if (executable_.ends_with(kDeleted)) executable_.resize(executable_.size() - kDeleted.size());
}

bool Process::choose_thread() {
  for (const Pid thread : numbered_entries(directory_.get(), "task")) {
    const std::string path = fmt::format("task/{}/maps", thread);
    Fd maps(openat(directory_.get(), path.c_str(), O_RDONLY | O_CLOEXEC));
    if (first_byte(maps) != 1) continue;
    thread_ = thread;
    if (first_byte(maps_) < 0) maps_ = std::move(maps);
    return true;
  }
  return false;
}

// An open maps file reads as empty once its address space is gone, and fails once its thread is.
bool Process::same_image() {
  if (!maps_) return false;
  const ssize_t got = first_byte(maps_);
  if (got == 1 || (got < 0 && choose_thread())) return true;
  maps_.reset();
  return false;
}

std::vector<Mapping> Process::mappings() {
  if (!same_image() || lseek(maps_.get(), 0, SEEK_SET) != 0) return {};
  const std::string text = read_all(maps_.get()).value_or("");
  // If it exited meanwhile, the text stops short.
  return same_image() ? parse_maps(text) : std::vector<Mapping>();
}

bool Process::still_running() {
  if (!same_image()) return false;
  // The id of a thread that has ended may be another process's by now.
  return thread_ == status_.process ||
         faccessat(directory_.get(), fmt::format("task/{}", thread_).c_str(), F_OK, 0) == 0 ||
         choose_thread();
}

size_t Process::read(Address address, std::span<std::uint8_t> into) {
  return still_running() ? read_unchecked(address, into) : 0;
}

// The kernel stops at the first read that fails, so the rest are asked for again.
void Process::read_many_unchecked(std::span<MemoryRead> reads,
                                  const std::function<bool(Address)>& allowed) {
  std::vector<MemoryRead*> wanted;
  std::vector<iovec> here;
  std::vector<iovec> there;
  for (MemoryRead& read : reads) {
    read.done = read.into.empty();
    if (read.done || !allowed(read.address)) continue;
    wanted.push_back(&read);
    here.push_back({read.into.data(), read.into.size()});
    there.push_back({reinterpret_cast<void*>(read.address), read.into.size()});
  }
  for (size_t next = 0; next < wanted.size();) {
    const size_t count = std::min<size_t>(wanted.size() - next, IOV_MAX);
    ssize_t got = process_vm_readv(thread_, &here[next], count, &there[next], count, 0);
    if (got < 0 && errno != EFAULT) return;
    const size_t end = next + count;
    for (; next < end && got >= static_cast<ssize_t>(here[next].iov_len); ++next) {
      got -= static_cast<ssize_t>(here[next].iov_len);
      wanted[next]->done = true;
    }
    if (next < end) ++next;
  }
}

// Unlike /proc/PID/mem, process_vm_readv refuses device memory, whatever we believe is mapped.
size_t Process::read_unchecked(Address address, std::span<std::uint8_t> into) {
  const iovec here{into.data(), into.size()};
  const iovec there{reinterpret_cast<void*>(address), into.size()};
  ssize_t got = process_vm_readv(thread_, &here, 1, &there, 1, 0);
  if (got < 0 && errno == ESRCH && choose_thread()) {
    got = process_vm_readv(thread_, &here, 1, &there, 1, 0);
  }
  if (got < 0 && errno == EPERM) {
    notes_.add(
        "The memory of the process cannot be read, so lock owners and generated code are unknown: "
        "run as root, or with CAP_SYS_PTRACE.");
  }
  return got > 0 ? got : 0;
}

std::string Process::descriptor_link(int fd) {
  const auto link = [&] {
    return link_text(directory_.get(), fmt::format("task/{}/fd/{}", thread_, fd));
  };
  std::string text = link();
  if (text.empty() && same_image() && choose_thread()) text = link();
  return text;
}

// task/TID has no map_files, but the unlisted /proc/TID does. It takes CAP_CHECKPOINT_RESTORE.
std::string Process::map_files_link(const Mapping& mapping) const {
  return fmt::format("/proc/{}/map_files/{:x}-{:x}", thread_, mapping.start, mapping.end);
}

std::optional<FileStamp> Process::stamp_of(const Mapping& mapping) const {
  struct stat status {};
  const std::string link = map_files_link(mapping);
  if (stat(link.c_str(), &status) != 0) {
    // Reading the link takes less privilege than following it.
    const std::string path = errno == EPERM ? link_text(AT_FDCWD, link) : "";
    if (path.empty() || fstat(open_in_root(path_in_root(path)).get(), &status) != 0)
      return std::nullopt;
  }
  return FileStamp{status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

Fd Process::open_mapped(const Mapping& mapping) {
  const auto through_map_files = [&] { return open_regular(AT_FDCWD, map_files_link(mapping)); };
  if (Fd file = through_map_files(); is_inode(file, mapping.inode)) return file;
  if (Fd file = open_in_root(path_in_root(mapping.path)); is_inode(file, mapping.inode))
    return file;
  if (!same_image() || !choose_thread()) return {};
  // Some union file systems change inode numbers; the kernel's own links can be trusted anyway.
  if (Fd file = through_map_files()) return file;
  if (mapping.path != executable_) return {};
  return open_regular(directory_.get(), fmt::format("task/{}/exe", thread_));
}

Fd Process::open_in_root(const std::string& path) const {
  return root_ ? open_regular_in_root(root_.get(), path) : Fd();
}

std::string Process::path_in_root(const std::string& mapped_path) const {
  const bool inside = root_path_.size() > 1 && mapped_path.starts_with(root_path_ + "/");
  return inside ? mapped_path.substr(root_path_.size()) : mapped_path;
}

}  // namespace conclevel::target
