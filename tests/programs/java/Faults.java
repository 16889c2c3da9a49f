import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.concurrent.CountDownLatch;

// Keeps some exceptions, parks a thread under frames with known variables, and reports the stacks
// as the JVM itself gives them. A line of input then makes it call overloads, or run out of memory.
public class Faults {
    static final class Declined extends RuntimeException {
        final String cause = "a field that hides Throwable's";

        Declined(String message, Throwable cause) {
            super(message, cause);
        }
    }

    static final List<Object> KEPT = new ArrayList<>();
    static final CountDownLatch PARKED = new CountDownLatch(1);
    static Throwable declined;
    static Throwable deep;
    static Throwable forged;
    static Throwable emptied;
    static Throwable circular;
    int number = 7;

    static void refuse(String card) {
        throw new IllegalStateException("bad card " + card);
    }

    static void pay() {
        try {
            refuse("inner");
        } catch (IllegalStateException cause) {
            Declined outer = new Declined("declined", cause);
            outer.addSuppressed(new IOException("while closing"));
            throw outer;
        }
    }

    static void descend(int depth) {
        if (depth == 0) {
            refuse("deep");
        }
        descend(depth - 1);
    }

    static Throwable caught(Runnable work) {
        try {
            work.run();
        } catch (RuntimeException exception) {
            KEPT.add(exception);
            return exception;
        }
        return null;
    }

    void charge(String customer, long cents, double rate, boolean isGold) throws Exception {
        long total = cents * 3;
        String receipt = customer + "!";
        {
            float gone = 1.5f;
            number += (int) gone;
        }
        for (int round = 5; round < 6; round++) {
            double share = rate / 2;
            PARKED.countDown();
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static int add(int number) {
        return number + 1;
    }

    static int add(String text) {
        return text.length() + 1;
    }

    static byte[] upload() {
        return new byte[900_000_000];
    }

    static void cache() {
        while (true) {
            KEPT.add(new long[10_000]);
        }
    }

    static long[] overflow() {
        return new long[Integer.MAX_VALUE];
    }

    // Asking for a stack changes how an exception stores it, so the report is of equal copies.
    static String describe(Throwable exception) {
        StringJoiner frames = new StringJoiner(",", "[", "]");
        for (StackTraceElement frame : exception.getStackTrace()) {
            frames.add(String.format("\"%s.%s (%s:%d)\"", frame.getClassName(),
                    frame.getMethodName(), frame.getFileName(), frame.getLineNumber()));
        }
        return frames.toString();
    }

    public static void main(String[] arguments) throws Exception {
        Thread till = new Thread(() -> {
            try {
                new Faults().charge("Ada", 1250, 0.5, true);
            } catch (Exception unexpected) {
                throw new IllegalStateException(unexpected);
            }
        }, "till");
        till.setDaemon(true);
        till.start();
        PARKED.await();

        for (int i = 0; i < 5; i++) {
            caught(() -> refuse("again"));
        }
        StringJoiner report = new StringJoiner(",", "{", "}");
        for (int round = 0; round < 2; round++) {
            declined = caught(Faults::pay);
            deep = caught(() -> descend(70));
            if (round == 0) {
                report.add("\"declined\":" + describe(declined));
                report.add("\"suppressed\":" + describe(declined.getSuppressed()[0]));
                report.add("\"cause\":" + describe(declined.getCause()));
                report.add("\"deep\":" + describe(deep));
            }
        }
        forged = new Error("forged");
        forged.setStackTrace(new StackTraceElement[] {
            new StackTraceElement("far.Server", "serve", "Server.java", 12)});
        emptied = new Error("emptied");
        emptied.setStackTrace(new StackTraceElement[0]);
        circular = new Error("first");
        circular.initCause(new Error("second", circular));
        System.out.println(report);

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println("{}")) {
            switch (line) {
                case "add":
                    KEPT.add(add(1) + add("two"));
                    break;
                case "upload":
                    upload();
                    break;
                case "cache":
                    cache();
                    break;
                default:
                    overflow();
            }
        }
    }
}
