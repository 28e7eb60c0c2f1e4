#pragma once

#include <string_view>

#include "conclevel/target/processes.h"

// Which processes a name means, and which of them belong together.
namespace conclevel {

// What people call a process: its program, and the script, module or jar of an interpreter.
std::set<std::string> names_of(const RunningProcess& process);
std::set<Pid> processes_named(const std::string& name, const ProcessTable& table);

// One process for each family among `members`: the one that the rest of it descend from. Workers
// whose parent is no member, but has their name, are that parent's family.
std::set<Pid> family_heads(const std::set<Pid>& members, const ProcessTable& table);

}  // namespace conclevel
