package Incidents;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

// Leaks that threads and executors hold.
final class Span extends Item {
    Span(int id) {
        super(id, 5000);
    }
}

final class Tracer {
    static final ThreadLocal<List<Span>> SPANS = ThreadLocal.withInitial(ArrayList::new);
    private static final CyclicBarrier EVERY_THREAD = new CyclicBarrier(Main.THREADS);

    // Callers that wait for each other are on different threads, so all of the pool takes part.
    static int awaitEveryThread() throws Exception {
        return EVERY_THREAD.await(Traffic.PATIENCE_MS, TimeUnit.MILLISECONDS);
    }

    static void removeFromEach(Executor pool) throws Exception {
        var tasks = new ArrayList<FutureTask<Integer>>();
        for (int thread = 0; thread < Main.THREADS; thread++) {
            tasks.add(new FutureTask<>(() -> {
                SPANS.remove();
                return awaitEveryThread();
            }));
        }
        tasks.forEach(pool::execute);
        for (var task : tasks) {
            task.get();
        }
    }
}

final class Mail extends Item {
    Mail(int id) {
        super(id, 1500);
    }

    void send() {
        body[0]++;
    }
}

// The pool's only thread waits for a connection that never opens, so the queue only grows.
final class Mailer {
    final ThreadPoolExecutor pool = new ThreadPoolExecutor(1, 1, 0, TimeUnit.SECONDS, new LinkedBlockingQueue<>());

    Mailer() {
        pool.execute(new CompletableFuture<Void>()::join);
    }

    void post(Mail mail) {
        pool.execute(mail::send);
    }
}

final class Heartbeat extends Item {
    Heartbeat(int id) {
        super(id, 1400);
    }

    void beat() {
        body[0]++;
    }
}

final class Heartbeats {
    final ScheduledThreadPoolExecutor scheduler = new ScheduledThreadPoolExecutor(2);

    void start(Heartbeat heartbeat) {
        scheduler.scheduleAtFixedRate(heartbeat::beat, 1, 1, TimeUnit.HOURS);
    }
}

final class Row extends Item {
    Row(int id) {
        super(id, 1100);
    }
}

// Its thread gathers rows in a local variable, for a flush that only the cure asks for.
final class Importer {
    private static final int FLUSH = -1;
    private static final int NOTHING = -2;
    private final BlockingQueue<Integer> orders = new SynchronousQueue<>();

    Importer() {
        new Thread(this::collect, "importer").start();
    }

    private void collect() {
        List<Row> batch = new ArrayList<>();
        try {
            while (true) {
                int order = orders.take();
                if (order == FLUSH) {
                    batch = new ArrayList<>();
                } else if (order != NOTHING) {
                    batch.add(new Row(order));
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    // The thread takes the second order only when it has carried out the first.
    void offer(int order) throws InterruptedException {
        orders.put(order);
        orders.put(NOTHING);
    }

    void flush() throws InterruptedException {
        offer(FLUSH);
    }
}
