// The sections about a process, or about all of them. Those about one finding are in finding.cpp.
#include "conclevel/view/sections.h"

#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

Line level_counts(const Overview& overview, const Style& style) {
  std::array<int, kLevels> at_level{};
  const auto in_state = [&](State state) {
    int count = 0;
    for (const ProcessView& process : overview.processes) {
      if (!process.exited && process.report.state == state) ++count;
    }
    return count;
  };
  for (const ProcessView& process : overview.processes) {
    if (!process.exited && process.report.level) ++at_level.at(*process.report.level);
  }

  Line line(style, "Processes", kAccent);
  for (int level = 0; level < kLevels; ++level) {
    const bool any = at_level.at(level) > 0;
    line.add(fmt::format("  L{}:", level), any ? Ink{level_hue(level)} : kDim);
    line.add(std::to_string(at_level.at(level)), any ? kBold : kDim);
  }
  for (const State state : {State::deadlock, State::stuck, State::idle, State::inconclusive}) {
    const int count = in_state(state);
    if (count == 0) continue;
    line.add(fmt::format("  {}:", state == State::inconclusive ? "?" : name_of(state)),
             {hue_of(state, {})});
    line.add(std::to_string(count), kBold);
  }
  return line;
}

}  // namespace

void add_section(Lines& lines, std::string_view heading, const Lines& body, const Style& style) {
  if (body.empty()) return;
  if (!lines.empty()) lines.emplace_back(style);
  lines.emplace_back(style, heading, kHeading);
  append(lines, body);
}

Lines headline(const Line& lead, const std::string& text, const Style& style) {
  const bool fits = lead.width() + Line(style, text).width() <= style.width;
  return wrap(style, lead, fits ? text : shorten_names(text), kBold);
}

Lines bullets(const std::vector<std::string>& sentences, const Style& style) {
  Lines lines;
  for (const std::string& sentence : sentences) {
    append(lines, wrap(style, Line(style, "  - ", kDim), sentence));
  }
  return lines;
}

Lines indented(const Lines& lines, int by, const Style& style) {
  Lines moved;
  for (const Line& line : lines) moved.push_back(Line(style).pad_to(by).add(line));
  return moved;
}

Line verdict_title(const Report& report, const Style& style) {
  const Hue hue = hue_of(report.state, report.level);
  Line title(style, state_title(report.state, report.level),
             {hue == Hue::dim ? Hue::plain : hue, true});
  return title.add(report.summary.empty() ? "" : ": ");
}

Lines bottleneck_lines(const Report& report, const Style& style) {
  if (!report.bottleneck || report.bottleneck->summary.empty()) return {};
  return wrap(style, Line(style), shorten_names(report.bottleneck->summary));
}

Line impact_line(const Report& report, const Style& style) {
  Line line(style);
  if (report.impact) {
    line.add("Impact ").add(human_share(*report.impact), kBold).add(" of active thread time. ");
  }
  return line.add("Confidence ").add(name_of(report.confidence), kBold).add(".");
}

Lines events_section(const Report& report, const Style& style) {
  std::vector<std::string> parts;
  for (const EventKind& kind : event_kinds()) {
    const EventCount& count = report.events.*kind.count;
    if (kind.noun == nullptr || count.total.value_or(0) < 0.5) continue;
    parts.push_back(counted(count.total.value_or(0), kind.noun));
  }
  if (parts.empty()) return {};
  return bullets({fmt::format("In all: {}.", join(parts, ", "))}, style);
}

Lines phases_section(const Report& report, const Style& style) {
  Lines lines;
  for (const Phase& phase : report.phases) {
    Line line(style,
              fmt::format("  {:5.1f} to {:5.1f} s  ", phase.start, phase.start + phase.seconds));
    line.add(state_title(phase.state, phase.level), {hue_of(phase.state, phase.level)});
    if (phase.level) line.add(", impact " + human_share(phase.impact));
    if (!phase.culprit.empty()) line.add(": " + phase.culprit);
    lines.push_back(line.clip(style.width));
  }
  return lines;
}

Lines counters_section(const Report& report, const Style& style) {
  if (!report.counters) return {};
  return wrap(style, Line(style, "  "), counters_words(*report.counters));
}

Lines limits_section(const Report& report, const Style& style) {
  Lines lines;
  if (const std::string lost = describe_losses(report.lost); !lost.empty()) {
    lines = wrap(style, Line(style, "  - ", kDim), "Dropped: " + lost + ".", kWarning);
  }
  append(lines, bullets(report.notes, style));
  return lines;
}

Lines overview_section(const Overview& overview, const Style& style) {
  Line rates(style, "CPUs ", kAccent);
  const auto add_figure = [&](const char* label, const std::string& figure, Ink ink = kBold) {
    rates.add(fmt::format("   {} ", label), kAccent).add(figure, ink);
  };
  rates.add(std::to_string(overview.cpus), kBold);
  add_figure("Switches", human_count(overview.switches_per_second) + "/s");
  add_figure("Futex",
             overview.futex_per_second ? human_count(*overview.futex_per_second) + "/s" : "-");
  add_figure("Own cost", fmt::format("{:.1f}%", 100 * overview.overhead.share));
  Count dropped = 0;
  for (const LossKind& kind : loss_kinds()) dropped += overview.lost.*kind.count;
  add_figure("Dropped", human_count(dropped), dropped > 0 ? Ink{kWarning.hue, true} : kBold);
  return {rates, level_counts(overview, style)};
}

}  // namespace conclevel::view
