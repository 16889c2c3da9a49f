// The benchmark's heap: a chain of N small objects.
public class Crowd {
    static Crowd head;
    Crowd next;
    int number;

    public static void main(String[] arguments) throws Exception {
        for (int i = 0; i < Integer.parseInt(arguments[0]); i++) {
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
