import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

// What a heap dump should show: values of every type, locks, an exception and virtual threads.
// With "exhaust" it fills its heap instead.
public class Dumped {
    static class Base {
        byte tiny = -3;
        long wide = -(1L << 40);
    }

    static class Values extends Base {
        boolean flag = true;
        char letter = '\u00e9';
        short small = -7;
        int number = 123456;
        float ratio = 0.25f;
        double total = 10.5;
        String text = "Gr\u00e2ce \u20ac";
        double[] reals = {1.5, -2.5};
        short[] shorts = new short[40000];
    }

    static class Item {
        final byte[] payload = new byte[1000];
    }

    static class Held {
        final long[] payload = new long[500];
    }

    static final Values values = new Values();
    static final long SERIAL = 1234567890123L;
    static final List<Item> items = new ArrayList<>();
    static final Map<String, Item> byName = new HashMap<>();
    static final ReentrantLock LEFT = new ReentrantLock();
    static final ReentrantLock RIGHT = new ReentrantLock();
    static final Object GATE = new Object();
    static final CountDownLatch NEVER = new CountDownLatch(1);
    static Exception failure;
    static long sum;

    static void take(ReentrantLock first, ReentrantLock second, CountDownLatch both) {
        first.lock();
        both.countDown();
        while (both.getCount() > 0) {
            Thread.yield();
        }
        second.lock();
    }

    static void rest() {
        try {
            NEVER.await();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    static void guard() {
        synchronized (GATE) {
            rest();
        }
    }

    static void hold() {
        Held held = new Held();
        rest();
        sum += held.payload.length;
    }

    static void pin() {
        Held held = new Held();
        synchronized (held) {
            Initialiser.touch();
        }
    }

    // A virtual thread cannot leave its carrier inside a class's initialiser.
    static class Initialiser {
        static {
            rest();
        }

        static void touch() {}
    }

    static Thread start(String name, Runnable task, Thread.State state) {
        Thread thread = new Thread(task, name);
        thread.setDaemon(true);
        thread.start();
        return state == null ? thread : await(thread, state);
    }

    static Thread await(Thread thread, Thread.State state) {
        while (thread.getState() != state) {
            LockSupport.parkNanos(1000000);
        }
        return thread;
    }

    static void fail() {
        failure = new IllegalStateException("no stock", new ArithmeticException("by zero"));
    }

    static int startVirtual(int count) throws Exception {
        Method start;
        try {
            start = Thread.class.getMethod("startVirtualThread", Runnable.class);
        } catch (NoSuchMethodException e) {
            return 0;
        }
        for (int i = 0; i <= count; i++) {
            Runnable task = i < count ? Dumped::hold : Dumped::pin;
            await((Thread) start.invoke(null, task), Thread.State.WAITING);
        }
        return count;
    }

    static void exhaust() {
        while (true) {
            items.add(new Item());
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments.length > 0) {
            exhaust();
        }
        values.shorts[39999] = 9;
        for (int i = 0; i < 3000; i++) {
            items.add(new Item());
        }
        for (int i = 0; i < 700; i++) {
            byName.put("item " + i, new Item());
        }
        fail();
        CountDownLatch both = new CountDownLatch(2);
        Thread left = start("left", () -> take(LEFT, RIGHT, both), null);
        await(start("right", () -> take(RIGHT, LEFT, both), null), Thread.State.WAITING);
        await(left, Thread.State.WAITING);
        start("guard", Dumped::guard, Thread.State.WAITING);
        start("visitor", Dumped::guard, Thread.State.BLOCKED);
        Thread holder = start("holder", Dumped::hold, Thread.State.WAITING);
        Runnable join = () -> {
            try {
                holder.join();
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        };
        start("joiner", join, Thread.State.WAITING);
        System.out.printf("{\"version\": \"%s\", \"parked\": %d}%n",
            System.getProperty("java.version"), startVirtual(20));
        System.in.read();
    }
}
