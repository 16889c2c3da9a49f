package Views;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.function.BiConsumer;
import org.apache.catalina.startup.Tomcat;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;
import org.eclipse.jetty.util.thread.QueuedThreadPool;

/**
 * This service calls its own Tomcat and Jetty, and leaves requests for the views to find. It obeys
 * these commands, and answers each with a line of JSON:
 *
 * <pre>
 * call CLIENT METHOD URL  starts a call, and waits until it is served
 * finish CLIENT GET URL   makes a call to its end or failure, and keeps its objects and connection
 * clog                    starts timers, blocks the workers of each pool, and queues work
 * </pre>
 *
 * CLIENT is HTTP_1_1 or HTTP_2 for HttpClient, or else HttpURLConnection. A DELETE is made on a
 * virtual thread, where the JDK has them.
 */
public class Servers {
    static final int WORKERS = 8;
    static final Semaphore arrived = new Semaphore(0);
    static final List<Object> kept = new ArrayList<>();
    static final HttpClient client =
        HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    static void block() {
        arrived.release();
        new Semaphore(0).acquireUninterruptibly();
    }

    // A request that blocks has its route noted in the way of Spring MVC.
    static void serve(String uri, BiConsumer<String, Object> setAttribute, Runnable startAsync) {
        if (uri.contains("/block/")) {
            setAttribute.accept("org.springframework.web.servlet.HandlerMapping.bestMatchingPattern",
                                "/block/{id}");
            Thread.currentThread().setName("serves " + uri.substring(uri.lastIndexOf('/') + 1));
            block();
        } else if (uri.contains("/await/")) {
            startAsync.run();
            arrived.release();
        }
    }

    static class OnTomcat extends jakarta.servlet.http.HttpServlet {
        @Override
        protected void service(jakarta.servlet.http.HttpServletRequest request,
                               jakarta.servlet.http.HttpServletResponse response)
            throws java.io.IOException {
            // The client then waits for the body, and not for the headers.
            if (request.getRequestURI().contains("/block/")) {
                response.flushBuffer();
            }
            serve(request.getRequestURI(), request::setAttribute,
                  () -> request.startAsync().setTimeout(0));
        }
    }

    static class OnJetty extends javax.servlet.http.HttpServlet {
        @Override
        protected void service(javax.servlet.http.HttpServletRequest request,
                               javax.servlet.http.HttpServletResponse response) {
            serve(request.getRequestURI(), request::setAttribute,
                  () -> request.startAsync().setTimeout(0));
        }
    }

    static Tomcat startTomcat() throws Exception {
        var tomcat = new Tomcat();
        tomcat.setBaseDir("..");
        tomcat.setPort(0);
        tomcat.getConnector().setProperty("address", "127.0.0.1");
        tomcat.getConnector().setProperty("maxThreads", "" + WORKERS);
        tomcat.getConnector().addUpgradeProtocol(new org.apache.coyote.http2.Http2Protocol());
        var context = tomcat.addContext("/shop", null);
        Tomcat.addServlet(context, "all", new OnTomcat()).setAsyncSupported(true);
        for (String pattern : List.of("/block/*", "/await/*", "/done")) {
            context.addServletMappingDecoded(pattern, "all");
        }
        tomcat.start();
        return tomcat;
    }

    static ServerConnector startJetty(QueuedThreadPool pool) throws Exception {
        pool.setReservedThreads(0);
        var server = new Server(pool);
        var connector = new ServerConnector(server, 0, 1);
        connector.setHost("127.0.0.1");
        connector.setIdleTimeout(3_600_000);
        server.addConnector(connector);
        var context = new ServletContextHandler(server, "/shop");
        var holder = new ServletHolder(new OnJetty());
        holder.setAsyncSupported(true);
        for (String pattern : List.of("/block/*", "/await/*", "/done")) {
            context.addServlet(holder, pattern);
        }
        server.start();
        return connector;
    }

    static Runnable prepare(String kind, String method, URI uri) throws Exception {
        if (kind.equals("HttpURLConnection")) {
            var connection = (HttpURLConnection) uri.toURL().openConnection(Proxy.NO_PROXY);
            connection.setRequestMethod(method);
            kept.add(connection);
            return () -> {
                try {
                    connection.getInputStream().readAllBytes();
                } catch (java.io.IOException problem) {
                    throw new IllegalStateException(problem);
                }
            };
        }
        var request = HttpRequest.newBuilder(uri).version(HttpClient.Version.valueOf(kind))
            .method(method, HttpRequest.BodyPublishers.noBody()).build();
        var response = client.sendAsync(request, HttpResponse.BodyHandlers.ofString());
        kept.add(response);
        return response::join;
    }

    // This file is compiled for JDK 17, which has no virtual threads.
    static Thread makeThread(Runnable work, boolean prefersVirtual) throws Exception {
        if (!prefersVirtual || Runtime.version().feature() < 21) {
            return new Thread(work);
        }
        return (Thread) Class.forName("java.lang.Thread$Builder").getMethod("unstarted", Runnable.class)
            .invoke(Thread.class.getMethod("ofVirtual").invoke(null), work);
    }

    public static void main(String[] arguments) throws Exception {
        var connector = startTomcat().getConnector();
        var jettyPool = new QueuedThreadPool(WORKERS, WORKERS);
        jettyPool.setName("jetty");
        System.out.printf("{\"Tomcat\": %d, \"Jetty\": %d}%n", connector.getLocalPort(),
                          startJetty(jettyPool).getLocalPort());
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println("{}")) {
            String[] words = line.split(" ");
            if (words[0].equals("clog")) {
                Chores.startTimers();
                Chores.clog(connector.getProtocolHandler().getExecutor(), jettyPool);
                continue;
            }
            URI uri = URI.create(words[3]);
            Runnable call = prepare(words[1], words[2], uri);
            if (words[0].equals("finish")) {
                CompletableFuture.runAsync(call, Runnable::run).exceptionally(failure -> null);
            } else {
                Thread thread = makeThread(call, words[2].equals("DELETE"));
                thread.setName("calls " + uri.getPath().replaceAll(".*/", ""));
                thread.start();
                arrived.acquire();
            }
        }
    }
}
