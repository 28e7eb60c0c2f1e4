#include "src/runtime/jvm/activities.h"

#include <algorithm>

namespace conclevel::runtime::jvm {
namespace {

using Primitive = Purpose::Primitive;

constexpr std::string_view kConcurrent = "java.util.concurrent.";

struct Waiting {
  Activity activity;
  Names methods;  // of java.util.concurrent
};

// The first that matches holds: a queue or a barrier waits by means of a condition.
const std::vector<Waiting>& waiting_methods() {
  static const std::vector<Waiting> kMethods{
      {Activity::lock,
       {"locks.ReentrantLock.*ock*", "locks.ReentrantReadWriteLock$*Lock.*ock*",
        "locks.StampedLock.*Lock*"}},
      {Activity::permit, {"Semaphore.acquire*", "Semaphore.tryAcquire"}},
      {Activity::send,
       {"*Queue.put", "*Queue.offer", "*Queue.transfer", "*Queue.tryTransfer", "*Deque.put*",
        "*Deque.offer*"}},
      {Activity::receive, {"*Queue.take", "*Queue.poll", "*Deque.take*", "*Deque.poll*"}},
      {Activity::join,
       {"CountDownLatch.await", "CyclicBarrier.await", "Phaser.*Advance*", "*.awaitTermination",
        "ForkJoinTask.join", "ForkJoinTask.invoke*", "*.invokeAll"}},
      {Activity::condition,
       {"CompletableFuture.get", "CompletableFuture.join", "FutureTask.get", "ForkJoinTask.get",
        "Exchanger.exchange"}}};
  return kMethods;
}

Primitive primitive_named(std::string_view method) {
  if (method == "jdk.internal.misc.Unsafe.park") return Primitive::park;
  if (method.starts_with("java.lang.Object.wait")) return Primitive::wait;
  return method.starts_with("java.lang.Thread.sleep") ? Primitive::sleep : Primitive::none;
}

// These loops also run the tasks, so they are idle only where they sleep themselves.
bool is_idle_loop(std::string_view method) {
  return method == "java.util.concurrent.ForkJoinPool.runWorker" ||
         method == "java.util.concurrent.DelayScheduler.loop" ||
         method == "java.util.TimerThread.mainLoop";
}

bool only_sleeps(const Frame& frame) {
  return primitive_named(frame.function) != Primitive::none ||
         frame.function.starts_with("java.util.concurrent.locks.LockSupport.");
}

// The JDK's own frames, from the innermost up to the first that is anybody else's.
void name_by_jdk_frames(std::span<const Frame> frames, Purpose& purpose) {
  const auto end = std::ranges::find_if(frames, [](const Frame& frame) {
    return !frame.function.starts_with("java.") && !frame.function.starts_with("jdk.");
  });
  for (const Waiting& waiting : waiting_methods()) {
    for (const Frame& frame : std::span(frames.begin(), end)) {
      const std::string_view name = frame.function;
      if (!name.starts_with(kConcurrent) ||
          !matches(waiting.methods, name.substr(kConcurrent.size()))) {
        continue;
      }
      const std::string_view type = simple_name(name.substr(0, name.rfind('.')));
      purpose.activity = waiting.activity;
      purpose.kind = type.substr(0, type.find('$'));
      return;
    }
  }
}

}  // namespace

const Names& idle_methods() {
  static const Names kMethods{
      "java.util.concurrent.ThreadPoolExecutor.getTask",
      "java.util.concurrent.ForkJoinPool.awaitWork",
      "java.lang.ref.Reference.waitForReferencePendingList",
      "java.lang.ref.*ReferenceQueue.remove",
      "java.lang.VirtualThread.takeVirtualThreadListToUnblock",
      "org.apache.tomcat.util.threads.ThreadPoolExecutor.getTask",
      "org.apache.catalina.core.StandardServer.await",
      "org.eclipse.jetty.util.thread.QueuedThreadPool*.idleJobPoll",
      "org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.reservedWait",
      "org.eclipse.jetty.util.thread.ReservedThreadExecutor$ReservedThread.waitForTask",
      "io.netty.channel.nio.NioEventLoop.select",
      "io.netty.channel.nio.NioIoHandler.select",
      "io.netty.channel.epoll.Native.epollWait*",
      "io.netty.util.concurrent.*EventExecutor.takeTask",
      "io.netty.util.HashedWheelTimer$Worker.waitForNextTick",
      "akka.dispatch.forkjoin.ForkJoinPool.scan",
      "kotlinx.coroutines.scheduling.CoroutineScheduler$Worker.park"};
  return kMethods;
}

std::string_view simple_name(std::string_view class_name) {
  return class_name.substr(class_name.rfind('.') + 1);
}

Purpose purpose_of(const Stack& stack) {
  Purpose purpose;
  if (stack.empty()) return purpose;
  const auto own = std::ranges::find(stack, false, &Frame::library);
  const std::span<const Frame> inner(stack.begin(), own);
  const Frame& site = own != stack.end() ? *own : stack.back();
  purpose.site = std::hash<std::string>()(site.function) + site.line;
  purpose.primitive = primitive_named(stack.front().function);

  const auto caller = std::ranges::find_if_not(stack, only_sleeps);
  const auto inside = [&](const Names& methods) {
    return std::ranges::any_of(inner,
                               [&](const Frame& at) { return matches(methods, at.function); });
  };
  if (inside(idle_methods()) || (purpose.primitive != Primitive::none && caller != stack.end() &&
                                 is_idle_loop(caller->function))) {
    purpose.activity = Activity::idle;
  } else if (purpose.primitive == Primitive::sleep) {
    purpose.activity = Activity::timer;
  } else if (matches({"sun.nio.*", "java.io.*", "java.net.*"}, stack.front().function) &&
             stack.front().line == 0) {
    purpose.activity = Activity::io;  // a native method
  } else if (purpose.primitive == Primitive::wait) {
    purpose.activity = inside({"java.lang.Thread.join"}) ? Activity::join : Activity::condition;
  } else if (purpose.primitive == Primitive::park) {
    purpose.activity = Activity::condition;
    name_by_jdk_frames(inner, purpose);
  }
  return purpose;
}

}  // namespace conclevel::runtime::jvm
