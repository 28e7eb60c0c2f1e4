#include "tests/terminal/tmux.h"

#include <filesystem>

#include "conclevel/base/error.h"

namespace conclevel::test {

Tmux::Tmux()
    : server_({"unshare", "--pid", "--fork", "--mount-proc", "--kill-child", "env", "-i",
               "PATH=/usr/bin:/bin", "LANG=C.UTF-8", "XDG_CONFIG_HOME=/nonexistent",
               "HOME=" + folder_.path(), "tmux", "-D", "-f", "/dev/null", "-S", path("socket")}) {
  // -N: a client that started a server itself would start it outside the namespace.
  const auto listening = [&] {
    return run({"tmux", "-N", "-S", path("socket"), "set", "-g", "status", "off"}).status == 0;
  };
  eventually([&] { return listening() || !server_.running(); });
  if (!listening()) throw Error("these tests need root, unshare and tmux: " + server_.err());
  std::filesystem::create_symlink(built("conclevel"), path("conclevel"));
  // Unlike bash, dash does not mend the modes that a program leaves behind.
  command({"new-session", "-d", "-s", "top", "-x", "80", "-y", "24", "-c", folder_.path(), "env",
           "TERM=screen-256color", "PS1=ready> ", "dash", "-i"});
  await("ready>");
  type("modes=$(stty -g)\n");
}

std::string Tmux::command(const Argv& words) const {
  Argv argv{"tmux", "-N", "-u", "-S", path("socket")};
  argv.insert(argv.end(), words.begin(), words.end());
  const Outcome outcome = run(argv);
  if (outcome.status != 0) throw Error("tmux " + words[0] + " failed: " + outcome.err);
  return outcome.out;
}

void Tmux::start(const std::string& name, const std::string& program, const Argv& arguments) const {
  std::filesystem::create_symlink(program, path(name));
  Argv words{"new-session", "-d", "-s", name, path(name)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  command(words);
}

void Tmux::start_workload(const std::string& name, const std::string& workload, int threads) const {
  start(name, built("conclevel-workload"),
        {workload, "--threads", std::to_string(threads), "--seconds", "600"});
}

void Tmux::end(const std::string& name) const {
  command({"kill-session", "-t", "=" + name});
}

void Tmux::run_in_shell(const std::string& line) const {
  type(
      "printf '\\033[H\\033[J'; " + line +
      R"sh(; s=$?; [ "$(stty -g)" = "$modes" ] && m=kept || m=spoilt; echo "modes $m, status=$s.")sh"
      "\n");
  await("q quit");
}

void Tmux::open_top(const std::string& arguments, const std::string& variables) const {
  run_in_shell(variables + " sh -c 'echo $$ >pid; exec ./conclevel top " + arguments + "'");
}

void Tmux::foreground() const {
  run_in_shell("fg");
}

void Tmux::signal_top(const std::string& name) const {
  command({"run-shell", "kill -" + name + " $(cat " + path("pid") + ")"});
}

int Tmux::await_shell() const {
  const std::string marker = "modes kept, status=";
  await("the shell, with its modes", [&](const std::string& text) {
    const size_t at = text.find(marker);
    return at != std::string::npos && text.find("ready>", at) != std::string::npos;
  });
  const std::string flags =
      command({"display-message", "-p", "-t",
               "=top:", "alternate #{alternate_on} cursor #{cursor_flag} mouse #{mouse_any_flag}"});
  if (flags != "alternate 0 cursor 1 mouse 0\n") throw Error("the terminal was left at: " + flags);
  const std::string text = screen();
  return std::stoi(text.substr(text.find(marker) + marker.size()));
}

void Tmux::press(const Argv& keys) const {
  Argv words{"send-keys", "-t", "=top:"};
  words.insert(words.end(), keys.begin(), keys.end());
  command(words);
}

void Tmux::type(const std::string& text) const {
  press({"-l", text});
}

void Tmux::resize(int width, int height) const {
  command(
      {"resize-window", "-t", "=top:", "-x", std::to_string(width), "-y", std::to_string(height)});
}

std::string Tmux::screen() const {
  return command({"capture-pane", "-p", "-t", "=top:"});
}

void Tmux::await(const std::string& what,
                 const std::function<bool(const std::string&)>& holds) const {
  if (!eventually([&] { return holds(screen()); })) {
    throw Error("waited in vain for " + what + "; the screen is:\n" + screen());
  }
}

void Tmux::await(const std::string& text) const {
  await("'" + text + "'", [&](const std::string& now) { return contains(now, text); });
}

void Tmux::await_gone(const std::string& text) const {
  await("'" + text + "' to go", [&](const std::string& now) { return !contains(now, text); });
}

}  // namespace conclevel::test
