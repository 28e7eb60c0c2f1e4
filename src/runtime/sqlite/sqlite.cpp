#include "src/runtime/runtimes.h"

namespace conclevel::runtime {

// Its inner functions are exported, so they have names in a stripped library too.
Runtime sqlite_runtime() {
  return {.name = "sqlite",
          .files = {"libsqlite3.so*"},
          .detect = [](Target& target) { return program_defines(target, "sqlite3_open"); },
          .is_library = [](const Frame& frame) { return matches({"*sqlite3.c"}, frame.file); },
          .waits = {{.role = Role::poll,
                     .functions = {"sqliteDefaultBusyCallback", "sqlite3InvokeBusyHandler"},
                     .title = "SQLite's busy handler",
                     .advice =
                         "SQLite has one writer at a time, and the others sleep and try again. "
                         "Send the writes through one connection, or take a mutex of your own "
                         "around them, and keep transactions short. WAL mode lets readers through.",
                     .call = Call::sleep},
                    {.functions = {"sqlite3Malloc", "sqlite3_free", "sqlite3Realloc"},
                     .title = "SQLite's lock on its memory statistics",
                     .advice = "SQLite takes one mutex for each allocation, to count its memory. "
                               "Turn that off with sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0); "
                               "sqlite3_memory_used() and the heap limits then stop working.",
                     .single = true}}};
}

}  // namespace conclevel::runtime
