// Outputs that exist, cannot be opened or cannot be written.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>
#include <list>

#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

// Runs the command with a file system of one page on `folder`, which only it can see.
Argv with_tiny_disk(const TempDir& folder, bool full, const Argv& command) {
  const std::string fill = full ? R"(echo x > "$1/filler" && )" : "";
  return Argv{"unshare", "--mount"} +
         shell(R"(mount -t tmpfs -o size=1 none "$1" && )" + fill + R"(shift && exec "$@")",
               Argv{folder.path()} + command);
}

}  // namespace

TEST_CASE("an output that cannot be opened is found before tracing") {
  const TempDir folder;
  const Sleeper target;
  for (const char* option : {"-o", "--record"}) {
    check_refusal(tool({target.id(), "-d", "1h", option, folder / "no/file"}), 1, "No such file");
    check_refusal(tool({"run", option, folder.path(), "echo", "ran"}), 1, "Is a directory");
  }
  check_refusal(tool({"top", "-p", target.id(), "-d", "1h", "--prometheus", folder / "no/file"}), 1,
                "No such file");
  check_refusal(tool({target.id(), "-o", folder / "one", "--record", folder / "./one"}), 2,
                "two outputs");
  CHECK_FALSE(exists(folder / "one"));
}

TEST_CASE("an existing file is kept unless it is asked for, and there is something to write") {
  const TempDir folder;
  const Sleeper target;
  const std::string file = folder / "file";
  const std::string precious(100'000, 'x');
  write_file(file, precious);
  check_refusal(tool({target.id(), "--record", file}), 1, "--force");
  check_refusal(tool({"report", file, "-o", file}), 2, "the recording itself");
  check_refusal(tool({"report", "/dev/null", "-o", file}), 1, "empty");
  CHECK((contents(file) == precious));

  output_of(tool({"report", recorded_sleeper().path, "--json", "-o", file}));
  CHECK(contents(file) == recorded_sleeper().json);
  output_of(tool({target.id(), "-d", "0.05", "--record", file, "--force"}));
  CHECK(mode_of(file) == 0600);
  CHECK(json_of(tool({"report", file, "--json"})).at("pid") == target.pid());
}

TEST_CASE("under sudo, files are written with the sudo user's rights") {
  const TempDir theirs, roots;
  REQUIRE(chown(theirs.path().c_str(), kNobody, kNobody) == 0);
  const Sleeper target;
  output_of(tool_under_sudo(
      {target.id(), "-d", "0.05", "-o", theirs / "report", "--record", theirs / "rec"}));
  output_of(tool_under_sudo({"top", "--replay", theirs / "rec", "--prometheus", theirs / "prom"}));
  for (const char* name : {"report", "rec", "prom"}) CHECK(owner_of(theirs / name) == kNobody);
  CHECK(mode_of(theirs / "rec") == 0600);

  // Root's group may write it, so that group must have been given up too.
  write_file(roots / "file", "root's");
  REQUIRE(chmod((roots / "file").c_str(), 0664) == 0);
  REQUIRE(symlink((roots / "file").c_str(), (theirs / "link").c_str()) == 0);
  for (const std::string& path : {theirs / "link", roots / "new"}) {
    check_refusal(tool_under_sudo({target.id(), "-o", path}), 1, "written as nobody");
    check_refusal(tool_under_sudo({target.id(), "--force", "--record", path}), 1, "as nobody");
  }
  CHECK(contents(roots / "file") == "root's");
  CHECK_FALSE(exists(roots / "new"));
}

TEST_CASE("the report still comes when the disk is full") {
  const char* option = GENERATE("--record", "-o");
  const TempDir folder;
  const Sleeper target;
  const Outcome outcome = run(with_tiny_disk(
      folder, true, tool({target.id(), "-d", "0.05", "--json", option, folder / "file"})));
  CAPTURE(option, outcome.err);
  CHECK(outcome.status == 1);
  CHECK(lines_of(outcome.err).size() == 1);
  CHECK(contains(outcome.err, "No space left"));
  CHECK(Json::parse(outcome.out).at("pid") == target.pid());
}

TEST_CASE("a full disk leaves the old file of -o as it was") {
  // A file with one name is replaced by renaming, and one behind a link in place.
  const std::string name = GENERATE("old", "link", "new");
  const TempDir folder;
  const std::string recording = source("tests/fixtures/recording-v1-convoy");
  const std::string report = output_of(tool({"report", recording, "--json"}));
  const char* script = R"(cd "$1" && shift && echo precious >old && ln -s old link &&
    { "$@"; echo "status $?" $(ls) $(cat old) >&2; })";
  REQUIRE(report.size() > static_cast<size_t>(getpagesize()));
  const Outcome outcome =
      run(with_tiny_disk(folder, false,
                         shell(script, {folder.path(), built("conclevel"), "report", recording,
                                        "--json", "-o", name})));
  CAPTURE(name, outcome.err);
  CHECK(contains(outcome.err, "No space left"));
  CHECK(outcome.err.ends_with("status 1 link old precious\n"));
  CHECK((outcome.out == report));
}

TEST_CASE("-o keeps the mode, the owner and the other names of the file that it replaces") {
  const TempDir folder;
  const std::string file = folder / "file", second = folder / "second";
  const Argv report = tool({"report", recorded_sleeper().path, "--json", "-o", file});
  write_file(file, "old");
  REQUIRE(chown(file.c_str(), kNobody, kNobody) == 0);
  REQUIRE(chmod(file.c_str(), 0640) == 0);
  output_of(report);
  CHECK(mode_of(file) == 0640);
  CHECK(owner_of(file) == kNobody);

  REQUIRE(link(file.c_str(), second.c_str()) == 0);
  write_file(file, std::string(GENERATE(3, 100'000), 'x'));
  output_of(report);
  CHECK((contents(second) == recorded_sleeper().json));
}

TEST_CASE("SIGTERM ends every command that is blocked on a full pipe") {
  const TempDir folder;
  const std::string fifo = folder / "fifo";
  REQUIRE(mkfifo(fifo.c_str(), 0600) == 0);
  const Fd unread(open(fifo.c_str(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  while (write_all(unread.get(), std::string(PIPE_BUF, 'x'))) continue;

  const Sleeper idle;
  std::list<Child> blocked;
  blocked.emplace_back(shell("exec \"$@\" >" + fifo, tool({idle.id(), "-d", "0.05"})));
  blocked.emplace_back(tool({"run", "-o", fifo, "true"}));
  blocked.emplace_back(tool({"top", "-p", idle.id(), "--record", fifo}));
  for (const Child& child : blocked) {
    const std::string in_write = std::to_string(SYS_write) + " ";
    REQUIRE(eventually(
        [&] { return contents("/proc/" + child.id() + "/syscall").starts_with(in_write); }));
    child.signal(SIGTERM);
  }
  for (Child& child : blocked) {
    const Outcome outcome = child.wait(30);
    CHECK(outcome.status == 1);
    CHECK(contains(outcome.err, "its reader has stopped reading"));
  }
}

TEST_CASE("too low a limit on open files is named") {
  const Sleeper target;
  check_refusal(shell(R"(ulimit -n 24 && exec "$@")", tool({target.id(), "-d", "0.05"})), 1,
                "ulimit -n");
}

TEST_CASE("a recording that fills its disk can be read, and top goes on") {
  const TempDir folder;
  const Sleeper target;
  Child top(with_tiny_disk(
      folder, false, tool({"top", "-p", target.id(), "-d", "0.1", "--record", folder / "rec"})));
  top.await("No space left");
  const size_t printed = top.out().size();
  CHECK(eventually([&] { return top.out().size() > printed; }));
  const Json report =
      json_of(tool({"report", "/proc/" + top.id() + "/root" + (folder / "rec"), "--json"}));
  CHECK(contains(report.at("notes").dump(), "cut short"));
  top.signal(SIGINT);
  CHECK(top.wait().status == 1);
}

TEST_CASE("a closed standard output is an error, and the recording stays whole") {
  const TempDir folder;
  const Sleeper target;
  const Outcome piped =
      run(shell(R"({ "$@"; echo "status $?" >&2; } | true)",
                tool({"top", "-p", target.id(), "-d", "0.1", "--record", folder / "rec"})));
  CHECK(contains(piped.err, "conclevel: cannot write standard output: Broken pipe"));
  CHECK(contains(piped.err, "status 1"));
  const Outcome reread = run(tool({"report", folder / "rec"}));
  CHECK(reread.status == 0);
  CHECK(reread.err.empty());

  check_refusal(shell(R"("$@" >&-)", tool({"report", folder / "rec"})), 1, "standard output");
}

}  // namespace conclevel::test
