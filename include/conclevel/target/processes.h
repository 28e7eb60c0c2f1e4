#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "conclevel/model/basics.h"

// What is running in our PID namespace, for choosing a target from.
namespace conclevel {

struct RunningProcess {
  Pid parent = 0;
  std::string name;               // the kernel's, which is cut after 15 bytes
  std::vector<std::string> argv;  // the start of it; a process may have rewritten it
};
using ProcessTable = std::map<Pid, RunningProcess>;
// Without kernel threads, zombies and ourselves.
ProcessTable running_processes();

struct Listeners {
  bool any = false;       // a socket is there, even if we may not see whose it is
  std::set<Pid> holders;  // the processes that have it open
};
// The TCP sockets that listen on a port, or else the UDP sockets bound to it. Other network
// namespaces count only if ours has none.
Listeners listeners_on(int port, const ProcessTable& processes);
// The TCP ports of our own network namespace.
std::set<int> listening_ports();

}  // namespace conclevel
