package Incidents;

import static Incidents.Stalls.await;
import static Incidents.Stalls.noteThread;
import static Incidents.Stalls.startThread;
import static Incidents.Stalls.startVirtual;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;

// Work that piles up: futures, an executor's queue, virtual threads, and threads at a safepoint.
final class Backlog {
    static final int WORKERS = 8;
    static final ThreadPoolExecutor PRICING = (ThreadPoolExecutor) Executors.newFixedThreadPool(WORKERS);
    static final CompletableFuture<String> QUOTE = new CompletableFuture<>();
    static final List<CompletableFuture<String>> PAGES = new ArrayList<>();
    static final CountDownLatch OPENING = new CountDownLatch(1);
    static final Semaphore TABLES = new Semaphore(0);
    static final Object KITCHEN = new Object();
    static volatile boolean spins = true;
    static volatile long sum;

    static int parse(String page) {
        return page.length();
    }

    static void store(int length) {
        sum += length;
    }

    static void chain() {
        for (int i = 0; i < 4; i++) {
            var page = new CompletableFuture<String>();
            page.thenApply(Backlog::parse).thenAccept(Backlog::store);
            PAGES.add(page);
        }
    }

    static void spin() {
        while (spins) {
            Thread.onSpinWait();
        }
    }

    static int price() {
        return QUOTE.join().length();
    }

    // One worker is busy, and not blocked.
    static void starve() throws Exception {
        PRICING.execute(Backlog::spin);
        for (int i = 1; i < 1000; i++) {
            PRICING.execute(Backlog::price);
        }
        await(() -> QUOTE.getNumberOfDependents() == WORKERS - 1);
    }

    static void queue() throws InterruptedException {
        OPENING.await();
    }

    static void dine() throws InterruptedException {
        TABLES.acquire();
    }

    // Three in four queue, and the others dine.
    static void park(int count) throws Exception {
        var threads = new ArrayList<Thread>();
        for (int i = 0; i < count; i++) {
            threads.add(startVirtual(i % 4 == 0 ? Backlog::dine : Backlog::queue));
        }
        for (Thread thread : threads) {
            await(() -> thread.getState() == Thread.State.WAITING);
        }
    }

    static final class Menu {
        static {
            Stalls.Work wait = OPENING::await;
            wait.runOrFail();
        }
    }

    // A static initialiser pins on every version, and a monitor only before JDK 24.
    static void pin() throws Exception {
        Thread cook = startVirtual(() -> {
            noteThread("cook");
            synchronized (KITCHEN) {
                OPENING.await();
            }
        });
        Thread writer = startVirtual(() -> {
            noteThread("writer");
            new Menu();
        });
        await(() -> cook.getState() == Thread.State.WAITING && writer.getState() == Thread.State.WAITING);
    }

    static void descend(int depth) throws Exception {
        if (depth > 0) {
            descend(depth - 1);
            return;
        }
        Thread.sleep(10);
        noteThread("runner");
        spin();
    }

    // The JVM copies back only the innermost frames of a deep stack.
    static void resume() throws Exception {
        startVirtual(() -> descend(300));
        await(() -> Stalls.notes.containsKey("runner"));
    }

    // Each digit of the path chooses a method, and one of two lines in it.
    static void left(String path) throws Exception {
        if (path.startsWith("0")) {
            step(path.substring(1));
        } else {
            step(path.substring(1));
        }
    }

    static void right(String path) throws Exception {
        if (path.startsWith("2")) {
            step(path.substring(1));
        } else {
            step(path.substring(1));
        }
    }

    static void step(String path) throws Exception {
        if (path.isEmpty()) {
            queue();
        } else if (path.charAt(0) < '2') {
            left(path);
        } else {
            right(path);
        }
    }

    // A thread goes by its path. A path that begins with v is a virtual thread's.
    static void wander(List<String> paths) throws Exception {
        for (String path : paths) {
            Stalls.Work work = () -> step(path.substring(1));
            Thread thread = path.startsWith("v") ? startVirtual(work) : startThread(work);
            thread.setName("wanderer " + path);
            await(() -> thread.getState() == Thread.State.WAITING);
        }
    }

    // Compiled loops over an int have no safepoint, under the Serial and Parallel collectors.
    static int churn(int rounds) {
        int hash = 1;
        for (int i = 0; i < rounds; i++) {
            for (int j = 0; j < rounds; j++) {
                hash = hash * 31 + (hash >>> 7) + j;
            }
        }
        return hash;
    }

    // The answer goes out before the collection begins, since none can after it.
    static void holdUpSafepoint() throws Exception {
        for (int i = 0; i < 50_000; i++) {
            sum += churn(20);
        }
        var begun = new AtomicInteger();
        startThread(() -> {
            noteThread("churner");
            await(() -> begun.get() > 0);
            sum += churn(Integer.MAX_VALUE - 1000);
        });
        startThread(() -> {
            noteThread("collector");
            Thread.sleep(300);
            begun.set(1);
            Thread.sleep(100);
            System.gc();
        });
        await(() -> Stalls.notes.containsKey("churner") && Stalls.notes.containsKey("collector"));
    }
}
