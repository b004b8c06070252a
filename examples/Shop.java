import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;

/**
 * A slow web service, for docs/guide/java.md. It listens on localhost:8000.
 *
 * javac -d . examples/Shop.java && java Shop
 */
public class Shop {
    static final List<String> products = new ArrayList<>();

    static boolean isValid(String code) {
        return code.matches("[A-Z]{3}-[0-9]+");
    }

    static int search(String part) {
        int found = 0;
        for (String code : products) {
            if (isValid(code) && code.contains(part))
                found++;
        }
        return found;
    }

    static void handle(HttpExchange exchange) throws IOException {
        byte[] answer = (search(exchange.getRequestURI().getQuery()) + "\n").getBytes();
        exchange.sendResponseHeaders(200, answer.length);
        exchange.getResponseBody().write(answer);
        exchange.close();
    }

    public static void main(String[] arguments) throws IOException {
        for (int i = 0; i < 100000; i++)
            products.add("ABC-" + i);
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 8000), 0);
        server.createContext("/", Shop::handle);
        server.start();
    }
}
