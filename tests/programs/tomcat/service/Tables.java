package Incidents;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.lang.ref.SoftReference;
import java.util.ArrayList;
import java.util.EventListener;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;

// Leaks into collections and caches.
abstract class Item {
    final String name;
    final byte[] body;

    Item(int id, int size) {
        name = "item " + id;
        body = new byte[size];
    }
}

final class Product extends Item {
    Product(int id) {
        super(id, 1000);
    }
}

final class Review {
    final String author;
    final String text;
    final List<String> tags;

    Review(int id) {
        author = "author " + id;
        text = "r".repeat(800);
        tags = List.of("tag " + id, "shelf " + id);
    }
}

final class Visit extends Item {
    Visit(int id) {
        super(id, 300);
    }
}

final class Quote extends Item {
    Quote(int id) {
        super(id, 900);
    }
}

final class Rate extends Item {
    Rate(int id) {
        super(id, 1300);
    }
}

final class Cart extends Item {
    Cart(int id) {
        super(id, 6000);
    }
}

final class Widget extends Item implements EventListener {
    Widget(int id) {
        super(id, 1200);
    }
}

final class PriceBook {
    static Map<String, Product> byCode = new HashMap<>();
}

final class Catalog {
    List<Product> items = new ArrayList<>();
    final Map<Integer, Review> reviews = new TreeMap<>();
}

final class Quotes {
    private Cache<String, Quote> cache = CacheBuilder.newBuilder().build();

    Quote find(int id) throws ExecutionException {
        return cache.get("quote " + id, () -> new Quote(id));
    }

    void reset() {
        cache = CacheBuilder.newBuilder().build();
    }
}

// The soft path to the table is much shorter than the strong one.
final class Rates {
    static SoftReference<Map<Integer, Rate>> latest;
    Map<Integer, Rate> table = new HashMap<>();

    void add(int id) {
        table.put(id, new Rate(id));
        latest = new SoftReference<>(table);
    }
}

final class Ticker {
    final List<EventListener> listeners = new CopyOnWriteArrayList<>();
}
