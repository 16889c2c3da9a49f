import java.util.HashMap;
import java.util.Map;

// The benchmark's heap of N small objects: a chain, or with "map" the keys, nodes and values of one.
public class Crowd {
    static Crowd head;
    static Map<Long, Crowd> all = new HashMap<>();
    Crowd next;
    int number;

    public static void main(String[] arguments) throws Exception {
        int count = Integer.parseInt(arguments[0]);
        boolean isMap = arguments.length > 1 && arguments[1].equals("map");
        for (long key = 1000; isMap && all.size() < count / 3; key++) {
            all.put(key, new Crowd());
        }
        for (int i = 0; !isMap && i < count; i++) {
            Crowd link = new Crowd();
            link.next = head;
            link.number = i;
            head = link;
        }
        System.gc();
        System.out.println("{}");
        System.in.read();
    }
}
