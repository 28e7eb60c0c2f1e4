import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;

/**
 * An HTTP service that reaches PostgreSQL through HikariCP. Each path is a problem or a fix.
 * Arguments: its port, the database's port, and the size of the pool.
 */
public class HikariService {
    static final HikariDataSource pool = new HikariDataSource();
    static final class OrderCache {}
    static final OrderCache cache = new OrderCache();

    static String loadOrder() throws SQLException {
        try (Connection connection = pool.getConnection();
             PreparedStatement query = connection.prepareStatement("select pg_sleep(0.01)")) {
            query.execute();
            return "ok";
        }
    }

    static String loadOrderLocked() throws SQLException {
        synchronized (cache) {
            return loadOrder();
        }
    }

    static long render() {
        long x = 1;
        for (int i = 0; i < 1_500_000; i++) x = x * 6364136223846793005L ^ x >>> 7;
        return x;
    }

    /** Keeps its connection while it computes, as a handler inside a transaction does. */
    static String renderReport() throws SQLException {
        try (Connection connection = pool.getConnection()) {
            return Long.toString(render());
        }
    }

    static String stats() {
        long blocked = Arrays.stream(ManagementFactory.getThreadMXBean().dumpAllThreads(false, false))
            .filter(thread -> thread.getThreadState() == Thread.State.BLOCKED).count();
        return "HikariPoolMXBean: " + pool.getHikariPoolMXBean().getActiveConnections() + " active, "
            + pool.getHikariPoolMXBean().getThreadsAwaitingConnection() + " threads awaiting; "
            + "ThreadMXBean: " + blocked + " blocked";
    }

    static void route(HttpServer server, String path, Callable<String> handler) {
        server.createContext(path, exchange -> {
            try (exchange) {
                byte[] body = handler.call().getBytes();
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            } catch (Exception error) {
                error.printStackTrace();
            }
        });
    }

    public static void main(String[] args) throws Exception {
        System.setProperty("sun.net.httpserver.nodelay", "true");
        pool.setJdbcUrl("jdbc:postgresql://127.0.0.1:" + args[1] + "/postgres?user=guest&sslmode=disable");
        pool.setMaximumPoolSize(Integer.parseInt(args[2]));
        pool.getConnection().close();
        while (pool.getHikariPoolMXBean().getTotalConnections() < pool.getMaximumPoolSize()) Thread.sleep(10);

        HttpServer server = HttpServer.create(
            new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0])), 128);
        server.setExecutor(Executors.newFixedThreadPool(24));
        route(server, "/order", HikariService::loadOrder);
        route(server, "/locked", HikariService::loadOrderLocked);
        route(server, "/report", HikariService::renderReport);
        route(server, "/stats", HikariService::stats);
        route(server, "/ping", () -> "pong");
        server.start();
    }
}
