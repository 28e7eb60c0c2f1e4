// The real `conclevel top`, tracing real processes, on a real terminal.
#include <csignal>
#include <filesystem>
#include <sstream>

#include "tests/support/catch.h"
#include "tests/terminal/tmux.h"

using namespace conclevel::test;

namespace {

// The LEVEL column of the process with this name.
std::string level_on(const std::string& screen, const std::string& name) {
  std::istringstream lines(screen);
  for (std::string line; std::getline(lines, line);) {
    std::string pid, comm, level;
    std::istringstream(line) >> pid >> comm >> level;
    if (comm == name && std::isdigit(static_cast<unsigned char>(pid[0])) != 0) return level;
  }
  return "";
}

void await_level(const Tmux& tmux, const std::string& name, const std::string& level) {
  tmux.await(name + " at " + level,
             [&](const std::string& screen) { return level_on(screen, name) == level; });
}

// The preview names the selected process too, but never with two spaces after it.
void await_order(const Tmux& tmux, const std::string& first, const std::string& second) {
  tmux.await(first + " above " + second, [&](const std::string& screen) {
    return contains(screen, second + "  ") &&
           screen.find(first + "  ") < screen.find(second + "  ");
  });
}

void start_sleeper(const Tmux& tmux, const std::string& name) {
  tmux.start(name, "/bin/dash", {"-c", "read line"});
}

void open_process(const Tmux& tmux, const std::string& name) {
  tmux.type("/" + name + "\n");
  tmux.await("─ " + name + " (pid");
  tmux.press({"Enter"});
  tmux.await("› " + name + " (pid");
}

}  // namespace

TEST_CASE("workloads show at their levels, and Enter leads to a source line") {
  const Tmux tmux;
  tmux.start_workload("waker", "always-wake", 1);
  tmux.start_workload("pool", "idle-pool", 4);
  tmux.start_workload("holder", "blocked-holder", 3);
  tmux.start_workload("embrace", "deadlock", 2);
  tmux.open_top("-d 0.3");
  await_level(tmux, "waker", "3");
  await_level(tmux, "pool", "idle");
  await_level(tmux, "holder", "5");
  await_level(tmux, "embrace", "dlock");
  await_order(tmux, "waker", "pool");

  tmux.end("waker");
  tmux.start_workload("cruncher", "compute", 1);
  await_level(tmux, "cruncher", "0");
  tmux.end("cruncher");

  open_process(tmux, "holder");
  tmux.type("/blocked-holder\n");
  // Enter does nothing at a refresh that lacks the finding, nor once it is open.
  tmux.await("the line where the holder sleeps", [&](const std::string& screen) {
    tmux.press({"Enter"});
    return contains(screen, "holder sleeps") && contains(screen, "blocked_holder.cpp:");
  });
  tmux.await("way down");
  tmux.press({"BSpace", "Tab"});
  tmux.await("MOSTLY");
  tmux.press({"Tab"});
  tmux.await("5 catastrophe  ");
  tmux.press({"q"});
  CHECK(tmux.await_shell() == 0);
}

TEST_CASE("the list sorts, filters, resizes, and outlives the selected process") {
  const Tmux tmux;
  start_sleeper(tmux, "zebra");
  start_sleeper(tmux, "aardvark");
  tmux.open_top("-d 0.2");
  await_level(tmux, "aardvark", "idle");

  tmux.type("<<<");
  tmux.await("NAME▾");
  await_order(tmux, "aardvark", "zebra");
  tmux.type("R");
  await_order(tmux, "zebra", "aardvark");
  tmux.press({"End"});
  tmux.await("─ aardvark (pid");
  tmux.type("\033[M *%\033[M#*%");  // a press and a release at column 10 of the first row
  tmux.await("─ zebra (pid");

  tmux.type("/aard");
  tmux.await_gone("zebra");
  tmux.press({"Escape"});
  await_order(tmux, "zebra", "aardvark");

  tmux.resize(160, 50);
  tmux.await("CSW/S");
  tmux.resize(20, 3);
  tmux.await_gone("CULPRIT");
  tmux.resize(80, 24);
  tmux.await("GAIN TIME     CULPRIT");

  tmux.type("d0.25\n");
  tmux.await("every 0.25 s");
  open_process(tmux, "zebra");
  tmux.end("zebra");
  tmux.await("EXITED");
  tmux.press({"Escape"});
  tmux.await("Nothing matches");
  tmux.press({"Escape"});
  tmux.await("aardvark");
  tmux.press({"q"});
  CHECK(tmux.await_shell() == 0);
}

TEST_CASE("a pause holds the screen while recording goes on, and the replay seeks") {
  const Tmux tmux;
  tmux.open_top("-d 0.1 --record night");
  tmux.await("CULPRIT");
  tmux.press({"Space"});
  tmux.await("PAUSED");
  start_sleeper(tmux, "latecomer");
  for (int slices = 0; slices < 4; ++slices) {
    const auto size = std::filesystem::file_size(tmux.path("night"));
    REQUIRE(eventually([&] { return std::filesystem::file_size(tmux.path("night")) > size; }));
  }
  CHECK(!contains(tmux.screen(), "latecomer"));
  tmux.press({"Space"});
  tmux.await("latecomer");
  tmux.press({"q"});
  REQUIRE(tmux.await_shell() == 0);

  tmux.open_top("--replay night -d 0.1");
  tmux.await("replay 1/");
  CHECK(!contains(tmux.screen(), "latecomer"));
  tmux.press({"Right"});
  tmux.await("replay 2/");
  tmux.type("}");
  tmux.await("latecomer");
  tmux.type("g1\n");
  tmux.await_gone("latecomer");
  tmux.press({"Space"});
  tmux.await("latecomer");
  tmux.press({"q"});
  CHECK(tmux.await_shell() == 0);
}

TEST_CASE("in the C locale without colour, the screen is ASCII, even for a hostile name") {
  const Tmux tmux;
  tmux.start("hostile", "/bin/dash",
             {"-c", R"(printf '\033[2J\n\377\303\251' >/proc/self/comm; read line)"});
  tmux.open_top("-d 0.2", "LC_ALL=C TERM=vt100");
  tmux.await(R"(\x1b[2J\n\xff)");
  const std::string screen = tmux.screen();
  CHECK(std::none_of(screen.begin(), screen.end(), [](char byte) { return (byte & 0x80) != 0; }));
  tmux.press({"h"});
  tmux.await("5 catastrophe");
  tmux.press({"q"});
  CHECK(tmux.await_shell() == 0);
}

TEST_CASE("the terminal is given back on Ctrl-Z, Ctrl-C and signals") {
  const Tmux tmux;
  tmux.open_top("-d 0.2");
  tmux.press({"C-z"});
  CHECK(tmux.await_shell() == 128 + SIGTSTP);
  start_sleeper(tmux, "meanwhile");
  tmux.foreground();
  tmux.await("meanwhile");
  tmux.press({"h"});
  tmux.await("5 catastrophe");
  tmux.press({"C-c"});
  CHECK(tmux.await_shell() == 0);

  tmux.open_top("-d 0.2");
  tmux.signal_top("TERM");
  CHECK(tmux.await_shell() == 0);

  tmux.open_top("-d 0.2");
  tmux.press({"C-z"});
  CHECK(tmux.await_shell() == 128 + SIGTSTP);
  tmux.type("kill %%; bg; while kill -0 $(cat pid); do sleep 0.1; done; echo top-is-$((1 - 1))\n");
  tmux.await("top-is-0");

  tmux.open_top("-d 0.2");
  tmux.signal_top("USR1");  // fatal, like a crash, but without a core file
  CHECK(tmux.await_shell() == 128 + SIGUSR1);
}
