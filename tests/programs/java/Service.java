import java.lang.invoke.MethodHandles;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

// The benchmarks' heap of N objects, shaped as Crowd's "service" is for .NET.
public class Service {
    static final int TYPES = 3000;
    static final int RECORDS = 3;
    static final int OBJECTS_A_SESSION = 8 + RECORDS;
    static final Map<Integer, Session> cache = new HashMap<>();

    static class Session {
        String name;
        byte[] buffer;
        List<Record> items = new ArrayList<>(RECORDS);
    }

    static class Record implements Cloneable {
        Record left;
        Record right;
        Record other;

        Record copy() throws CloneNotSupportedException {
            return (Record) clone();
        }
    }

    public static class Order extends Record {
        long number;
    }

    // One of each of many classes, all defined from Order's bytes.
    static List<Record> patterns() throws Exception {
        byte[] bytes = Service.class.getResourceAsStream("Service$Order.class").readAllBytes();
        List<Record> patterns = new ArrayList<>();
        while (patterns.size() < TYPES) {
            Class<?> type = MethodHandles.lookup().defineHiddenClass(bytes, true).lookupClass();
            patterns.add((Record) type.getConstructor().newInstance());
        }
        return patterns;
    }

    static void build(int count) throws Exception {
        Random random = new Random(1);
        List<Record> patterns = patterns();
        List<Record> records = new ArrayList<>(count * RECORDS);
        for (int i = 0; i < count; i++) {
            Session session = new Session();
            session.name = "user-" + i;
            session.buffer = new byte[random.nextInt(8, 96)];
            while (session.items.size() < RECORDS) {
                session.items.add(patterns.get(random.nextInt(TYPES)).copy());
            }
            records.addAll(session.items);
            cache.put(i, session);
        }
        for (Record record : records) {
            record.other = records.get(random.nextInt(records.size()));
        }
    }

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]) / OBJECTS_A_SESSION;
        build(count);
        System.gc();
        System.out.printf("{\"sessions\": %d}%n", count);
        System.in.read();
    }
}
