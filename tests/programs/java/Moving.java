import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

// Plants numbered objects among garbage, in every kind of place, for a collector that moves them
// while the program runs. After any line of input it collects for ever.
public class Moving {
    static final int CHAINED = 40_000;
    static final int DEPTH = 20;
    static final int PARKED = 30;

    static final class Chained {
        long id;
        Chained next;
        Object padding;
    }

    // Only a frame of a sleeping thread has each of these.
    static final class Local {
        long id;
    }

    // Only a frame of a virtual thread has each of these.
    static final class Parked {
        long id;
    }

    static final class InArray {
        long id;
    }

    static final class Finalizable {
        @Override
        @SuppressWarnings({"deprecation", "removal"})
        protected void finalize() {
            sink = this;
        }
    }

    public static final class Unloaded {}

    static Chained[] chains = new Chained[400];
    static InArray[] medium = new InArray[40_000];
    static InArray[] large = new InArray[700_000];
    static Finalizable finalizable = new Finalizable();
    static WeakReference<Chained> weak;
    static List<byte[]> ballast = new ArrayList<>();
    static Executor executor;
    static volatile Object sink;

    static void litter(int count) {
        for (int i = 0; i < count; i++) sink = new byte[200];
    }

    static Object makeUnloaded() throws Exception {
        byte[] code = Portable.resource(Moving.class, "Moving$Unloaded.class");
        return new ClassLoader() {
            Class<?> define() {
                return defineClass("Moving$Unloaded", code, 0, code.length);
            }
        }.define().getConstructor().newInstance();
    }

    static long descend(int depth, CountDownLatch arrived) {
        Local local = new Local();
        local.id = depth;
        for (int i = 0; i < 1500; i++) ballast.add(new byte[200]);
        synchronized (local) {
            if (depth < DEPTH - 1) return descend(depth + 1, arrived) + local.id;
            arrived.countDown();
            // Each time it wakes, the thread repairs its innermost frames and no others.
            while (local.id >= 0) LockSupport.parkNanos(20_000_000);
        }
        return local.id;
    }

    static int parkVirtualThreads() throws Exception {
        try {
            executor =
                    (Executor)
                            Executors.class
                                    .getMethod("newVirtualThreadPerTaskExecutor")
                                    .invoke(null);
        } catch (NoSuchMethodException absent) {
            return 0;
        }
        CountDownLatch arrived = new CountDownLatch(PARKED);
        for (int i = 0; i < PARKED; i++) {
            long id = i;
            executor.execute(
                    () -> {
                        Parked parked = new Parked();
                        parked.id = id;
                        litter(20);
                        arrived.countDown();
                        while (parked.id >= 0) LockSupport.park();
                    });
        }
        arrived.await();
        return PARKED;
    }

    static void plant() throws Exception {
        List<Object> doomed = new ArrayList<>();
        for (int i = 0; i < CHAINED; i++) {
            if (i % 2000 == 0) doomed.add(makeUnloaded());
            Chained chained = new Chained();
            chained.id = i;
            chained.next = chains[i % chains.length];
            chained.padding = new byte[100];
            chains[i % chains.length] = chained;
            litter(1);
        }
        for (int i = 0; i < 100; i++) {
            InArray[] array = i < 50 ? medium : large;
            (array[array.length - 1 - i * 100] = new InArray()).id = i;
            sink = new byte[i < 8 ? 300_000 : 8];
        }
        weak = new WeakReference<>(chains[0]);
        System.gc();
        sink = doomed.size();
    }

    // Some neighbours die each time, so that the planted objects keep moving.
    static void churn() {
        for (int round = 0; ; round++) {
            for (Chained each : chains)
                for (; each != null; each = each.next)
                    if (each.id % 4 == round % 4) each.padding = new byte[100];
            litter(20_000);
            System.gc();
        }
    }

    public static void main(String[] arguments) throws Exception {
        plant();
        CountDownLatch arrived = new CountDownLatch(1);
        Thread sleeper = new Thread(() -> descend(0, arrived), "sleeper");
        sleeper.setDaemon(true);
        sleeper.start();
        arrived.await();
        int parked = parkVirtualThreads();
        // Loading a class may have the JVM repair all frames, so the line is begun beforehand.
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.printf(
                "{\"chained\": %d, \"local\": %d, \"parked\": %d, \"in_array\": 100}",
                CHAINED, DEPTH, parked);
        // The frames' objects grow old among the ballast, and the last collection moves them.
        System.gc();
        ballast.clear();
        System.gc();
        // These take the addresses that the frames still have.
        litter(60_000);
        System.out.println();
        if (input.readLine() != null) churn();
    }
}
