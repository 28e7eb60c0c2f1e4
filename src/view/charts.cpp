#include "conclevel/view/charts.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "conclevel/base/units.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

// Active uses in the order that they are drawn, with the character that stands in for colour.
constexpr std::array<std::pair<Use, const char*>, 8> kActiveUses{{
    {Use::level5, "5"},
    {Use::level4, "4"},
    {Use::level3, "3"},
    {Use::level2, "2"},
    {Use::level1, "1"},
    {Use::work, "="},
    {Use::kernel, "-"},
    {Use::polling, "-"},
}};

bool draws_blocks(const Style& style) {
  return style.colour && style.unicode;
}

int cells(double share, int width) {
  return share > 0 ? static_cast<int>(std::lround(std::min(share, 1.0) * width)) : 0;
}

// Waiting is drawn to the scale of active time, so a large idle pool runs off the end.
Line waiting_bar(double share, int width, const Style& style) {
  const bool beyond = share > 1.005;
  Line line(style);
  line.repeat(style.unicode ? "·" : ".", cells(share, width) - (beyond ? 1 : 0), kDim);
  return line.add(beyond ? ">" : "", kDim).pad_to(width);
}

}  // namespace

Line bar(double share, int width, Hue hue, const Style& style) {
  const int length = std::max(cells(share, width), share > 0 ? 1 : 0);
  return Line(style).repeat(style.unicode ? "■" : "#", length, {hue}).pad_to(width);
}

Line stacked_bar(const TimeSplit& time, int width, const Style& style) {
  Line line(style);
  const double total = time.active();
  double sum = 0;
  for (const auto& [use, glyph] : kActiveUses) {
    sum += time[use];
    line.repeat(draws_blocks(style) ? "■" : glyph,
                cells(per_second(sum, total), width) - line.width(), {hue_of(use)});
  }
  return line;
}

Line stacked_bar_legend(const Style& style) {
  const bool blocks = draws_blocks(style);
  Line line(style);
  for (int level = 1; level < kLevels; ++level) {
    line.add(blocks ? "■" : std::to_string(level), {level_hue(level)});
  }
  line.add(" levels 1 to 5  ").add(blocks ? "■" : "=", {hue_of(Use::work)}).add(" user code  ");
  return line.add(blocks ? "■" : "-", {hue_of(Use::kernel)}).add(" other kernel work, polling");
}

Line sparkline(const std::vector<std::optional<int>>& history, int width, const Style& style) {
  constexpr std::array<const char*, kLevels> kHeights{"▁", "▂", "▃", "▄", "▆", "▇"};
  Line line(style);
  const size_t shown = std::min<size_t>(history.size(), std::max(width, 0));
  for (const auto& level : std::span(history).last(shown)) {
    if (!level) {
      line.add(style.unicode ? "·" : ".", kDim);
    } else {
      line.add(style.unicode ? kHeights.at(*level) : std::to_string(*level), {level_hue(*level)});
    }
  }
  return line.align_right(width);
}

Lines time_chart(const Report& report, const Style& style) {
  constexpr double kSmallest = 0.005;
  const TimeSplit& time = report.time;
  const double active = time.active();
  const bool busy = report.impact.has_value() && active > 0;
  const double scale = busy ? active : time.total();
  const int width = std::clamp(style.width - 41, 4, 60);

  Lines lines;
  const auto add_row = [&](Use use) {
    const double share = per_second(time[use], scale);
    if (share < kSmallest) return;
    Line line(style, "  " + label_of(use), is_active(use) ? Ink{} : kDim);
    line.pad_to(24).add(is_active(use) ? bar(share, width, hue_of(use), style)
                                       : waiting_bar(share, width, style));
    line.add(fmt::format(" {:>8}", human_duration(time[use])), kDim);
    if (is_active(use) || !busy) line.add(fmt::format(" {:>5}", human_share(share)));
    lines.push_back(line);
  };
  for (const auto& [use, glyph] : kActiveUses) add_row(use);
  for (size_t i = 0; i < kUses; ++i) {
    if (!is_active(static_cast<Use>(i))) add_row(static_cast<Use>(i));
  }
  return lines;
}

std::string bucket_label(size_t bucket) {
  if (bucket + 1 == kWaitBuckets) return ">= " + human_duration(wait_bucket_end(bucket - 1));
  return "< " + human_duration(wait_bucket_end(bucket));
}

std::vector<size_t> used_buckets(const WaitStats& waits) {
  std::vector<size_t> buckets;
  for (size_t bucket = 0; bucket < kWaitBuckets; ++bucket) {
    if (!buckets.empty() || waits.histogram.at(bucket) > 0) buckets.push_back(bucket);
  }
  while (!buckets.empty() && !(waits.histogram.at(buckets.back()) > 0)) buckets.pop_back();
  return buckets;
}

Lines wait_histogram(const WaitStats& waits, const Style& style) {
  const auto& counts = waits.histogram;
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  const double tallest = *std::max_element(counts.begin(), counts.end());
  Lines lines;
  const int width = std::clamp(style.width - 28, 4, 60);
  for (const size_t bucket : used_buckets(waits)) {
    const double count = counts.at(bucket);
    Line line(style, fmt::format("{:>11}  ", bucket_label(bucket)));
    line.add(bar(count / tallest, width, Hue::accent, style));
    if (count > 0) {
      line.add(fmt::format(" {:>6}", human_count(count)), kDim);
      line.add(fmt::format(" {:>5}", human_share(count / total)));
    }
    lines.push_back(line);
  }
  return lines;
}

Lines line_picture(const std::vector<LineUse>& uses, const Style& style) {
  constexpr int kBytes = kCacheLine;
  constexpr int kMargin = 12;
  std::map<Pid, std::string> rows;
  for (const LineUse& use : uses) {
    std::string& row = rows.try_emplace(use.tid, kBytes, '.').first->second;
    const int first = std::clamp(use.offset, 0, kBytes);
    for (int i = first; i < kBytes && i - first < std::max(use.size, 1); ++i) {
      if (row[i] != 'W') row[i] = use.writes ? 'W' : 'r';
    }
  }
  if (rows.empty()) return {};

  Line ruler(style, "  byte", kDim);
  for (int i = 0; i < kBytes; i += 8) ruler.pad_to(kMargin + i).add(std::to_string(i), kDim);
  Lines lines{ruler};
  for (const auto& [tid, row] : rows) {
    Line line(style, fmt::format("  {}", tid));
    line.pad_to(kMargin);
    for (const char& mark : row) {
      line.add({&mark, 1}, mark == '.' ? kDim : Ink{mark == 'W' ? Hue::level2 : Hue::accent, true});
    }
    lines.push_back(line);
  }
  return lines;
}

}  // namespace conclevel::view
