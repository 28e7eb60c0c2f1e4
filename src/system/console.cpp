#include "conclevel/system/console.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "conclevel/system/output_file.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/style.h"

namespace conclevel {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";
constexpr int kProgressCells = 20;

bool can_rewrite_lines() {
  const char* term = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && term != nullptr && std::string_view(term) != "dumb";
}

int terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

void print_output(std::string_view text) {
  if (!write_all(STDOUT_FILENO, text)) throw write_error("standard output");
}

void print_output(std::string_view text, const std::function<bool()>& give_up) {
  constexpr int kAskEveryMs = 200;
  while (!text.empty()) {
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    if (poll(&output, 1, kAskEveryMs) > 0) {
      const std::string_view piece = text.substr(0, PIPE_BUF);  // as much as is sure to fit
      print_output(piece);
      text.remove_prefix(piece.size());
    } else if (give_up()) {
      return;
    }
  }
}

void print_message(std::string_view message) {
  write_all(STDERR_FILENO,
            fmt::format("conclevel: {}\n", escape(message, style_for(STDERR_FILENO).unicode)));
}

void reserve_standard_streams() {
  for (int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // It gets the lowest free number, can be neither read nor written, and closes on exec.
    if (fcntl(fd, F_GETFD) < 0 && open("/", O_PATH | O_CLOEXEC) != fd) {
      throw errno_error("cannot reserve a closed standard stream");
    }
  }
}

ProgressLine::ProgressLine() : terminal_(can_rewrite_lines()) {}

void ProgressLine::show(double fraction, const std::string& text) {
  if (!terminal_ || tcgetpgrp(STDERR_FILENO) != getpgrp()) return;
  const auto filled = static_cast<size_t>(std::clamp(fraction, 0.0, 1.0) * kProgressCells);
  const std::string line =
      fmt::format("[{:<{}}] {}", std::string(filled, '#'), kProgressCells, escape(text, false));
  if (line == shown_) return;
  shown_ = line;
  // A line that wraps could not be erased.
  write_all(STDERR_FILENO,
            fmt::format("{}{}", kEraseLine, prefix_within(line, terminal_columns() - 1)));
}

void ProgressLine::clear() {
  if (!shown_.empty()) write_all(STDERR_FILENO, kEraseLine);
  shown_.clear();
}

}  // namespace conclevel
