#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace conclevel {

// The user who ran sudo.
struct SudoUser {
  uid_t uid = 0;
  gid_t gid = 0;
  std::vector<gid_t> groups;
  std::string name;  // the number, if the user database lacks them
  std::string home;  // empty in that case
};

// Empty unless we are root on another user's behalf. Throws Error if sudo's variables are damaged.
const std::optional<SudoUser>& sudo_user();

// While one exists the process has the sudo user's rights and no more, so the kernel checks each
// path as it would for them, symbolic links included, and new files are theirs. Without sudo it
// does nothing. They may nest.
class AsSudoUser {
 public:
  AsSudoUser();
  AsSudoUser(const AsSudoUser&) = delete;
  ~AsSudoUser();

 private:
  void restore();

  bool changed_ = false;
  gid_t gid_ = 0;
  std::vector<gid_t> groups_;
};

// For good; for a child that is about to exec. False, with errno set, on failure.
bool become(const SudoUser& user);

}  // namespace conclevel
