#include "conclevel/calibrate/cases.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "conclevel/base/error.h"

namespace conclevel::calibration {
namespace {

// The published costs of contention are for two to four threads.
constexpr int kMostFittingThreads = 4;

Error foreign_output(const nlohmann::json::exception& error) {
  return Error{fmt::format(
      "the output of conclevel-workload makes no sense ({}); install the one of version {}",
      error.what(), CONCLEVEL_VERSION)};
}

std::string reason_to_skip(const Case& subject, int min_cpus, int cpus, bool emulated) {
  // Two threads have to fit, or the case would be "over".
  const int needed = subject.column == "alone"  ? 1
                     : subject.column == "fits" ? std::max(min_cpus, 2)
                                                : min_cpus;
  if (cpus < needed) return fmt::format("needs {} CPUs", needed);
  const auto needs_samples = [](const std::string& outcome) {
    return outcome == "0" || outcome == "1" || outcome == "2";
  };
  const bool blind =
      emulated && std::any_of(subject.expected.begin(), subject.expected.end(), needs_samples);
  return blind ? "needs a CPU that is not emulated" : "";
}

std::vector<Case> every_case(const std::string& catalogue, int cpus, bool emulated) {
  const std::array<std::pair<const char*, int>, 3> columns{
      {{"alone", 1}, {"fits", std::clamp(cpus, 2, kMostFittingThreads)}, {"over", 2 * cpus}}};
  std::vector<Case> cases;
  try {
    for (const auto& row : nlohmann::json::parse(catalogue)) {
      for (const auto& [column, threads] : columns) {
        Case subject{row.at("name"), row.at("family"), column, threads, row.at(column)};
        subject.skip_reason = reason_to_skip(subject, row.at("min_cpus"), cpus, emulated);
        cases.push_back(std::move(subject));
      }
    }
  } catch (const nlohmann::json::exception& error) {
    throw foreign_output(error);
  }
  return cases;
}

}  // namespace

std::vector<Case> select_cases(const std::string& catalogue, const Options& options, int cpus,
                               bool emulated) {
  // The counters are an experiment on the number of threads; the other families need one run each.
  const auto usual = [&](const Case& subject) {
    return subject.family == "counters" || subject.column == (cpus > 1 ? "fits" : "alone");
  };
  const auto named_by = [&](const std::string& pattern, const Case& subject) {
    return subject.label().find(pattern) != std::string::npos &&
           (usual(subject) || pattern.find(':') != std::string::npos);
  };

  std::vector<Case> cases = every_case(catalogue, cpus, emulated);
  for (const std::string& pattern : options.only) {
    if (std::none_of(cases.begin(), cases.end(),
                     [&](const Case& subject) { return named_by(pattern, subject); })) {
      throw UsageError(fmt::format(
          "'{}' names no case; give NAME, NAME:alone, NAME:fits or NAME:over, with a name from "
          "conclevel-workload list",
          pattern));
    }
  }
  std::erase_if(cases, [&](const Case& subject) {
    if (options.only.empty()) return options.all ? !usual(subject) : subject.family != "counters";
    return std::none_of(options.only.begin(), options.only.end(),
                        [&](const std::string& pattern) { return named_by(pattern, subject); });
  });
  return cases;
}

Measurement parse_measurement(const std::string& text) {
  try {
    const auto row = nlohmann::json::parse(text);
    Measurement measurement{row.at("threads"), row.at("operations"), row.at("seconds")};
    if (!row.at("ns_per_op").is_null()) measurement.ns_per_op = row.at("ns_per_op").get<double>();
    return measurement;
  } catch (const nlohmann::json::exception& error) {
    throw foreign_output(error);
  }
}

std::string Result::observed() const {
  if (!report) return "";
  return report->level ? std::to_string(*report->level) : std::string(name_of(report->state));
}

std::optional<bool> Result::matches() const {
  if (!report || subject.expected.empty()) return std::nullopt;
  return std::count(subject.expected.begin(), subject.expected.end(), observed()) > 0;
}

namespace {

// The trace and the workload cover slightly different times, so their rates are compared.
std::optional<double> per_operation(const Result& result,
                                    std::initializer_list<EventCount Events::*> kinds) {
  const Measurement& measured = result.measurement;
  if (!result.report || result.report->seconds <= 0 || measured.operations <= 0) return {};
  double total = 0;
  for (const auto kind : kinds) {
    const std::optional<double>& count = (result.report->events.*kind).total;
    if (!count) return std::nullopt;
    total += *count;
  }
  return total / result.report->seconds * measured.seconds / measured.operations;
}

}  // namespace

std::optional<double> Result::calls_per_op() const {
  return per_operation(*this, {&Events::futex_waits, &Events::futex_wakes, &Events::yields});
}

std::optional<double> Result::switches_per_op() const {
  return per_operation(*this, {&Events::voluntary_switches, &Events::involuntary_switches});
}

}  // namespace conclevel::calibration
