// The only file that includes CLI11, which is slow to compile.
#include "src/cli/grammar.h"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <sstream>

#include "conclevel/base/error.h"
#include "src/cli/values.h"

namespace conclevel {
namespace {

// A command's own usage line replaces the one that CLI11 derives.
class HelpLayout : public CLI::Formatter {
 public:
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) { column_width(kMargin); }
  std::string make_usage(const CLI::App*, std::string) const override { return "\n" + usage_; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() > 0 ? " " + option->get_type_name() : "";
  }
  std::string make_option_desc(const CLI::Option* option) const override {
    constexpr size_t kRoom = 80 - kMargin;
    std::string text = option->get_description();
    if (text.size() > kRoom) text.at(text.rfind(' ', kRoom)) = '\n';
    return text;
  }

 private:
  static constexpr size_t kMargin = 26;
  std::string usage_;
};

// A negative number is left for the complaint about its value.
bool looks_like_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-' && std::isdigit(word[1] & 0xff) == 0;
}

}  // namespace

struct Grammar::Parser : CLI::App {
  using CLI::App::App;
};

Grammar::Grammar(const CommandHelp& help)
    : syntax_{help}, parser_(std::make_unique<Parser>(help.summary)) {
  parser_->formatter(std::make_shared<HelpLayout>(help.usage));
  parser_->footer(help.examples);
  parser_->set_help_flag("-h,--help", "show this help");
  describe("-h,--help", {}, "show this help");
  parser_->allow_extras();  // operands, and unknown options, which get a message of our own
}

Grammar::~Grammar() = default;

OptionSyntax& Grammar::describe(const char* names, const Value& value, const std::string& help) {
  return syntax_.options.emplace_back(OptionSyntax{CLI::detail::split(names, ','), value, help});
}

OptionSyntax& Grammar::flag(const char* names, const char* help, const std::function<void()>& set) {
  parser_->add_flag_callback(names, set, help);
  return describe(names, {}, help);
}

OptionSyntax& Grammar::flag(const char* names, const char* help, bool& value) {
  return flag(names, help, [&value] { value = true; });
}

OptionSyntax& Grammar::option(const char* names, const Value& value, const std::string& help,
                              const TakeWord& take) {
  const auto take_all = [take](const CLI::results_t& words) {
    std::for_each(words.begin(), words.end(), take);
    return true;
  };
  parser_->add_option(names, CLI::callback_t(take_all), help)
      ->type_name(value.placeholder)
      ->take_all();
  return describe(names, value, help);
}

OptionSyntax& Grammar::list(const char* names, const Value& value, const char* help,
                            const TakeWord& take) {
  return option(names, value, help, [this, take](const std::string& items) {
    std::istringstream stream(items + ",");
    for (std::string item; std::getline(stream, item, ',');) {
      if (item.empty()) reject(fmt::format("the list '{}' has an empty item", items));
      take(item);
    }
  });
}

OptionSyntax& Grammar::path(const char* names, const Value& value, const char* help,
                            std::string& path) {
  return option(names, value, help, [this, &path](const std::string& word) {
    // CLI11 takes the next word whatever it is, and nobody wants a file named --json.
    if (looks_like_option(word)) {
      reject(fmt::format("'{0}' stands where a path should (write ./{0} if it is one)", word));
    }
    path = parse_path(word);
  });
}

void Grammar::operands(const Value& value) {
  syntax_.operand = value;
  parser_->prefix_command(value.kind == Value::command);
}

Grammar::Words Grammar::operands_of(const Words& words) {
  const auto dashes = std::find(words.begin(), words.end(), "--");
  Words reversed(std::make_reverse_iterator(dashes), words.rend());  // as CLI11 takes them
  try {
    parser_->parse(reversed);
  } catch (const CLI::CallForHelp&) {
    throw HelpRequested{parser_->help()};
  } catch (const CLI::ArgumentMismatch& error) {
    const std::string text = error.what();  // "--duration: 1 required SECONDS missing"
    reject(text.ends_with("missing") ? text.substr(0, text.find(':')) + " needs a value" : text);
  } catch (const CLI::ParseError& error) {
    reject(error.what());
  }
  Words found = parser_->remaining();
  const bool verbatim = parser_->get_prefix_command();
  for (const std::string& word : found) {
    if (looks_like_option(word))
      reject(fmt::format("'{}' is not an option of {}", word, syntax_.help.name));
    if (verbatim) break;
  }
  if (dashes == words.end()) return found;
  const bool dashes_are_theirs = verbatim && !found.empty();
  found.insert(found.end(), dashes + (dashes_are_theirs ? 0 : 1), words.end());
  return found;
}

Grammar::Words Grammar::parse(const Words& words, size_t least, size_t most, const char* missing) {
  Words found = operands_of(words);
  if (found.size() < least) reject(fmt::format("{} needs {}", syntax_.help.name, missing));
  if (found.size() > most) reject(fmt::format("'{}' is one word too many", found[most]));
  return found;
}

void Grammar::exclude(const char* one, const char* other) const {
  if (parser_->count(one) > 0 && parser_->count(other) > 0) {
    reject(fmt::format("{} does not go with {}", one, other));
  }
}

void Grammar::need(const char* one, const char* other) const {
  if (parser_->count(one) > 0 && parser_->count(other) == 0) {
    reject(fmt::format("{} needs {}", one, other));
  }
}

void Grammar::reject(const std::string& cause) const {
  throw UsageError(fmt::format("{}; see conclevel {} --help", cause, syntax_.help.name));
}

}  // namespace conclevel
