import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

// Falls ill on command, in one way at a time, or does something healthy that looks much the same.
public class Ailments {
    static final Object Ledger = new Object();
    static final List<byte[]> Hoard = new ArrayList<>();
    static final List<Object> Kept = new ArrayList<>();

    static void start(int count, Trouble.Work work) throws InterruptedException {
        for (int i = 0; i < count; i++) {
            Thread thread = new Thread(() -> {
                try {
                    work.run();
                } catch (Exception unexpected) {
                    throw new IllegalStateException(unexpected);
                }
            });
            thread.setDaemon(true);
            thread.start();
            while (thread.getState() == Thread.State.RUNNABLE) {
                Thread.sleep(1);
            }
        }
    }

    static void Post() throws InterruptedException {
        synchronized (Ledger) {
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    static void Linger() throws InterruptedException {
        Thread.sleep(Long.MAX_VALUE);
    }

    static void Refuse(int id) {
        throw new NumberFormatException("order " + id);
    }

    static void storm() {
        // After a collection, the next is too far off to sweep the exceptions away.
        System.gc();
        for (int id = 0; id < 1500; id++) {
            try {
                Refuse(id);
            } catch (NumberFormatException expected) {
                continue;
            }
        }
    }

    static void Fill(long bytes) {
        while (Hoard.size() * 50_000L < bytes) {
            Hoard.add(new byte[50_000]);
        }
    }

    static void exhaust() {
        try {
            Fill(Long.MAX_VALUE);
        } catch (OutOfMemoryError caught) {
            for (int i = 0; i < 80; i++) {
                Hoard.remove(Hoard.size() - 1);
            }
            Kept.add(caught);
        }
    }

    static void obey(String command) throws Exception {
        switch (command) {
            case "contend":
                start(8, Ailments::Post);
                break;
            case "threads":
                start(250, Ailments::Linger);
                break;
            case "storm":
                storm();
                break;
            case "fill":
                Fill(82_000_000);
                break;
            case "exhaust":
                exhaust();
                break;
            case "prepare":
                Kept.add(new OutOfMemoryError());
                break;
            case "native":
                Kept.add(ByteBuffer.allocateDirect(300 << 20));
                break;
            case "cache":
                Fill(Hoard.size() * 50_000L + 20_000_000);
                break;
            case "soften":
                for (int i = 0; i < 1640; i++) {
                    Kept.add(new SoftReference<>(new byte[50_000]));
                }
                break;
            case "consume":
                BlockingQueue<Integer> orders = new LinkedBlockingQueue<>();
                start(20, () -> Kept.add(orders.take()));
                break;
            case "collect":
                for (int i = 0; i < 30; i++) {
                    System.gc();
                }
                break;
            default:
                throw new IllegalArgumentException("unknown command " + command);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = ""; line != null; line = input.readLine()) {
            if (!line.isEmpty()) {
                obey(line);
            }
            System.out.println("{\"pid\": " + Portable.pid() + "}");
        }
    }
}
