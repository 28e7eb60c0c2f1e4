#pragma once

#include <string>

#include "src/cli/options.h"

// The values of options. Each throws a UsageError that says what would be accepted. CLI11's own
// conversions are not used, since they take "010" for 8 and "nan" for a duration.
namespace conclevel {

Pid parse_pid(const std::string& word);
double parse_duration(const std::string& word, double shortest);  // 2, 0.5, 500ms, 10s, 5m, 1h
int parse_level(const std::string& word);
int parse_port(const std::string& word);
int parse_count(const std::string& word);
double parse_overhead(const std::string& word);          // a percentage, to a share
Throughputs parse_throughputs(const std::string& word);  // 1200,4100
// The formats of a report, or else of a comparison.
enum class FormatsOf { report, diff };
std::vector<std::string> format_names(FormatsOf kind);
const Format* parse_format(const std::string& word, FormatsOf kind);
std::string parse_path(const std::string& word);
std::string parse_name(const std::string& word);

std::string one_of(const std::vector<std::string>& names);  // "a, b or c"

}  // namespace conclevel
