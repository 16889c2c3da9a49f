// Falls ill on command, in one way at a time, or does something healthy that looks much the same.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Ailments
{
    static readonly object Ledger = new();
    static readonly SemaphoreSlim Gate = new(1, 1);
    static readonly List<byte[]> Hoard = [];
    static readonly List<object> Kept = [];

    static void Start(int count, Action work)
    {
        var threads = Enumerable.Range(0, count).Select(_ => new Thread(() => work()) { IsBackground = true }).ToList();
        threads.ForEach(thread => thread.Start());
        while (!threads.All(thread => thread.ThreadState.HasFlag(ThreadState.WaitSleepJoin)))
        {
            Thread.Sleep(10);
        }
    }

    [MethodImpl(NoInlining)]
    static void Post()
    {
        lock (Ledger)
        {
            Thread.Sleep(-1);
        }
    }

    [MethodImpl(NoInlining)]
    static void Linger()
    {
        Thread.Sleep(-1);
        GC.KeepAlive(Kept);
    }

    static async Task Book(bool fails)
    {
        await Gate.WaitAsync();
        if (fails)
        {
            throw new InvalidOperationException("no seats");
        }
        await Task.Delay(-1);
        Gate.Release();
    }

    [MethodImpl(NoInlining)]
    static void Refuse(int id) => throw new FormatException($"order {id}");

    static void Storm()
    {
        for (int id = 0; id < 1500; id++)
        {
            try
            {
                Refuse(id);
            }
            catch (FormatException)
            {
            }
        }
    }

    [MethodImpl(NoInlining)]
    static void Fill(long bytes)
    {
        while (Hoard.Count * 1_000_000L < bytes)
        {
            Hoard.Add(new byte[1_000_000]);
        }
    }

    static void Exhaust()
    {
        try
        {
            Fill(long.MaxValue);
        }
        catch (OutOfMemoryException caught)
        {
            Hoard.RemoveRange(0, 4);
            Kept.Add(caught);
        }
    }

    // Each small array is pinned behind a large one, which then dies.
    static void Fragment()
    {
        var doomed = new List<byte[]>();
        for (int i = 0; i < 80; i++)
        {
            doomed.Add(new byte[1_000_000]);
            GCHandle.Alloc(new short[45_000], GCHandleType.Pinned);
        }
        doomed.Clear();
        GC.Collect();
    }

    static unsafe void Obey(string command)
    {
        switch (command)
        {
            case "contend": Start(8, Post); break;
            case "threads": Start(250, Linger); break;
            case "storm": Storm(); break;
            case "fill": Fill(57_000_000); break;
            case "exhaust": Exhaust(); break;
            case "fragment": Fragment(); break;
            case "native": NativeMemory.Fill(NativeMemory.Alloc(300 << 20), 300 << 20, 1); break;
            case "cache": Fill(Hoard.Count * 1_000_000L + 20_000_000); break;
            case "lose": Kept.AddRange(Enumerable.Range(0, 13).Select(i => Book(i == 0))); break;
            case "throttle": Kept.AddRange(Enumerable.Range(0, 13).Select(_ => Book(false))); break;
            case "consume":
                var orders = new BlockingCollection<int>();
                Start(20, () => Kept.Add(orders.Take()));
                break;
            case "collect":
                for (int i = 0; i < 30; i++)
                {
                    GC.Collect();
                }
                break;
            default: throw new ArgumentException(command);
        }
    }

    static void Main()
    {
        for (string line = ""; line != null; line = Console.ReadLine())
        {
            if (line != "")
            {
                Obey(line);
            }
            Console.WriteLine($"{{\"pid\": {Environment.ProcessId}}}");
        }
    }
}
