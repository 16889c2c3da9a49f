import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

// Crashes and hangs on command. Its argument is the path of the library made from codec.c.
public class Trouble {
    static final class Order {
        int id = 7;
    }

    static final class Account {}

    static final class Ledger {}

    static final class Journal {}

    static final class Inbox {}

    interface Work {
        void run() throws Exception;
    }

    static final Account ACCOUNT = new Account();
    static final Ledger LEDGER = new Ledger();
    static final Journal JOURNAL = new Journal();
    static final Inbox INBOX = new Inbox();
    static final Lock LEFT = new ReentrantLock();
    static final Lock RIGHT = new ReentrantLock();
    static final List<String> FAULTS = Arrays.asList("null", "wild", "constant", "assert", "free");
    static volatile Order missing;

    static native void encode(int how, int sample);

    static void start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
    }

    static void take(Object first, Object second, CyclicBarrier both) throws Exception {
        synchronized (first) {
            both.await();
            synchronized (second) {
                while (true) {
                    LockSupport.park();
                }
            }
        }
    }

    static void lock(Lock first, Lock second, CyclicBarrier both) throws Exception {
        first.lock();
        both.await();
        second.lock();
    }

    static void deadlock() throws Exception {
        CyclicBarrier monitors = new CyclicBarrier(2);
        CyclicBarrier locks = new CyclicBarrier(2);
        start("payer", () -> take(ACCOUNT, LEDGER, monitors));
        start("auditor", () -> take(LEDGER, ACCOUNT, monitors));
        start("writer", () -> take(JOURNAL, JOURNAL, new CyclicBarrier(1)));
        start("left", () -> lock(LEFT, RIGHT, locks));
        start("right", () -> lock(RIGHT, LEFT, locks));
        start("listener", () -> {
            synchronized (INBOX) {
                INBOX.wait();
            }
        });
        Thread.sleep(400);
        start("bystander", () -> take(ACCOUNT, ACCOUNT, monitors));
        Thread.sleep(400);
    }

    // Each is a signal that the JVM handles.
    static void stumble() {
        for (int i = 0; i < 20; i++) {
            try {
                missing.id++;
            } catch (NullPointerException expected) {
                System.gc();
            }
        }
    }

    static void obey(String[] words) throws Exception {
        Order order = new Order();
        switch (words[0]) {
            case "native":
                encode(FAULTS.indexOf(words[1]), order.id);
                break;
            case "stumble":
                stumble();
                break;
            case "grow":
                Growth.grow(words[1]);
                break;
            case "split":
                if (!words[1].equals("count")) {
                    Split.start(words[1].equals("alloc"));
                }
                break;
            case "deadlock":
                deadlock();
                break;
            default:
                throw new IllegalArgumentException("unknown command " + words[0]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        System.load(arguments[0]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = ""; line != null; line = input.readLine()) {
            if (!line.isEmpty()) {
                obey(line.split(" "));
            }
            System.out.printf("{\"pid\": %d, \"rounds\": %d}%n", Portable.pid(), Split.rounds);
        }
    }
}
