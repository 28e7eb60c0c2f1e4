#include "src/target/text/status.h"

#include <array>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

std::string_view last_column(std::string_view row) {
  return row.substr(row.rfind('\t') + 1);
}

}  // namespace

std::optional<StatFields> parse_stat(std::string_view text) {
  // The name may hold spaces, brackets and newlines, but nothing after it does.
  const size_t open = text.find('(');
  const size_t close = text.rfind(')');
  if (close == std::string_view::npos || open > close) return std::nullopt;
  std::string_view rest = text.substr(close + 1);
  std::array<std::string_view, 21> field;  // numbered as in proc(5)
  for (size_t i = 3; i < field.size(); ++i) field[i] = take_word(rest);

  const auto parent = to_number<Pid>(field[4]);
  const auto flags = to_number<std::uint64_t>(field[9]);
  const auto threads = to_number<long>(field[20]);
  if (!parent || !flags || !threads) return std::nullopt;
  constexpr std::uint64_t kKernelThread = 0x00200000;  // PF_KTHREAD
  return StatFields{.name = std::string(text.substr(open + 1, close - open - 1)),
                    .parent = *parent,
                    .kernel_thread = (*flags & kKernelThread) != 0,
                    .exited = field[3] == "Z" || field[3] == "X",
                    .threads = *threads};
}

std::optional<StatusFields> parse_status(std::string_view text) {
  const auto process = to_number<Pid>(value_after(text, "Tgid:"));
  const auto uid = to_number<std::uint32_t>(last_column(value_after(text, "Uid:")));
  if (!process || !uid) return std::nullopt;
  const auto innermost = to_number<Pid>(last_column(value_after(text, "NStgid:")));
  return StatusFields{*process, innermost.value_or(*process), *uid};
}

std::optional<MachineTicks> parse_machine_ticks(std::string_view text) {
  enum Column { user, nice, system, idle, iowait, irq, softirq, steal, columns };
  std::string_view row = take_until(text, '\n');
  if (take_word(row) != "cpu") return std::nullopt;
  std::array<std::uint64_t, columns> ticks{};
  for (std::uint64_t& column : ticks) {
    const auto number = to_number<std::uint64_t>(take_word(row));
    if (!number) return std::nullopt;
    column = *number;
  }
  return MachineTicks{ticks[user] + ticks[nice] + ticks[system] + ticks[irq] + ticks[softirq],
                      ticks[steal]};
}

}  // namespace conclevel::target
