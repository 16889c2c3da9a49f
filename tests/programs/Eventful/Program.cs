using System.Collections.Concurrent;
using System.Diagnostics;
using System.Runtime.CompilerServices;

// A healthy service, in which the argument plants one incident while EventPipe records it. The
// output says when the incident began and ended, and has the figures that the program measured.
static class Eventful
{
    sealed class Node
    {
        public Node Next;
    }

    sealed class Order
    {
        public long First, Second, Third;
    }

    static readonly ConcurrentDictionary<string, long> Figures = new();
    static readonly List<object> Kept = new();
    static readonly object Gate = new();
    static volatile object sink;

    static long Now => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();

    static Thread Start(string name, Action work)
    {
        var thread = new Thread(() => work()) { Name = name, IsBackground = true };
        thread.Start();
        return thread;
    }

    static void Measure(string name, Action work)
    {
        var watch = Stopwatch.StartNew();
        work();
        long taken = (long)watch.Elapsed.TotalMicroseconds;
        Figures.AddOrUpdate(name, taken, (_, sum) => sum + taken);
    }

    // Its pool and its consumer wait for work for most of the time.
    static void Serve()
    {
        var queue = new BlockingCollection<int>();
        Start("consumer", () =>
        {
            foreach (int size in queue.GetConsumingEnumerable())
                sink = new byte[size];
        });
        while (true)
        {
            Thread.Sleep(600);
            Task.Run(() => queue.Add(1000)).Wait();
        }
    }

    // A shuffled list is slow to mark. The test makes gen0 so large that no collection sees it early.
    static void FillHeap()
    {
        var nodes = new Node[4_000_000];
        for (int i = 0; i < nodes.Length; i++)
            nodes[i] = new Node();
        new Random(1).Shuffle(nodes);
        for (int i = 1; i < nodes.Length; i++)
            nodes[i - 1].Next = nodes[i];
        Kept.Add(nodes[0]);
        Array.Clear(nodes);
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void CollectEverything() => GC.Collect();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void EnterGate()
    {
        lock (Gate)
            sink = null;
    }

    static void Contend()
    {
        var waiters = new List<Thread>();
        lock (Gate)
        {
            for (int i = 0; i < 3; i++)
                waiters.Add(Start("gate-" + i, () => Measure("gate_us", EnterGate)));
            Thread.Sleep(700);
        }
        waiters.ForEach(waiter => waiter.Join());
    }

    static void Leak(bool keeps)
    {
        for (int round = 0; round < 30; round++)
        {
            for (int i = 0; i < 2000 && keeps; i++)
                Kept.Add(new long[128]);
            for (int i = 0; i < 4000; i++)
                sink = new byte[1000];
            Thread.Sleep(30);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Reject(int order) => throw new ArgumentException("secret order " + order % 2);

    static void Storm()
    {
        for (int order = 0; order < 6000; order++)
        {
            try
            {
                Reject(order);
            }
            catch (ArgumentException problem)
            {
                sink = problem;
            }
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Spin(long millis)
    {
        long sum = 1;
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < millis;)
        {
            for (long i = 0; i < 100_000; i++)
                sum = sum * 31 + i;
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SpinLong() => sink = Spin(900);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SpinShort() => sink = Spin(300);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeArrays()
    {
        for (int i = 0; i < 150_000; i++)
            sink = new byte[1000];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeOrders()
    {
        for (int i = 0; i < 1_250_000; i++)
            sink = new Order { First = i, Second = i, Third = i };
    }

    static void Allocate(string name, Action work) => Start(name, () =>
    {
        work();
        Figures[name + "_bytes"] = GC.GetAllocatedBytesForCurrentThread();
    }).Join();

    static void Split()
    {
        Measure("long_us", SpinLong);
        Figures["turn_ms"] = Now;
        Measure("short_us", SpinShort);
        Allocate("arrays", MakeArrays);
        Allocate("orders", MakeOrders);
    }

    static void Main(string[] arguments)
    {
        Start("client", Serve);
        if (arguments[0] == "pause")
            FillHeap();
        Thread.Sleep(300);
        Action scene = arguments[0] switch
        {
            "pause" => CollectEverything,
            "lock" => Contend,
            "leak" => () => Leak(true),
            "storm" => Storm,
            "split" => Split,
            _ => () => Leak(false),
        };
        Figures["from_ms"] = Now;
        scene();
        Figures["to_ms"] = Now + 1;
        Console.WriteLine("{" + string.Join(", ", Figures.Select(each => $"\"{each.Key}\": {each.Value}")) + "}");
    }
}
