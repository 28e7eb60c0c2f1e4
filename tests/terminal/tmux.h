#pragma once

#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {

// A shell on a terminal of 80x24, in a PID namespace of its own, where `conclevel top` sees only
// what the test has started. Everything in the namespace ends with this object.
class Tmux {
 public:
  Tmux();

  // Runs a program out of sight, as a process called `name`.
  void start(const std::string& name, const std::string& program, const Argv& arguments) const;
  void start_workload(const std::string& name, const std::string& workload, int threads) const;
  void end(const std::string& name) const;

  // Types `conclevel top ARGUMENTS`, with these variables, and waits for its screen.
  void open_top(const std::string& arguments, const std::string& variables = "") const;
  void signal_top(const std::string& name) const;
  // Waits until top has ended or stopped and the shell has the terminal again, just as it was.
  // Returns top's status.
  int await_shell() const;
  void foreground() const;

  void press(const Argv& keys) const;  // by tmux's names: "Enter", "C-z"
  void type(const std::string& text) const;
  void resize(int width, int height) const;

  std::string screen() const;
  // These throw, with the screen, if it does not come to that.
  void await(const std::string& what, const std::function<bool(const std::string&)>& holds) const;
  void await(const std::string& text) const;
  void await_gone(const std::string& text) const;

  std::string path(const std::string& name) const { return folder_ / name; }

 private:
  std::string command(const Argv& words) const;
  void run_in_shell(const std::string& line) const;

  TempDir folder_;
  Child server_;
};

}  // namespace conclevel::test
