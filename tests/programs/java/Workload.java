import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;

// A live target. It obeys one command a line, and answers each with a line of JSON.
public class Workload {
    static final class Link {
        Link next;
        long payload;
    }

    static final class Local {}

    // Each loader defines a copy of its own.
    public static final class Guest {
        long[] table = new long[30];
    }

    static final class GuestLoader extends ClassLoader {
        Object load(byte[] code) throws Exception {
            Class<?> copy = defineClass("Workload$Guest", code, 0, code.length);
            return copy.getConstructor().newInstance();
        }
    }

    static List<Link> kept = new ArrayList<>();
    static List<Object> guests = new ArrayList<>();
    static List<Thread> sleepers = new ArrayList<>();
    static volatile Object sink;

    static void keep(int chains) {
        for (int chain = 0; chain < chains; chain++) {
            Link head = null;
            for (int i = 0; i < 1000; i++) {
                Link link = new Link();
                link.next = head;
                head = link;
            }
            kept.add(head);
        }
    }

    static void churn(int mebibytes) {
        for (int i = 0; i < mebibytes * 1024; i++) {
            sink = new byte[1008];
        }
    }

    // Leaves the old regions half empty, which calls for mixed collections.
    static void thin() {
        for (int i = 0; i < kept.size(); i += 2) {
            kept.set(i, null);
        }
    }

    // Each guest lies between objects that stay, so that its region is never freed whole.
    static void invite(int count) throws Exception {
        byte[] code = Portable.resource(Workload.class, "Workload$Guest.class");
        for (int i = 0; i < count; i++) {
            guests.add(new GuestLoader().load(code));
            kept.add(new Link());
        }
    }

    static void sleepHolding(CountDownLatch started) {
        Local local = new Local();
        started.countDown();
        try {
            Thread.sleep(Long.MAX_VALUE);
        } catch (InterruptedException interrupted) {
            sink = local;
        }
    }

    // By reflection, since the program is compiled for JDK 17.
    static void startVirtual(int count) throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Method factory = Class.forName("java.lang.Thread$Builder").getMethod("factory");
        CountDownLatch started = new CountDownLatch(count);
        for (int i = 0; i < count; i++) {
            Runnable task = () -> sleepHolding(started);
            sleepers.add(((ThreadFactory) factory.invoke(builder)).newThread(task));
            sleepers.get(i).start();
        }
        started.await();
        while (sleepers.stream().anyMatch(each -> each.getState() == Thread.State.RUNNABLE)) {
            Thread.sleep(1);
        }
    }

    static int depth(int level) {
        return level == 0 ? new int[level + 1].length : depth(level - 1) + 1;
    }

    static void spin() {
        while (true) {
            sink = Integer.toString(depth(5)).concat("x");
        }
    }

    static void obey(String[] words) throws Exception {
        int number = words.length > 1 ? Integer.parseInt(words[1]) : 0;
        switch (words[0]) {
            case "keep":
                keep(number);
                break;
            case "churn":
                churn(number);
                break;
            case "thin":
                thin();
                break;
            case "large":
                sink = new byte[number << 20];
                break;
            case "induce":
                System.gc();
                break;
            case "traces":
                Thread.getAllStackTraces();
                break;
            case "invite":
                invite(number);
                break;
            case "dismiss":
                guests.subList(number, guests.size()).clear();
                break;
            case "virtual":
                startVirtual(number);
                break;
            case "spin":
                new Thread(Workload::spin, "spinner").start();
                break;
            case "exit":
                System.exit(number);
                break;
            default:
                throw new IllegalArgumentException("unknown command " + words[0]);
        }
    }

    static void report() {
        System.out.printf("{\"pid\": %d}%n", Portable.pid());
    }

    public static void main(String[] arguments) throws Exception {
        for (String command : arguments) {
            obey(command.split(" "));
        }
        report();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String command = input.readLine(); command != null; command = input.readLine()) {
            obey(command.split(" "));
            report();
        }
    }
}
