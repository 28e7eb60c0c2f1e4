#include "conclevel/calibrate/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "conclevel/base/units.h"
#include "conclevel/export/json.h"
#include "conclevel/view/charts.h"
#include "conclevel/view/escape.h"

namespace conclevel::calibration {
namespace {

using view::Line;
using view::Lines;
using Json = nlohmann::ordered_json;

constexpr view::Ink kWrong{view::Hue::level5, true};

std::string ns_text(const std::optional<double>& ns) {
  if (!ns) return "-";
  return fmt::format("{:.{}f}", *ns, *ns < 100 ? 1 : 0);
}

std::string ratio_text(const std::optional<double>& ratio) {
  if (!ratio) return "-";
  return *ratio < 99.5 ? fmt::format("{:.2f}", *ratio) : human_count(*ratio);
}

int threads_of(const Result& result) {
  return result.report ? result.measurement.threads : result.subject.threads;
}

Lines case_rows(const Result& result, const Style& style) {
  const Case& subject = result.subject;
  const std::string expected =
      subject.expected.empty() ? "any" : fmt::to_string(fmt::join(subject.expected, ","));
  Line line(style, fmt::format("{:<18}{:<5}{:>4} {:<9}", subject.workload, subject.column,
                               threads_of(result), expected));
  if (!subject.skip_reason.empty())
    return {line.add("not run: " + subject.skip_reason, view::kDim)};
  if (!result.report) return view::wrap(style, line, "failed: " + result.error, kWrong);

  const auto level = result.report->level;
  const std::string observed =
      result.report->state == State::inconclusive ? "?" : result.observed();
  const bool wrong = result.matches() == false;
  line.add(fmt::format("{:<9}", observed + (wrong && observed.size() < 4 ? " WRONG" : "")),
           wrong ? kWrong : view::Ink{level ? view::level_hue(*level) : view::Hue::plain});
  line.add(fmt::format("{:>11}{:>10}{:>12}", ns_text(result.measurement.ns_per_op),
                       ratio_text(result.calls_per_op()), ratio_text(result.switches_per_op())));
  Lines lines{line};
  if (wrong) view::append(lines, view::wrap(style, {style, "  saw: "}, result.report->summary));
  return lines;
}

Lines ladder_chart(const std::vector<LevelCost>& ladder, const Style& style) {
  constexpr int kLabelWidth = 31;
  constexpr std::array kMarks{"1 ns", "1 us", "1 ms"};
  constexpr int kDecades = 9;  // three for each mark
  const int decade = std::max(2, (style.width - kLabelWidth) / kDecades);

  Lines lines{Line(style, "Cost ladder: one operation on this machine, log scale", view::kHeading)};
  for (const LevelCost& entry : ladder) {
    Line line(style, fmt::format("{} {:<19}{:>8}  ", entry.level, level_name(entry.level),
                                 entry.ns ? human_duration(*entry.ns * 1e-9) : "-"));
    if (entry.ns) {
      // What takes under 1 ns still gets a mark.
      const double decades = std::clamp(std::log10(*entry.ns), 1.0 / decade, 1.0 * kDecades);
      line.add(
          view::bar(decades / kDecades, decade * kDecades, view::level_hue(entry.level), style));
    } else {
      line.add("not measured (" + entry.source + ")", view::kDim);
    }
    lines.push_back(line);
  }
  Line axis(style);
  for (size_t mark = 0; mark < kMarks.size(); ++mark) {
    axis.pad_to(kLabelWidth + static_cast<int>(mark) * 3 * decade);
    axis.add(fmt::format("|{}", kMarks.at(mark)), view::kDim);
  }
  lines.push_back(axis);
  return lines;
}

std::string tally_sentence(const Summary& summary) {
  int judged = 0;
  int right = 0;
  std::vector<std::string> wrong;
  for (const Result& result : summary.results) {
    judged += result.matches() || !result.error.empty() ? 1 : 0;
    right += result.matches() == true ? 1 : 0;
    if (result.matches() == false || !result.error.empty()) wrong.push_back(result.subject.label());
  }
  std::string text = fmt::format("{} of {} verdicts are as expected.", right, judged);
  if (wrong.empty()) return text;
  return text + fmt::format(" Not so: {}. Other load on the machine can cause that.",
                            fmt::join(wrong, ", "));
}

template <typename T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(escape(text));
}

Json case_json(const Result& result) {
  const auto& report = result.report;
  return {{"name", result.subject.workload},
          {"family", result.subject.family},
          {"case", result.subject.column},
          {"threads", threads_of(result)},
          {"expected", result.subject.expected},
          {"observed", text_or_null(result.observed())},
          {"match", or_null(result.matches())},
          {"level", report ? or_null(report->level) : Json()},
          {"confidence", report ? Json(name_of(report->confidence)) : Json()},
          {"summary", report ? text_or_null(report->summary) : Json()},
          {"ns_per_op", or_null(result.measurement.ns_per_op)},
          {"calls_per_op", or_null(result.calls_per_op())},
          {"switches_per_op", or_null(result.switches_per_op())},
          {"not_run", text_or_null(result.subject.skip_reason)},
          {"error", text_or_null(result.error)}};
}

}  // namespace

int Summary::failures() const {
  return static_cast<int>(std::count_if(results.begin(), results.end(), [](const Result& result) {
    return !result.error.empty() ||
           (result.subject.family == "counters" && result.matches() == false);
  }));
}

std::string summary_text(const Summary& summary, const Style& style) {
  Lines lines{Line(style,
                   fmt::format("{:<20}{:>7} {:<9}{:<9}{:>11}{:>10}{:>12}", "workload", "threads",
                               "expected", "observed", "ns/op", "calls/op", "switches/op"),
                   view::kHeading)};
  for (const Result& result : summary.results) view::append(lines, case_rows(result, style));
  lines.emplace_back(style);
  view::append(lines, ladder_chart(summary.ladder, style));
  lines.emplace_back(style);
  view::append(lines, view::wrap(style, Line(style), tally_sentence(summary), view::kBold));
  // Not wrapped, so that the path can be copied.
  lines.emplace_back(style, summary.profile.empty()
                                ? "No profile was saved: " + summary.not_saved + "."
                                : "Later reports use these costs: " + summary.profile);
  return view::print(lines, style);
}

std::string summary_json(const Summary& summary) {
  Json whole = {{"schema", kJsonSchema},
                {"version", CONCLEVEL_VERSION},
                {"cpus", summary.cpus},
                {"passed", summary.failures() == 0},
                {"profile", text_or_null(summary.profile)},
                {"cases", Json::array()},
                {"ladder", Json::array()}};
  for (const Result& result : summary.results) whole["cases"].push_back(case_json(result));
  for (const LevelCost& entry : summary.ladder) {
    whole["ladder"].push_back(
        {{"level", entry.level}, {"source", entry.source}, {"ns_per_op", or_null(entry.ns)}});
  }
  return whole.dump(2) + "\n";
}

}  // namespace conclevel::calibration
