#pragma once

#include <termios.h>

#include <csignal>
#include <map>
#include <string>

namespace conclevel::tui {

// Turns signals into requests for as long as it lives. Make it before the Terminal: ncurses then
// leaves these signals alone.
class Signals {
 public:
  enum Request { quit = 1, suspend = 2, repaint = 4 };

  Signals();
  Signals(const Signals&) = delete;
  ~Signals();

  bool pending() const;
  bool take(Request request);
  // Stops the process as Ctrl-Z would have, and returns once it is continued.
  void stop();
  // A fatal signal, such as a crash, will first write `bytes` and restore the terminal's modes.
  void rescue_with(const std::string& bytes);

 private:
  void handle(int number, void (*handler)(int), int flags);

  std::map<int, struct sigaction> before_;
};

}  // namespace conclevel::tui
