#include "conclevel/view/style.h"

#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>

namespace conclevel {
namespace {

const char* variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool locale_is_utf8() {
  for (const char* name : {"LC_ALL", "LC_CTYPE", "LANG"}) {
    const char* value = variable(name);
    if (*value != 0) return strcasestr(value, "utf-8") || strcasestr(value, "utf8");
  }
  return false;
}

}  // namespace

Style style_for(int fd) {
  Style style;
  style.unicode = locale_is_utf8();
  if (isatty(fd) == 0) return style;
  const std::string_view term = variable("TERM");
  style.colour = !term.empty() && term != "dumb" && *variable("NO_COLOR") == 0;
  winsize size{};
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    style.width = std::clamp<int>(size.ws_col, 60, 100);
  }
  return style;
}

}  // namespace conclevel
