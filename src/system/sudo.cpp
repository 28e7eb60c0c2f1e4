#include "conclevel/system/sudo.h"

#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "conclevel/base/error.h"

namespace conclevel {
namespace {

std::optional<id_t> id_from_environment(const char* variable) {
  const char* text = std::getenv(variable);
  if (text == nullptr || *text == '\0') return std::nullopt;
  id_t id = 0;
  const char* end = text + std::strlen(text);
  const auto result = std::from_chars(text, end, id);
  // To the set*id calls, -1 means "stay root".
  if (result.ec != std::errc{} || result.ptr != end || id == static_cast<id_t>(-1)) {
    throw Error(fmt::format("{} holds '{}', which is not an id; unset it", variable, text));
  }
  return id;
}

std::vector<gid_t> groups_of(const std::string& name, gid_t primary) {
  std::vector<gid_t> groups(1);
  int count = 1;
  while (getgrouplist(name.c_str(), primary, groups.data(), &count) < 0) groups.resize(count);
  groups.resize(count);
  return groups;
}

std::optional<SudoUser> find_sudo_user() {
  if (geteuid() != 0) return std::nullopt;
  const auto uid = id_from_environment("SUDO_UID");
  if (!uid || *uid == 0) return std::nullopt;
  const auto gid = id_from_environment("SUDO_GID");
  if (const passwd* entry = getpwuid(*uid)) {
    SudoUser user{*uid, gid.value_or(entry->pw_gid), {}, entry->pw_name, entry->pw_dir};
    user.groups = groups_of(user.name, entry->pw_gid);
    return user;
  }
  return SudoUser{*uid, gid.value_or(*uid), {}, std::to_string(*uid), ""};
}

}  // namespace

const std::optional<SudoUser>& sudo_user() {
  static const std::optional<SudoUser> user = find_sudo_user();
  return user;
}

AsSudoUser::AsSudoUser() {
  const auto& user = sudo_user();
  if (!user || geteuid() != 0) return;
  gid_ = getegid();
  groups_.resize(getgroups(0, nullptr));
  if (getgroups(groups_.size(), groups_.data()) < 0 ||
      setgroups(user->groups.size(), user->groups.data()) != 0) {
    throw Error(fmt::format("cannot take the groups of {}, who ran sudo: {}; unset SUDO_UID",
                            user->name, std::strerror(errno)));
  }
  changed_ = true;
  if (setegid(user->gid) != 0 || seteuid(user->uid) != 0) {
    restore();
    throw Error(fmt::format("cannot act as {}, who ran sudo: {}; unset SUDO_UID", user->name,
                            std::strerror(errno)));
  }
}

AsSudoUser::~AsSudoUser() {
  if (changed_) restore();
}

void AsSudoUser::restore() {
  const int saved = errno;
  // Going on with a mixture of two identities would be worse than stopping.
  if (seteuid(0) != 0 || setegid(gid_) != 0 || setgroups(groups_.size(), groups_.data()) != 0) {
    std::abort();
  }
  errno = saved;
}

bool become(const SudoUser& user) {
  if (!user.home.empty()) {
    setenv("HOME", user.home.c_str(), 1);
    setenv("USER", user.name.c_str(), 1);
    setenv("LOGNAME", user.name.c_str(), 1);
  }
  return setgroups(user.groups.size(), user.groups.data()) == 0 &&
         setresgid(user.gid, user.gid, user.gid) == 0 &&
         setresuid(user.uid, user.uid, user.uid) == 0;
}

}  // namespace conclevel
