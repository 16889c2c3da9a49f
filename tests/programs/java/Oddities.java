import java.lang.instrument.Instrumentation;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntSupplier;

// Brings about the state that its argument names, reports, and waits. It is also an agent.
public class Oddities {
    static final class Shop {
        static int orders;
        static List<Shop> cache;

        static void serve() {
            java.util.concurrent.locks.LockSupport.park();
        }
    }

    static Instrumentation instrumentation;
    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;
    static Object[] chain;

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    // A running method keeps the class's previous version.
    static void retransform() throws Exception {
        Shop.orders = 42;
        Shop.cache = Arrays.asList(new Shop(), new Shop());
        Thread server = new Thread(Shop::serve);
        server.start();
        while (server.getState() != Thread.State.WAITING) {
            Thread.sleep(1);
        }
        instrumentation.retransformClasses(Shop.class);
    }

    // A thread that ends leaves a filler in its buffer, and G1 puts one after a large object.
    static void leaveFillers() throws Exception {
        for (int i = 0; i < 10; i++) {
            kept.add(new long[70_000]);
        }
        for (int i = 0; i < 20; i++) {
            Thread thread = new Thread(() -> sink = new byte[10]);
            thread.start();
            thread.join();
        }
    }

    // One more lambda before it changes both the number and the address in a lambda's name.
    static void keepLambdas(boolean isShifted) {
        if (isShifted) {
            sink = (Runnable) () -> {};
        }
        for (int i = 0; i < 5000; i++) {
            int captured = i;
            kept.add((IntSupplier) () -> captured);
        }
    }

    static void churn() {
        for (int i = 0; i < 100_000; i++) {
            sink = new byte[1000];
        }
    }

    static void report() {
        System.out.println("{}");
    }

    public static void main(String[] arguments) throws Exception {
        switch (arguments[0]) {
            case "retransform":
                retransform();
                break;
            case "fillers":
                leaveFillers();
                break;
            case "lambdas":
                keepLambdas(arguments.length > 1);
                break;
        }
        report();
        System.in.read();
        if (arguments[0].equals("exhaust")) {
            while (true) {
                chain = new Object[] {chain, new byte[200]};
            }
        }
        Thread late = new Thread(Oddities::churn);
        late.start();
        late.join();
        report();
        System.in.read();
    }
}
