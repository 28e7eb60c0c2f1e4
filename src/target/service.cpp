#include "conclevel/target/service.h"

#include <mntent.h>

#include <filesystem>
#include <memory>
#include <set>

#include "conclevel/base/error.h"
#include "conclevel/base/fd.h"
#include "conclevel/target/procfs.h"
#include "src/target/text/scan.h"

namespace conclevel {
namespace {

constexpr size_t kContainerIdLength = 64;
constexpr std::string_view kLxcPrefix = "lxc.payload.";

// Runtimes name a cgroup ID, docker-ID.scope, cri-containerd-ID.scope, POD.slice:crio:ID and so on.
std::string_view container_named(std::string_view name) {
  if (name.starts_with(kLxcPrefix)) return name.substr(kLxcPrefix.size());
  // conmon watches a container from outside, and carries its id.
  if (target::has_part(name, "conmon-")) return {};
  if (name.ends_with(".scope")) name = name.substr(0, name.rfind('.'));
  const std::string_view id = name.substr(name.find_last_of("-:") + 1);
  const bool is_id = id.size() == kContainerIdLength &&
                     id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  return is_id ? id : std::string_view();
}

// systemd puts "_" before a name that could be taken for one of the kernel's files.
std::string_view unescaped_unit(std::string_view name) {
  return name.substr(name.starts_with('_') ? 1 : 0);
}

// The unified hierarchy first. Under cgroup v1, systemd's own has every unit and container, and
// without systemd a container is still in that of pids.
std::vector<std::string> service_hierarchies() {
  std::vector<std::string> folders;
  const std::unique_ptr<FILE, int (*)(FILE*)> mounts(setmntent("/proc/self/mounts", "re"),
                                                     endmntent);
  while (const mntent* mount = mounts ? getmntent(mounts.get()) : nullptr) {
    const std::string_view type = mount->mnt_type;
    if (type == "cgroup2") folders.insert(folders.begin(), mount->mnt_dir);
    if (type == "cgroup" && (hasmntopt(mount, "name=systemd") || hasmntopt(mount, "pids"))) {
      folders.emplace_back(mount->mnt_dir);
    }
  }
  return folders;
}

// Cgroups come and go meanwhile, so errors are not errors.
void collect_services(const std::filesystem::path& folder, std::vector<ServiceCgroup>& found) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code gone;
    if (!entry->is_directory(gone)) continue;
    const std::string name = entry->path().filename();
    Service service = service_at(name);
    if (name.ends_with(".slice")) service.unit = unescaped_unit(name);
    if (!service.unit.empty() || !service.container.empty()) {
      try {
        std::vector<Pid> processes = cgroup_processes(entry->path());
        if (processes.empty()) continue;
        found.push_back({std::move(service), entry->path(), std::move(processes)});
      } catch (const Error&) {
        continue;
      }
    }
    collect_services(entry->path(), found);
  }
}

}  // namespace

Service service_at(std::string_view cgroup_path) {
  Service service;
  while (!cgroup_path.empty()) {
    const std::string_view name = target::take_until(cgroup_path, '/');
    if (const std::string_view id = container_named(name); !id.empty()) {
      service = {.container = std::string(id)};
    } else if (name.ends_with(".service") || name.ends_with(".scope")) {
      service.unit = unescaped_unit(name);
    }
  }
  return service;
}

Service service_in(std::string_view proc_cgroup) {
  Service best;
  int best_rank = 0;
  while (!proc_cgroup.empty()) {
    std::string_view line = target::take_until(proc_cgroup, '\n');
    const std::string_view hierarchy = target::take_until(line, ':');
    const std::string_view controllers = target::take_until(line, ':');
    Service service = service_at(line);
    // The other hierarchies of cgroup v1 may stop at a slice or at a unit further out.
    const int rank = hierarchy == "0" ? 3 : controllers == "name=systemd" ? 2 : 1;
    const int with_container = rank + (service.container.empty() ? 0 : 3);
    if (with_container <= best_rank || (service.unit.empty() && service.container.empty()))
      continue;
    best = std::move(service);
    best_rank = with_container;
  }
  return best;
}

Service service_of(Pid pid) {
  return service_in(read_file("/proc/" + std::to_string(pid) + "/cgroup").value_or(""));
}

std::vector<ServiceCgroup> service_cgroups() {
  std::vector<ServiceCgroup> all;
  std::set<std::pair<std::string, std::string>> in_earlier_hierarchy;
  for (const std::string& hierarchy : service_hierarchies()) {
    std::vector<ServiceCgroup> found;
    collect_services(hierarchy, found);
    std::erase_if(found, [&](const ServiceCgroup& one) {
      return in_earlier_hierarchy.contains({one.service.unit, one.service.container});
    });
    for (ServiceCgroup& one : found) {
      in_earlier_hierarchy.emplace(one.service.unit, one.service.container);
      all.push_back(std::move(one));
    }
  }
  return all;
}

}  // namespace conclevel
