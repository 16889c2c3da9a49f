package Leaky;

import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

// The scenarios of the .NET program of this name, as far as Java has them, under the same names.
class Payload {
    byte[] Bytes = new byte[200];
}

final class Session extends Payload {}

final class Job extends Payload {}

final class Document extends Payload {}

final class Scratch extends Payload {}

final class Local extends Payload {}

final class Connection extends Payload {
    @Override
    @SuppressWarnings("deprecation")
    protected void finalize() {
        while (Bytes != null) {
            LockSupport.park();
        }
    }
}

final class Service {
    Map<String, Job> Jobs = new ConcurrentHashMap<>();
}

final class Cache {
    static Map<Integer, Session> Entries = new HashMap<>();
    static Service Service;
    static List<Document> Left;
    static List<Document> Right;
    static String[] Words;
    static Object Listener;
}

public class Leaks {
    static final int COUNT = 20_000;
    static final ThreadLocal<List<Scratch>> BUFFERS = ThreadLocal.withInitial(ArrayList::new);

    // Weak, so that naming an object does not hold it.
    static WeakReference<Object> session, entries, locals;

    // A loader of its own defines both, as for an application that has been undeployed.
    public static final class Plugin {
        static List<Page> pages = new ArrayList<>();

        public Plugin() {
            for (int i = 0; i < COUNT; i++) {
                pages.add(new Page());
            }
        }
    }

    public static final class Page {
        byte[] bytes = new byte[200];
    }

    static final class PluginLoader extends ClassLoader {
        Class<?> define(String name) throws Exception {
            byte[] code = Portable.resource(Leaks.class, name + ".class");
            return defineClass("Leaky." + name, code, 0, code.length);
        }
    }

    static void holdOnStack(CountDownLatch ready) {
        List<Local> list = new ArrayList<>();
        for (int i = 0; i < COUNT; i++) {
            list.add(new Local());
        }
        locals = new WeakReference<>(list);
        ready.countDown();
        while (!list.isEmpty()) {
            LockSupport.park();
        }
    }

    static void plant(String scenario, int i) {
        switch (scenario) {
            case "cache":
                Cache.Entries.put(Cache.Entries.size(), new Session());
                break;
            case "nested":
                Cache.Service.Jobs.put("job " + i, new Job());
                break;
            case "shared":
                Cache.Left.add(new Document());
                break;
            case "thread-static":
                BUFFERS.get().add(new Scratch());
                break;
            case "finalizer":
                new Connection();
                break;
            case "garbage":
                Cache.Listener = new Session();
                break;
        }
    }

    static void run(String scenario) throws Exception {
        if (scenario.equals("nested")) {
            Cache.Service = new Service();
        } else if (scenario.equals("shared")) {
            Cache.Left = new ArrayList<>();
        }
        // A thread that has ended leaves no stale words on a stack.
        Thread planter = new Thread(() -> IntStream.range(0, COUNT).forEach(i -> plant(scenario, i)));
        if (scenario.equals("thread-static")) {
            planter.run();
        } else {
            planter.start();
            planter.join();
        }
        switch (scenario) {
            case "cache":
                session = new WeakReference<>(Cache.Entries.get(7));
                entries = new WeakReference<>(Cache.Entries);
                break;
            case "garbage":
                Cache.Listener = null;
                break;
            case "shared":
                Cache.Right = new ArrayList<>(Cache.Left);
                break;
            case "oddments":
                Cache.Words = new String[1500];
                for (int i = 0; i < Cache.Words.length; i++) {
                    Cache.Words[i] = Portable.repeat(i < 1000 ? 'a' : 'b', 100);
                }
                break;
            case "loader":
                PluginLoader loader = new PluginLoader();
                loader.define("Leaks$Page");
                Cache.Listener = loader.define("Leaks$Plugin").getConstructor().newInstance();
                break;
            case "stack":
                CountDownLatch ready = new CountDownLatch(1);
                new Thread(() -> holdOnStack(ready)).start();
                ready.await();
                break;
        }
        if (!scenario.equals("garbage")) {
            System.gc();
        }
    }

    static void report() {
        System.out.printf("{\"pid\": %d, \"count\": %d}%n", Portable.pid(), COUNT);
    }

    public static void main(String[] arguments) throws Exception {
        for (String scenario : arguments) {
            run(scenario);
        }
        report();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String scenario = input.readLine(); scenario != null; scenario = input.readLine()) {
            run(scenario);
            report();
        }
    }
}
