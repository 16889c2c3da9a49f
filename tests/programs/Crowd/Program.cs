// The benchmarks' heap: a binary tree of N nodes, whose 1,000 types are mixed at random.
// Usage: Crowd N [scattered], where "scattered" gives each node one more, random, reference.
using System.Runtime;

class Node
{
    public Node Left, Right, Other;
}

sealed class Node<A, B, C> : Node
{
    public A First;
    public B Second;
    public C Third;
}

static class Program
{
    static readonly List<Func<Node>> Makers = [];
    static Node root;

    // Ten marker types of several sizes, in three positions.
    static void AddFirst()
    {
        AddSecond<byte>(); AddSecond<sbyte>(); AddSecond<bool>(); AddSecond<char>(); AddSecond<short>();
        AddSecond<ushort>(); AddSecond<int>(); AddSecond<uint>(); AddSecond<float>(); AddSecond<long>();
    }

    static void AddSecond<A>()
    {
        AddThird<A, byte>(); AddThird<A, sbyte>(); AddThird<A, bool>(); AddThird<A, char>();
        AddThird<A, short>(); AddThird<A, ushort>(); AddThird<A, int>(); AddThird<A, uint>();
        AddThird<A, float>(); AddThird<A, long>();
    }

    static void AddThird<A, B>()
    {
        Add<A, B, byte>(); Add<A, B, sbyte>(); Add<A, B, bool>(); Add<A, B, char>(); Add<A, B, short>();
        Add<A, B, ushort>(); Add<A, B, int>(); Add<A, B, uint>(); Add<A, B, float>(); Add<A, B, long>();
    }

    static void Add<A, B, C>() =>
        Makers.Add(() => new Node<A, B, C> { First = default, Second = default, Third = default });

    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    static void Build(int count, bool scattered)
    {
        var random = new Random(1);
        var nodes = new Node[count];
        for (int i = 0; i < count; i++)
        {
            nodes[i] = Makers[random.Next(Makers.Count)]();
        }
        for (int i = 0; i < count; i++)
        {
            nodes[i].Left = 2L * i + 1 < count ? nodes[2 * i + 1] : null;
            nodes[i].Right = 2L * i + 2 < count ? nodes[2 * i + 2] : null;
            nodes[i].Other = scattered ? nodes[random.Next(count)] : null;
        }
        root = nodes[0];
        Array.Clear(nodes);
    }

    static void Main(string[] arguments)
    {
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        AddFirst();
        int count = int.Parse(arguments[0]);
        Build(count, arguments.Contains("scattered"));
        GC.Collect();
        Console.WriteLine($"{{\"pid\": {Environment.ProcessId}, \"nodes\": {count}}}");
        Console.ReadLine();
        GC.KeepAlive(root);
    }
}
