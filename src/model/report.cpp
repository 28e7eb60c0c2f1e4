#include "conclevel/model/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace conclevel {
namespace {

struct PatternWords {
  std::string_view name;
  std::string_view description;
};

// In the order of the enumeration.
constexpr auto kPatternWords = std::to_array<PatternWords>({
    {"uncontended-atomic", "uncontended atomics"},
    {"true-sharing", "true sharing"},
    {"false-sharing", "false sharing"},
    {"contended-lock", "a contended lock"},
    {"syscall-per-op", "a system call per operation"},
    {"yield-loop", "a yield loop"},
    {"lock-convoy", "lock convoy"},
    {"thundering-herd", "thundering herd"},
    {"handoff", "hand-offs of tiny work items"},
    {"thread-churn", "a thread per tiny task"},
    {"preempted-spin", "spinning for a preempted thread"},
    {"blocked-holder", "a blocked lock holder"},
    {"deadlock", "deadlock"},
    {"stuck-lock", "a wait that does not end"},
    {"long-section", "a long critical section"},
    {"exhausted-pool", "an exhausted pool"},
    {"sleep-polling", "polling with sleeps"},
    {"blocked-worker", "a blocked worker"},
});
static_assert(kPatternWords.size() == static_cast<size_t>(Pattern::count));

template <typename Enum, typename... Names>
std::string_view pick(Enum value, Names... names) {
  return std::array{names...}.at(static_cast<size_t>(value));
}

}  // namespace

double TimeSplit::total() const {
  return std::accumulate(seconds.begin(), seconds.end(), 0.0);
}

double TimeSplit::lost() const {
  return std::accumulate(seconds.begin(), seconds.begin() + static_cast<size_t>(Use::work), 0.0);
}

double TimeSplit::active() const {
  return lost() + (*this)[Use::work] + (*this)[Use::kernel] + (*this)[Use::polling];
}

const Finding* culprit_of(const Report& report) {
  const auto found = std::ranges::find_if(report.findings, [&](const Finding& finding) {
    if (report.state == State::deadlock) return finding.pattern == Pattern::deadlock;
    if (report.state == State::stuck) return finding.pattern == Pattern::stuck_lock;
    return finding.level == report.level;
  });
  return found == report.findings.end() ? nullptr : &*found;
}

bool is_known(const Frame& site) {
  return !site.function.empty() || site.offset != 0;
}

std::string_view name_of(State state) {
  return pick(state, "classified", "idle", "deadlock", "stuck", "inconclusive");
}

std::string_view name_of(Confidence confidence) {
  return pick(confidence, "low", "medium", "high");
}

std::string_view name_of(Pattern pattern) {
  return kPatternWords.at(static_cast<size_t>(pattern)).name;
}

std::string_view name_of(Use use) {
  return pick(use, "level1", "level2", "level3", "level4", "level5", "work", "kernel", "polling",
              "queued", "throttled", "io", "sleep", "idle", "unclassified");
}

std::string_view name_of(Role role) {
  return pick(role, "lock", "pool", "queue", "barrier", "poll", "io", "timer", "work", "unknown");
}

std::string_view name_of(Limit limit) {
  return pick(limit, "lock", "pool", "thread", "imbalance", "polling", "overhead", "cpu", "quota",
              "io", "demand", "unknown");
}

std::string_view name_of(Language language) {
  return pick(language, "native", "go", "java", "python");
}

std::string_view name_of(WaitGraph::Kind kind) {
  return pick(kind, "tasks", "lock", "pool", "device", "timer", "process", "cpu", "outside");
}

std::string_view level_name(int level) {
  return pick(level, "vanilla", "uncontended atomic", "contended line", "system call",
              "context switch", "catastrophe");
}

std::string_view describe(Pattern pattern) {
  return kPatternWords.at(static_cast<size_t>(pattern)).description;
}

const Frame* own_frame(const Stack& stack) {
  if (stack.empty()) return nullptr;
  const auto own = std::ranges::find(stack, false, &Frame::library);
  if (own != stack.end()) return &*own;
  // Every wait ends in the C library, so its caller says more.
  const auto caller = std::ranges::find_if(stack, [&](const Frame& frame) {
    const bool in_libc = frame.module.starts_with("libc.") || frame.module.starts_with("ld-musl");
    return !in_libc && !frame.function.empty();
  });
  return caller == stack.end() ? &stack.front() : &*caller;
}

std::string describe(const Frame& frame) {
  std::string name = frame.function;
  if (name.empty()) {
    name = fmt::format("{}{}{:#x}", frame.module, frame.module.empty() ? "" : "+", frame.offset);
  }
  if (frame.file.empty()) return name;
  const std::string file = frame.file.substr(frame.file.rfind('/') + 1);
  return frame.line == 0 ? fmt::format("{} ({})", name, file)
                         : fmt::format("{} ({}:{})", name, file, frame.line);
}

}  // namespace conclevel
