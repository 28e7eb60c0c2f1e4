#pragma once

#include <functional>
#include <string>
#include <vector>

#include "conclevel/base/fd.h"

namespace conclevel::test {

using Argv = std::vector<std::string>;

struct Outcome {
  int status = 0;  // 128 + N after signal N
  std::string out;
  std::string err;
};

// Polls until the condition holds. False if it has not within `seconds`.
bool eventually(const std::function<bool()>& condition, double seconds = 60);

// A process in a group of its own, which is killed with this object or with the test program. Its
// XDG folders point nowhere, unless `argv` begins with `env`, so the user's profile plays no part.
class Child {
 public:
  explicit Child(const Argv& argv);
  Child(const Child&) = delete;
  ~Child();

  int pid() const { return pid_; }
  std::string id() const { return std::to_string(pid_); }
  // What it has written so far.
  std::string out() const;
  std::string err() const;
  // Waits for this text on either stream; throws if it does not come.
  void await(const std::string& text) const;
  void send(const std::string& text) const;  // to its standard input
  void signal(int number) const;
  bool running() const;
  // Throws if it has not ended within `seconds`.
  Outcome wait(double seconds = 120);

 private:
  int pid_ = 0;
  bool reaped_ = false;
  Fd in_, out_, err_;
};

Outcome run(const Argv& argv);

}  // namespace conclevel::test
