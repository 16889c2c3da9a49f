package Incidents;

import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.net.Proxy;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

// It serves the requests that are in flight but have no part in any leak.
final class Bystander extends HttpServlet {
    static final Semaphore GATE = new Semaphore(0);
    static final Semaphore ARRIVED = new Semaphore(0);
    static volatile boolean calm;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        boolean stayed = false;
        if (request.getPathInfo().equals("/parked")) {
            ARRIVED.release();
            stayed = park();
        } else if (request.getPathInfo().equals("/busy")) {
            ARRIVED.release();
            stayed = compute();
        }
        response.getWriter().print(stayed ? 1 : 0);
    }

    static boolean park() {
        try {
            return GATE.tryAcquire(Traffic.PATIENCE_MS, TimeUnit.MILLISECONDS);
        } catch (InterruptedException interrupted) {
            return false;
        }
    }

    static boolean compute() {
        long end = System.currentTimeMillis() + Traffic.PATIENCE_MS;
        while (!calm && System.currentTimeMillis() < end) {
            Thread.onSpinWait();
        }
        return calm;
    }
}

// The service's clients. Every response is a number.
final class Traffic {
    static final int PATIENCE_MS = 60_000;
    static final int PARKED = 8;
    static final int BUSY = 1;
    static final int MOST_PINGS = 5000;

    private final String url;
    private final ExecutorService clients = Executors.newFixedThreadPool(Main.THREADS);
    private final List<Future<Integer>> requests = new ArrayList<>();

    Traffic(String url) {
        this.url = url;
    }

    static int get(String url) throws IOException {
        var connection = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        connection.setReadTimeout(2 * PATIENCE_MS);
        // A connection that is kept would be freed later, in the middle of a measurement.
        connection.setRequestProperty("Connection", "close");
        try (var body = connection.getInputStream()) {
            return Integer.parseInt(new String(body.readAllBytes()));
        }
    }

    private void send(String path) {
        requests.add(clients.submit(() -> get(url + path)));
    }

    private int sumOfResponses() throws Exception {
        int sum = 0;
        for (var request : requests) {
            sum += request.get();
        }
        requests.clear();
        return sum;
    }

    // Returns how many items the service says that it has made.
    int plant(String leak, int count, int batch) throws Exception {
        for (int first = 0; first < count; first += batch) {
            send("leaks/" + leak + "?first=" + first + "&count=" + Math.min(batch, count - first));
        }
        return sumOfResponses();
    }

    private int ping() throws Exception {
        long end = System.currentTimeMillis() + PATIENCE_MS;
        for (int sent = 0; !Bystander.calm && sent < MOST_PINGS && System.currentTimeMillis() < end; sent++) {
            get(url + "load/ping");
            Thread.sleep(5);
        }
        return 0;
    }

    void start() throws Exception {
        Bystander.calm = false;
        for (int sent = 0; sent < PARKED + BUSY; sent++) {
            send(sent < PARKED ? "load/parked" : "load/busy");
        }
        requests.add(clients.submit(this::ping));
        if (!Bystander.ARRIVED.tryAcquire(PARKED + BUSY, PATIENCE_MS, TimeUnit.MILLISECONDS)) {
            throw new TimeoutException("The requests did not arrive.");
        }
    }

    // Returns how many of the long requests were still in flight.
    int stop() throws Exception {
        Bystander.calm = true;
        Bystander.GATE.release(PARKED);
        return sumOfResponses();
    }
}
