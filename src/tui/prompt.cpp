#include "src/tui/prompt.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

namespace conclevel::tui {
namespace {

constexpr double kShortestInterval = 0.1;
constexpr double kLongestInterval = 3600;
constexpr size_t kLongestInput = 64;
constexpr int kControlU = 0x15;

std::optional<double> number_within(const std::string& text, double low, double high) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const bool whole = error == std::errc{} && end == text.data() + text.size();
  return whole && number >= low && number <= high ? std::optional(number) : std::nullopt;
}

void accept_input(Session& session) {
  if (session.input.empty()) return;
  if (session.prompt == Prompt::interval) {
    if (const auto seconds = number_within(session.input, kShortestInterval, kLongestInterval)) {
      session.interval = *seconds;
    } else {
      session.notice = fmt::format("The interval must be a number of seconds from {:g} to {:g}.",
                                   kShortestInterval, kLongestInterval);
    }
  } else if (session.prompt == Prompt::position) {
    const auto number = number_within(session.input, 1, session.recorded);
    if (number && *number == std::floor(*number)) {
      session.position = static_cast<size_t>(*number) - 1;
      session.paused = true;
    } else {
      session.notice = fmt::format("The recording has refreshes 1 to {}.", session.recorded);
    }
  }
}

void erase_character(std::string& text) {
  while (!text.empty() && (text.back() & 0xc0) == 0x80) text.pop_back();
  if (!text.empty()) text.pop_back();
}

}  // namespace

void open_prompt(Session& session, Prompt prompt) {
  session.prompt = prompt;
  session.input = prompt == Prompt::filter ? session.cursor().filter : "";
}

bool press_in_prompt(Session& session, Key key) {
  if (key.kind == Key::escape || (key.kind == Key::character && key.value == kControlU)) {
    session.input.clear();
  } else if (key.kind == Key::backspace) {
    erase_character(session.input);
  } else if (key.kind == Key::character) {
    const auto byte = static_cast<unsigned char>(key.value);
    if (byte >= ' ' && session.input.size() < kLongestInput)
      session.input += static_cast<char>(byte);
  } else if (key.kind == Key::enter) {
    accept_input(session);
  } else {
    return key.kind != Key::up && key.kind != Key::down;
  }
  if (session.prompt == Prompt::filter) session.cursor().filter = session.input;
  if (key.kind == Key::enter || key.kind == Key::escape) session.prompt = Prompt::none;
  return true;
}

}  // namespace conclevel::tui
