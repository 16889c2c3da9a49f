// Splits its time, or its allocation, 60 to 30 to 10 between three methods.
final class Split {
    static final class Crumb {
        long first;
        long second;
    }

    static long state = 1;
    static volatile Object sink;
    static volatile long rounds;

    static void work(int rounds) {
        long value = state;
        for (int i = 0; i < rounds; i++) {
            value = (value ^ value >> 7) * 31 + i;
        }
        state = value;
    }

    // Each allocates the same number of bytes for a unit, in its own way.
    static void most(boolean allocates, int units) {
        for (int i = 0; i < 6 * 100 * units; i++) {
            if (allocates) {
                sink = new Crumb();
            }
            work(10);
        }
    }

    static void some(boolean allocates, int units) {
        for (int i = 0; i < 3 * 100 * units; i++) {
            if (allocates && i % 10 == 0) {
                sink = new byte[320 - 16];
            }
            work(10);
        }
    }

    static void least(boolean allocates, int units) {
        for (int i = 0; i < 100 * units; i++) {
            if (allocates && i % 100 == 0) {
                sink = new long[(3200 - 16) / 8];
            }
            work(10);
        }
    }

    static void start(boolean allocates) {
        Trouble.start("split", () -> {
            while (true) {
                // Rounds of one length would fall in step with the buffers that are sampled.
                int units = java.util.concurrent.ThreadLocalRandom.current().nextInt(1, 6);
                most(allocates, units);
                some(allocates, units);
                least(allocates, units);
                rounds += units;
            }
        });
    }
}
