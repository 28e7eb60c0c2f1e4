#include "conclevel/system/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "conclevel/system/sudo.h"

namespace conclevel {
namespace {

std::string write_remedy(int error) {
  switch (error) {
    case ENOSPC:
    case EDQUOT:
      return "free some space, or write to another disk";
    case EFBIG:
      return "raise the limit on file size (ulimit -f)";
    case EPIPE:
      return "its reader has gone, so write to a file instead";
    case EBADF:
      return "leave it open, or write to a file";
    case ENOENT:
    case ENOTDIR:
      return "create its folder first";
    case EISDIR:
      return "name a file";
    case EACCES:
    case EPERM:
      if (const auto& user = sudo_user()) {
        return fmt::format(
            "under sudo, files are written as {}: choose a place of theirs, or unset SUDO_UID",
            user->name);
      }
      [[fallthrough]];
    default:
      return "choose another place";
  }
}

bool names_file(const std::string& path, const struct stat& file) {
  struct stat named {};
  return S_ISREG(file.st_mode) && stat(path.c_str(), &named) == 0 && named.st_dev == file.st_dev &&
         named.st_ino == file.st_ino;
}

// A new file beside `path`, which goes away unless it is renamed. Its name does not end as `path`
// does, since collectors pick up files by their ending.
class SiblingFile {
 public:
  explicit SiblingFile(const std::string& path)
      : name_(path + ".XXXXXX"), fd_(mkostemp(name_.data(), O_CLOEXEC)), exists_(fd_) {}
  SiblingFile(const SiblingFile&) = delete;
  ~SiblingFile() {
    if (exists_) unlink(name_.c_str());
  }

  // Negative, with errno set, if it could not be made.
  int fd() const { return fd_.get(); }
  // A network file system may report a full disk only on close.
  bool fill(std::string_view bytes, mode_t mode) {
    return fchmod(fd(), mode) == 0 && write_all(fd(), bytes) && close(fd_.release()) == 0;
  }
  bool rename_to(const std::string& path) {
    exists_ = rename(name_.c_str(), path.c_str()) != 0;
    return !exists_;
  }

 private:
  std::string name_;
  Fd fd_;
  bool exists_;
};

void require_regular_or_absent(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) == 0 && !S_ISREG(status.st_mode)) {
    throw Error(fmt::format("cannot replace {}: it is not a regular file; name one", path));
  }
}

// False if a new file could not stand in for the old one: that has other names, an owner whom we
// cannot give a file, a folder that we may not write, or is a mount point.
bool replace_by_renaming(const std::string& path, int old_fd, std::string_view bytes) {
  struct stat old {
  }, named{};
  if (fstat(old_fd, &old) != 0 || lstat(path.c_str(), &named) != 0 || named.st_dev != old.st_dev ||
      named.st_ino != old.st_ino || old.st_nlink != 1) {
    return false;
  }
  SiblingFile file(path);
  if (file.fd() < 0 || fchown(file.fd(), old.st_uid, old.st_gid) != 0) return false;
  if (!file.fill(bytes, old.st_mode & ALLPERMS)) throw write_error(path);
  return file.rename_to(path);
}

// The part that makes the file longer goes first, and is taken back if there is no room for it.
bool replace_in_place(int fd, std::string_view bytes) {
  const off_t old_size = lseek(fd, 0, SEEK_END);
  const size_t overlap = std::min<size_t>(old_size, bytes.size());
  if (!write_all(fd, bytes.substr(overlap))) {
    const int cause = errno;
    if (ftruncate(fd, old_size) == 0) errno = cause;
    return false;
  }
  return lseek(fd, 0, SEEK_SET) == 0 && write_all(fd, bytes.substr(0, overlap)) &&
         ftruncate(fd, static_cast<off_t>(bytes.size())) == 0;
}

}  // namespace

Error write_error(const std::string& name) {
  const int error = errno;
  if (error == EINTR) {
    return Error{fmt::format(
        "cannot write {}: its reader has stopped reading; write to a file instead", name)};
  }
  return Error{
      fmt::format("cannot write {}: {}; {}", name, std::strerror(error), write_remedy(error))};
}

OutputFile::OutputFile(std::string path, Policy policy) : path_(std::move(path)), policy_(policy) {
  const AsSudoUser rights;
  constexpr int kFlags = O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY;
  const mode_t mode = policy_.secret ? 0600 : 0666;
  const auto refusal = [&] {
    return Error(fmt::format("{} already exists; choose another name, or add --force", path_));
  };
  struct stat status {};
  fd_ = Fd(open(path_.c_str(), kFlags | O_EXCL, mode));
  created_ = static_cast<bool>(fd_);
  if (!fd_ && errno == EEXIST) {
    // A dangling link counts as a file that exists.
    if (!policy_.overwrite && stat(path_.c_str(), &status) != 0) throw refusal();
    fd_ = Fd(open(path_.c_str(), kFlags, mode));
  }
  if (!fd_ || fstat(fd_.get(), &status) != 0) throw write_error(path_);
  regular_ = S_ISREG(status.st_mode);
  if (!regular_ || created_) return;
  if (!policy_.overwrite) throw refusal();
  if (policy_.secret && fchmod(fd_.get(), mode) != 0) throw write_error(path_);
}

OutputFile::~OutputFile() {
  if (!created_ || !fd_) return;
  try {
    const AsSudoUser rights;
    if (is(path_)) unlink(path_.c_str());
  } catch (const Error&) {
    // An empty file stays behind, and the error that brought us here is the one to report.
  }
}

bool OutputFile::is(const std::string& path) const {
  struct stat status {};
  return fstat(fd_.get(), &status) == 0 && names_file(path, status);
}

Fd OutputFile::begin() {
  if (regular_ && ftruncate(fd_.get(), 0) != 0) throw write_error(path_);
  return std::move(fd_);
}

void OutputFile::write(std::string_view bytes) {
  const AsSudoUser rights;
  if (regular_ && !created_ && replace_by_renaming(path_, fd_.get(), bytes)) return;
  const bool written = regular_ ? replace_in_place(fd_.get(), bytes) : write_all(fd_.get(), bytes);
  if (!written || close(fd_.release()) != 0) throw write_error(path_);
}

void refuse_to_overwrite(const std::string& recording, const std::string& output) {
  struct stat status {};
  if (stat(recording.c_str(), &status) == 0 && names_file(output, status)) {
    throw UsageError(output + " is the recording itself; give the output another file");
  }
}

void replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const AsSudoUser rights;
  require_regular_or_absent(path);
  SiblingFile file(path);
  if (file.fd() < 0 || !file.fill(bytes, mode) || !file.rename_to(path)) throw write_error(path);
}

void check_replaceable(const std::string& path) {
  const AsSudoUser rights;
  require_regular_or_absent(path);
  const SiblingFile file(path);
  if (file.fd() < 0) throw write_error(path);
}

}  // namespace conclevel
