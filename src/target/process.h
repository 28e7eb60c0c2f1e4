#pragma once

#include <functional>

#include "conclevel/base/fd.h"
#include "conclevel/model/memory.h"
#include "src/target/notes.h"
#include "src/target/text/maps.h"
#include "src/target/text/status.h"

namespace conclevel::target {

// Tells one file from another, and from itself before it was written over.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0, seconds = 0, nanoseconds = 0;

  bool operator==(const FileStamp&) const = default;
};

// Read-only access to one program image through /proc. After an exit or an exec everything but the
// root directory comes back empty, even if the PID is in use again.
class Process {
 public:
  Process(Pid pid, Notes& notes);

  const StatusFields& status() const { return status_; }
  const std::string& executable() const { return executable_; }

  std::vector<Mapping> mappings();
  size_t read(Address address, std::span<std::uint8_t> into);
  // Whether it is still this image, and there is a thread to read through.
  bool still_running();
  size_t read_unchecked(Address address, std::span<std::uint8_t> into);
  // Leaves out the reads whose address is not `allowed`.
  void read_many_unchecked(std::span<MemoryRead> reads,
                           const std::function<bool(Address)>& allowed);
  std::string descriptor_link(int fd);

  // The very file behind a mapping, even if it has been deleted or replaced.
  Fd open_mapped(const Mapping& mapping);
  // Of the file that is now mapped at exactly these addresses, if we may know.
  std::optional<FileStamp> stamp_of(const Mapping& mapping) const;
  // `path` is as the process would give it.
  Fd open_in_root(const std::string& path) const;
  // The memory map shows the files of a chroot by their path outside it.
  std::string path_in_root(const std::string& mapped_path) const;

 private:
  bool choose_thread();
  bool same_image();
  std::string map_files_link(const Mapping& mapping) const;

  Notes& notes_;
  Fd directory_;  // /proc/PID, which stays with this process
  Fd maps_;       // which stays with this address space
  Fd root_;
  Pid thread_ = 0;  // one that is alive; the main thread need not be
  StatusFields status_;
  std::string executable_;
  std::string root_path_;
};

}  // namespace conclevel::target
