#include "conclevel/base/units.h"

#include <fmt/format.h>

#include <array>

namespace conclevel {
namespace {

// Two or three digits, in the largest unit that keeps them. Units are a thousand apart.
template <size_t N>
std::string scaled(double value, const std::array<const char*, N>& units) {
  size_t unit = 0;
  for (; unit + 1 < N && value >= 999.5; ++unit) value /= 1000;
  return fmt::format("{:.{}f}{}", value, value < 9.95 ? 1 : 0, units[unit]);
}

}  // namespace

std::string human_count(double count) {
  if (count < 999.5) return fmt::format("{:.0f}", count);
  return scaled(count, std::array{"", "k", "M", "G"});
}

std::string human_duration(double seconds) {
  return scaled(seconds * 1e9, std::array{" ns", " us", " ms", " s"});
}

std::string human_share(double share) {
  const double percent = share * 100;
  return fmt::format("{:.{}f}%", percent, percent >= 0.05 && percent < 0.95 ? 1 : 0);
}

std::string counted(double count, const std::string& noun) {
  const std::string figure = human_count(count);
  return fmt::format("{} {}{}", figure, noun, figure == "1" ? "" : "s");
}

}  // namespace conclevel
