import Support.Portable;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.IntSupplier;
import java.util.zip.CRC32;
import javax.crypto.Cipher;
import javax.crypto.spec.SecretKeySpec;

// Keeps a processor busy in the way that its argument names, and reports once its code is hot.
public class Hot {
    static volatile long sink;
    static volatile Object kept;
    static volatile long rounds;

    // Every call goes from `run` through the four levels in turn to one of the chores. A test has the
    // JVM interpret some levels, and their arguments do not fit in registers.
    static final class Chain {
        static final byte[] from = new byte[4096];
        static final byte[] to = new byte[4096];
        static final Object[] references = new Object[1 << 16];
        static final IntSupplier[] suppliers = {() -> 1, () -> 2, () -> 3, () -> 4};
        static final Number[] numbers = {1, 2L, 3.0, 4f};
        static final RuntimeException failure = new RuntimeException();
        static MessageDigest digest;
        static Cipher cipher;
        static MethodHandle handle;

        static void hash() {
            digest.update(from);
        }

        static void encrypt() throws Exception {
            sink = cipher.update(from, 0, from.length, to);
        }

        static void check() {
            CRC32 sum = new CRC32();
            for (int i = 0; i < 10; i++) {
                sum.update(from);
            }
            sink = sum.getValue();
        }

        static void copy() {
            for (int i = 0; i < 30; i++) {
                System.arraycopy(from, i, to, 0, from.length - i);
            }
        }

        static void dispatch() throws Throwable {
            int sum = 0;
            for (int i = 0; i < 200; i++) {
                sum += suppliers[i & 3].getAsInt() + numbers[i & 3].intValue();
            }
            sink = (long) handle.invokeExact((long) sum);
        }

        static void raise() {
            for (int i = 0; i < 40; i++) {
                sink = (long) Math.pow(i + 0.5, 1.37);
            }
        }

        static void callOut() {
            for (int i = 0; i < 20; i++) {
                sink = System.nanoTime() + Runtime.getRuntime().maxMemory();
            }
        }

        static void allocate() {
            for (int i = 0; i < 30; i++) {
                int place = ThreadLocalRandom.current().nextInt(references.length);
                synchronized (references) {
                    kept = references[place];
                    references[place] = new long[8];
                }
            }
        }

        static void fail() {
            throw failure;
        }

        static long fourth(int chore, long a, long b, long c, long d, long e, long f, long g)
                throws Throwable {
            switch (chore) {
                case 0:
                    hash();
                    break;
                case 1:
                    encrypt();
                    break;
                case 2:
                    check();
                    break;
                case 3:
                    copy();
                    break;
                case 4:
                    dispatch();
                    break;
                case 5:
                    raise();
                    break;
                case 6:
                    callOut();
                    break;
                case 7:
                    allocate();
                    break;
                case 8:
                    fail();
                    break;
                default:
                    sink = (long) Math.sin(a);
            }
            return a + b + c + d + e + f + g;
        }

        static long third(int chore, long a, long b, long c, long d, long e, long f, long g)
                throws Throwable {
            return fourth(chore, g, a, b, c, d, e, f) + 1;
        }

        static long second(int chore, long a, long b, long c, long d, long e, long f, long g)
                throws Throwable {
            return third(chore, g, a, b, c, d, e, f) + 1;
        }

        static long first(int chore, long a) throws Throwable {
            try {
                return second(chore, a, 2, 3, 4, 5, 6, 7);
            } catch (RuntimeException expected) {
                return 0;
            }
        }

        static void run() throws Throwable {
            digest = MessageDigest.getInstance("SHA-256");
            cipher = Cipher.getInstance("AES/CTR/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"));
            handle = MethodHandles.lookup()
                    .findStatic(Math.class, "abs", MethodType.methodType(long.class, long.class));
            for (int i = 0; ; i++) {
                sink = first(i % 80, i);
                rounds = i / 15;
            }
        }
    }

    // The three methods split the time 60 to 30 to 10, and each is inlined into `run`.
    static final class Shares {
        static long work(long value, int steps) {
            for (int i = 0; i < steps; i++) {
                value = (value ^ value >> 7) * 31 + i;
            }
            return value;
        }

        static long most(long value, int unit) {
            return work(value, 6 * unit);
        }

        static long some(long value, int unit) {
            return work(value, 3 * unit);
        }

        static long least(long value, int unit) {
            return work(value, unit);
        }

        static void run() {
            for (long i = 0; ; rounds = ++i) {
                int unit = 1000 + (int) (i & 255);
                sink = least(some(most(i, unit), unit), unit);
            }
        }
    }

    // Ten virtual threads take turns, and only their callers tell them apart.
    static final class Resumed {
        static final Semaphore[] turns = new Semaphore[10];

        static void work(int place) {
            while (true) {
                turns[place].acquireUninterruptibly();
                sink = Shares.work(sink, ThreadLocalRandom.current().nextInt(20_000, 60_000));
                rounds += 4;
                turns[(place + 1) % turns.length].release();
            }
        }

        static void step(int depth, int place) {
            if (depth > 0) {
                step(depth - 1, place);
            } else {
                work(place);
            }
        }

        static void most(int place) {
            step(10, place);
        }

        static void some(int place) {
            step(10, place);
        }

        static void least(int place) {
            step(10, place);
        }

        static void start() throws Exception {
            Arrays.setAll(turns, place -> new Semaphore(place == 0 ? 1 : 0));
            for (int i = 0; i < turns.length; i++) {
                int place = i;
                startVirtual(i < 6 ? () -> most(place) : i < 9 ? () -> some(place) : () -> least(place));
            }
        }
    }

    // This thread's callers change between any two samples, so those in the heap cannot be believed.
    static final class Fickle {
        static long left(long value) {
            return Shares.work(value, 30_000);
        }

        static long right(long value) {
            return Shares.work(value, 30_000);
        }

        static void work(boolean isLeft) {
            Thread.yield();
            sink = isLeft ? left(sink) : right(sink);
        }

        static void callsLeft() {
            work(true);
        }

        static void callsRight() {
            work(false);
        }

        static void run() {
            for (; ; rounds += 4) {
                callsLeft();
                callsRight();
            }
        }
    }

    // Virtual threads wait 60 to 30 to 10 in three methods, each kept in a container of another kind.
    // Those in `most` sleep briefly, and those in the other two wait for locks for good.
    static final class Parked {
        static final ReentrantLock lock = new ReentrantLock();
        static final Object monitor = new Object();
        static final Semaphore permit = new Semaphore(0);

        static void most() {
            while (true) {
                LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(1_000_000_000));
                kept = new byte[20_000];
            }
        }

        static void some() {
            lock.lock();
        }

        // Until JDK 24, a thread that waits for a monitor keeps its carrier.
        static void least() {
            if (Portable.feature() < 24) {
                permit.acquireUninterruptibly();
            }
            synchronized (monitor) {
                sink++;
            }
        }

        static void start() throws Exception {
            Executor executor = (Executor) Executors.class.getMethod("newVirtualThreadPerTaskExecutor").invoke(null);
            lock.lock();
            synchronized (monitor) {
                for (int i = 0; i < 100; i++) {
                    for (int j = 0; j < 3; j++) {
                        startVirtual(Parked::most);
                        executor.execute(Parked::most);
                        executor.execute(Parked::some);
                    }
                    startVirtual(Parked::least);
                }
                Semaphore started = new Semaphore(0);
                startVirtual(started::release);
                started.acquire();
                rounds = Long.MAX_VALUE;
                Thread.sleep(Long.MAX_VALUE);
                kept = executor;
            }
        }
    }

    static void descend(int depth, Object request, Object response) {
        if (depth == 0) {
            Shares.run();
        } else {
            descend(depth - 1, request, response);
        }
    }

    // This file is compiled for JDK 17, which has no virtual threads.
    static void startVirtual(Runnable work) throws Exception {
        Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, work);
    }

    static void run(String way) {
        try {
            switch (way) {
                case "chain":
                    Chain.run();
                    break;
                case "shares":
                    Shares.run();
                    break;
                case "deep":
                    descend(200, "request", "response");
                    break;
                case "resumed":
                    Resumed.start();
                    break;
                case "parked":
                    Parked.start();
                    break;
                case "fickle":
                    startVirtual(Fickle::run);
                    break;
                default:
                    throw new IllegalArgumentException(way);
            }
        } catch (Throwable problem) {
            problem.printStackTrace();
            System.exit(1);
        }
    }

    public static void main(String[] arguments) throws Exception {
        new Thread(() -> run(arguments[0]), "hot").start();
        while (rounds < 20_000) {
            Thread.sleep(20);
        }
        System.out.println("{}");
        System.in.read();
        System.exit(0);
    }
}
