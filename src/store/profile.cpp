#include "conclevel/store/profile.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <cerrno>

#include "conclevel/base/fd.h"
#include "conclevel/base/units.h"
#include "src/store/values.h"

namespace conclevel {

template <>
inline constexpr auto store::kFields<Machine> = std::tuple{
    store::field("architecture", &Machine::architecture),
    store::field("cpu_model", &Machine::cpu_model),
    store::field("cpus", &Machine::cpus),
};

namespace {

constexpr std::string_view kProfileFormat = "conclevel-profile";
constexpr int kProfileVersion = 1;

// A cost that is missing must not pass for a measured one.
template <class T>
T read_section(const store::Json& profile, const char* name) {
  const auto require = [](const store::Json& map, const char* key) {
    if (!map.contains(key)) throw Error(fmt::format("no \"{}\"", key));
  };
  require(profile, name);
  store::for_each_field<T>([&](const auto& field) { require(profile[name], field.name); });
  T section;
  store::ValueReader().read(profile[name], section);
  return section;
}

template <class T>
store::Json write_section(const T& section) {
  store::Json map;
  store::for_each_field<T>([&](const auto& field) { map[field.name] = section.*field.member; });
  return map;
}

auto damaged_if_thrown(const auto& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(fmt::format("damaged (it has {})", error.what()));
  }
}

// Empty if there is no such file.
std::optional<std::string> read_profile_file(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT || errno == ENOTDIR) return std::nullopt;
    throw errno_error("unreadable");
  }
  // Under sudo the path is the user's, and may lead to a device or a FIFO.
  if (!S_ISREG(status.st_mode)) throw Error("not a regular file");
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  auto text = file ? read_all(file.get(), store::kMaxProfileBytes + 1) : std::nullopt;
  if (!text) throw errno_error("unreadable");
  return text;
}

}  // namespace

std::string profile_to_text(const Profile& profile) {
  const store::Json document{{"format", kProfileFormat},
                             {"version", kProfileVersion},
                             {"machine", write_section(profile.machine)},
                             {"costs", write_section(profile.costs)}};
  return document.dump(2, ' ', false, store::Json::error_handler_t::replace) + "\n";
}

Profile profile_from_text(std::string_view text) {
  if (text.size() > store::kMaxProfileBytes) {
    throw Error(fmt::format("larger than {} KiB", store::kMaxProfileBytes >> 10));
  }
  damaged_if_thrown([&] { store::check_document(text, store::Json::input_format_t::json); });
  const store::Json document = store::Json::parse(text);
  if (!document.contains("format") || document["format"] != std::string(kProfileFormat)) {
    throw Error("not a conclevel profile");
  }
  const store::Json version = document.value("version", store::Json());
  if (version.is_number() && version > kProfileVersion) {
    throw Error(fmt::format("from a newer conclevel (format {}; this one reads {})", version.dump(),
                            kProfileVersion));
  }
  return damaged_if_thrown([&] {
    if (version != kProfileVersion) throw Error("no valid \"version\"");
    Profile profile{read_section<Machine>(document, "machine"),
                    read_section<Costs>(document, "costs")};
    if (profile.costs.calibrated.empty()) throw Error("no time in \"calibrated\"");
    return profile;
  });
}

LoadedProfile load_profile(const std::string& path, const Machine& machine) {
  try {
    const std::optional<std::string> text = read_profile_file(path);
    if (!text) return {};
    const Profile profile = profile_from_text(*text);
    if (const Machine& other = profile.machine; other != machine) {
      throw Error(fmt::format("from another machine ({:?}, {:?}, {})",
                              other.cpu_model.substr(0, 64), other.architecture.substr(0, 16),
                              counted(other.cpus, "CPU")));
    }
    return {profile.costs, ""};
  } catch (const Error& error) {
    return {{},
            fmt::format("The calibration profile {} is ignored: it is {}. `conclevel calibrate` "
                        "makes a new one.",
                        path, error.what())};
  }
}

}  // namespace conclevel
