// What the runtimes make of a stack.
#include <fnmatch.h>

#include <algorithm>

#include "conclevel/runtime/runtime.h"

namespace conclevel::runtime {
namespace {

// An application's frames are all its own. Further out than this, a lock's function is only
// somebody's caller.
constexpr size_t kApplicationFrames = 10;

// Where projects of any language keep other people's code.
bool is_vendored(const Frame& frame) {
  static const Names kFolders{"*/vendor/*",       "vendor/*",     "*/third_party/*",
                              "third_party/*",    "*/3rdparty/*", "*/_deps/*",
                              "*/node_modules/*", "*/.conan*/*",  "*/vcpkg_installed/*"};
  return matches(kFolders, frame.file);
}

// A runtime's function names a wait only if the wait is its doing. Beyond the user's own frame it
// has merely called the user's code, and a function of the user's that has its name is not it.
bool waits_in(const Runtime& runtime, const Names& functions, const Stack& stack) {
  for (size_t depth = 0; depth < stack.size(); ++depth) {
    const Frame& frame = stack[depth];
    if (runtime.application ? depth == kApplicationFrames : !frame.library) break;
    if (matches(functions, frame.function)) return true;
  }
  return false;
}

// The file whose code asked the C library to wait.
std::string_view calling_module(const Stack& stack) {
  const auto caller = std::ranges::find_if(
      stack, [&](const Frame& frame) { return frame.module != stack.front().module; });
  return caller == stack.end() ? std::string_view() : caller->module;
}

}  // namespace

bool matches(const Names& names, std::string_view name) {
  return !name.empty() && std::ranges::any_of(names, [&](std::string_view pattern) {
    const size_t star = pattern.find('*');
    if (star == std::string_view::npos) return name == pattern;
    // Most names fail here, without the copies that fnmatch needs.
    return name.starts_with(pattern.substr(0, star)) &&
           fnmatch(std::string(pattern).c_str(), std::string(name).c_str(), FNM_NOESCAPE) == 0;
  });
}

bool has_function(const Stack& stack, const Names& functions) {
  return std::ranges::any_of(stack,
                             [&](const Frame& at) { return matches(functions, at.function); });
}

void mark_library_frames(const Runtimes& runtimes, Stack& stack) {
  for (Frame& frame : stack) {
    frame.library = frame.library || is_vendored(frame) ||
                    std::ranges::any_of(runtimes, [&](const Runtime* runtime) {
                      return (!runtime->application && matches(runtime->files, frame.module)) ||
                             (runtime->is_library && runtime->is_library(frame));
                    });
  }
}

const KnownWait* known_wait(const Runtimes& runtimes, const Stack& stack, std::string_view symbol) {
  for (const Runtime* runtime : runtimes) {
    for (const KnownWait& wait : runtime->waits) {
      const bool by_function = waits_in(*runtime, wait.functions, stack) &&
                               (wait.through.empty() || has_function(stack, wait.through));
      if (matches(wait.symbols, symbol) || by_function ||
          matches(wait.modules, calling_module(stack))) {
        return &wait;
      }
    }
  }
  return nullptr;
}

const KnownWait* guessed_wait(const Runtimes& runtimes, std::string_view symbol) {
  for (const Runtime* runtime : runtimes) {
    for (const KnownWait& wait : runtime->waits) {
      if (matches(wait.guesses, symbol)) return &wait;
    }
  }
  return nullptr;
}

std::uint32_t lock_value_of(const Runtimes& runtimes) {
  for (const Runtime* runtime : runtimes) {
    if (runtime->lock_value != 0) return runtime->lock_value;
  }
  return 0;
}

const Scheduler* scheduler_running(const Runtimes& runtimes, const Stack& stack) {
  for (const Runtime* runtime : runtimes) {
    const auto& scheduler = runtime->scheduler;
    if (scheduler && has_function(stack, scheduler->task_functions) &&
        !has_function(stack, scheduler->except_functions)) {
      return &*scheduler;
    }
  }
  return nullptr;
}

}  // namespace conclevel::runtime
