import com.sun.management.HotSpotDiagnosticMXBean;
import com.sun.management.OperatingSystemMXBean;
import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;
import jdk.jfr.Configuration;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Recording;

// A healthy service, in which each line of input plants one incident and records it as NAME.jfr.
// The answer says when the incident began and ended, and has the figures that the program measured.
public class Eventful {
    interface Work {
        void run() throws Exception;
    }

    static final class Node {
        Node next;
    }

    static final class Gate {}

    static final class Order {
        long first, second, third;
    }

    static final Map<String, Long> figures = new ConcurrentHashMap<>();
    static final List<Object> kept = new ArrayList<>();
    static final Gate gate = new Gate();
    static final ReentrantLock latch = new ReentrantLock();
    static final CountDownLatch rounds = new CountDownLatch(3);
    static volatile Object sink;
    static Socket slowService;

    static Thread start(String name, Work work) {
        Thread thread = new Thread(() -> {
            try {
                work.run();
            } catch (Exception problem) {
                throw new IllegalStateException(problem);
            }
        }, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    static void measure(String name, Work work) throws Exception {
        long start = System.nanoTime();
        work.run();
        figures.merge(name, (System.nanoTime() - start) / 1000, Long::sum);
    }

    // The server answers each byte after that many hundredths of a second.
    static Socket connectToServer() throws Exception {
        ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        start("server", () -> {
            Socket client = listener.accept();
            for (int delay; (delay = client.getInputStream().read()) >= 0; ) {
                Thread.sleep(10L * delay);
                client.getOutputStream().write(delay);
            }
        });
        return new Socket(listener.getInetAddress(), listener.getLocalPort());
    }

    static void callService(Socket service, int delay) throws Exception {
        service.getOutputStream().write(delay);
        service.getInputStream().read();
    }

    // Its pool parks, and its server waits in a read, for most of the time.
    static void serve() throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(1);
        Socket service = connectToServer();
        while (true) {
            Thread.sleep(500);
            pool.submit(() -> {
                callService(service, 0);
                return sink = new byte[1000];
            }).get();
            rounds.countDown();
        }
    }

    // A shuffled list is slow to mark. It grows until a collection takes long on this machine,
    // and not only because that is busy.
    static void fillHeap() {
        OperatingSystemMXBean system = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
        for (long millis = 0; millis < 300; ) {
            List<Node> nodes = new ArrayList<>();
            for (int i = 0; i < 1_000_000; i++) {
                nodes.add(new Node());
            }
            Collections.shuffle(nodes);
            for (int i = 1; i < nodes.size(); i++) {
                nodes.get(i - 1).next = nodes.get(i);
            }
            kept.add(nodes.get(0));
            nodes = null;
            long start = System.nanoTime();
            long used = system.getProcessCpuTime();
            System.gc();
            millis = Math.min(System.nanoTime() - start, system.getProcessCpuTime() - used) / 1_000_000;
        }
    }

    static void collectEverything() {
        System.gc();
    }

    static void dumpHeap() throws Exception {
        ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class).dumpHeap("heap.hprof", false);
        Files.delete(Path.of("heap.hprof"));
    }

    static void enterGate() {
        synchronized (gate) {
            sink = null;
        }
    }

    static void takeLatch() {
        latch.lock();
        latch.unlock();
    }

    static void contend() throws Exception {
        List<Thread> waiters = new ArrayList<>();
        latch.lock();
        synchronized (gate) {
            for (int i = 0; i < 3; i++) {
                waiters.add(start("gate-" + i, () -> measure("gate_us", Eventful::enterGate)));
            }
            waiters.add(start("latch", () -> measure("latch_us", Eventful::takeLatch)));
            Thread.sleep(700);
        }
        latch.unlock();
        for (Thread waiter : waiters) {
            waiter.join();
        }
    }

    static void keepOrders() {
        for (int i = 0; i < 2000; i++) {
            kept.add(new long[128]);
        }
    }

    static void leak(boolean keeps) throws Exception {
        for (int round = 0; round < 30; round++) {
            if (keeps) {
                keepOrders();
            }
            for (int i = 0; i < 4000; i++) {
                sink = new byte[1000];
            }
            Thread.sleep(30);
        }
    }

    static void readPipe() throws Exception {
        start("writer", () -> {
            try (FileOutputStream pipe = new FileOutputStream("pipe")) {
                Thread.sleep(900);
                pipe.write(1);
            }
        });
        try (FileInputStream pipe = new FileInputStream("pipe")) {
            pipe.read(new byte[1]);
        }
    }

    static void reject(int order) {
        throw new IllegalArgumentException("secret order " + order % 2);
    }

    static void storm() {
        for (int order = 0; order < 6000; order++) {
            try {
                reject(order);
            } catch (IllegalArgumentException problem) {
                sink = problem;
            }
        }
    }

    static void loadSlowly() throws Exception {
        ClassLoader slow = new ClassLoader(null) {
            @Override
            protected Class<?> findClass(String name) throws ClassNotFoundException {
                try {
                    Thread.sleep(800);
                    byte[] code = Eventful.class.getResourceAsStream(name + ".class").readAllBytes();
                    return defineClass(name, code, 0, code.length);
                } catch (Exception problem) {
                    throw new ClassNotFoundException(name, problem);
                }
            }
        };
        Class.forName("Eventful$Gate", true, slow);
    }

    static long spin(long millis) {
        long sum = 1;
        for (long end = System.nanoTime() + millis * 1_000_000; System.nanoTime() < end; ) {
            for (long i = 0; i < 100_000; i++) {
                sum = sum * 31 + i;
            }
        }
        return sum;
    }

    static void spinLong() {
        sink = spin(900);
    }

    static void spinShort() {
        sink = spin(300);
    }

    static void makeArrays() {
        for (int i = 0; i < 150_000; i++) {
            sink = new byte[1000];
        }
    }

    static void makeOrders() {
        for (int i = 0; i < 1_250_000; i++) {
            sink = new Order();
        }
    }

    static void allocate(String name, Runnable work) throws Exception {
        com.sun.management.ThreadMXBean threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        start(name, () -> {
            work.run();
            figures.put(name + "_bytes", threads.getCurrentThreadAllocatedBytes());
        }).join();
    }

    static void split() throws Exception {
        measure("long_us", Eventful::spinLong);
        figures.put("turn_ms", System.currentTimeMillis());
        measure("short_us", Eventful::spinShort);
        allocate("arrays", Eventful::makeArrays);
        allocate("orders", Eventful::makeOrders);
    }

    static void play(String scene) throws Exception {
        switch (scene) {
            case "pause" -> collectEverything();
            case "safepoint" -> dumpHeap();
            case "lock" -> contend();
            case "leak" -> leak(true);
            case "file" -> readPipe();
            case "socket" -> callService(slowService, 90);
            case "storm" -> storm();
            case "class" -> loadSlowly();
            case "split" -> split();
            default -> {
                leak(false);
                rounds.await();
            }
        }
    }

    // The first scene goes on with the recording that the command line began, if there is one.
    static Recording begin(String scene) throws Exception {
        List<Recording> begun = FlightRecorder.getFlightRecorder().getRecordings();
        if (!begun.isEmpty()) {
            return begun.get(0);
        }
        Recording recording = scene.equals("bare") ? new Recording() : new Recording(Configuration.getConfiguration("profile"));
        if (scene.equals("storm")) {
            recording.enable("jdk.JavaExceptionThrow").with("throttle", "off").withStackTrace();
        } else if (scene.equals("split") || scene.equals("leak")) {
            // The throttle would drop the end of a short burst, after its thread's last sample.
            recording.enable("jdk.ObjectAllocationSample").with("throttle", "off").withStackTrace();
        } else if (scene.equals("class")) {
            recording.enable("jdk.ClassLoad").withThreshold(Duration.ZERO);
        } else if (scene.equals("bare")) {
            recording.enable("jdk.JVMInformation");
        }
        recording.start();
        return recording;
    }

    static void record(String scene) throws Exception {
        figures.clear();
        if (scene.equals("pause") || scene.equals("safepoint")) {
            fillHeap();
        }
        try (Recording recording = begin(scene)) {
            Thread.sleep(scene.equals("bare") ? 0 : 300);
            figures.put("from_ms", System.currentTimeMillis());
            if (!scene.equals("bare")) {
                play(scene);
            }
            figures.put("to_ms", System.currentTimeMillis() + 1);
            Thread.sleep(50);
            recording.stop();
            recording.dump(Path.of(scene + ".jfr"));
        }
        kept.clear();
        System.gc();
    }

    public static void main(String[] arguments) throws Exception {
        slowService = connectToServer();
        start("client", Eventful::serve);
        System.out.println("{}");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String scene; (scene = input.readLine()) != null; ) {
            record(scene);
            System.out.println(figures.toString().replaceAll("(\\w+)=", "\"$1\": "));
        }
        System.exit(0);
    }
}
