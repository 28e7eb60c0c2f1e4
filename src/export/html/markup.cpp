#include "src/export/html/markup.h"

#include <algorithm>
#include <cmath>

#include "conclevel/view/escape.h"

namespace conclevel::html {

std::string inserted(std::string_view text) {
  constexpr std::string_view kSpecial = "<>&\"'";
  std::string safe;
  for (const char byte : escape(text)) {
    if (kSpecial.find(byte) == std::string_view::npos) {
      safe += byte;
    } else {
      safe += fmt::format("&#{};", static_cast<int>(byte));
    }
  }
  return safe;
}

std::string inserted(double number) {
  return fmt::format("{}", std::isfinite(number) ? std::round(number * 100) / 100 : 0);
}

double percent(double part, double whole) {
  return part > 0 && whole > 0 ? std::min(100 * part / whole, 100.0) : 0;
}

}  // namespace conclevel::html
