#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/cli/help.h"

namespace conclevel {

// Thrown instead of parsing a command line that asks for --help.
struct HelpRequested {
  std::string text;
};

// The options of one command. Every complaint is a UsageError of one line.
class Grammar {
 public:
  using Words = std::vector<std::string>;
  using TakeWord = std::function<void(const std::string&)>;

  explicit Grammar(const CommandHelp& help);
  ~Grammar();

  // `names` are like "-o,--output". Callbacks come in the order of these definitions, once for each
  // occurrence.
  void flag(const char* names, const char* help, const std::function<void()>& set);
  void flag(const char* names, const char* help, bool& value);
  void option(const char* names, const char* type, const char* help, const TakeWord& take);
  void list(const char* names, const char* type, const char* help, const TakeWord& take);  // a,b,c
  void path(const char* names, const char* type, const char* help, std::string& value);
  // For `run`: the first operand ends our options.
  void stop_at_operand();

  // Returns the operands. `missing` completes "COMMAND needs ...".
  Words parse(const Words& words, size_t least = 0, size_t most = 0, const char* missing = "");

  // After parse().
  void exclude(const char* one, const char* other) const;
  void need(const char* one, const char* other) const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  struct Parser;

  Words operands_of(const Words& words);

  std::string name_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace conclevel
