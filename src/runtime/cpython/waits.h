#pragma once

#include "src/runtime/cpython/walker.h"

// What a sleep is for, going by the library code that it is in. A Condition makes a new lock for
// each wait, so only frames tell a Queue, an Event or a Semaphore from a contended lock.
namespace conclevel::runtime::cpython {

// Names of objects, by which the runtime's KnownWaits find them again.
constexpr std::string_view kGilName = "the GIL";
constexpr std::string_view kSqlalchemyPool = "SQLAlchemy's connection pool";
constexpr std::string_view kUrllib3Pool = "urllib3's connection pool";
constexpr std::string_view kPsycopgPool = "psycopg's connection pool";
constexpr std::string_view kRedisPool = "redis-py's connection pool";

struct LibraryWait {
  Activity activity = Activity::unknown;
  Address object = 0;     // the `self` of the method that says so
  std::string_view name;  // of that object, if it has a well-known one
};
// Empty if the innermost frame is no known way to wait.
std::optional<LibraryWait> library_wait(const Walk& walk, const OpenWait& wait);

// What the system call alone says.
Activity activity_of_call(const OpenWait& wait);

}  // namespace conclevel::runtime::cpython
