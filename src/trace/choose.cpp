#include "conclevel/trace/choose.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "conclevel/base/error.h"
#include "conclevel/system/console.h"
#include "conclevel/target/service.h"
#include "src/trace/families.h"

namespace conclevel {
namespace {

constexpr size_t kMostListed = 20;
constexpr size_t kListedCommandBytes = 160;
// As docker and podman show an id.
constexpr size_t kShortContainerId = 12;

std::string describe_process(Pid pid, const ProcessTable& table) {
  const auto found = table.find(pid);
  if (found == table.end()) return std::to_string(pid);
  const RunningProcess& process = found->second;
  std::string command =
      process.argv.empty() ? process.name : fmt::to_string(fmt::join(process.argv, " "));
  // What a command runs is often at its end.
  if (command.size() > kListedCommandBytes) {
    command.replace(kListedCommandBytes / 2, command.size() - kListedCommandBytes, " ... ");
  }
  return fmt::format("{:>7}  {}", pid, command);
}

[[noreturn]] void refuse_to_guess(const std::vector<std::string>& matches, const std::string& what,
                                  const char* remedy) {
  for (size_t i = 0; i < std::min(matches.size(), kMostListed); ++i) print_message(matches[i]);
  if (matches.size() > kMostListed) {
    print_message(fmt::format("and {} more", matches.size() - kMostListed));
  }
  throw UsageError(fmt::format("{} {}; {}", matches.size(), what, remedy));
}

void add_process(CaptureOptions& options, Pid id) {
  const ResolvedPid target = resolve_pid(id);
  if (std::ranges::count(options.pids, target.pid) == 0) options.pids.push_back(target.pid);
  if (!target.note.empty()) options.notes.push_back(target.note);
}

// `what` completes "2 unrelated processes ...".
void add_family(CaptureOptions& options, const std::set<Pid>& members, const ProcessTable& table,
                const std::string& what) {
  const std::set<Pid> heads = family_heads(members, table);
  if (heads.size() > 1) {
    std::vector<std::string> lines;
    lines.reserve(heads.size());
    for (const Pid head : heads) lines.push_back(describe_process(head, table));
    refuse_to_guess(lines, "unrelated processes " + what,
                    "give the id of one, and --children for its workers");
  }
  add_process(options, *heads.begin());
  options.children = true;
}

void add_by_name(CaptureOptions& options, const std::string& name) {
  const ProcessTable table = running_processes();
  const std::set<Pid> named = processes_named(name, table);
  if (named.empty()) {
    throw UsageError(fmt::format(
        "'{}' is {}, and no running process has that name; see conclevel --help, or look for it "
        "with pgrep -af",
        name,
        std::isalpha(name[0] & 0xff) ? "neither a process id nor a command" : "not a process id"));
  }
  add_family(options, named, table, fmt::format("are named '{}'", name));
}

void add_by_port(CaptureOptions& options, int port) {
  const ProcessTable table = running_processes();
  Listeners listeners = listeners_on(port, table);
  if (!listeners.any) {
    throw Error(fmt::format("nothing listens on port {}; ss -lntup lists the ports in use", port));
  }
  const auto drop = [&](const char* name) {
    return std::erase_if(listeners.holders, [&](Pid pid) { return table.at(pid).name == name; }) >
           0;
  };
  // systemd keeps the sockets that it hands to a service, and every process descends from it.
  const bool activated = drop("systemd");
  // A verdict on the forwarder would pass for one on the service behind it.
  const bool forwarded = drop("docker-proxy");
  if (listeners.holders.empty()) {
    throw Error(fmt::format(
        "port {} {}", port,
        forwarded ? "is only forwarded by docker-proxy; use --container, with the id from docker ps"
        : activated
            ? "is held by systemd for a service that is not running; start it, or use --unit"
            : "belongs to no process that we can see; run as root, in its PID namespace"));
  }
  add_family(options, listeners.holders, table, fmt::format("listen on port {}", port));
}

template <class Predicate>
std::vector<ServiceCgroup> cgroups_where(std::vector<ServiceCgroup> cgroups, Predicate wanted) {
  std::erase_if(cgroups, [&](const ServiceCgroup& one) { return !wanted(one.service); });
  return cgroups;
}

std::string only_directory(const std::vector<ServiceCgroup>& matches, const std::string& what) {
  if (matches.size() == 1) return matches.front().directory;
  const ProcessTable table = running_processes();
  std::vector<std::string> lines;
  lines.reserve(matches.size());
  for (const ServiceCgroup& match : matches) {
    lines.push_back(match.directory + "  " + describe_process(match.processes.front(), table));
  }
  refuse_to_guess(lines, what, "give more of the name, or one directory with --cgroup");
}

std::string unit_directory(const std::string& name) {
  const std::vector<ServiceCgroup> all = service_cgroups();
  auto matches = cgroups_where(
      all, [&](const Service& one) { return one.unit == name || one.unit == name + ".service"; });
  if (matches.empty()) {
    // postgresql.service, for one, only stands for its instances, such as postgresql@15-main.
    const std::string instance = name.substr(0, name.rfind(".service")) + "@";
    matches =
        cgroups_where(all, [&](const Service& one) { return one.unit.starts_with(instance); });
  }
  if (matches.empty()) {
    throw Error(fmt::format(
        "no unit '{}' has a running process; systemctl status shows those that do", name));
  }
  return only_directory(matches, fmt::format("units match '{}'", name));
}

std::string container_directory(const std::string& given) {
  // Kubernetes gives an id as containerd://ID.
  const std::string id = given.substr(given.rfind('/') + 1);
  const std::vector<ServiceCgroup> all =
      id.empty() ? std::vector<ServiceCgroup>() : service_cgroups();
  auto matches = cgroups_where(all, [&](const Service& one) { return one.container == id; });
  if (matches.empty()) {
    matches = cgroups_where(all, [&](const Service& one) { return one.container.starts_with(id); });
  }
  if (matches.empty()) {
    throw Error(fmt::format(
        "no running container's id begins with '{}'; give the id, not the name, as docker ps or "
        "crictl ps shows it",
        given));
  }
  return only_directory(matches, fmt::format("containers' ids begin with '{}'", id));
}

}  // namespace

void add_targets(CaptureOptions& options, const TargetOptions& targets) {
  options.children = targets.children;
  options.cgroup = targets.cgroup;
  for (const Pid id : targets.pids) add_process(options, id);
  if (!targets.name.empty()) add_by_name(options, targets.name);
  if (targets.port != 0) add_by_port(options, targets.port);
  if (!targets.unit.empty()) options.cgroup = unit_directory(targets.unit);
  if (!targets.container.empty()) options.cgroup = container_directory(targets.container);
}

std::vector<std::string> running_ids() {
  std::vector<std::string> ids;
  for (const auto& [pid, process] : running_processes()) ids.push_back(std::to_string(pid));
  return ids;
}

std::vector<std::string> running_names() {
  std::set<std::string> names;
  for (const auto& [pid, process] : running_processes()) names.merge(names_of(process));
  return {names.begin(), names.end()};
}

std::vector<std::string> running_ports() {
  std::vector<std::string> ports;
  for (const int port : listening_ports()) ports.push_back(std::to_string(port));
  return ports;
}

std::vector<std::string> running_units() {
  std::vector<std::string> units;
  for (const ServiceCgroup& one : service_cgroups()) {
    if (!one.service.unit.empty()) units.push_back(one.service.unit);
  }
  return units;
}

std::vector<std::string> running_containers() {
  std::vector<std::string> ids;
  for (const ServiceCgroup& one : service_cgroups()) {
    if (one.service.unit.empty()) ids.push_back(one.service.container.substr(0, kShortContainerId));
  }
  return ids;
}

}  // namespace conclevel
