// Choosing a target by name, port, unit and container.
#include <unistd.h>

#include <filesystem>
#include <random>

#include "tests/live/cgroup.h"
#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

// So that nothing but the test's own processes can match.
std::string random_hex(size_t digits) {
  std::random_device random;
  std::string text;
  while (text.size() < digits) text += "0123456789abcdef"[random() % 16];
  return text;
}

Json chosen_by(const Argv& choice) {
  return json_of(tool(choice + Argv{"-d", "0.05", "--json"}));
}

// Forks two workers. With arguments, they share a socket of that type on that loopback port.
constexpr const char* kForkingServer = R"(
import os, socket, sys, time
port = 0
if sys.argv[1:]:
    listener = socket.socket(type=getattr(socket, sys.argv[1]))
    listener.bind(("127.0.0.1", int(sys.argv[2])))
    if sys.argv[1] == "SOCK_STREAM":
        listener.listen()
    port = listener.getsockname()[1]
workers = [os.fork() or time.sleep(600) for _ in range(2)]
print(port, *workers, "ready", flush=True)
time.sleep(600)
)";

struct ForkingServer : Child {
  explicit ForkingServer(const Argv& argv) : Child(argv) {
    await("ready");
    int one = 0, other = 0;
    std::istringstream(out()) >> port >> one >> other;
    family = {pid(), one, other};
  }

  std::string port;
  std::set<int> family;
};

Argv forking_server(const std::string& script, const Argv& arguments = {}) {
  write_file(script, kForkingServer);
  return Argv{"/usr/bin/python3", "-u", script} + arguments;
}

// The matches are listed before the one line of refusal.
void check_listed(const Argv& choice, const Argv& matches) {
  const Outcome outcome = run(tool(choice));
  CAPTURE(choice, outcome.err);
  CHECK(outcome.status == 2);
  CHECK(outcome.out.empty());
  CHECK(lines_of(outcome.err).size() == matches.size() + 1);
  for (const std::string& match : matches) CHECK(contains(outcome.err, match));
}

}  // namespace

TEST_CASE("a name chooses a program, though the kernel cuts it short") {
  const TempDir folder;
  const std::string name = "a-long-program-name-" + random_hex(8);
  std::filesystem::create_symlink("/bin/sh", folder / name);
  const Child target({folder / name, "-c", "echo ready; read line"});
  target.await("ready");
  const Child bystander(shell("echo ready; read line", {name}));
  bystander.await("ready");

  CHECK(pids_of(chosen_by({name})) == std::set{target.pid()});
  check_refusal(tool({name + "x"}), 2, "no running process has that name");
  CHECK(bash_completions({name.substr(0, name.size() - 1)}) == std::set{name});
  CHECK(bash_completions({"top", "-p", target.id()}).contains(target.id()));
}

TEST_CASE("a name chooses a parent with its workers, and never guesses between strangers") {
  const TempDir folder;
  const std::string name = "app" + random_hex(8) + ".py";
  const ForkingServer server(forking_server(folder / name));
  const Json report = chosen_by({name});
  CHECK(report.at("pid") == server.pid());
  CHECK(pids_of(report) == server.family);

  const ForkingServer stranger(forking_server(folder / name));
  const std::string command = "  /usr/bin/python3 -u " + folder / name;
  check_listed({name}, {server.id() + command, stranger.id() + command});
}

TEST_CASE("a name that a shell would act on is not offered") {
  const std::string start = "p" + random_hex(6);
  const auto renamed = [](const std::string& name) {
    return shell(R"(printf %s "$1" >/proc/$$/comm; echo ready; read line)", {name});
  };
  const Child plain(renamed(start + "ok")), hostile(renamed(start + ";$(id)"));
  plain.await("ready");
  hostile.await("ready");
  CHECK(bash_completions({start}) == std::set{start + "ok"});
  CHECK(pids_of(chosen_by({start + ";$(id)"})) == std::set{hostile.pid()});
}

TEST_CASE("--port chooses whoever listens there") {
  const TempDir folder;
  const ForkingServer server(forking_server(folder / "server.py", {"SOCK_STREAM", "0"}));
  CHECK(pids_of(chosen_by({"--port", server.port})) == server.family);
  CHECK(bash_completions({"--port", ""}).contains(server.port));
  check_refusal(tool_unprivileged({"--port", server.port}), 1, "no process that we can see");

  // From a network namespace of its own, the listener is in another, as a container's is.
  CHECK(pids_of(json_of(Argv{"unshare", "--net"} +
                        tool({"--port", server.port, "-d", "0.05", "--json"}))) == server.family);
}

TEST_CASE("--port falls back on UDP, and says when nothing listens") {
  const TempDir folder;
  const Argv apart{"unshare", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"};
  check_refusal(apart + tool({"--port", "5353"}), 1, "nothing listens on port 5353");

  const ForkingServer server(apart + forking_server(folder / "server.py", {"SOCK_DGRAM", "5353"}));
  const std::string inside = lines_of(output_of({"pgrep", "-P", server.id()})).at(0);
  const Json report =
      json_of(Argv{"nsenter", "--target", inside, "--net", "--pid", "--mount", "--wd=."} +
              tool({"--port", "5353", "-d", "0.05", "--json"}));
  CHECK(pids_of(report) == std::set{1, 2, 3});
}

TEST_CASE("--unit chooses the processes in a unit's cgroup") {
  const std::string name = "web" + random_hex(8);
  const Cgroup top;
  const Cgroup unit(top, name + ".service"), nested(unit, "workers");
  const Cgroup blue(top, name + "-db@blue.service"), green(top, name + "-db@green.service");
  const Sleeper one, other, first_instance, second_instance;
  check_refusal(tool({"--unit", name}), 1, "has a running process");
  unit.add(one);
  nested.add(other);
  blue.add(first_instance);

  const Json report = chosen_by({"--unit", name});
  CHECK(pids_of(report) == std::set{one.pid(), other.pid()});
  CHECK(report.at("unit") == name + ".service");
  CHECK(pids_of(chosen_by({"--unit", name + "-db.service"})) == std::set{first_instance.pid()});
  CHECK(bash_completions({"--unit", name}) ==
        std::set{name + ".service", name + "-db@blue.service"});

  green.add(second_instance);
  check_listed({"--unit", name + "-db"}, {blue.path(), green.path()});
}

TEST_CASE("--container chooses by the start of an id") {
  const std::string start = random_hex(8);
  const std::string id = start + "a" + random_hex(55), other_id = start + "b" + random_hex(55);
  const Cgroup top;
  const Cgroup scope(top, "libpod-" + id + ".scope"),
      monitor(top, "libpod-conmon-" + id + ".scope");
  const Cgroup plain(top, other_id);
  const Sleeper inside, conmon, neighbour;
  scope.add(inside);
  monitor.add(conmon);
  plain.add(neighbour);

  const Json report = chosen_by({"--container", start + "a"});
  CHECK(pids_of(report) == std::set{inside.pid()});
  CHECK(report.at("container") == id);
  const Json row = json_of(
      tool({"top", "--container", "containerd://" + other_id, "-n", "1", "-d", "0.1", "--json"}));
  CHECK(row.at("pid") == neighbour.pid());
  CHECK(row.at("container") == other_id);

  CHECK(bash_completions({"--container", start}) ==
        std::set{id.substr(0, 12), other_id.substr(0, 12)});
  check_listed({"--container", start},
               {inside.id() + "  sleep 600", neighbour.id() + "  sleep 600"});
  check_refusal(tool({"--container", start + "c"}), 1, "no running container");
}

}  // namespace conclevel::test
