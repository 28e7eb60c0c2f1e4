#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "src/cli/syntax.h"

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
  // What they return is good until the next definition.
  OptionSyntax& flag(const char* names, const char* help, const std::function<void()>& set);
  OptionSyntax& flag(const char* names, const char* help, bool& value);
  OptionSyntax& option(const char* names, const Value& value, const std::string& help,
                       const TakeWord& take);
  // Takes a,b,c.
  OptionSyntax& list(const char* names, const Value& value, const char* help, const TakeWord& take);
  OptionSyntax& path(const char* names, const Value& value, const char* help, std::string& path);
  // If they are a command, the first of them ends our options.
  void operands(const Value& value);
  const CommandSyntax& syntax() const { return syntax_; }

  // Returns the operands. `missing` completes "COMMAND needs ...".
  Words parse(const Words& words, size_t least = 0, size_t most = 0, const char* missing = "");

  // After parse().
  void exclude(const char* one, const char* other) const;
  void need(const char* one, const char* other) const;
  [[noreturn]] void reject(const std::string& cause) const;

 private:
  struct Parser;

  OptionSyntax& describe(const char* names, const Value& value, const std::string& help);
  Words operands_of(const Words& words);

  CommandSyntax syntax_;
  std::unique_ptr<Parser> parser_;
};

}  // namespace conclevel
