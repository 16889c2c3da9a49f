import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.Collectors;

/**
 * Allocates on the command "MANNER SECONDS SITE...", and reports each site's bytes. Each site has a type of its own.
 */
public class Allocator {
    static final class Crumb {
        long first, second;
    }

    static final class Morsel {
        long first, second;
    }

    static Object sink;
    static long end;

    static int random(int least, int most) {
        return ThreadLocalRandom.current().nextInt(least, most);
    }

    /** Each site allocates about so many bytes, and returns how many. */
    static final class Sites {
        static long small(int bytes) {
            long made = 0;
            for (; made < bytes; made += 32) {
                sink = new Crumb();
            }
            return made;
        }

        static long slow(int bytes) {
            long made = 0;
            for (long value = 1; made < bytes; made += 32) {
                for (int i = 0; i < 40; i++) {
                    value = (value ^ value >> 7) * 31 + i;
                }
                Morsel morsel = new Morsel();
                morsel.first = value;
                sink = morsel;
            }
            return made;
        }

        static long medium(int bytes) {
            long made = 0;
            for (; made < bytes; made += inlined()) {}
            return made;
        }

        static int inlined() {
            sink = new short[192];
            return 400;
        }

        static long buffers(int bytes) {
            long made = 0;
            while (made < bytes) {
                int length = 2 * random(2_000, 8_000);
                sink = new int[length];
                made += 16 + 4 * length;
            }
            return made;
        }

        static long large(int bytes) {
            long made = 0;
            for (; random(0, 400_000) < bytes; bytes -= 400_000) {
                int length = random(12_000, 88_000);
                sink = new long[length];
                made += 16 + 8 * length;
            }
            return made;
        }
    }

    static final class Site {
        final String name;
        final IntToLongFunction allocate;
        final AtomicLong bytes = new AtomicLong();

        Site(String name, IntToLongFunction allocate) {
            this.name = name;
            this.allocate = allocate;
        }

        void run(int wanted) {
            bytes.addAndGet(allocate.applyAsLong(wanted));
        }
    }

    static Site find(String name) {
        switch (name) {
            case "Small":
                return new Site(name, Sites::small);
            case "Slow":
                return new Site(name, Sites::slow);
            case "Medium":
                return new Site(name, Sites::medium);
            case "Buffers":
                return new Site(name, Sites::buffers);
            case "Large":
                return new Site(name, Sites::large);
            default:
                throw new IllegalArgumentException("unknown site " + name);
        }
    }

    static void mix(List<Site> sites) {
        sites.get(random(0, sites.size())).run(random(0, 200_000));
    }

    static void repeat(Runnable work) {
        while (System.nanoTime() < end) {
            work.run();
        }
    }

    static void descend(int depth, Runnable work) {
        if (depth > 0) {
            descend(depth - 1, work);
        } else {
            work.run();
        }
    }

    static void inThreads(List<Site> sites, int copies, Consumer<Site> job) throws Exception {
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < copies; i++) {
            sites.forEach(site -> threads.add(new Thread(() -> job.accept(site), site.name)));
        }
        threads.forEach(Thread::start);
        for (Thread thread : threads) {
            thread.join();
        }
    }

    static void inVirtualThreads(List<Site> sites) throws Exception {
        Object made = Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
        try (AutoCloseable closing = (AutoCloseable) made) {
            for (int i = 0; i < 100; i++) {
                ((ExecutorService) made).execute(() -> repeat(() -> {
                    mix(sites);
                    Thread.yield();
                }));
            }
        }
    }

    static void obey(String manner, List<Site> sites) throws Exception {
        int copies = Runtime.getRuntime().availableProcessors() / sites.size() + 2;
        switch (manner) {
            case "mixed":
                mix(sites);
                break;
            case "deep":
                descend(200, () -> repeat(() -> mix(sites)));
                break;
            case "phases":
                sites.forEach(site -> site.run(random(0, 40_000_000)));
                break;
            case "periodic":
                sites.forEach(site -> site.run(800));
                break;
            case "brief":
                inThreads(sites, 1, site -> site.run(random(0, 8_000_000)));
                break;
            case "crowd":
                inThreads(sites, copies, site -> repeat(() -> site.run(100_000)));
                break;
            case "virtual":
                inVirtualThreads(sites);
                break;
            case "tiny":
                inThreads(sites, 1, site -> site.run(4_000));
                break;
            case "trickle":
                mix(sites);
                LockSupport.parkNanos(10_000_000);
                break;
            case "bursts":
                inThreads(sites, 1, site -> repeat(() -> {
                    site.run(4_000_000);
                    LockSupport.parkNanos(50_000_000);
                }));
                break;
            default:
                throw new IllegalArgumentException("unknown manner " + manner);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("{}");
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ");
            List<Site> sites = Arrays.stream(words).skip(2).map(Allocator::find).collect(Collectors.toList());
            end = System.nanoTime() + (long) (1e9 * Double.parseDouble(words[1]));
            while (System.nanoTime() < end) {
                obey(words[0], sites);
            }
            String counts = sites.stream()
                .map(site -> "\"" + site.name + "\": " + site.bytes)
                .collect(Collectors.joining(", "));
            System.out.println("{\"sites\": {" + counts + "}}");
        }
    }
}
