import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

/** Cases for the JVM, with the protocol of harness.h. */
public final class Cases {
  private static final int STRIDE = 32; // a worker's tally has cache lines of its own
  private static final AtomicLongArray tallies = new AtomicLongArray(8 * STRIDE);
  private static long guarded;

  private interface Step {
    void run() throws InterruptedException;
  }

  // The JIT compiles a method that returns better than a loop that never does.
  private static void runBatch(Step step, int slot, int operations) throws InterruptedException {
    for (int i = 0; i < 100; i++) {
      step.run();
      tallies.setOpaque(slot, tallies.getPlain(slot) + operations);
    }
  }

  private static void threads(int count, int operations, Step step) {
    for (int worker = 1; worker <= count; worker++) {
      int slot = (operations == 0 ? 7 : worker) * STRIDE;
      Thread thread = new Thread(() -> {
        try {
          while (true) runBatch(step, slot, operations);
        } catch (InterruptedException e) {
          throw new IllegalStateException(e);
        }
      });
      thread.setDaemon(true);
      thread.start();
    }
  }

  private static void compute(int microseconds) {
    long x = 88172645463325252L + microseconds;
    for (int i = 0; i < microseconds * 500; i++) {
      x ^= x << 13;
      x ^= x >>> 7;
      x ^= x << 17;
    }
    if (x == 0) guarded++; // never, but the JIT cannot know
  }

  private static void lock(boolean fair) {
    ReentrantLock lock = new ReentrantLock(fair);
    threads(4, 1, () -> {
      lock.lock();
      try {
        guarded++;
      } finally {
        lock.unlock();
      }
    });
  }

  private static void pipeline(int items) {
    ArrayBlockingQueue<Integer> queue = new ArrayBlockingQueue<>(1);
    Integer batch = items;
    threads(1, 0, () -> queue.put(batch));
    threads(1, items, () -> compute(queue.take()));
  }

  // In access order, every hit relinks the list under the map's monitor.
  private static void lruCache() {
    Map<Integer, Integer> cache = Collections.synchronizedMap(new LinkedHashMap<>(256, 1, true));
    for (int key = 0; key < 128; key++) cache.put(key, key);
    threads(4, 1, () -> cache.get(ThreadLocalRandom.current().nextInt(128)));
  }

  // Random advances its seed by compare-and-set, even when only one thread has it.
  private static void randomEach() {
    ThreadLocal<Random> random = ThreadLocal.withInitial(Random::new);
    threads(2, 1, () -> random.get().nextLong());
  }

  private static void idlePool() {
    var pool = Executors.newFixedThreadPool(4);
    for (int i = 0; i < 4; i++) pool.submit(() -> compute(1));
  }

  // What `jcmd PID Compiler.perfmap` does.
  private static void writePerfMap() throws Exception {
    new File("/tmp/perf-" + ProcessHandle.current().pid() + ".map").deleteOnExit();
    ManagementFactory.getPlatformMBeanServer().invoke(
        new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerPerfmap", null, null);
  }

  public static void main(String[] args) throws Exception {
    String mode = args.length == 0 ? "" : args[0];
    switch (mode) {
      case "fair" -> lock(true);
      case "unfair" -> lock(false);
      case "atomic", "atomic-mapped" -> threads(4, 1, new AtomicLong()::incrementAndGet);
      case "adder" -> threads(4, 1, new LongAdder()::increment);
      case "queue-item" -> pipeline(1);
      case "queue-batch" -> pipeline(5000);
      case "compute" -> threads(4, 1, () -> compute(1));
      case "lru" -> lruCache();
      case "own-random" -> randomEach();
      case "idle" -> idlePool();
      default -> throw new IllegalArgumentException("no mode '" + mode + "': see Cases.main");
    }
    Thread.sleep(mode.equals("idle") ? 200 : 800); // for the JIT to finish
    if (mode.equals("atomic-mapped")) writePerfMap();
    System.out.println("ready");
    for (int c; (c = System.in.read()) != -1; ) {
      if (c != '\n') continue;
      long total = 0;
      for (int i = 0; i < tallies.length(); i += STRIDE) total += tallies.get(i);
      System.out.println(total);
    }
    System.exit(0);
  }
}
