#include <algorithm>

#include "src/runtime/runtimes.h"

namespace conclevel::runtime {
namespace {

bool is_go_program(Target& target) {
  return std::ranges::any_of(target.files(), [&](const LoadedFile& file) {
    return file.program &&
           (target.section(file, ".go.buildinfo") || target.section(file, ".gopclntab"));
  });
}

}  // namespace

// A goroutine that waits is parked by the runtime, and its thread runs another. So a sync.Mutex has
// no futex.
Runtime go_runtime() {
  return {
      .name = "go",
      .detect = is_go_program,
      .waits = {{.functions = {"sync.(*Mutex)*", "sync.(*RWMutex)*", "internal/sync.(*Mutex)*",
                               "runtime.lock2"}},
                {.role = Role::work, .functions = {"runtime.notesleep", "runtime.notetsleep*"}}},
      .blind_spot =
          "Waits between goroutines could not be seen: only their CPU time shows "
          "here. Go's own mutex and block profiles measure the waiting."};
}

}  // namespace conclevel::runtime
