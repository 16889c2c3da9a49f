// Three sites make the same type: 94% of it dies at once, 5% passes through a cache, and 1% leaks.
import Support.Portable;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.util.ArrayList;
import java.util.List;

public class Survivors {
    static final class Item {
        static final int SIZE = 64;
        Item next;
        long a, b, c, d, e, f;
    }

    static final int LARGE_SIZE = 1 << 20;
    static final Item[] cached = new Item[50_000];
    static final List<byte[]> largeLeaked = new ArrayList<>();
    static volatile Object sink;
    static Item leaked;
    static long steps, cachedCount, leakedCount, state = 1;
    static int dice = 1;

    static void churn() {
        sink = new Item();
    }

    static void cache() {
        cached[(int) (cachedCount++ % cached.length)] = new Item();
    }

    static void leak() {
        Item item = new Item();
        item.next = leaked;
        leaked = item;
        leakedCount++;
    }

    static void churnLarge() {
        sink = new byte[LARGE_SIZE];
    }

    static void leakLarge() {
        largeLeaked.add(new byte[LARGE_SIZE]);
    }

    static int roll() {
        dice ^= dice << 13;
        dice ^= dice >>> 17;
        dice ^= dice << 5;
        return (dice >>> 1) % 100;
    }

    // Each step makes one item, and then computes for so many turns.
    static void run(long count, int turns) {
        for (; count > 0; count--, steps++) {
            int roll = roll();
            if (roll == 0) {
                leak();
            } else if (roll < 6) {
                cache();
            } else {
                churn();
            }
            for (int turn = 0; turn < turns; turn++) {
                state = (state ^ state >> 7) * 31 + turn;
            }
        }
    }

    static void runLarge(long count) throws InterruptedException {
        for (; count > 0; count--) {
            if (roll() < 25) {
                leakLarge();
            } else {
                churnLarge();
            }
            Thread.sleep(2);
        }
    }

    static void obey(String[] words) throws InterruptedException {
        long count = words.length > 1 ? Long.parseLong(words[1]) : 0;
        int turns = words.length > 2 ? Integer.parseInt(words[2]) : 0;
        Thread maker = new Thread(() -> run(count, turns), "maker");
        maker.setDaemon(true);
        switch (words[0]) {
            case "run":
                run(count, turns);
                break;
            case "thread":
                maker.start();
                maker.join();
                break;
            case "spin":
                maker.start();
                break;
            case "large":
                runLarge(count);
                break;
            case "drop":
                leaked = null;
                leakedCount = 0;
                break;
            case "gc":
                System.gc();
                break;
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line = ""; line != null; line = input.readLine()) {
            obey(line.split(" "));
            System.out.printf(
                "{\"pid\": %d, \"steps\": %d, \"allocated\": %d, \"leaked\": %d, \"cached\": %d,"
                    + " \"large\": %d}%n",
                Portable.pid(),
                steps,
                steps * Item.SIZE,
                leakedCount * Item.SIZE,
                Math.min(cachedCount, cached.length) * Item.SIZE,
                (long) largeLeaked.size() * LARGE_SIZE);
        }
    }
}
