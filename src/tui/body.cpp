#include "src/tui/body.h"

#include <algorithm>

#include "conclevel/view/bottleneck.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"

namespace conclevel::tui {
namespace {

constexpr int kTwoPanes = 156;  // each still has room for the map of a cache line
constexpr int kGutter = 4;
constexpr int kWidestProse = 110;

}  // namespace

size_t Body::room(int height) const {
  const size_t fixed = 2 + head.size() + (slots.empty() ? 0 : 1) + foot.size();
  return std::max(height - static_cast<int>(fixed), 1);
}

Body body_of(const Session& session) {
  if (session.page == Page::help) return help_body(session);
  if (session.finding) return finding_body(session, *session.finding);
  if (!session.process) return processes_body(session);
  if (session.page == Page::threads) return threads_body(session, *session.process);
  if (session.page == Page::history) return history_body(session, *session.process);
  return summary_body(session, *session.process);
}

view::Lines steady_verdict(const Report& report, const Style& style) {
  view::Lines lines{
      view::verdict_title(report, style).add(view::shorten_names(report.summary), view::kBold),
      view::impact_line(report, style), view::Line(style)};
  if (report.bottleneck) {
    const auto gain = view::gain_of(report);
    lines.back().add("Limited by " + view::bottleneck_name(report));
    lines.back().add(gain ? ", gain " + view::times_words(gain->expected) + ". " : ". ");
  }
  if (report.longest_stall) {
    lines.back().add("Longest stall: " + view::stall_words(*report.longest_stall));
  }
  for (view::Line& line : lines) line.clip(style.width);
  return lines;
}

Style pane_style(const Style& screen) {
  const int width = screen.width >= kTwoPanes ? (screen.width - kGutter) / 2 : screen.width;
  return {std::min(width, kWidestProse), screen.colour, screen.unicode};
}

view::Lines panes(view::Lines first, const view::Lines& second, const Style& screen) {
  if (first.empty()) return second;
  if (screen.width < kTwoPanes) {
    if (!second.empty()) first.emplace_back(screen);
    view::append(first, second);
    return first;
  }
  const int width = pane_style(screen).width;
  first.resize(std::max(first.size(), second.size()), view::Line(screen));
  for (size_t i = 0; i < second.size(); ++i) {
    first[i].clip(width).pad_to(width + kGutter).add(second[i]);
  }
  return first;
}

}  // namespace conclevel::tui
