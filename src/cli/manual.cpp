#include <cctype>

#include "src/cli/syntax.h"

namespace conclevel {
namespace {

std::string in_roff(const std::string& text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '-' ? "\\-" : std::string(1, letter);
  return escaped;
}

std::string roff_entry(const OptionSyntax& option) {
  std::string entry;
  for (const std::string& name : option.names) {
    entry += (entry.empty() ? ".TP\n\\fB" : ", \\fB") + in_roff(name) + "\\fR";
  }
  if (!option.value.placeholder.empty()) entry += " \\fI" + option.value.placeholder + "\\fR";
  std::string text = option.help + ".\n" + (option.detail.empty() ? "" : option.detail + "\n");
  text[0] = static_cast<char>(std::toupper(text[0]));
  return entry + "\n" + in_roff(text);
}

}  // namespace

std::string manual_options() {
  std::string section;
  for (const CommandSyntax& command : command_syntaxes()) {
    section += std::string(".SS ") + command.help.name + "\n";
    for (const OptionSyntax& option : command.options) {
      if (option.names.back() != "--help") section += roff_entry(option);
    }
  }
  return section;
}

}  // namespace conclevel
