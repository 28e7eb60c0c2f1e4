import java.io.File;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.ReentrantLock;
import javax.management.ObjectName;

/** Cases for the JVM, with the protocol of harness.h. JDK 11 must be able to compile them. */
public final class Cases {
  private static final int STRIDE = 32; // a worker's tally has cache lines of its own
  private static final AtomicLongArray tallies = new AtomicLongArray(64 * STRIDE);
  private static long guarded;
  private static int started;
  private static volatile Object published; // or the JIT would see that it needs no lock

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

  private static void start(String name, Step body) {
    Thread thread = new Thread(() -> {
      try {
        body.run();
      } catch (InterruptedException e) {
        throw new IllegalStateException(e);
      }
    }, name);
    thread.setDaemon(true);
    thread.start();
  }

  private static void threads(int count, int operations, Step step) {
    for (int worker = 1; worker <= count; worker++) {
      int slot = (operations == 0 ? 63 : worker) * STRIDE;
      start("worker-" + ++started, () -> {
        while (true) runBatch(step, slot, operations);
      });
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

  private static final class Cart {
    private long items;

    synchronized void add() {
      items++;
    }

    void reprice(boolean underLock) {
      if (!underLock) price();
      synchronized (this) {
        if (underLock) price();
        items++;
      }
    }

    private static void price() {
      compute(200);
    }
  }

  private static void carts(boolean shared) {
    Cart one = new Cart();
    for (int i = 1; i <= 4; i++) {
      int slot = i;
      start("worker-" + i, () -> {
        Cart cart = shared ? one : new Cart(); // a thread's own is allocated apart from the rest
        published = cart;
        while (true) runBatch(cart::add, slot * STRIDE, 1);
      });
    }
  }

  private static void repricing(boolean underLock) {
    Cart cart = new Cart();
    threads(4, 1, () -> cart.reprice(underLock));
  }

  private static void callBank() throws InterruptedException {
    Thread.sleep(2);
  }

  private static void pay(ReentrantLock ledger, boolean underLock) throws InterruptedException {
    if (!underLock) callBank();
    ledger.lock();
    try {
      if (underLock) callBank();
      guarded++;
    } finally {
      ledger.unlock();
    }
  }

  private static void payments(boolean underLock) {
    ReentrantLock ledger = new ReentrantLock();
    threads(8, 1, () -> pay(ledger, underLock));
  }

  private static void query(BlockingQueue<Object> pool) throws InterruptedException {
    Object connection = pool.take();
    callBank();
    compute(20);
    pool.add(connection);
  }

  private static void connections(int count) {
    BlockingQueue<Object> pool = new ArrayBlockingQueue<>(count);
    for (int i = 0; i < count; i++) pool.add(new Object());
    threads(32, 1, () -> query(pool));
  }

  private static void transfer(Cart cart, ReentrantLock audit, Step meet)
      throws InterruptedException {
    synchronized (cart) {
      meet.run();
      audit.lock();
      audit.unlock();
    }
  }

  private static void review(Cart cart, ReentrantLock audit, Step meet)
      throws InterruptedException {
    audit.lock();
    try {
      meet.run();
      cart.add();
    } finally {
      audit.unlock();
    }
  }

  // Each thread takes one lock, and waits until the other has done the same.
  private static void twoLocks(boolean sameOrder) {
    Cart cart = new Cart();
    ReentrantLock audit = new ReentrantLock();
    if (sameOrder) {
      threads(2, 1, () -> {
        compute(1000);
        transfer(cart, audit, () -> {});
      });
      return;
    }
    CountDownLatch both = new CountDownLatch(2);
    Step meet = () -> {
      both.countDown();
      both.await();
    };
    threads(1, 1, () -> transfer(cart, audit, meet));
    threads(1, 1, () -> review(cart, audit, meet));
  }

  private static ExecutorService parkedWorkers(int count) {
    ExecutorService pool = Executors.newFixedThreadPool(count);
    for (int i = 0; i < count; i++) pool.execute(() -> {});
    return pool;
  }

  private static void lightService() {
    ExecutorService pool = parkedWorkers(300);
    Cart cart = new Cart();
    threads(1, 1, () -> {
      Thread.sleep(5);
      pool.execute(() -> cart.reprice(false));
    });
  }

  private static volatile Map<String, String> settings = Map.of("limit", "250", "mode", "strict");

  private static synchronized String lockedSetting(String key) {
    return settings.get(key);
  }

  private static void readSettings(boolean locked) {
    threads(8, 1, () -> {
      String limit = locked ? lockedSetting("limit") : settings.get("limit");
      if (Integer.parseInt(limit) != 250) guarded++;
    });
  }

  // What `jcmd PID Compiler.perfmap` does.
  private static void writePerfMap() throws Exception {
    new File("/tmp/perf-" + ProcessHandle.current().pid() + ".map").deleteOnExit();
    if (Runtime.version().feature() < 16) return; // it has no such command
    boolean takesWords = Runtime.version().feature() >= 23;
    ManagementFactory.getPlatformMBeanServer().invoke(
        new ObjectName("com.sun.management:type=DiagnosticCommand"), "compilerPerfmap",
        takesWords ? new Object[] {new String[0]} : null,
        takesWords ? new String[] {String[].class.getName()} : null);
  }

  public static void main(String[] args) throws Exception {
    String mode = args.length == 0 ? "" : args[0];
    switch (mode) {
      case "fair": lock(true); break;
      case "unfair": lock(false); break;
      case "atomic-mapped":
      case "atomic": threads(4, 1, new AtomicLong()::incrementAndGet); break;
      case "adder": threads(4, 1, new LongAdder()::increment); break;
      case "queue-item": pipeline(1); break;
      case "queue-batch": pipeline(5000); break;
      case "compute": threads(4, 1, () -> compute(1)); break;
      case "lru": lruCache(); break;
      case "own-random": randomEach(); break;
      case "idle": idlePool(); break;
      case "hot-lock": carts(true); break;
      case "own-lock": carts(false); break;
      case "long-section": repricing(true); break;
      case "short-section": repricing(false); break;
      case "sleeping-holder": payments(true); break;
      case "sleep-outside": payments(false); break;
      case "small-pool": connections(2); break;
      case "large-pool": connections(50); break;
      case "deadlock": twoLocks(false); break;
      case "lock-order": twoLocks(true); break;
      case "light-service": lightService(); break;
      case "locked-getter": readSettings(true); break;
      case "plain-getter": readSettings(false); break;
      case "crowd": parkedWorkers(2000); repricing(true); break;
      default: throw new IllegalArgumentException("no mode '" + mode + "': see Cases.main");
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
