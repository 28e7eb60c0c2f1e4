#pragma once

#include <functional>
#include <string>
#include <vector>

#include "src/cli/help.h"

// The grammar as data, from which --help, completion and the manual page are all made.
namespace conclevel {

// An option's value, or an operand.
struct Value {
  enum Kind { word, file, folder, command };

  std::string placeholder;  // "SECONDS"; empty if there is no value
  Kind kind = word;
  // What completion offers for a word that begins so. May be empty.
  std::function<std::vector<std::string>(const std::string&)> candidates;
};

struct OptionSyntax {
  std::vector<std::string> names;  // "-o", "--output"
  Value value;
  std::string help;
  std::string detail;  // whole sentences that only the manual page has room for

  void explain(std::string sentences) { detail = std::move(sentences); }
};

struct CommandSyntax {
  CommandHelp help;
  std::vector<OptionSyntax> options;
  Value operand;
};

// attach, which needs no command word, is the first.
std::vector<CommandSyntax> command_syntaxes();

// What `conclevel --complete WORD...` prints; the last word is the one being typed. The first line
// is "words", "files", "folders", or "command N" if another command begins at word N, counting from
// 1. After "words" comes a line for each candidate, with a tab before its description if it has
// one.
std::string completions_of(const std::vector<std::string>& words);

// What `conclevel --manual-options` prints: the OPTIONS section of the manual page, in roff.
std::string manual_options();

}  // namespace conclevel
