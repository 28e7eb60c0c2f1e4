#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace conclevel {

// The user who ran sudo.
struct Invoker {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;  // the number, if the user database lacks them
  std::string home;  // empty in that case
};

// Empty unless we are root on another user's behalf. Throws Error if sudo's variables are damaged.
const std::optional<Invoker>& invoker();

// While one exists the process has the invoker's rights and no more, so the kernel checks each path
// as it would for them, symbolic links included, and new files are theirs. Without sudo it does
// nothing. They may nest.
class AsInvoker {
 public:
  AsInvoker();
  AsInvoker(const AsInvoker&) = delete;
  ~AsInvoker();

 private:
  void restore();

  bool changed_ = false;
  gid_t gid_ = 0;
  std::vector<gid_t> groups_;
};

// For good; for a child that is about to exec. False, with errno set, on failure.
bool become(const Invoker& user);

}  // namespace conclevel
