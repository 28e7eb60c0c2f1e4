#include "conclevel/trace/user_profile.h"

#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "conclevel/system/output_file.h"
#include "conclevel/system/sudo.h"

namespace conclevel {
namespace {

// The XDG specification has relative paths ignored.
std::string absolute_path_in(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && value[0] == '/' ? value : "";
}

std::string home_folder() {
  if (const auto& user = sudo_user()) return user->home;  // sudo has set HOME to root's
  if (std::string home = absolute_path_in("HOME"); !home.empty()) return home;
  const passwd* entry = getpwuid(geteuid());
  return entry != nullptr ? entry->pw_dir : "";
}

}  // namespace

std::string user_profile_path() {
  std::string state = absolute_path_in("XDG_STATE_HOME");
  if (state.empty()) {
    const std::string home = home_folder();
    if (home.empty()) return "";
    state = home + "/.local/state";
  }
  return state + "/conclevel/profile.json";
}

LoadedProfile load_user_profile() {
  const std::string path = user_profile_path();
  if (path.empty()) return {};
  const Machine machine = this_machine();
  const AsSudoUser rights;
  return load_profile(path, machine);
}

void prepare_user_profile() {
  const std::string path = user_profile_path();
  if (path.empty()) {
    throw Error("this user has no home to keep a profile in; set XDG_STATE_HOME, or add --no-save");
  }
  const AsSudoUser rights;
  for (size_t end = path.find('/', 1); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string folder = path.substr(0, end);
    if (mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
      throw Error(errno_error("cannot make " + folder + " for the profile").what() +
                  std::string("; set XDG_STATE_HOME, or add --no-save"));
    }
  }
  check_replaceable(path);
}

void save_user_profile(const Costs& costs) {
  replace_file(user_profile_path(), profile_to_text({this_machine(), costs}), 0644);
}

}  // namespace conclevel
