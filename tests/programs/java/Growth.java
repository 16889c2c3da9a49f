import Support.Portable;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CountDownLatch;

// Grows in each of the ways that `rss` tells apart.
final class Growth {
    static final List<Trouble.Order[]> Backlog = new ArrayList<>();
    static final List<Object> KEPT = new ArrayList<>();

    static final class CopyLoader extends ClassLoader {
        Class<?> define(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    static int descend(int depth, CountDownLatch filled) throws InterruptedException {
        if (depth > 0) {
            return descend(depth - 1, filled) + 1;
        }
        filled.countDown();
        Thread.sleep(Long.MAX_VALUE);
        return 0;
    }

    static void addOrders() {
        Trouble.Order[] orders = new Trouble.Order[1000];
        for (int i = 0; i < orders.length; i++) {
            orders[i] = new Trouble.Order();
        }
        Backlog.add(orders);
    }

    static void grow(String how) throws Exception {
        switch (how) {
            case "buffers":
                for (int i = 0; i < 400; i++) {
                    KEPT.add(ByteBuffer.allocateDirect(i % 10 == 0 ? 1 << 20 : 20_000));
                }
                break;
            case "room":
                List<Integer> roomy = new ArrayList<>(100_000);
                roomy.addAll(Arrays.asList(1, 2, 3));
                KEPT.add(roomy);
                break;
            case "threads":
                CountDownLatch filled = new CountDownLatch(200);
                for (int i = 0; i < 200; i++) {
                    Trouble.start("sleeper", () -> descend(6000, filled));
                }
                filled.await();
                break;
            case "classes":
                byte[] code = Portable.resource(Growth.class, "Trouble.class");
                for (int i = 0; i < 5000; i++) {
                    KEPT.add(new CopyLoader().define(code));
                }
                break;
            default:
                for (int i = 0; i < (how.equals("forever") ? 40_000 : 1500); i++) {
                    addOrders();
                    Thread.sleep(how.equals("forever") && i % 3 == 0 ? 1 : 0);
                }
        }
    }
}
