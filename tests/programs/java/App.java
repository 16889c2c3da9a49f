import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;

// Plants known objects, prints a line of JSON, and waits for its input to end.
public class App {
    static final int ORDERS = 1000;
    static final int WORKERS = 4;
    static final int PARCELS_PER_WORKER = 250;

    static class Entity {
        long id;
    }

    static final class Customer extends Entity {
        String name;
        boolean active;
        char initial;
    }

    static final class Order extends Entity {
        Customer customer;
        double total;
        short discount;
        byte priority;
        float weight;
        int[] lines;
    }

    static final class Parcel {
        int worker;
    }

    static final class Soft {}

    static final class Weak {}

    // Instances are made only of a second copy, which a loader of its own defines.
    public static final class Plugin {
        static long[] table = new long[12_345];
    }

    static final class PluginLoader extends ClassLoader {
        Object load() throws Exception {
            byte[] code = Portable.resource(App.class, "App$Plugin.class");
            return defineClass("App$Plugin", code, 0, code.length).getConstructor().newInstance();
        }
    }

    static List<Order> orders = new ArrayList<>();
    static Map<String, Customer> customers = new HashMap<>();
    static Parcel[][] parcels = new Parcel[WORKERS][];
    static Order[] large = new Order[1_500_000];
    static Map<Integer, Order> recent = new ConcurrentHashMap<>();
    static SoftReference<Soft> soft = new SoftReference<>(new Soft());
    static WeakReference<Weak> weak;
    static final ThreadLocal<List<byte[]>> BUFFERS = ThreadLocal.withInitial(ArrayList::new);
    static Object plugin;
    static long visits = 4711;
    static String wide = "na\u00efve \u20ac";

    static void plantOld() {
        String[] names = {"Ada", "Gr\u00e2ce", "Edsger"};
        for (String name : names) {
            Customer customer = new Customer();
            customer.id = customers.size() + 1;
            customer.name = name;
            customer.active = true;
            customer.initial = name.charAt(0);
            customers.put(name, customer);
        }
        for (int i = 0; i < ORDERS; i++) {
            Order order = new Order();
            order.id = i;
            order.customer = customers.get(names[i % names.length]);
            order.total = i * 1.5;
            order.discount = -7;
            order.priority = -2;
            order.weight = 0.25f;
            order.lines = new int[] {i, 2, 3};
            orders.add(order);
        }
        recent.put(7, orders.get(7));
    }

    static void rest() {
        LockSupport.park();
    }

    // Each worker stays parked with a half-used allocation buffer, which a heap walk must jump.
    static void work(int worker, CountDownLatch done) {
        parcels[worker] = new Parcel[PARCELS_PER_WORKER];
        for (int i = 0; i < PARCELS_PER_WORKER; i++) {
            parcels[worker][i] = new Parcel();
            parcels[worker][i].worker = worker;
        }
        done.countDown();
        while (true) {
            rest();
        }
    }

    public static void main(String[] arguments) throws Exception {
        plantOld();
        plugin = new PluginLoader().load();
        for (int i = 0; i < 100; i++) {
            BUFFERS.get().add(new byte[10_000]);
        }
        System.gc();
        CountDownLatch done = new CountDownLatch(WORKERS);
        for (int i = 0; i < WORKERS; i++) {
            int worker = i;
            Thread thread = new Thread(() -> work(worker, done));
            thread.setDaemon(true);
            thread.start();
        }
        done.await();
        Thread maker = new Thread(() -> weak = new WeakReference<>(new Weak()));
        maker.start();
        maker.join();
        System.out.printf(
            "{\"pid\": %d, \"version\": \"%s\", \"cpu_count\": %d, \"counts\": "
                + "{\"App$Order\": %d, \"App$Customer\": %d, \"App$Parcel\": %d, "
                + "\"App$Parcel[]\": %d, \"App$Parcel[][]\": 1, \"App$Order[]\": 1}}%n",
            Portable.pid(), Portable.version(),
            Runtime.getRuntime().availableProcessors(), ORDERS, customers.size(),
            WORKERS * PARCELS_PER_WORKER, WORKERS);
        new BufferedReader(new InputStreamReader(System.in)).readLine();
    }
}
