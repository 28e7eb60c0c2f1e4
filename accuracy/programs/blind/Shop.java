import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.LongAdder;

/** Blind cases in Java. Usage: MODE [fixed], or quotes PORT [fixed]. */
public final class Shop {
  static final LongAdder done = new LongAdder();
  static boolean fixed;

  /** Stands for a call to another service. */
  static long remoteCall(int milliseconds) {
    try {
      Thread.sleep(milliseconds);
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
    return milliseconds;
  }

  static long price(int microseconds) {
    long state = System.nanoTime() | 1;
    for (int i = 0; i < microseconds * 500; i++) {
      state ^= state << 13;
      state ^= state >>> 7;
      state ^= state << 17;
    }
    return state;
  }

  static void callers(int count, Callable<Long> request) {
    for (int i = 0; i < count; i++) {
      new Thread(() -> repeat(request), "caller-" + i).start();
    }
  }

  static void repeat(Callable<Long> request) {
    try {
      while (request.call() != 0) done.increment();
    } catch (Exception e) {
      e.printStackTrace();
    }
    System.exit(1);
  }

  static void reply(HttpExchange exchange, String text) throws IOException {
    byte[] body = text.getBytes();
    exchange.sendResponseHeaders(200, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }

  static void quote(HttpExchange exchange) throws IOException {
    long rate = remoteCall(10);
    reply(exchange, "rate " + rate);
  }

  /** With no executor, the JDK's server runs every handler on its selector's thread. */
  static void serveQuotes(int port) throws IOException {
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server = HttpServer.create(new InetSocketAddress("127.0.0.1", port), 64);
    server.createContext("/quote", Shop::quote);
    server.createContext("/stats", exchange -> reply(exchange, ""));
    if (fixed) server.setExecutor(Executors.newFixedThreadPool(16));
    server.start();
  }

  static final ConcurrentHashMap<Integer, Long> reserved = new ConcurrentHashMap<>();

  /** compute() holds the monitor of the key's bin while its function runs. */
  static long reserve() {
    int product = ThreadLocalRandom.current().nextInt(2);
    if (fixed) return reserved.merge(product, remoteCall(3), Long::sum);
    return reserved.compute(product, (key, units) -> (units == null ? 0 : units) + remoteCall(3));
  }

  static final ExecutorService pool = Executors.newFixedThreadPool(4);
  static final ExecutorService linePool = Executors.newFixedThreadPool(4);

  static long awaitPrice() throws Exception {
    Future<Long> result = pool.submit(() -> price(1000));
    if (!fixed) {
      while (!result.isDone()) Thread.sleep(10);
    }
    return result.get();
  }

  /** Runs in the pool, and waits for a task that needs a thread too. */
  static long buildInvoice() throws Exception {
    remoteCall(5);
    Future<Long> lines = (fixed ? linePool : pool).submit(() -> price(500));
    return lines.get();
  }

  static long requestInvoice() throws Exception {
    return pool.submit(Shop::buildInvoice).get();
  }

  public static void main(String[] arguments) throws Exception {
    String mode = arguments.length > 0 ? arguments[0] : "";
    fixed = arguments.length > 1 && arguments[arguments.length - 1].equals("fixed");
    switch (mode) {
      case "quotes" -> {
        serveQuotes(Integer.parseInt(arguments[1]));
        return;
      }
      case "reservations" -> callers(12, Shop::reserve);
      case "prices" -> callers(4, Shop::awaitPrice);
      case "invoices" -> callers(4, Shop::requestInvoice);
      default -> {
        System.err.println("usage: Shop reservations|prices|invoices|quotes PORT [fixed]");
        System.exit(2);
      }
    }
    Thread.sleep(400); // for the JIT compiler
    System.out.println("ready");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    while (input.readLine() != null) System.out.println(done.sum());
    System.exit(0);
  }
}
