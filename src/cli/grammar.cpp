// The only file that includes CLI11, which is slow to compile.
#include "src/cli/grammar.h"

#include <fmt/core.h>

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
  explicit HelpLayout(std::string usage) : usage_(std::move(usage)) { column_width(26); }
  std::string make_usage(const CLI::App*, std::string) const override { return "\n" + usage_; }
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_expected_min() > 0 ? " " + option->get_type_name() : "";
  }

 private:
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
    : name_(help.name), parser_(std::make_unique<Parser>(help.summary)) {
  parser_->formatter(std::make_shared<HelpLayout>(help.usage));
  parser_->footer(help.examples);
  parser_->set_help_flag("-h,--help", "show this help");
  parser_->allow_extras();  // operands, and unknown options, which get a message of our own
}

Grammar::~Grammar() = default;

void Grammar::flag(const char* names, const char* help, const std::function<void()>& set) {
  parser_->add_flag_callback(names, set, help);
}

void Grammar::flag(const char* names, const char* help, bool& value) {
  flag(names, help, [&value] { value = true; });
}

void Grammar::option(const char* names, const char* type, const char* help, const TakeWord& take) {
  const auto take_all = [take](const CLI::results_t& words) {
    std::for_each(words.begin(), words.end(), take);
    return true;
  };
  parser_->add_option(names, CLI::callback_t(take_all), help)->type_name(type)->take_all();
}

void Grammar::list(const char* names, const char* type, const char* help, const TakeWord& take) {
  option(names, type, help, [this, take](const std::string& items) {
    std::istringstream stream(items + ",");
    for (std::string item; std::getline(stream, item, ',');) {
      if (item.empty()) reject(fmt::format("the list '{}' has an empty item", items));
      take(item);
    }
  });
}

void Grammar::path(const char* names, const char* type, const char* help, std::string& value) {
  option(names, type, help, [this, &value](const std::string& word) {
    // CLI11 takes the next word whatever it is, and nobody wants a file named --json.
    if (looks_like_option(word)) {
      reject(fmt::format("'{0}' stands where a path should (write ./{0} if it is one)", word));
    }
    value = parse_path(word);
  });
}

void Grammar::stop_at_operand() {
  parser_->prefix_command();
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
  Words operands = parser_->remaining();
  const bool verbatim = parser_->get_prefix_command();
  for (const std::string& word : operands) {
    if (looks_like_option(word)) reject(fmt::format("'{}' is not an option of {}", word, name_));
    if (verbatim) break;
  }
  if (dashes == words.end()) return operands;
  const bool dashes_are_theirs = verbatim && !operands.empty();
  operands.insert(operands.end(), dashes + (dashes_are_theirs ? 0 : 1), words.end());
  return operands;
}

Grammar::Words Grammar::parse(const Words& words, size_t least, size_t most, const char* missing) {
  Words operands = operands_of(words);
  if (operands.size() < least) reject(fmt::format("{} needs {}", name_, missing));
  if (operands.size() > most) reject(fmt::format("'{}' is one word too many", operands[most]));
  return operands;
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
  throw UsageError(fmt::format("{}; see conclevel {} --help", cause, name_));
}

}  // namespace conclevel
