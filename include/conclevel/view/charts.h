#pragma once

#include "conclevel/model/report.h"
#include "conclevel/view/line.h"

// Figures drawn with characters. Each also reads without colour, and in ASCII.
namespace conclevel::view {

// `share` of `width` columns, padded to that width.
Line bar(double share, int width, Hue hue, const Style& style);
// Active time in one bar, costliest level first. Blank if there was none.
Line stacked_bar(const TimeSplit& time, int width, const Style& style);
Line stacked_bar_legend(const Style& style);
// The newest level is at the right.
Line sparkline(const std::vector<std::optional<int>>& history, int width, const Style& style);

// A bar for each use of thread time.
Lines time_chart(const Report& report, const Style& style);
std::string bucket_label(size_t bucket);  // "< 16 us"
// From the first bucket with a wait in it to the last.
std::vector<size_t> used_buckets(const WaitStats& waits);
Lines wait_histogram(const WaitStats& waits, const Style& style);
// The 64 bytes of a cache line, a row for each thread.
Lines line_picture(const std::vector<LineUse>& uses, const Style& style);

}  // namespace conclevel::view
