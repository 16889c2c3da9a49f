import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.locks.LockSupport;

// Threads that rest in frames of every kind. Each class of objects is in one kind of place, and the
// program obeys commands as Workload does.
public class Frames {
    static class Item {
        int value = 1;
    }

    static final class Local extends Item {}

    static final class Operand extends Item {}

    static final class Argument extends Item {}

    static final class Inlined extends Item {}

    static final class Monitor extends Item {}

    static final class Caught extends Item {}

    static final class Receiver extends Item {}

    static final class Contended extends Item {}

    static final class Reflected extends Item {}

    static final class Initialising extends Item {}

    static final class Deoptimised extends Item {}

    static final class Resumed extends Item {}

    static final class Looping extends Item {}

    // Only the interpreter keeps this one, which is never read again.
    static final class Unused extends Item {}

    // Nothing keeps these, though their addresses stay on the stacks.
    static final class Stale extends Item {}

    static final class Overwritten extends Item {}

    static final class Row {
        byte[] text = new byte[200];
    }

    static class Shape {
        int sides() {
            return 0;
        }
    }

    static final class Square extends Shape {
        int sides() {
            return 4;
        }
    }

    static final class SlowToInitialise {
        static int value = rest();
    }

    interface Scene {
        int play() throws Throwable;
    }

    static final Object GATE = new Object();
    static final MethodHandle ARGUMENTS;
    static final List<Thread> threads = new ArrayList<>();
    static volatile boolean isResting;
    static volatile boolean isDone;
    static volatile boolean allocates;
    static volatile Object sink;
    static volatile int spinners;
    static Shape shape = new Shape();

    static {
        try {
            Class<?> item = Item.class;
            MethodType type =
                    MethodType.methodType(
                            int.class, item, long.class, item, item, item, item, item, item, item);
            ARGUMENTS = MethodHandles.lookup().findStatic(Frames.class, "takeMany", type);
        } catch (ReflectiveOperationException error) {
            throw new AssertionError(error);
        }
    }

    // An object that escapes has to be allocated.
    static <T> T escape(T object) {
        sink = object;
        sink = null;
        return object;
    }

    static int rest() {
        while (isResting) {
            LockSupport.park();
        }
        return 1;
    }

    static int holdLocal() {
        Item local = escape(new Local());
        Item unused = escape(new Unused());
        return rest() + local.value;
    }

    static int add(Item item, double number, int more) {
        return item.value + (int) number + more;
    }

    static int drop(Item first, Item second, Item third) {
        return first.value;
    }

    // The second half of the double is where a Stale was.
    static int holdOperand() {
        drop(escape(new Stale()), escape(new Stale()), escape(new Stale()));
        return add(escape(new Operand()), 0.5, rest());
    }

    static int takeMany(
            Item gone, long wide, Item a, Item b, Item c, Item d, Item e, Item f, Item g) {
        gone = null;
        return rest() + a.value + b.value + c.value + d.value + e.value + f.value + g.value;
    }

    static Item argument() {
        return escape(new Argument());
    }

    static int passMany() throws Throwable {
        return (int)
                ARGUMENTS.invokeExact(
                        (Item) escape(new Overwritten()),
                        1L,
                        argument(),
                        argument(),
                        argument(),
                        argument(),
                        argument(),
                        argument(),
                        argument());
    }

    static int holdInlined() {
        Item inlined = escape(new Inlined());
        return rest() + inlined.value;
    }

    static int callInlined() {
        return holdInlined() + 1;
    }

    // The slot has a reference on only one of the paths to the call.
    static int leaveScope(int choice) {
        switch (choice) {
            case 1: {
                Item stale = escape(new Stale());
                break;
            }
            case 2:
            case 3:
            case 4:
                choice++;
                break;
            default: {
                int number = choice;
            }
        }
        return rest();
    }

    static int holdMonitor() {
        synchronized (escape(new Monitor())) {
            return rest();
        }
    }

    static int holdInHandler() {
        Item caught = escape(new Caught());
        try {
            return caught.value / (caught.value - 1);
        } catch (ArithmeticException error) {
            return rest() + caught.value;
        }
    }

    static int awaitNatively() throws InterruptedException {
        Item receiver = escape(new Receiver());
        synchronized (receiver) {
            while (isResting) {
                receiver.wait();
            }
        }
        return 0;
    }

    static int contend() {
        Item contended = escape(new Contended());
        synchronized (GATE) {
            return contended.value;
        }
    }

    static int takeReflected(Item reflected) {
        return rest() + reflected.value;
    }

    static int reflect() throws Exception {
        Method method = Frames.class.getDeclaredMethod("takeReflected", Item.class);
        return (int) method.invoke(null, escape(new Reflected()));
    }

    static int initialise() {
        Item initialising = escape(new Initialising());
        return (isResting ? SlowToInitialise.value : 0) + initialising.value;
    }

    static int assumeShape() {
        Item deoptimised = escape(new Deoptimised());
        return rest() + shape.sides() + deoptimised.value;
    }

    // A virtual thread gets back only its innermost frames after it has yielded.
    static int resume(int depth) throws ClassNotFoundException {
        Item resumed = escape(new Resumed());
        if (depth > 0) {
            return resume(depth - 1) + resumed.value;
        }
        if (isResting) {
            Thread.yield();
        }
        return awaitClass() + resumed.value;
    }

    // Waiting for a class keeps a virtual thread on its carrier.
    static int awaitClass() throws ClassNotFoundException {
        return isResting ? Class.forName("Frames$SlowToInitialise").getModifiers() : 0;
    }

    static final Scene[] SCENES = {
        Frames::holdLocal,
        Frames::holdOperand,
        Frames::passMany,
        Frames::callInlined,
        () -> leaveScope(1),
        Frames::holdMonitor,
        Frames::holdInHandler,
        Frames::awaitNatively,
        Frames::contend,
        Frames::reflect,
        Frames::initialise,
        Frames::assumeShape,
        () -> resume(isResting ? 199 : 1),
    };

    static int play(Scene scene) {
        try {
            return scene.play();
        } catch (Throwable error) {
            throw new AssertionError(error);
        }
    }

    static void warm(int rounds) {
        for (int i = 0; i < rounds; i++) {
            for (Scene scene : SCENES) {
                play(scene);
            }
        }
    }

    static ThreadFactory virtualThreads() throws Exception {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        Method factory = Class.forName("java.lang.Thread$Builder").getMethod("factory");
        return (ThreadFactory) factory.invoke(builder);
    }

    static void start(ThreadFactory factory, Scene scene) {
        Thread thread = factory.newThread(() -> play(scene));
        threads.add(thread);
        thread.start();
    }

    static void startScenes(ThreadFactory factory) {
        isResting = true;
        for (Scene scene : SCENES) {
            start(factory, scene);
        }
    }

    static void startSleepers(int count) throws Exception {
        isResting = true;
        ThreadFactory factory = virtualThreads();
        for (int i = 0; i < count; i++) {
            start(factory, Frames::holdLocal);
        }
    }

    static int descend(int depth, Item a, Item b, Item c, Item d, Item e, Item f, Item g) {
        if (depth == 0) {
            return (allocates ? new int[a.value * 50].clone().length : 1) + g.value;
        }
        return descend(depth - 1, b, c, d, e, f, g, a) + a.value;
    }

    static Item looping() {
        return escape(new Looping());
    }

    // Seven objects stay in use, wherever the thread is stopped.
    static int spin() {
        Item a = looping(), b = looping(), c = looping(), d = looping();
        Item e = looping(), f = looping(), g = looping();
        int sum = 0;
        spinners++;
        while (!isDone) {
            sum += descend(sum & 7, a, b, c, d, e, f, g);
            if (allocates && (sum & 0x3f) == 0) {
                Thread.yield();
            }
        }
        return sum;
    }

    static void startSpinner(ThreadFactory factory) throws InterruptedException {
        int before = spinners;
        start(factory, Frames::spin);
        while (spinners == before) {
            Thread.sleep(1);
        }
    }

    static void loadAll() {
        List<Row> rows = new ArrayList<>();
        while (true) {
            rows.add(new Row());
        }
    }

    // The class must not be loaded any earlier, as it would be if the code named it.
    static Object create(String name) throws ReflectiveOperationException {
        return Class.forName(name).getDeclaredConstructor().newInstance();
    }

    static void obey(String[] words) throws Exception {
        int number = words.length > 1 ? Integer.parseInt(words[1]) : 0;
        switch (words[0]) {
            case "platform":
                startScenes(Thread::new);
                break;
            case "virtual":
                startScenes(virtualThreads());
                break;
            case "sleepers":
                startSleepers(number);
                break;
            case "allocate":
                allocates = true;
                break;
            case "spin":
                startSpinner(Thread::new);
                break;
            case "spin-virtually":
                startSpinner(virtualThreads());
                break;
            case "deoptimise":
                shape = (Shape) create("Frames$Square");
                break;
            case "exhaust":
                new Thread(Frames::loadAll, "export-worker").start();
                break;
            default:
                throw new IllegalArgumentException("unknown command " + words[0]);
        }
    }

    public static void main(String[] arguments) throws Exception {
        warm(Integer.parseInt(arguments[0]));
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        synchronized (GATE) {
            while (true) {
                System.out.println("{}");
                obey(input.readLine().split(" "));
            }
        }
    }
}
