#include "conclevel/view/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "conclevel/base/units.h"

namespace conclevel::view {
namespace {

constexpr std::array<LossKind, 6> kLossKinds{{
    {"records", "records (ring buffer full)", &Losses::records},
    {"calls", "system calls (table full)", &Losses::calls},
    {"sleeps", "sleeps (table full)", &Losses::sleeps},
    {"threads", "threads (too many to list)", &Losses::threads},
    {"undecoded", "samples (code unreadable)", &Losses::undecoded},
    {"thread_state", "switches (no kernel memory)", &Losses::thread_state},
}};

constexpr std::array<EventKind, 9> kEventKinds{{
    {"futex_waits", nullptr, &Events::futex_waits},
    {"futex_wakes", nullptr, &Events::futex_wakes},
    {"yields", nullptr, &Events::yields},
    {"voluntary_switches", nullptr, &Events::voluntary_switches},
    {"involuntary_switches", nullptr, &Events::involuntary_switches},
    {"forks", "fork", &Events::forks},
    {"exits", "exit", &Events::exits},
    {"execs", "exec", &Events::execs},
    {"renames", "rename", &Events::renames},
}};

int level_of_use(Use use) {
  return static_cast<int>(use) - static_cast<int>(Use::level1) + 1;
}

std::string format_time(double unix_time, const char* format, bool utc) {
  constexpr double kYear9999 = 253402300799;  // a recording may hold any number
  const auto whole = static_cast<time_t>(unix_time > 0 ? std::min(unix_time, kYear9999) : 0);
  tm parts{};
  (utc ? gmtime_r : localtime_r)(&whole, &parts);
  std::array<char, 64> text{};
  return {text.data(), strftime(text.data(), text.size(), format, &parts)};
}

}  // namespace

std::string label_of(Use use) {
  switch (use) {
    case Use::work:
      return "user code";
    case Use::kernel:
      return "other kernel work";
    case Use::polling:
      return "polling for work";
    case Use::queued:
      return "queued for a CPU";
    case Use::throttled:
      return "held by a CPU quota";
    case Use::io:
      return "waiting for I/O";
    case Use::sleep:
      return "waiting for a timer";
    case Use::idle:
      return "idle";
    case Use::unclassified:
      return "unclassified waits";
    default:
      return fmt::format("L{} {}", level_of_use(use), level_name(level_of_use(use)));
  }
}

std::string label_of(Role role) {
  if (role == Role::work) return "idle";
  return role == Role::io ? "I/O" : std::string(name_of(role));
}

Hue hue_of(Use use) {
  if (use <= Use::level5) return level_hue(level_of_use(use));
  if (use == Use::work) return Hue::level0;
  return is_active(use) ? Hue::kernel : Hue::dim;
}

Hue hue_of(State state, std::optional<int> level) {
  if (state == State::deadlock || state == State::stuck) return Hue::level5;
  return level ? level_hue(*level) : Hue::dim;
}

bool is_active(Use use) {
  return use <= Use::polling;
}

double per_second(double amount, double seconds) {
  return seconds > 0 ? amount / seconds : 0;
}

std::string state_title(State state, std::optional<int> level) {
  if (state == State::idle) return "Idle";
  if (state == State::deadlock) return "Deadlock";
  if (state == State::stuck) return "Stuck";
  if (state == State::inconclusive || !level) return "Cannot tell";
  return fmt::format("Level {} ({})", *level, level_name(*level));
}

std::string title_of(const Finding& finding) {
  const std::string_view pattern = describe(finding.pattern);
  // Nothing is "on" the objects of these: they are actions, or what the pattern itself names.
  constexpr std::array kNotOn{Pattern::yield_loop, Pattern::thread_churn, Pattern::exhausted_pool,
                              Pattern::sleep_polling, Pattern::blocked_worker};
  if (std::ranges::count(kNotOn, finding.pattern) > 0) {
    return fmt::format("{} ({})", pattern, finding.object.name);
  }
  return fmt::format("{} on {}", pattern, finding.object.name);
}

std::string mean_words(double waiters) {
  if (waiters >= 99.95) return human_count(waiters);
  return fmt::format("{:.{}f}", waiters, waiters < 0.095 ? 2 : 1);
}

std::string short_id(const std::string& container) {
  return container.substr(0, 12);
}

std::string identity_words(const Report& report) {
  const auto& [unit, container] = report.service;
  const std::string others =
      report.pids.size() > 1 ? fmt::format(" and {} more", report.pids.size() - 1) : "";
  return join({fmt::format("pid {}{}", report.pid, others), unit,
               container.empty() ? "" : "container " + short_id(container)},
              ", ");
}

std::string stall_words(const Stall& stall) {
  return fmt::format("{} on {}{}", human_duration(stall.seconds), shorten_names(stall.object.name),
                     stall.site ? " at " + location(*stall.site) : "");
}

std::string counters_words(const HardwareCounters& counters) {
  std::string text = fmt::format("{} cycles, {} instructions ({:.2f} a cycle)",
                                 human_count(counters.cycles), human_count(counters.instructions),
                                 per_second(counters.instructions, counters.cycles));
  if (counters.l1d_loads > 0) {
    text += fmt::format(", {} L1d misses in {} loads ({:.2f}%)", human_count(counters.l1d_misses),
                        human_count(counters.l1d_loads),
                        100 * per_second(counters.l1d_misses, counters.l1d_loads));
  }
  return text;
}

std::vector<std::string> provenance_words(const Report& report) {
  return {
      fmt::format("Traced {} ({}) for {}, using {:.1f}% of all CPU time.", report.comm,
                  identity_words(report), human_duration(report.seconds),
                  100 * report.overhead.share),
      report.calibrated.empty()
          ? "Operation costs are built in; `conclevel calibrate` measures this machine's."
          : fmt::format("Operation costs were calibrated on {}.", report.calibrated.substr(0, 10))};
}

std::string shorten_names(std::string_view text) {
  constexpr std::string_view kNameBytes =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_:{}~";
  std::string result;
  while (!text.empty()) {
    const size_t length = std::clamp<size_t>(text.find_first_not_of(kNameBytes), 1, text.size());
    std::string_view name = text.substr(0, length);
    text.remove_prefix(length);
    // What begins with "::" continues a name, after its template arguments.
    if (const size_t last = name.rfind("::"); last != name.npos && !name.starts_with("::")) {
      if (const size_t cut = name.rfind("::", last - 1); cut != name.npos)
        name.remove_prefix(cut + 2);
    }
    result += name;
  }
  return result;
}

std::string brief(const Frame& frame) {
  return shorten_names(describe(frame));
}

std::string location(const Frame& frame) {
  if (frame.file.empty() || frame.line == 0) return brief(frame);
  return fmt::format("{}:{}", frame.file.substr(frame.file.rfind('/') + 1), frame.line);
}

std::string rfc3339(double unix_time) {
  return format_time(unix_time, "%Y-%m-%dT%H:%M:%SZ", true);
}

std::string local_time(double unix_time, const char* format) {
  return format_time(unix_time, format, false);
}

std::string join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!text.empty() && !part.empty()) text += separator;
    text += part;
  }
  return text;
}

std::span<const LossKind> loss_kinds() {
  return kLossKinds;
}

std::string describe_losses(const Losses& lost) {
  std::vector<std::string> parts;
  for (const LossKind& kind : kLossKinds) {
    if (lost.*kind.count > 0) parts.push_back(human_count(lost.*kind.count) + " " + kind.words);
  }
  return join(parts, ", ");
}

std::span<const EventKind> event_kinds() {
  return kEventKinds;
}

}  // namespace conclevel::view
