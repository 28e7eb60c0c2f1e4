#include "src/runtime/go/parking.h"

#include <algorithm>

#include "conclevel/runtime/runtime.h"

namespace conclevel::runtime::go {
namespace {

constexpr std::string_view kRWMutex = "sync.RWMutex";
constexpr std::string_view kOldSlowLock = "sync.(*Mutex).lockSlow";
constexpr std::string_view kSlowLock = "internal/sync.(*Mutex).lockSlow";

struct ParkingRule {
  Names inner;    // one of the runtime's frames at the top of the stack
  Names callers;  // the first frame after them; any if empty
  Parking parking;
};

// The first that matches holds. The semaphores' offsets have not changed since Go 1.18.
const std::vector<ParkingRule>& parking_rules() {
  static const std::vector<ParkingRule> kRules{
      {{"runtime.gcAssistAlloc", "runtime.gcStart", "runtime.gcMarkDone", "runtime.gcWaitOnMark",
        "runtime.stopTheWorld*"},
       {},
       {Activity::paused}},
      {{kAcquire}, {kSlowLock}, {Activity::lock, kMutex, kAcquire, 4, kSlowLock}},
      {{kAcquire}, {kOldSlowLock}, {Activity::lock, kMutex, kAcquire, 4, kOldSlowLock}},
      {{kAcquire}, {"sync.(*RWMutex).Lock"}, {Activity::lock, kRWMutex, kAcquire, 8}},
      {{kAcquire}, {"sync.(*RWMutex).RLock"}, {Activity::lock, kRWMutex, kAcquire, 12}},
      {{kAcquire}, {"sync.(*WaitGroup).Wait"}, {Activity::join, "sync.WaitGroup", kAcquire, 8}},
      {{kAcquire}, {"internal/poll.(*fdMutex).rwlock"}, {Activity::io}},
      // No frame keeps the Cond in a fixed place, so it is known only since Go 1.26.
      {{"sync.runtime_notifyListWait"}, {}, {Activity::condition, "sync.Cond", "", 16}},
      {{"runtime.selectgo"},
       {"golang.org/x/sync/semaphore.(*Weighted).Acquire"},
       {Activity::permit, kWeighted, "golang.org/x/sync/semaphore.(*Weighted).Acquire"}},
      {{"runtime.selectgo"},
       {"database/sql.(*DB).conn"},
       {Activity::permit, kDatabase, "database/sql.(*DB).conn"}},
      {{"runtime.selectgo"},
       {"net/http.(*Transport).getConn"},
       {Activity::permit, kTransport, "net/http.(*Transport).getConn"}},
      // These wait for another goroutine to hear from a server.
      {{"runtime.selectgo"},
       {"net/http.(*persistConn).roundTrip", "net/http.(*http2ClientConn).*ound*rip*",
        "net.(*Resolver).lookupIPAddr"},
       {Activity::io}},
      {{"runtime.netpollblock"}, {}, {Activity::io}},
      {{"runtime.chansend"}, {}, {Activity::send}},
      {{"runtime.chanrecv"}, {}, {Activity::receive}},
      {{"runtime.selectgo"}, {}, {Activity::select}},
      {{"runtime.block", "runtime.coro*"}, {}, {Activity::idle}},
      {{"runtime.gopark"}, {"time.Sleep"}, {Activity::timer}},
  };
  return kRules;
}

}  // namespace

bool is_runtime_helper(const Stack& stack) {
  static const Names kOwn{"runtime.*", "os/signal.*", "unique.*"};
  return std::ranges::all_of(stack, [](const Frame& at) { return matches(kOwn, at.function); });
}

Parking parking_of(const Stack& stack) {
  static const Names kInner{"runtime.*", "*.runtime_*"};
  if (is_runtime_helper(stack)) return {Activity::idle};
  const auto caller = std::ranges::find_if(
      stack, [](const Frame& at) { return !at.library || !matches(kInner, at.function); });
  if (caller == stack.end()) return {};
  const Stack inner(stack.begin(), caller);
  for (const ParkingRule& rule : parking_rules()) {
    if (!has_function(inner, rule.inner)) continue;
    if (!rule.callers.empty() && !matches(rule.callers, caller->function)) continue;
    Parking parking = rule.parking;
    // Writers queue on a Mutex at the start of an RWMutex.
    const Stack own(caller, std::ranges::find(caller, stack.end(), false, &Frame::library));
    if (parking.kind == kMutex && has_function(own, {"sync.(*RWMutex).Lock"})) {
      parking.kind = kRWMutex;
    }
    return parking;
  }
  return {};
}

}  // namespace conclevel::runtime::go
