// What is made of Java's frames and objects, once they have been read.
#include "src/runtime/jvm/activities.h"
#include "src/runtime/jvm/identities.h"
#include "src/runtime/jvm/packages.h"
#include "tests/support/catch.h"

namespace conclevel::test {
namespace {

Stack java_stack(std::initializer_list<std::string> methods) {
  Stack stack;
  for (const std::string& method : methods) {
    stack.push_back({.function = method,
                     .library = runtime::jvm::is_library_class(method.substr(0, method.rfind('.'))),
                     .language = Language::java});
  }
  return stack;
}

const std::string kUnsafePark = "jdk.internal.misc.Unsafe.park";

TEST_CASE("a Java object keeps its number when it moves") {
  constexpr Address kLock = 1, kOtherClass = 2;
  constexpr size_t kHere = 10, kThere = 20;
  runtime::jvm::Identities identities;
  const auto identify = [&](Address address, Address type, size_t site) {
    return identities.identify(address, type, site, address);
  };
  const Address first = identify(0x1000, kLock, kHere);
  const Address second = identify(0x2000, kLock, kHere);
  CHECK(first != second);
  CHECK(identify(0x1000, kLock, kThere) == first);
  identities.collected();

  SECTION("through a thread that sleeps on it") {
    identities.follow(second, 0x5000);
    CHECK(identify(0x5000, kLock, 99) == second);
  }
  SECTION("by not moving") {
    CHECK(identify(0x2000, kLock, kHere) == second);
  }
  SECTION("by the code that waits for it, but two never share one") {
    CHECK(identify(0x5000, kLock, kThere) == first);
    CHECK(identify(0x6000, kLock, kThere) != first);
  }
  SECTION("and another object in its place gets another") {
    CHECK(identify(0x1000, kOtherClass, kHere) != first);
  }
}

TEST_CASE("a pool's worker is idle only between tasks") {
  const auto activity = [](const Stack& stack) { return runtime::jvm::purpose_of(stack).activity; };
  const std::string take = "java.util.concurrent.LinkedBlockingQueue.take";
  const std::string worker = "java.util.concurrent.ForkJoinPool.runWorker";
  CHECK(activity(
            java_stack({kUnsafePark, take, "java.util.concurrent.ThreadPoolExecutor.getTask"})) ==
        Activity::idle);
  CHECK(activity(java_stack({kUnsafePark, worker})) == Activity::idle);
  CHECK(activity(java_stack({kUnsafePark, take, worker})) == Activity::receive);
  CHECK(activity(java_stack({kUnsafePark, "com.shop.Queue.take", take})) == Activity::condition);
}

TEST_CASE("a connection pool's own frames make a wait for a queue one for the pool") {
  const runtime::Runtimes java = runtime::runtimes_named({"jvm"});
  const std::string poll = "java.util.concurrent.SynchronousQueue.poll";
  const runtime::KnownWait* wait = runtime::known_wait(
      java,
      java_stack(
          {kUnsafePark, poll, "com.zaxxer.hikari.util.ConcurrentBag.borrow", "com.shop.Cart.load"}),
      "");
  REQUIRE(wait != nullptr);
  CHECK(wait->role == Role::pool);
  CHECK(wait->advice.find("maximumPoolSize") != std::string::npos);
  // Here the pool has only called the user's code, which waits for something else.
  CHECK(runtime::known_wait(
            java,
            java_stack({kUnsafePark, poll, "com.shop.Factory.create",
                        "org.apache.commons.pool2.impl.GenericObjectPool.borrowObject"}),
            "") == nullptr);
}

TEST_CASE("Netty's loop is inside a task only while it handles an event") {
  const runtime::Runtimes java = runtime::runtimes_named({"jvm"});
  const std::string run = "io.netty.channel.nio.NioEventLoop.run";
  CHECK(runtime::scheduler_running(
      java, java_stack({"com.shop.Handler.read",
                        "io.netty.channel.nio.NioEventLoop.processSelectedKey", run})));
  CHECK_FALSE(runtime::scheduler_running(
      java, java_stack({"io.netty.channel.nio.NioEventLoop.select", run})));
}

}  // namespace
}  // namespace conclevel::test
