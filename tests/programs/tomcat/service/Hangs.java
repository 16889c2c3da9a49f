package Incidents;

import static Incidents.Stalls.act;
import static Incidents.Stalls.noteThread;
import static Incidents.Stalls.startThread;

import Incidents.Stalls.Work;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Phaser;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

final class Bank {
    final Object accounts = new Object();
    final Object ledger = new Object();
    final ReadWriteLock rates = new ReentrantReadWriteLock();
    final Semaphore connections = new Semaphore(1);
}

final class Settings {
    static int port;

    static {
        if (Hangs.faulty) {
            Hangs.LOADING.countDown();
            port = Hangs.read(Hangs.FILES);
        }
    }
}

// Each hang has a fault that `faulty` turns on. Without it the same threads take the same locks.
final class Hangs {
    static volatile boolean faulty;

    static final Bank BANK = new Bank();
    static final ReadWriteLock PRICES = new ReentrantReadWriteLock();
    static final ReadWriteLock STOCK = new ReentrantReadWriteLock();
    static final Lock PRINTER = new ReentrantLock();
    static final Lock IMPORT = new ReentrantLock();
    static final Lock CART = new ReentrantLock();
    static final Lock COUPONS = new ReentrantLock();
    static final Lock ROUTES = new ReentrantLock();
    static final Object TRUCKS = new Object();
    static final Object SPOOL = new Object();
    static final Object REPORT = new Object();
    static final Object SHUTDOWN = new Object();
    static final Object FILES = new Object();
    static final Object INBOX = new Object();
    static final Object SHELF = new Object();
    static final Object TALLY = new Object();
    static final Object BASKET = new Object();
    static final CountDownLatch LOADING = new CountDownLatch(1);
    static final CountDownLatch PARTS = new CountDownLatch(1);
    static final BlockingQueue<String> ORDERS = new LinkedBlockingQueue<>();
    static final CompletableFuture<String> REPLY = new CompletableFuture<>();

    interface Guard {
        void around(Work work) throws Exception;
    }

    interface Stage {
        void act(String name, Work work) throws Exception;
    }

    static int read(Object monitor) {
        synchronized (monitor) {
            return 1;
        }
    }

    static Guard monitor(Object monitor) {
        return work -> {
            synchronized (monitor) {
                work.run();
            }
        };
    }

    static Guard lock(Lock lock) {
        return work -> {
            lock.lock();
            work.run();
            lock.unlock();
        };
    }

    // The two meet only when they are to hang, each with its first lock held.
    static Work nest(Guard outer, Phaser meeting, Guard inner) {
        boolean meets = faulty;
        return () -> outer.around(() -> {
            if (meets) {
                meeting.arriveAndAwaitAdvance();
            }
            inner.around(() -> {});
        });
    }

    // The second actor takes the locks in the other order, if it is faulty.
    static void cross(Stage stage, String first, Stage otherStage, String second, Guard outer, Guard inner)
            throws Exception {
        var meeting = new Phaser(2);
        stage.act(first, nest(outer, meeting, inner));
        otherStage.act(second, faulty ? nest(inner, meeting, outer) : nest(outer, meeting, inner));
    }

    static void readAndWrite() throws Exception {
        var meeting = new Phaser(2);
        act("pricer", nest(lock(PRICES.readLock()), meeting, lock(STOCK.readLock())));
        act("stocker", nest(lock((faulty ? STOCK : PRICES).writeLock()), meeting,
                lock((faulty ? PRICES : STOCK).writeLock())));
    }

    static void upgrade() throws Exception {
        Guard outer = lock(faulty ? BANK.rates.readLock() : BANK.rates.writeLock());
        act("editor", nest(outer, new Phaser(1), lock(BANK.rates.writeLock())));
    }

    // The work needs the monitor, so it must be waited for outside.
    static void waitInside(Object monitor, boolean byFuture, String worker) throws Exception {
        Work work = () -> {
            noteThread(worker);
            read(monitor);
        };
        var future = new FutureTask<Void>(work::runOrFail, null);
        Work wait;
        synchronized (monitor) {
            Thread thread = startThread(byFuture ? future::run : work);
            wait = byFuture ? future::get : thread::join;
            if (faulty) {
                wait.run();
            }
        }
        wait.run();
    }

    static void joinInside() throws Exception {
        CompletableFuture<Integer> total;
        synchronized (BASKET) {
            Work note = () -> noteThread("adder");
            total = CompletableFuture.supplyAsync(() -> {
                note.runOrFail();
                return read(BASKET);
            }, task -> startThread(task::run)).thenApply(sum -> sum + 1);
            if (faulty) {
                total.join();
            }
        }
        total.join();
    }

    static int readPort() {
        return Settings.port;
    }

    static void initialiseClass() throws Exception {
        var held = new CountDownLatch(1);
        act("watcher", () -> monitor(FILES).around(() -> {
            held.countDown();
            if (faulty) {
                LOADING.await();
            }
            readPort();
        }));
        held.await();
        act("loader", Hangs::readPort);
    }

    // wait() lets go of only one of the two monitors.
    static void reenter() throws Exception {
        var waiting = new CountDownLatch(1);
        act("consumer", () -> monitor(TALLY).around(() -> monitor(SHELF).around(() -> {
            waiting.countDown();
            SHELF.wait(faulty ? 0 : 1);
        })));
        waiting.await();
        act("producer", () -> monitor(SHELF).around(() -> {
            SHELF.notifyAll();
            read(faulty ? TALLY : SHELF);
        }));
    }

    static void query(boolean fails) throws InterruptedException {
        BANK.connections.acquire();
        try {
            Integer.parseInt(fails ? "many" : "1");
            BANK.connections.release();
        } catch (NumberFormatException ignored) {
        }
    }

    static void leakSemaphore() throws Exception {
        query(faulty);
        act("query", () -> query(false));
    }

    static void abandon() throws Exception {
        startThread(() -> {
            noteThread("importer");
            if (faulty) {
                IMPORT.lock();
            }
        }).join();
        act("exporter", () -> lock(IMPORT).around(() -> {}));
    }

    static void signals() throws Exception {
        long patience = faulty ? Integer.MAX_VALUE : 1;
        act("assembler", () -> PARTS.await(patience, TimeUnit.MILLISECONDS));
        act("listener", () -> monitor(INBOX).around(() -> INBOX.wait(patience)));
        act("taker", () -> ORDERS.poll(patience, TimeUnit.MILLISECONDS));
        act("caller", () -> (faulty ? REPLY : CompletableFuture.completedFuture("")).get());
        act("sleeper", () -> Thread.sleep(patience));
    }

    static final Map<String, Work> ALL = Map.ofEntries(
            Map.entry("monitors", () -> cross(Stalls::act, "payer", Stalls::act, "auditor",
                    monitor(BANK.accounts), monitor(BANK.ledger))),
            Map.entry("mixed", () -> cross(Stalls::act, "printer", Stalls::act, "spooler",
                    lock(PRINTER), monitor(SPOOL))),
            Map.entry("virtual", () -> cross(Stalls::actVirtually, "shopper", Stalls::actVirtually, "promoter",
                    lock(CART), lock(COUPONS))),
            Map.entry("half-virtual", () -> cross(Stalls::actVirtually, "planner", Stalls::act, "driver",
                    lock(ROUTES), monitor(TRUCKS))),
            Map.entry("read-write", Hangs::readAndWrite),
            Map.entry("upgrade", Hangs::upgrade),
            Map.entry("task", () -> act("reporter", () -> waitInside(REPORT, true, "renderer"))),
            Map.entry("join", () -> act("stopper", () -> waitInside(SHUTDOWN, false, "flusher"))),
            Map.entry("future", () -> act("cashier", Hangs::joinInside)),
            Map.entry("class", Hangs::initialiseClass),
            Map.entry("reentry", Hangs::reenter),
            Map.entry("semaphore", Hangs::leakSemaphore),
            Map.entry("abandoned", Hangs::abandon),
            Map.entry("signals", Hangs::signals),
            Map.entry("unknown", () -> act("stranger", () -> {
                while (true) {
                    LockSupport.park();
                }
            })));
}
