// Spends its time at three sites, about 60 to 30 to 10, in the way that its argument names. For each
// line of input it reports the nanoseconds that it has measured at each.
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.concurrent.Semaphore;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.ReentrantLock;

final class Time {
    interface Work {
        void run() throws InterruptedException;
    }

    static final int[] PARTS = {6, 3, 1};
    static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    static final AtomicLongArray SPENT = new AtomicLongArray(3);
    static final Object GATE = new Object();
    static final ReentrantLock LOCK = new ReentrantLock();
    static final Semaphore PERMIT = new Semaphore(1);
    static final SynchronousQueue<Integer> ORDERS = new SynchronousQueue<>();
    static final SynchronousQueue<Integer> HELD = new SynchronousQueue<>();
    static String way;
    static int sleepUnit;
    static long state = 1;

    static long now() {
        boolean waits = way.equals("sleep") || way.equals("lock");
        return waits ? System.nanoTime() : THREADS.getCurrentThreadCpuTime();
    }

    static void burn(int milliseconds) {
        for (long end = now() + milliseconds * 1_000_000L; now() < end; ) {
            for (int i = 0; i < 20_000; i++) {
                state = (state ^ state >> 7) * 31 + i;
            }
        }
    }

    static void withLock(int site, Work work) throws InterruptedException {
        if (site == 0) {
            synchronized (GATE) {
                work.run();
            }
        } else if (site == 1) {
            LOCK.lock();
            work.run();
            LOCK.unlock();
        } else {
            PERMIT.acquire();
            work.run();
            PERMIT.release();
        }
    }

    static void hold() throws InterruptedException {
        while (true) {
            int site = ORDERS.take();
            withLock(site, () -> {
                HELD.put(site);
                Thread.sleep(5 * PARTS[site]);
            });
        }
    }

    static long spend(int site) throws InterruptedException {
        if (way.equals("lock")) {
            ORDERS.put(site);
            HELD.take();
        }
        long began = now();
        long[] ended = {0};
        if (way.equals("lock")) {
            withLock(site, () -> ended[0] = now());
            return ended[0] - began;
        }
        if (way.equals("sleep")) {
            Thread.sleep(sleepUnit * PARTS[site]);
        } else {
            burn(PARTS[site]);
        }
        return now() - began;
    }

    static void most() throws InterruptedException {
        SPENT.addAndGet(0, spend(0));
    }

    static void some() throws InterruptedException {
        SPENT.addAndGet(1, spend(1));
    }

    static void least() throws InterruptedException {
        SPENT.addAndGet(2, spend(2));
    }

    static void descend(int depth) throws InterruptedException {
        if (depth > 0) {
            descend(depth - 1);
        }
        while (true) {
            if (way.equals("short")) {
                start("brief", Time::most).join();
            } else {
                most();
            }
            some();
            least();
        }
    }

    static void serve() throws InterruptedException {
        descend(way.equals("deep") ? 1000 : way.equals("layered") ? 200 : 0);
    }

    static void idle() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    static Thread start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (InterruptedException unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    public static void main(String[] arguments) throws Exception {
        way = arguments[0];
        sleepUnit = Integer.parseInt(arguments[1]);
        start("idler with a long name", Time::idle);
        start("holder", Time::hold);
        start("spender", Time::serve);
        while (SPENT.get(2) == 0) {
            Thread.sleep(10);
        }
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        do {
            System.out.printf("{\"most\": %d, \"some\": %d, \"least\": %d}%n", SPENT.get(0), SPENT.get(1), SPENT.get(2));
        } while (input.readLine() != null);
    }
}
