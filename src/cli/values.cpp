#include "src/cli/values.h"

#include <fmt/format.h>

#include <charconv>
#include <initializer_list>

#include "conclevel/base/error.h"
#include "conclevel/model/report.h"

namespace conclevel {
namespace {

constexpr double kLongestDuration = 365 * 24 * 3600;

std::optional<int> whole_number(const std::string& word) {
  int value = 0;
  const char* end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return value;
}

struct Unit {
  std::string_view suffix;
  double factor;
};

std::optional<double> quantity(const std::string& word, std::initializer_list<Unit> units) {
  double value = 0;
  const char* end = word.data() + word.size();
  const auto result = std::from_chars(word.data(), end, value);
  if (result.ec != std::errc{}) return std::nullopt;
  for (const Unit& unit : units) {
    if (unit.suffix == std::string_view(result.ptr, end)) return value * unit.factor;
  }
  return std::nullopt;
}

// False for NaN too.
bool within(const std::optional<double>& value, double least, double most) {
  return value && *value >= least && *value <= most;
}

bool offers(const Format& format, FormatsOf kind) {
  return kind == FormatsOf::report || format.diff != nullptr;
}

}  // namespace

Pid parse_pid(const std::string& word) {
  const auto pid = whole_number(word);
  if (pid && *pid > 0) return *pid;
  throw UsageError(
      fmt::format("'{}' is not a process id; give a positive number, as pgrep NAME prints", word));
}

double parse_duration(const std::string& word, double shortest) {
  const auto seconds = quantity(word, {{"", 1}, {"s", 1}, {"ms", 1e-3}, {"m", 60}, {"h", 3600}});
  if (within(seconds, shortest, kLongestDuration)) return *seconds;
  throw UsageError(fmt::format(
      "'{}' is not a usable duration; give from {} seconds to a year, such as 3, 0.5 or 10m", word,
      shortest));
}

int parse_level(const std::string& word) {
  const auto level = whole_number(word);
  if (level && *level >= 0 && *level < kLevels) return *level;
  throw UsageError(fmt::format("'{}' is not a level; give a number from 0 to 5", word));
}

int parse_port(const std::string& word) {
  const auto port = whole_number(word);
  if (port && *port > 0 && *port <= UINT16_MAX) return *port;
  throw UsageError(fmt::format("'{}' is not a port; give a number from 1 to 65535", word));
}

int parse_count(const std::string& word) {
  const auto count = whole_number(word);
  if (count && *count > 0) return *count;
  throw UsageError(fmt::format("'{}' is not a count; give a whole number from 1 up", word));
}

double parse_overhead(const std::string& word) {
  const auto percent = quantity(word, {{"", 1}, {"%", 1}});
  if (within(percent, 0.1, 100)) return *percent / 100;
  throw UsageError(
      fmt::format("'{}' is not an overhead budget; give a percentage from 0.1 to 100", word));
}

Throughputs parse_throughputs(const std::string& word) {
  const size_t comma = word.find(',');
  const auto before = quantity(word.substr(0, comma), {{"", 1}});
  const auto after = quantity(comma == std::string::npos ? "" : word.substr(comma + 1), {{"", 1}});
  if (within(before, 1e-9, 1e15) && within(after, 1e-9, 1e15)) return {*before, *after};
  throw UsageError(fmt::format(
      "'{}' is not two throughputs; give positive numbers in one unit, such as 1200,4100", word));
}

std::string one_of(const std::vector<std::string>& names) {
  std::string text;
  for (size_t i = 0; i < names.size(); ++i) {
    text += (i == 0 ? "" : i + 1 < names.size() ? ", " : " or ") + names[i];
  }
  return text;
}

std::vector<std::string> format_names(FormatsOf kind) {
  std::vector<std::string> names;
  for (const Format& format : formats()) {
    if (offers(format, kind)) names.emplace_back(format.name);
  }
  return names;
}

const Format* parse_format(const std::string& word, FormatsOf kind) {
  for (const Format& format : formats()) {
    if (word == format.name && offers(format, kind)) return &format;
  }
  throw UsageError(fmt::format("'{}' is not a format{}; give {}", word,
                               kind == FormatsOf::diff ? " of diff" : "",
                               one_of(format_names(kind))));
}

std::string parse_name(const std::string& word) {
  if (word.empty()) throw UsageError("a name is empty; check the variable that should hold it");
  return word;
}

std::string parse_path(const std::string& word) {
  if (word.empty()) throw UsageError("a path is empty; check the variable that should hold it");
  return word;
}

}  // namespace conclevel
