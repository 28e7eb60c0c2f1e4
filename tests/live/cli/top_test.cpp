// `top` in batch mode. tests/terminal drives the full screen.
#include <fcntl.h>
#include <sys/stat.h>

#include <climits>
#include <csignal>

#include "tests/live/tool.h"

namespace conclevel::test {

TEST_CASE("top prints refreshes when piped, and its recording replays the same") {
  const TempDir folder;
  const Waker busy;
  const Sleeper idle;
  Child top(tool({"top", "-p", busy.id() + "," + idle.id(), "-d", "0.2", "--json", "--record",
                  folder / "rec"}));
  top.await("\"level\":3");
  top.signal(SIGTERM);
  const Outcome live = top.wait();
  CHECK(live.status == 0);
  CHECK(output_of(tool({"top", "--replay", folder / "rec", "--json"})) == live.out);

  const std::string table = output_of(tool({"top", "--replay", folder / "rec", "-n", "1"}));
  CHECK(table.starts_with("conclevel top"));
  CHECK(table.rfind("conclevel top") == 0);
  CHECK(contains(table, busy.id()));

  CHECK(json_of(tool({"report", folder / "rec", "--json"})).at("pid") == busy.pid());
  const Json chosen = json_of(tool({"report", folder / "rec", "--json", "-p", idle.id()}));
  CHECK(chosen.at("pids") == Json::array({idle.pid()}));
  CHECK(chosen.at("comm") == "sleep");
  const Outcome absent = run(tool({"top", "--replay", folder / "rec", "-p", "2147483647"}));
  CHECK(absent.status == 1);
  CHECK(contains(absent.err, "holds no process 2147483647"));
}

TEST_CASE("top ends on SIGTERM although nobody reads its output") {
  const TempDir folder;
  const std::string fifo = folder / "fifo";
  REQUIRE(mkfifo(fifo.c_str(), 0600) == 0);
  const Fd unread(open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write_all(unread.get(), std::string(PIPE_BUF, 'x'))) continue;

  const Sleeper idle;
  Child top(shell("exec \"$@\" >" + fifo, tool({"top", "-p", idle.id(), "-d", "0.1", "--prometheus",
                                                folder / "metrics", "--record", folder / "rec"})));
  REQUIRE(eventually([&] { return exists(folder / "metrics"); }));  // written just before printing
  top.signal(SIGTERM);
  CHECK(top.wait().status == 0);
  CHECK(run(tool({"report", folder / "rec"})).err.empty());
}

TEST_CASE("top of one process has its source lines, and ends with it") {
  const Waker target;
  Child top(tool({"top", "-b", "-p", target.id(), "-d", "0.2", "--json"}));
  top.await("\"module\":\"conclevel-workload\"");
  target.signal(SIGKILL);
  CHECK(top.wait().status == 0);
}

TEST_CASE("top without -p shows the processes of its PID namespace") {
  const std::string text =
      output_of(Argv{"unshare", "--pid", "--fork", "--kill-child", "--mount-proc"} +
                shell(R"(sleep 600 & exec "$@")", tool({"top", "-n", "2", "-d", "0.1", "--json"})));
  std::map<int, int> refreshes;
  for (const std::string& line : lines_of(text)) ++refreshes[Json::parse(line).at("pid")];
  refreshes.erase(1);  // top itself
  CHECK(refreshes == std::map<int, int>{{2, 2}});
}

TEST_CASE("--when-level records only around episodes") {
  const TempDir folder;
  const Sleeper idle;
  const Outcome quiet = run(tool({"top", "-p", idle.id(), "-d", "0.1", "-n", "2", "--record",
                                  folder / "quiet", "--when-level", "3"}));
  CHECK(quiet.status == 0);
  CHECK(contains(quiet.err, "0 episodes"));
  check_refusal(tool({"report", folder / "quiet"}), 1, "no snapshot");

  const Waker busy;
  Child top(tool({"top", "-p", busy.id(), "-d", "0.2", "--json", "--record", folder / "hot",
                  "--when-level", "3"}));
  top.await("\"level\":3");
  top.signal(SIGINT);
  CHECK(top.wait().status == 0);
  CHECK(json_of(tool({"report", folder / "hot", "--json"})).at("pid") == busy.pid());
}

}  // namespace conclevel::test
