#pragma once

#include <span>
#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/line.h"

// What the views call things. Nothing here is escaped yet.
namespace conclevel::view {

std::string label_of(Use use);    // "L4 context switch", "user code"
std::string label_of(Role role);  // "lock", "I/O", "idle"
Hue hue_of(Use use);
Hue hue_of(State state, std::optional<int> level);
bool is_active(Use use);  // counts as active time
double per_second(double amount, double seconds);

std::string state_title(State state, std::optional<int> level);  // "Level 4 (context switch)"
std::string title_of(const Finding& finding);                    // "lock convoy on queue_lock"
std::string mean_words(double waiters);                          // "0.04", "3.2", "140"
std::string short_id(const std::string& container);              // as container tools print it
// "pid 42, nginx.service", "pid 7 and 3 more, container 3f2a9c1d07be".
std::string identity_words(const Report& report);
std::string stall_words(const Stall& stall);
std::string counters_words(const HardwareCounters& counters);
// What was traced, for how long and at what cost, in sentences.
std::vector<std::string> provenance_words(const Report& report);
std::string rfc3339(double unix_time);  // in UTC
std::string local_time(double unix_time, const char* format);
// Cuts each qualified name to its last two parts: "Queue::push" for "shop::detail::Queue::push".
std::string shorten_names(std::string_view text);
std::string brief(const Frame& frame);     // describe(), shortened
std::string location(const Frame& frame);  // "orders.cpp:88", or else brief()
// Leaves out the empty parts.
std::string join(const std::vector<std::string>& parts, std::string_view separator);

struct LossKind {
  const char* key;
  const char* words;
  Count Losses::*count;
};
std::span<const LossKind> loss_kinds();
std::string describe_losses(const Losses& lost);  // empty if there were none

struct EventKind {
  const char* key;
  const char* noun;  // null for those that the text leaves to the evidence
  EventCount Events::*count;
};
std::span<const EventKind> event_kinds();

}  // namespace conclevel::view
