#pragma once

#include "conclevel/model/snapshot.h"

namespace conclevel::runtime::go {

// What a waiting goroutine waits for, going by the code that parked it. The runtime's own numbers
// for that change between releases, and say less.
struct Parking {
  Activity activity = Activity::unknown;
  std::string_view kind;  // of the object
  // The object lies this far before the first argument of this function. Go keeps an argument that
  // is still needed in the caller's frame. Channels are found through the goroutine instead.
  std::string_view argument_of;
  Address before = 0;
  // A function whose first argument, if it has a frame, must be the object itself.
  std::string_view witness;
};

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
