#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "conclevel/model/basics.h"

namespace conclevel::target {

// /proc/PID/stat
struct StatFields {
  std::string name;
  Pid parent = 0;
  bool kernel_thread = false;
  bool exited = false;  // this thread has; others may run on
  long threads = 0;     // counts a main thread that has exited
};
std::optional<StatFields> parse_stat(std::string_view text);

// /proc/PID/status
struct StatusFields {
  Pid process = 0;
  Pid innermost_pid = 0;
  std::uint32_t file_uid = 0;  // who owns the files that it makes
};
std::optional<StatusFields> parse_status(std::string_view text);

// The first line of /proc/stat, in clock ticks.
struct MachineTicks {
  std::uint64_t busy = 0;
  std::uint64_t stolen = 0;
};
std::optional<MachineTicks> parse_machine_ticks(std::string_view text);

}  // namespace conclevel::target
