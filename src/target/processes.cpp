#include "conclevel/target/processes.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <fstream>

#include "src/target/files.h"
#include "src/target/text/scan.h"
#include "src/target/text/status.h"

namespace conclevel {
namespace {

// A JVM's class path comes before the name of what it runs.
constexpr size_t kCommandLineBytes = 64 << 10;

struct SocketTable {
  const char* file;
  std::string_view waiting_state;  // TCP_LISTEN, or TCP_CLOSE, which for UDP means unconnected
};
using Protocol = std::array<SocketTable, 2>;
constexpr Protocol kTcp{{{"tcp", "0A"}, {"tcp6", "0A"}}};
constexpr Protocol kUdp{{{"udp", "07"}, {"udp6", "07"}}};

// By port, what a descriptor of each waiting socket links to, in the network namespace of
// `process`.
std::multimap<int, std::string> waiting_sockets(const std::string& process,
                                                const Protocol& protocol) {
  std::multimap<int, std::string> sockets;
  for (const SocketTable& table : protocol) {
    std::ifstream file(fmt::format("/proc/{}/net/{}", process, table.file));
    for (std::string text; std::getline(file, text);) {
      // number, local address, remote address, state, queues, timer, retries, user, timeout, inode
      std::array<std::string_view, 10> fields;
      std::string_view line = text;
      for (std::string_view& field : fields) field = target::take_word(line);
      const auto port = target::to_number<int>(fields[1].substr(fields[1].rfind(':') + 1), 16);
      if (port && fields[3] == table.waiting_state) {
        sockets.emplace(*port, fmt::format("socket:[{}]", fields[9]));
      }
    }
  }
  return sockets;
}

std::set<std::string> sockets_on(int port, const std::string& process) {
  std::set<std::string> links;
  for (const Protocol& protocol : {kTcp, kUdp}) {
    for (const auto& [bound, link] : waiting_sockets(process, protocol)) {
      if (bound == port) links.insert(link);
    }
    if (!links.empty()) break;
  }
  return links;
}

std::set<std::string> sockets_in_other_networks(int port, const ProcessTable& processes) {
  std::set<std::string> links;
  std::set<std::string> seen{target::link_text(AT_FDCWD, "/proc/self/ns/net"), ""};
  for (const auto& [pid, process] : processes) {
    if (seen.insert(target::link_text(AT_FDCWD, fmt::format("/proc/{}/ns/net", pid))).second) {
      links.merge(sockets_on(port, std::to_string(pid)));
    }
  }
  return links;
}

bool holds_any(Pid pid, const std::set<std::string>& links) {
  const std::string folder = fmt::format("/proc/{}/fd", pid);
  return std::ranges::any_of(target::numbered_entries(AT_FDCWD, folder), [&](int fd) {
    return links.contains(target::link_text(AT_FDCWD, fmt::format("{}/{}", folder, fd)));
  });
}

}  // namespace

ProcessTable running_processes() {
  ProcessTable table;
  for (const Pid pid : target::numbered_entries(AT_FDCWD, "/proc")) {
    const auto stat = target::parse_stat(read_file(fmt::format("/proc/{}/stat", pid)).value_or(""));
    if (!stat || stat->kernel_thread || (stat->exited && stat->threads <= 1) || pid == getpid()) {
      continue;
    }
    RunningProcess& process = table[pid] = {stat->parent, stat->name};
    const std::string words =
        read_file(fmt::format("/proc/{}/cmdline", pid), kCommandLineBytes).value_or("");
    for (std::string_view rest = words; !rest.empty();) {
      const std::string_view word = target::take_until(rest, '\0');
      if (!word.empty()) process.argv.emplace_back(word);
    }
  }
  return table;
}

Listeners listeners_on(int port, const ProcessTable& processes) {
  std::set<std::string> links = sockets_on(port, "self");
  if (links.empty()) links = sockets_in_other_networks(port, processes);
  Listeners listeners{.any = !links.empty()};
  for (const auto& [pid, process] : processes) {
    if (listeners.any && holds_any(pid, links)) listeners.holders.insert(pid);
  }
  return listeners;
}

std::set<int> listening_ports() {
  std::set<int> ports;
  for (const auto& [port, link] : waiting_sockets("self", kTcp)) ports.insert(port);
  return ports;
}

}  // namespace conclevel
