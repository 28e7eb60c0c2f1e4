#include "conclevel/view/call_path.h"
#include "conclevel/view/text.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;

namespace {

Frame in_library(const std::string& function, const std::string& module = "libc.so.6") {
  return {function, "", 0, module, 0x500, true};
}

const Frame kStripped{"", "", 0, "shop", 0x77};

}  // namespace

TEST_CASE("the bottleneck stands directly under the verdict") {
  CHECK(to_text(limited_report(), {})
            .starts_with("Level 4 (context switch): lock convoy on queue_lock\n"
                         "Limited by queue_lock.\nImpact 79%"));
}

TEST_CASE("waits are listed in every state, the idle ones last") {
  Report report = limited_report();
  for (const State state : {State::classified, State::idle, State::inconclusive}) {
    report.state = state;
    const std::string text = to_text(report, {});
    CAPTURE(text);
    CHECK(contains(text,
                   "Where threads wait (mean number waiting)\n"
                   "    1.4  lock     queue_lock (finding 1)\n"
                   "                  pthread_cond_wait <- enqueue (orders.cpp:88)\n"
                   "    0.5  I/O      read <- ask_bank (orders.cpp:55)\n"
                   "   50.0  idle     pthread_cond_wait <- next_job (orders.cpp:20)\n"));
  }
}

TEST_CASE("waits that there is no room for are added up") {
  Report report = idle_report(1, "init");
  report.waiting.assign(8, {Role::unknown, 2, 6, {}, {}, {}, "nobody woke it"});
  const std::string text = to_text(report, {});
  CHECK(contains(text, "2.0  unknown  no stack\n                  nobody woke it\n"));
  CHECK(contains(text, "6.0           in 3 other places\n"));
}

TEST_CASE("a finding says what its holder does, and for how long") {
  const std::string text = to_text(limited_report(), {});
  CAPTURE(text);
  CHECK(contains(text, "holder runs    price_basket (orders.cpp:61)\n"));
  CHECK(contains(text, "memcpy, under log_order (orders.cpp:70)\n"));
  CHECK(contains(text, "held           99% of the time, about 3.2 ms each time\n"));
}

TEST_CASE("a call path names the way into each library and ends at the user's line") {
  const Stack stack{in_library("__lll_lock_wait"),
                    in_library("pthread_mutex_lock"),
                    in_library("", "libssl.so.3"),
                    in_library("ssl3_read_bytes", "libssl.so.3"),
                    in_library("SSL_read", "libssl.so.3"),
                    kStripped,
                    site_at("receive", 7),
                    site_at("serve", 30)};
  CHECK(view::call_path(stack) == "pthread_mutex_lock <- SSL_read <- receive (orders.cpp:7)");
  CHECK(view::call_path(stack, &stack.back()) == "SSL_read <- receive <- serve (orders.cpp:30)");
  CHECK(view::call_path({in_library("poll"), kStripped, in_library("start_thread")}) ==
        "poll <- shop+0x77");
  CHECK(view::call_path({}).empty());
}

TEST_CASE("a path through Java drops packages, and names an idle worker by its task") {
  const auto java = [](const char* function, const char* file) {
    return Frame{function, file, 9, "", 0, true, Language::java};
  };
  const Frame park = java("jdk.internal.misc.Unsafe.park", "Unsafe.java");
  const Frame run = java("java.lang.Thread.run", "Thread.java");
  CHECK(view::call_path({in_library("pthread_cond_wait"), park,
                         java("com.zaxxer.Source.get", "Source.java"), site_at("load", 3), run}) ==
        "Source.get <- load (orders.cpp:3)");
  CHECK(view::call_path({park, java("java.util.Pool.getTask", "Pool.java"),
                         java("java.util.Pool.run", "Pool.java"), run},
                        &park) == "Pool.getTask <- Pool.run");
  CHECK(view::call_path({Frame{}}).empty());
}

TEST_CASE("a site without a line has only its file") {
  CHECK(view::site_words(site_at("serve", 0), {}) == "serve (orders.cpp)");
}

TEST_CASE("a site without a name says under which function it is") {
  const std::vector<WeightedStack> stacks{{{kStripped, site_at("serve", 30)}, 1}};
  CHECK(view::site_words(kStripped, stacks) == "shop+0x77, under serve (orders.cpp:30)");
  CHECK(view::site_words(kStripped, {}) == "shop+0x77");
}
