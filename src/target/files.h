#pragma once

#include <string>
#include <vector>

#include "conclevel/base/fd.h"
#include "conclevel/model/basics.h"

// Opening and reading files whose names or contents the target controls. Only regular files are
// ever opened: opening a FIFO would hang, and opening a device can be enough to set it off.
namespace conclevel::target {

// Follows links, so it is for the kernel's own, such as /proc/PID/exe.
Fd open_regular(int directory, const std::string& path);
// Resolves `path`, its ".." and its symbolic links as if `root` were "/".
Fd open_regular_in_root(int root, const std::string& path);

// Returns how much was read.
size_t read_at(int fd, std::uint64_t offset, void* into, size_t size);
std::string link_text(int directory, const std::string& path);
// The entries of a directory such as /proc that are numbers.
std::vector<Pid> numbered_entries(int directory, const std::string& path);

}  // namespace conclevel::target
