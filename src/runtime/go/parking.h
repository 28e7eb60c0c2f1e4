#pragma once

#include "conclevel/model/snapshot.h"

namespace conclevel::runtime::go {

// What a waiting goroutine waits for, going by the code that parked it. The runtime's own numbers
// for that change between releases, and say less.
struct Parking {
  Activity activity = Activity::unknown;
  std::string_view kind;  // of the object
  // This function's first argument leads to the object. Go keeps an argument that is still needed
  // in the caller's frame. Channels are found through the goroutine instead.
  std::string_view argument_of;
  // Where in the object the goroutine is queued; 0 if nowhere. Since Go 1.26 its `sudog` says so
  // too.
  Address queue_offset = 0;
  // A function whose first argument, if it has a frame, must be the object itself.
  std::string_view witness;
};

// Its argument is the queue's address. That of any other function is the object itself.
inline constexpr std::string_view kAcquire = "runtime.semacquire1";

inline constexpr std::string_view kMutex = "sync.Mutex";
inline constexpr std::string_view kWeighted = "semaphore.Weighted";
inline constexpr std::string_view kDatabase = "sql.DB";
inline constexpr std::string_view kTransport = "http.Transport";
// The name of a Transport whose limit is waited for.
inline constexpr std::string_view kTransportLimit = "http.Transport.MaxConnsPerHost";

Parking parking_of(const Stack& stack);
// Whether it is a helper of the runtime's, which runs none of the program's code.
bool is_runtime_helper(const Stack& stack);

}  // namespace conclevel::runtime::go
