// The six levels, the keys and the columns.
#include <fmt/format.h>

#include "conclevel/view/charts.h"
#include "conclevel/view/sections.h"
#include "src/tui/body.h"

namespace conclevel::tui {
namespace {

using namespace view;

struct LevelHelp {
  const char* cost;
  const char* pays;
  const char* way_down;
};

constexpr std::array<LevelHelp, kLevels> kLevelHelp{{
    {"2 ns", "no atomic, no shared cache line", ""},
    {"10 ns", "atomics on lines that nobody else uses",
     "a fine place to be; else thread-local state, batching"},
    {"40-400 ns", "a cache line moving between cores",
     "shard, pad, accumulate locally, shorten the section"},
    {"1 us", "a synchronisation system call", "check for waiters in user space, spin briefly"},
    {"10 us", "a sleep and a wake-up", "drop fairness, wake one, pool threads, enlarge work units"},
    {"ms", "a stall until a time slice or I/O ends",
     "block instead of spinning, no I/O under the lock"},
}};

using KeyHelp = std::pair<const char*, const char*>;

constexpr std::array<KeyHelp, 14> kKeyHelp{{
    {"Up Down j k", "move, scroll"},
    {"/", "filter"},
    {"PgUp PgDn", "a screen at a time"},
    {"< >", "sort by another column"},
    {"Home End", "first, last"},
    {"R", "reverse the order"},
    {"Enter", "open the selection"},
    {"Space", "pause, go on"},
    {"Esc", "back; clear filter"},
    {"d", "set the interval"},
    {"Tab", "next tab"},
    {"h ?", "this help"},
    {"mouse", "select, open, sort"},
    {"q", "quit"},
}};

constexpr std::array<KeyHelp, 4> kReplayKeyHelp{{
    {"Left Right", "step one refresh"},
    {"{ }", "first, last refresh"},
    {"[ ]", "step ten"},
    {"g", "go to a refresh"},
}};

Line level_label(int level, const Style& style) {
  return Line(style, fmt::format("  {} {}", level, level_name(level)), {level_hue(level), true})
      .pad_to(24);
}

Lines key_lines(std::span<const KeyHelp> keys, const Style& style) {
  Lines lines;
  for (size_t i = 0; i < keys.size(); ++i) {
    if (i % 2 == 0) lines.emplace_back(style);
    const int x = i % 2 == 0 ? 2 : 38;
    lines.back().pad_to(x).add(keys[i].first, kBold).pad_to(x + (i % 2 == 0 ? 13 : 7));
    lines.back().add(keys[i].second);
  }
  return lines;
}

template <typename Row>
Lines column_lines(std::span<const Column<Row>> columns, const Style& style) {
  Lines lines;
  for (const auto& column : columns) {
    const Line lead = Line(style, "  ").add(column.heading.title, kBold).pad_to(11);
    append(lines, wrap(style, lead, column.heading.help));
  }
  return lines;
}

}  // namespace

Body help_body(const Session& session) {
  const Style style = pane_style(session.style);
  Lines levels;
  Lines ways_down;
  for (int level = 0; level < kLevels; ++level) {
    const LevelHelp& help = kLevelHelp.at(level);
    append(levels,
           wrap(style, level_label(level, style).add(fmt::format("{:>9}  ", help.cost), kDim),
                help.pays));
    if (level > 0) append(ways_down, wrap(style, level_label(level, style), help.way_down));
  }
  append(levels, wrap(style, Line(style, "  "),
                      "Level says what kind of problem it is; impact says whether to care."));

  Lines first;
  add_section(first, "What the typical operation pays (Travis Downs's hierarchy)", levels, style);
  add_section(first, "Keys", key_lines(kKeyHelp, style), style);
  add_section(first, "Keys in a replay", key_lines(kReplayKeyHelp, style), style);
  add_section(first, "The way down", ways_down, style);

  Lines second;
  add_section(second, "Columns for processes", column_lines(process_columns(), style), style);
  add_section(second, "The TIME bar", indented({stacked_bar_legend(style)}, 2, style), style);
  add_section(second, "Columns for findings", column_lines(finding_columns(), style), style);
  add_section(second, "Columns for threads", column_lines(thread_columns(), style), style);

  Body body;
  body.text = panes(first, second, session.style);
  return body;
}

}  // namespace conclevel::tui
