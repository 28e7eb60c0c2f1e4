#include "src/runtime/cpython/waits.h"

#include <algorithm>

#include "conclevel/runtime/runtime.h"

namespace conclevel::runtime::cpython {
namespace {

// Functions go without their class, which a code object knows only from 3.11.
struct WaitRule {
  std::string_view module;
  Names functions;
  Activity activity = Activity::unknown;  // unknown: it only passes a wait on to its caller
  std::string_view name;
};

const WaitRule* rule_for(const Code& code) {
  using enum Activity;
  static const std::vector<WaitRule> kRules{
      {"threading", {"wait"}, condition},  // of a Condition or an Event
      {"threading", {"wait_for"}},
      {"threading", {"acquire"}, permit},
      {"threading", {"_wait", "_enter"}, join},  // a Barrier
      {"threading", {"join", "_wait_for_tstate_lock", "_shutdown"}, join},
      {"queue", {"get"}, receive},
      {"queue", {"put"}, send},
      {"queue", {"join"}, join},
      {"concurrent.futures._base", {"result", "exception"}, condition},
      {"concurrent.futures.thread", {"_worker"}, idle},
      {"concurrent.futures.process", {"_process_worker", "wait_result_broken_or_wakeup"}, idle},
      {"multiprocessing.synchronize", {"__enter__"}},
      {"multiprocessing.synchronize", {"wait"}, condition},
      {"multiprocessing.connection", {"recv", "*recv_bytes", "_recv", "wait", "poll", "_poll"}},
      {"multiprocessing.queues", {"get"}, receive},
      {"multiprocessing.queues", {"_feed"}, idle},
      {"multiprocessing.pool", {"worker", "_handle_*", "_wait_for_updates"}, idle},
      {"selectors", {"select"}},
      {"asyncio.base_events", {"_run_once"}, idle},
      {"socketserver", {"serve_forever"}, idle},
      // These park a thread on a Lock that they have taken twice.
      {"trio._core._thread_cache", {"_work"}, idle},
      {"gevent._threading", {"acquire_with_timeout", "wait", "get"}, idle},
      {"sqlalchemy.util.queue", {"get"}},
      {"sqlalchemy.pool.impl", {"_do_get"}, permit, kSqlalchemyPool},
      {"urllib3.connectionpool", {"_get_conn"}, permit, kUrllib3Pool},
      {"psycopg_pool.pool", {"wait", "_getconn_*"}},
      {"psycopg_pool.pool", {"getconn"}, permit, kPsycopgPool},
      {"redis.connection", {"get_connection"}, permit, kRedisPool},
  };
  if (code.module.empty()) return nullptr;
  const auto found = std::ranges::find_if(kRules, [&](const WaitRule& rule) {
    return rule.module == code.module && matches(rule.functions, code.short_name());
  });
  return found != kRules.end() ? &*found : nullptr;
}

}  // namespace

std::optional<LibraryWait> library_wait(const Walk& walk, const OpenWait& wait) {
  if (wait.call != Call::futex && wait.call != Call::poll && wait.call != Call::read) {
    return std::nullopt;
  }
  // Each caller knows better what the wait is for, up to the first that is not about waiting.
  LibraryWait found;
  for (const PythonFrame& frame : walk) {
    const WaitRule* rule = rule_for(*frame.code);
    if (rule == nullptr) break;
    if (rule->activity == Activity::unknown) continue;
    // A Barrier's method is called `wait` too.
    const bool barrier = rule->activity == Activity::condition && found.activity == Activity::join;
    found = {barrier ? Activity::join : rule->activity,
             rule->activity == Activity::idle ? 0 : frame.self, rule->name};
  }
  return found.activity != Activity::unknown ? std::optional(found) : std::nullopt;
}

Activity activity_of_call(const OpenWait& wait) {
  switch (wait.call) {
    case Call::sleep:
      return Activity::timer;
    case Call::poll:  // with an object, it is an event loop's epoll or a server's accept
      return wait.object != 0 ? Activity::idle : Activity::io;
    case Call::read:
    case Call::write:
    case Call::flush:
      return Activity::io;
    default:
      return Activity::unknown;
  }
}

}  // namespace conclevel::runtime::cpython
