// The benchmarks' heaps, of N objects. Usage: Crowd N [SHAPE]
//   tree       a binary tree, whose 1,000 types are mixed at random
//   scattered  the same, with one more reference from each node to a random one
//   service    a cache of sessions, each with a string, a buffer and a list of records; those are of
//              3,000 types, and each refers to a random one
using System.Runtime;
using System.Runtime.CompilerServices;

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

sealed class Order<A, B, C> : Node
{
    public long Number;
    public A First;
}

sealed class Event<A, B, C> : Node
{
    public DateTime When;
    public Guid Id;
    public C Third;
}

sealed class Session
{
    public const int Records = 3;
    public const int Objects = 5 + Records;

    public string Name;
    public byte[] Buffer;
    public List<Node> Items = new(Records);
}

static class Program
{
    static readonly List<Func<Node>> Makers = [];
    static readonly List<Func<Node>> RecordMakers = [];
    static object root;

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

    static void Add<A, B, C>()
    {
        Makers.Add(() => new Node<A, B, C> { First = default, Second = default, Third = default });
        RecordMakers.Add(Makers[^1]);
        RecordMakers.Add(() => new Order<A, B, C> { Number = 1, First = default });
        RecordMakers.Add(() => new Event<A, B, C> { When = default, Id = default, Third = default });
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void BuildService(int count)
    {
        var random = new Random(1);
        var cache = new Dictionary<int, Session>(count);
        var records = new List<Node>(count * Session.Records);
        for (int i = 0; i < count; i++)
        {
            var session = new Session { Name = $"user-{i}", Buffer = new byte[random.Next(8, 96)] };
            while (session.Items.Count < Session.Records)
            {
                session.Items.Add(RecordMakers[random.Next(RecordMakers.Count)]());
            }
            records.AddRange(session.Items);
            cache[i] = session;
        }
        foreach (Node record in records)
        {
            record.Other = records[random.Next(records.Count)];
        }
        root = cache;
        records.Clear();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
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
        if (arguments.Contains("service"))
        {
            BuildService(count / Session.Objects);
        }
        else
        {
            Build(count, arguments.Contains("scattered"));
        }
        GC.Collect();
        Console.WriteLine($"{{\"sessions\": {count / Session.Objects}}}");
        Console.ReadLine();
        GC.KeepAlive(root);
    }
}
