import java.util.Arrays;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadLocalRandom;

// Threads that do nothing but allocate, in each of the ways that the JVM has, beside a fixed set of
// objects. The argument is their number.
public class Busy {
    static final int PLANTED = 10_000;

    static final class Planted {}

    static final class Pair {
        final Object first, second;

        Pair(Object first, Object second) {
            this.first = first;
            this.second = second;
        }
    }

    static final Object[] planted = new Object[PLANTED];
    static volatile Object sink;

    static void allocate(CountDownLatch warm) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        Object[] cache = new Object[5000];
        for (long round = 1; ; round++) {
            sink = new Pair(new byte[random.nextInt(300)], cache);
            if (round % 17 == 0) {
                cache[random.nextInt(cache.length)] = sink;
            }
            // Compiled code does not clear an array that it is about to copy into.
            if (round % 50 == 0) {
                sink = Arrays.copyOf(cache, random.nextInt(1000));
            }
            if (round % 100_000 == 0) {
                sink = new byte[600_000 + random.nextInt(900_000)];
            }
            if (round == 500_000) {
                warm.countDown();
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        Arrays.setAll(planted, index -> new Planted());
        int threads = Integer.parseInt(arguments[0]);
        CountDownLatch warm = new CountDownLatch(threads);
        for (int i = 0; i < threads; i++) {
            new Thread(() -> allocate(warm)).start();
        }
        warm.await();
        System.out.printf("{\"planted\": %d}%n", PLANTED);
        System.in.read();
        System.exit(0);
    }
}
