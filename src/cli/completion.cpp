// The shells' completion scripts only pass the command line here, and show the answer.
#include <algorithm>
#include <cctype>

#include "src/cli/syntax.h"

namespace conclevel {
namespace {

// Any user can name a process, and what is offered may end up on root's command line.
bool is_inert_in_a_shell(const std::string& word) {
  return std::ranges::all_of(word, [](char letter) {
    return std::isalnum(letter & 0xff) != 0 ||
           std::string_view("-_.@+").find(letter) != std::string::npos;
  });
}

std::string offer(const std::string& typed, const std::string& word, const std::string& help = "") {
  if (!word.starts_with(typed) || !is_inert_in_a_shell(word)) return "";
  return word + (help.empty() ? "" : "\t" + help) + "\n";
}

std::string offer_values(const std::string& typed, const Value& value) {
  std::string lines;
  if (!value.candidates) return lines;
  for (const std::string& word : value.candidates(typed)) {
    if (!word.starts_with('-')) lines += offer(typed, word);
  }
  return lines;
}

std::string complete_value(const std::vector<std::string>& words, const Value& value) {
  if (value.kind == Value::file) return "files\n";
  if (value.kind == Value::folder) return "folders\n";
  if (value.kind == Value::command) return "command " + std::to_string(words.size()) + "\n";
  return "words\n" + offer_values(words.back(), value);
}

std::string offer_options(const std::string& typed, const CommandSyntax& command) {
  std::string lines;
  for (const OptionSyntax& option : command.options) {
    for (const std::string& name : option.names) lines += offer(typed, name, option.help);
  }
  return lines;
}

// Every name on the machine would bury the commands, so names wait for a first letter.
std::string offer_first_words(const std::string& typed,
                              const std::vector<CommandSyntax>& commands) {
  std::string lines;
  if (typed.starts_with('-')) {
    for (const char* name : {"-V", "--version"}) lines += offer(typed, name, "show the version");
    return lines + offer_options(typed, commands.front());
  }
  for (const CommandSyntax& command : commands) {
    lines += offer(typed, command.help.name, command.help.summary);
  }
  return typed.empty() ? lines : lines + offer_values(typed, commands.front().operand);
}

const Value* value_taken_by(const std::string& word, const CommandSyntax& command) {
  for (const OptionSyntax& option : command.options) {
    if (std::ranges::count(option.names, word) > 0 && !option.value.placeholder.empty()) {
      return &option.value;
    }
  }
  return nullptr;
}

}  // namespace

std::string completions_of(const std::vector<std::string>& words) {
  const std::vector<CommandSyntax> commands = command_syntaxes();
  if (words.size() <= 1)
    return "words\n" + offer_first_words(words.empty() ? "" : words[0], commands);

  const auto named =
      std::ranges::find(commands, words[0], [](const auto& one) { return one.help.name; });
  const CommandSyntax& command = named == commands.end() ? commands.front() : *named;
  const Value* awaited = nullptr;
  for (size_t i = named == commands.end() ? 0 : 1; i + 1 < words.size(); ++i) {
    const bool dashes = words[i] == "--";
    if (awaited == nullptr && command.operand.kind == Value::command &&
        (dashes || !words[i].starts_with('-'))) {
      return "command " + std::to_string(i + (dashes ? 2 : 1)) + "\n";
    }
    awaited = awaited != nullptr ? nullptr : value_taken_by(words[i], command);
  }
  if (awaited != nullptr) return complete_value(words, *awaited);
  if (words.back().starts_with('-') || command.operand.placeholder.empty()) {
    return "words\n" + offer_options(words.back(), command);
  }
  return complete_value(words, command.operand);
}

}  // namespace conclevel
