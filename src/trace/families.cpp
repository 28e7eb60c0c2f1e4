#include "src/trace/families.h"

#include <algorithm>

namespace conclevel {
namespace {

constexpr size_t kKernelNameBytes = 15;

std::string after_last(char separator, const std::string& text) {
  return text.substr(text.rfind(separator) + 1);
}

// A server may have replaced its arguments by a title, as in "nginx: worker process".
std::string program_in(const std::string& first_word) {
  return after_last('/',
                    first_word.substr(0, std::min(first_word.find(": "), first_word.find(" -"))));
}

bool is_interpreter(const std::string& program) {
  const std::string stem = program.substr(0, program.find_last_not_of("0123456789.") + 1);
  return stem == "python" || stem == "pypy" || stem == "java" || stem == "node" || stem == "ruby" ||
         stem == "perl" || stem == "php";
}

// The first argument that is not an option, nor the value of one. Empty for code given in place.
std::string script_in(const std::vector<std::string>& argv) {
  static const std::set<std::string> take_a_value{"-cp",
                                                  "-classpath",
                                                  "--class-path",
                                                  "-p",
                                                  "--module-path",
                                                  "--add-opens",
                                                  "--add-exports",
                                                  "--add-modules",
                                                  "-W",
                                                  "-X",
                                                  "-I",
                                                  "-r",
                                                  "--require"};
  for (size_t i = 1; i < argv.size() && argv[i] != "-c" && argv[i] != "-e"; ++i) {
    if (!argv[i].starts_with('-')) return after_last('/', argv[i]);
    if (take_a_value.contains(argv[i])) ++i;
  }
  return "";
}

}  // namespace

std::set<std::string> names_of(const RunningProcess& process) {
  std::set<std::string> names{process.name};
  if (process.argv.empty()) return names;
  const std::string program = program_in(process.argv.front());
  names.insert(program);
  if (is_interpreter(program)) names.insert(script_in(process.argv));
  names.erase("");
  return names;
}

std::set<Pid> processes_named(const std::string& name, const ProcessTable& table) {
  std::set<Pid> found;
  for (const auto& [pid, process] : table) {
    // The kernel's cut name fits many long ones, so a path among the arguments has to confirm it.
    const auto spells_it = [&](const std::string& word) { return after_last('/', word) == name; };
    const bool cut = process.name == name.substr(0, kKernelNameBytes) &&
                     std::ranges::any_of(process.argv, spells_it);
    if (cut || names_of(process).contains(name)) found.insert(pid);
  }
  return found;
}

std::set<Pid> family_heads(const std::set<Pid>& members, const ProcessTable& table) {
  std::map<Pid, std::set<Pid>> heads_by_parent;
  for (const Pid member : members) {
    Pid head = member;
    // The table was not read at one instant, so reused ids could make a circle.
    auto ancestor = table.find(member);
    for (size_t steps = 0; ancestor != table.end() && steps < table.size(); ++steps) {
      if (members.contains(ancestor->first)) head = ancestor->first;
      ancestor = table.find(ancestor->second.parent);
    }
    heads_by_parent[table.at(head).parent].insert(head);
  }
  std::set<Pid> heads;
  for (auto& [pid, siblings] : heads_by_parent) {
    const auto parent = table.find(pid);
    const auto is_its_worker = [&](Pid one) { return table.at(one).name == parent->second.name; };
    if (siblings.size() > 1 && parent != table.end() &&
        std::ranges::all_of(siblings, is_its_worker)) {
      heads.insert(pid);
    } else {
      heads.merge(siblings);
    }
  }
  return heads;
}

}  // namespace conclevel
