#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// The GIL is a flag under a mutex and a condition variable. A thread that wants it waits 5 ms, the
// switch interval, and only then asks the holder to let go. Up to 3.11 it is part of _PyRuntime,
// and later of the main interpreter's state, which is too.
Runtime cpython_runtime() {
  return {.name = "cpython",
          .files = {"libpython*", "python3*"},
          .waits = {{.functions = {"take_gil", "drop_gil"},
                     .symbols = {"_PyRuntime*"},
                     .title = "the GIL",
                     .advice = "Only one thread runs Python at a time. Move the computing to "
                               "another process, or to code that releases the GIL. A lower "
                               "sys.setswitchinterval() shortens each stall.",
                     .single = true,
                     .waits_by_timeout = true}}};
}

}  // namespace conclevel::runtime
