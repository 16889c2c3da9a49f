// Fills the library's collections, lambdas and values, and reports what the library says of them.

import Support.Portable;
import java.io.Serializable;
import java.lang.ref.*;
import java.time.*;
import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;
import java.util.stream.*;

public class Contents {
    static final Map<String, Object> all = new HashMap<>();
    static final List<String> reports = new ArrayList<>();
    static final List<String> words =
        IntStream.range(0, 60).mapToObj(i -> "w" + i * 37 % 101).collect(Collectors.toList());

    static class Shop {
        int ticks;

        void tick() {
            ticks++;
        }

        static int twice(int number) {
            return 2 * number;
        }

        Runnable poll(int step) {
            return () -> ticks += step;
        }

        Runnable inner(String label) {
            return new Runnable() {
                public void run() {
                    ticks += label.length();
                }
            };
        }
    }

    static class Calls {
        static Runnable lambda = new Shop().poll(2);
        static Runnable bound = new Shop()::tick;
        static Consumer<Shop> unbound = Shop::tick;
        static Function<Integer, Integer> boxing = Shop::twice;
        static Supplier<Shop> constructor = Shop::new;
        static Supplier<Object> plain = Object::new;
        static ToIntFunction<List<?>> ofInterface = List::size;
        static ToIntFunction<String> parsing = Integer::valueOf;
        static ToIntFunction<Integer> unboxing = Integer::intValue;
        static Runnable serializable = (Runnable & Serializable) new Shop()::tick;
    }

    static class Values {
        static Class<?> type = Shop.class, array = Shop[][].class, primitive = int.class;
        static String kept = Portable.repeat('k', 3);
        static Reference<String> weak = new WeakReference<>(kept), soft = new SoftReference<>(kept);
        static Reference<String> cleared = new WeakReference<>(null);
        static StringBuilder builder = new StringBuilder(100).append("caf\u00e9 ").append(42);
        static StringBuffer buffer = new StringBuffer("\u03b1\u03b2").append(1);
        static Runnable inner = new Shop().inner("label");

        static Instant instant = Instant.parse("2024-05-01T01:02:03.123456789Z");
        static Instant early = Instant.parse("1969-12-31T23:59:58.000000001Z");
        static Duration duration = Duration.ofMillis(93_784_500), negative = Duration.ofMillis(-500);
        static Duration zero = Duration.ZERO, minutes = Duration.ofMinutes(-90);
        static LocalDate date = LocalDate.of(2024, 2, 29);
        static LocalTime time = LocalTime.of(13, 14, 15, 16);
        static LocalDateTime dateTime = LocalDateTime.of(date, time);
        static OffsetDateTime offset = dateTime.atOffset(ZoneOffset.ofHoursMinutes(-3, -30));
        static ZonedDateTime zoned = dateTime.atZone(ZoneId.of("Asia/Tokyo"));
        static UUID id = UUID.fromString("f23e4567-e89b-12d3-a456-426614174000");
    }

    static void add(String name, Object collection, Collection<?> items) {
        all.put(name, collection);
        reports.add(items.stream().map(item -> "\"" + item + "\"")
            .collect(Collectors.joining(", ", "\"" + name + "\": [", "]")));
    }

    static void add(String name, Collection<?> items) {
        add(name, items, items);
    }

    static void add(String name, Map<?, ?> map) {
        add(name, map, map.entrySet());
    }

    static <M extends Map<? super String, ? super Integer>> M numbered(M map) {
        for (int i = 0; i < words.size(); i++)
            map.put(words.get(i), i);
        return map;
    }

    // A ring wraps around, and a linked queue moves its head.
    static Queue<String> churned(Queue<String> queue) {
        for (String word : words) {
            queue.add(word);
            if (queue.size() > 10)
                queue.remove();
        }
        return queue;
    }

    static void fillQueues() {
        add("ArrayDeque", churned(new ArrayDeque<>()));
        add("EmptyArrayDeque", new ArrayDeque<>());
        add("LinkedList", churned(new LinkedList<>(Arrays.asList("a"))));
        add("ListWithNull", new LinkedList<>(Arrays.asList("a", null, "b")));
        add("PriorityQueue", churned(new PriorityQueue<>()));
        add("ArrayBlockingQueue", churned(new ArrayBlockingQueue<>(13)));
        add("LinkedBlockingQueue", churned(new LinkedBlockingQueue<>()));
        add("LinkedBlockingDeque", churned(new LinkedBlockingDeque<>()));
        add("PriorityBlockingQueue", churned(new PriorityBlockingQueue<>()));
        add("LinkedTransferQueue", churned(new LinkedTransferQueue<>()));
        add("ConcurrentLinkedQueue", churned(new ConcurrentLinkedQueue<>()));
        Deque<String> deque = new ConcurrentLinkedDeque<>();
        churned(deque);
        deque.addFirst("x");
        deque.addFirst("y");
        deque.addFirst("z");
        add("ConcurrentLinkedDeque", deque);
        add("Vector", new Vector<>(words));
        add("CopyOnWriteArrayList", new CopyOnWriteArrayList<>(words));
    }

    static void fillMapsAndSets() {
        add("TreeMap", numbered(new TreeMap<>()));
        add("Hashtable", numbered(new Hashtable<>()));
        add("Properties", numbered(new Properties()));
        Map<String, Integer> weak = numbered(new WeakHashMap<>());
        weak.put(null, -1);
        add("WeakHashMap", weak);
        Map<String, Integer> identity = numbered(new IdentityHashMap<>());
        identity.put(null, -1);
        add("IdentityHashMap", identity);
        add("LinkedHashMap", numbered(new LinkedHashMap<>()));
        Map<String, Integer> skipping = numbered(new ConcurrentSkipListMap<>());
        skipping.remove(words.get(3));
        add("ConcurrentSkipListMap", skipping);
        add("HashSet", new HashSet<>(words));
        add("LinkedHashSet", new LinkedHashSet<>(words));
        add("TreeSet", new TreeSet<>(words));
        add("ConcurrentSkipListSet", new ConcurrentSkipListSet<>(words));
        add("CopyOnWriteArraySet", new CopyOnWriteArraySet<>(words));
        add("KeySetView", numbered(new ConcurrentHashMap<>()).keySet());
        Set<String> fromMap = Collections.newSetFromMap(new WeakHashMap<>());
        fromMap.addAll(words);
        add("SetFromMap", fromMap);
    }

    // By reflection, since JDK 8 has no such collections.
    static <T> T copyOf(Class<T> type, Object source) throws Exception {
        Class<?> parameter = type == Map.class ? Map.class : Collection.class;
        return type.cast(type.getMethod("copyOf", parameter).invoke(null, source));
    }

    static void fillFixed() throws Exception {
        for (int count : Portable.feature() > 8 ? new int[] {0, 1, 2, 20} : new int[0]) {
            List<String> some = words.subList(0, count);
            add("ListOf" + count, copyOf(List.class, some));
            add("SetOf" + count, copyOf(Set.class, some));
            add("MapOf" + count, copyOf(Map.class, some.stream().collect(Collectors.toMap(w -> w, String::length))));
        }
        add("AsList", Arrays.asList("a", "b"));
        add("EmptyList", Collections.emptyList());
        add("EmptyMap", Collections.emptyMap());
        add("SingletonList", Collections.singletonList("a"));
        add("SingletonSet", Collections.singleton("a"));
        add("SingletonMap", Collections.singletonMap("a", 1));
        add("UnmodifiableList", Collections.unmodifiableList(Collections.synchronizedList(words)));
        add("UnmodifiableSet", Collections.unmodifiableSet(new HashSet<>(words)));
        add("UnmodifiableMap", Collections.unmodifiableMap(numbered(new HashMap<>())));
        add("SynchronizedSortedMap", Collections.synchronizedSortedMap(numbered(new TreeMap<>())));
    }

    public static void main(String[] arguments) throws Exception {
        fillQueues();
        fillMapsAndSets();
        fillFixed();
        Calls.lambda.run();
        List<String> values = new ArrayList<>();
        for (java.lang.reflect.Field field : Values.class.getDeclaredFields()) {
            if (field.getType().getName().startsWith("java.time.") || field.getType() == UUID.class)
                values.add("\"" + field.getName() + "\": \"" + field.get(null) + "\"");
        }
        System.out.println("{\"collections\": {" + String.join(", ", reports) + "}, \"values\": {"
            + String.join(", ", values) + "}}");
        System.in.read();
    }
}
