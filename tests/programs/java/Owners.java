package Owning;

import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Stream;

class Payload {
    final byte[] bytes = new byte[200];
}

final class Book extends Payload {}

final class Entry extends Payload {}

final class Buffer extends Payload {}

final class Row extends Payload {}

final class Note extends Payload {}

final class Shelf {
    final List<Book> books = Owners.many(Book::new);
}

final class Library {
    final Shelf shelf = new Shelf();
}

// Neither field frees the entries without the other.
final class Index {
    final List<Entry> inOrder = Owners.many(Entry::new);
    final Map<Integer, Entry> byNumber = new HashMap<>();

    Index() {
        inOrder.forEach(entry -> byNumber.put(byNumber.size(), entry));
    }
}

// Each pile has a holder that the shortest path would miss.
public class Owners {
    static final int COUNT = 10_000;
    static final int THREADS = 200;
    static final Library LIBRARY = new Library();
    static final SoftReference<List<Book>> RECENT = new SoftReference<>(LIBRARY.shelf.books);
    static final Index INDEX = new Index();
    static final List<Object> SERVICES = List.of(INDEX);
    static final ThreadLocal<List<Buffer>> BUFFERS = ThreadLocal.withInitial(ArrayList::new);
    static final Object[] FIRST = {many(Note::new)};
    static final Object[] SECOND = {FIRST};
    static final Object[] THIRD = {FIRST};

    static <T> List<T> many(Supplier<T> make) {
        return new ArrayList<>(Stream.generate(make).limit(COUNT).toList());
    }

    static void buffer(CountDownLatch ready) {
        for (int i = 0; i < COUNT / THREADS; i++) {
            BUFFERS.get().add(new Buffer());
        }
        ready.countDown();
        while (true) {
            LockSupport.park();
        }
    }

    static void collect(CountDownLatch ready, Object[] notes) {
        List<Row> rows = many(Row::new);
        ready.countDown();
        while (rows.size() >= notes.length) {
            LockSupport.park();
        }
    }

    public static void main(String[] arguments) throws Exception {
        CountDownLatch ready = new CountDownLatch(THREADS + 1);
        for (int i = 0; i < THREADS; i++) {
            new Thread(() -> buffer(ready)).start();
        }
        new Thread(() -> collect(ready, FIRST), "import for \"ada@example.com\"").start();
        ready.await();
        System.gc();
        System.out.printf(
                "{\"pid\": %d, \"count\": %d, \"threads\": %d}%n",
                ProcessHandle.current().pid(), COUNT, THREADS);
        System.in.read();
    }
}
