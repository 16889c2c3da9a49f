import java.io.File;
import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.DataAmount;
import jdk.jfr.Event;
import jdk.jfr.Name;
import jdk.jfr.Timespan;
import jdk.jfr.Timestamp;

// This does a little of everything that JFR records, and reports what it did. It keeps to Java 8.
public class Recorded {
    @Name("shop.Order")
    static class Order extends Event {
        String customer;
        boolean paid;
        byte small = -7;
        short medium = -300;
        char letter = '\u00e9';
        int items;
        long large = Long.MIN_VALUE + 1;
        float share = 0.1f;
        double price = -2.5;
        Class<?> kind = int[][].class;
        Thread clerk = Thread.currentThread();

        @DataAmount long weight = 4096;

        @Timespan(Timespan.MILLISECONDS)
        long patience = 1500;

        @Timestamp(Timestamp.MILLISECONDS_SINCE_EPOCH)
        long due = 1700000000123L;
    }

    static class Till {}

    static class Refused extends RuntimeException {
        Refused(String message) {
            super(message);
        }
    }

    static class Broken extends Error {}

    static final List<long[]> kept = new ArrayList<>();
    static volatile Object sink;
    static long churned;

    static long allocated() {
        return ((com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean())
            .getThreadAllocatedBytes(Thread.currentThread().getId());
    }

    static void churn(int megabytes) {
        for (int i = 0; i < megabytes * 1024; i++) {
            sink = new byte[1008];
        }
    }

    // The bits choose among a thousand stacks.
    static void scatter(int bits, int depth) {
        if (depth == 0) {
            sink = bits % 3 == 0 ? new int[4] : new StringBuilder(0);
        } else if (bits % 2 == 0) {
            scatter(bits / 2, depth - 1);
        } else {
            scatter(bits / 2, depth - 1);
        }
    }

    static void hoard() {
        for (int i = 0; i < 2048; i++) {
            kept.add(new long[1022]);
        }
    }

    static void spin() {
        long end = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() + 300_000_000L;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < end) {
            long sum = 0;
            for (long i = 0; i < 2_000_000; i++) {
                sum += i * i % 7;
            }
            sink = sum;
        }
    }

    static Thread blockedOn(String name, Runnable entry, Thread.State state) throws Exception {
        Thread thread = new Thread(entry, name);
        thread.start();
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
        Thread.sleep(60);
        return thread;
    }

    static void contend() throws Exception {
        Till till = new Till();
        ReentrantLock lock = new ReentrantLock();
        CountDownLatch latch = new CountDownLatch(1);
        Thread waiter;
        synchronized (till) {
            waiter = blockedOn("at-till", () -> {
                synchronized (till) {
                    sink = till;
                }
            }, Thread.State.BLOCKED);
        }
        waiter.join();
        lock.lock();
        waiter = blockedOn("at-lock", lock::lock, Thread.State.WAITING);
        lock.unlock();
        waiter.join();
        latch.await(60, TimeUnit.MILLISECONDS);
    }

    static void order() {
        String[] customers = {null, "", "Ann", "Zo\u00eb \u4e16\u754c \ud83d\ude00",
                              "a name that is long enough for the pool of strings"};
        for (int i = 0; i < 3 * customers.length; i++) {
            Order order = new Order();
            order.customer = customers[i % customers.length];
            order.items = i - 2;
            order.paid = i % 2 == 0;
            order.commit();
        }
    }

    static void work() throws Exception {
        long before = allocated();
        churn(96);
        churned += allocated() - before;
        hoard();
        spin();
        contend();
        order();
        for (int i = 0; i < 5; i++) {
            sink = new Refused("number " + i);
        }
        sink = new Broken();
        File file = new File("written.bin");
        try (FileOutputStream output = new FileOutputStream(file)) {
            output.write(new byte[12345]);
        }
        System.gc();
    }

    static void report() {
        System.out.println("{\"churned\": " + churned + ", \"allocated\": " + allocated() + "}");
    }

    // Each line of the input is a step. The JVM ends with its input.
    public static void main(String[] arguments) throws Exception {
        report();
        java.util.Scanner input = new java.util.Scanner(System.in);
        while (input.hasNextLine()) {
            String step = input.nextLine();
            if (step.equals("work")) {
                work();
            } else if (step.equals("order")) {
                order();
            } else if (step.startsWith("churn ")) {
                churn(Integer.parseInt(step.substring(6)));
            } else if (step.startsWith("scatter ")) {
                for (int i = Integer.parseInt(step.substring(8)); i > 0; i--) {
                    scatter(i, 10);
                }
            } else if (step.equals("crash")) {
                java.lang.reflect.Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                ((sun.misc.Unsafe) field.get(null)).putAddress(0, 0);
            }
            report();
        }
    }
}
