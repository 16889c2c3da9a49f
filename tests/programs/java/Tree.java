// The benchmarks' largest heap: a binary tree of N objects, of 16 bytes with compact headers.
public class Tree {
    static Tree root;

    Tree left;
    Tree right;

    static Tree build(int count) {
        if (count == 0) {
            return null;
        }
        Tree tree = new Tree();
        tree.left = build(count / 2);
        tree.right = build(count - 1 - count / 2);
        return tree;
    }

    public static void main(String[] arguments) throws Exception {
        root = build(Integer.parseInt(arguments[0]));
        System.out.println("{}");
        System.in.read();
    }
}
