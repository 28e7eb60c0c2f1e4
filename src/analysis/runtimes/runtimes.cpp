#include "src/analysis/runtimes/runtimes.h"

#include <algorithm>

namespace conclevel {
namespace {

// Further out, a lock's function is only somebody's caller.
constexpr size_t kInnermostFrames = 10;

bool waits_in(const std::vector<std::string_view>& functions, const Stack& stack) {
  const auto inner = std::span(stack).first(std::min(stack.size(), kInnermostFrames));
  return std::ranges::any_of(inner, [&](const Frame& frame) {
    return std::ranges::any_of(functions, [&](std::string_view part) {
      return frame.function.find(part) != std::string::npos;
    });
  });
}

bool most_wait_in(const std::vector<std::string_view>& functions, const Evidence& evidence,
                  const StackWeights& stacks) {
  double votes = 0;
  for (const auto& [stack, weight] : stacks)
    votes += waits_in(functions, evidence.stacks[stack]) ? weight : -weight;
  return votes > 0;
}

}  // namespace

std::vector<const Runtime*> runtimes_of(const Evidence& evidence) {
  // The more specific first: most of them are built on glibc's locks.
  static const std::array kRuntimes{cpython_runtime(), go_runtime(),   jvm_runtime(),
                                    openmp_runtime(),  rust_runtime(), postgres_runtime(),
                                    glibc_runtime()};
  std::vector<const Runtime*> used;
  for (const Runtime& runtime : kRuntimes) {
    if (runtime.name.empty() || evidence.runtimes.contains(std::string(runtime.name))) {
      used.push_back(&runtime);
    }
  }
  return used;
}

bool known_idle(const Evidence& evidence, const StackWeights& stacks) {
  return std::ranges::any_of(runtimes_of(evidence), [&](const Runtime* runtime) {
    return most_wait_in(runtime->idle_functions, evidence, stacks);
  });
}

const KnownLock* known_lock(const Evidence& evidence, const StackWeights& stacks,
                            std::string_view name) {
  if (stacks.empty() && name.empty()) return nullptr;
  for (const Runtime* runtime : runtimes_of(evidence)) {
    for (const KnownLock& lock : runtime->locks) {
      if (!lock.symbol.empty() && name.starts_with(lock.symbol)) return &lock;
      if (most_wait_in(lock.functions, evidence, stacks)) return &lock;
    }
  }
  return nullptr;
}

}  // namespace conclevel
