#pragma once

#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

// What the tests of the built program share.
namespace conclevel::test {

using Json = nlohmann::json;

constexpr int kNobody = 65534;

Argv operator+(Argv words, const Argv& more);
Argv tool(const Argv& arguments);
// The tool as `nobody`, without capabilities.
Argv tool_unprivileged(const Argv& arguments);
// The tool as root, as if `nobody` had run sudo.
Argv tool_under_sudo(const Argv& arguments);
// The arguments are the script's "$@".
Argv shell(const std::string& script, const Argv& arguments = {});

// Standard output, having required success.
std::string output_of(const Argv& argv);
Json json_of(const Argv& argv);
std::set<int> pids_of(const Json& report);
// What the bash completion offers for the last of these words.
std::set<std::string> bash_completions(const Argv& words);
std::vector<std::string> lines_of(const std::string& text);
// The status, nothing on standard output, and one line "conclevel: CAUSE; REMEDY".
void check_refusal(const Argv& argv, int status, const std::string& cause);

std::string contents(const std::string& path);  // empty for a missing file
bool exists(const std::string& path);
int mode_of(const std::string& path);
int owner_of(const std::string& path);
// Waits until a recording holds a snapshot, which shows that the trace is under way.
void await_snapshot(const std::string& recording);

// `sleep`, asleep.
struct Sleeper : Child {
  Sleeper();
};
// always-wake on one thread, at its steady state.
struct Waker : Child {
  Waker();
};

// Traces of a Sleeper and of a Waker, taken once.
struct Recorded {
  std::string path;
  std::string json;  // of the live run
  std::string pid;
};
const Recorded& recorded_sleeper();
const Recorded& recorded_waker();

}  // namespace conclevel::test
