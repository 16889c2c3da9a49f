// A live target. It obeys one command a line, and answers each with the runtime's own figures.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

sealed class Link
{
    public Link Next;
    public long Payload;
}

static class Program
{
    // A real-time signal, so that the kernel queues every one that is sent.
    const int CountedSignal = 40;

    static readonly List<Link> Kept = [];
    static object sink;
    static long signals, ticks, longestStall, elapsed, collecting;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AllocateUntilCollection(int size)
    {
        for (int before = GC.CollectionCount(0); GC.CollectionCount(0) == before;)
        {
            sink = new byte[size];
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Keep(int chains)
    {
        for (int chain = 0; chain < chains; chain++)
        {
            Link head = null;
            for (int i = 0; i < 1000; i++)
            {
                head = new Link { Next = head, Payload = i };
            }
            Kept.Add(head);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Tick(long number) => Volatile.Write(ref ticks, number);

    static void Background(bool withForeground)
    {
        long before = GC.GetGCMemoryInfo(GCKind.Background).Index;
        int full = GC.CollectionCount(2);
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        while (GC.GetGCMemoryInfo(GCKind.Background).Index == before && GC.CollectionCount(2) <= full + 1)
        {
            if (withForeground)
            {
                GC.Collect(0);
            }
            Thread.Sleep(withForeground ? 2 : 20);
        }
    }

    // Fixed work, with a collection after about each 20 ms of it.
    static void Steady(int rounds, long steps)
    {
        collecting = 0;
        for (int round = 0; round < rounds; round++)
        {
            ulong state = 1;
            for (long i = 0; i < steps; i++)
            {
                state = state * 6364136223846793005 + 1442695040888963407;
            }
            sink = state;
            long start = Stopwatch.GetTimestamp();
            GC.Collect(0);
            collecting += (long)Stopwatch.GetElapsedTime(start).TotalMicroseconds;
        }
    }

    static void Forever(Action step) => new Thread(() =>
    {
        while (true)
        {
            step();
        }
    }) { IsBackground = true }.Start();

    static void Beat()
    {
        long start = Stopwatch.GetTimestamp();
        Thread.Sleep(1);
        longestStall = Math.Max(longestStall, (long)Stopwatch.GetElapsedTime(start).TotalMicroseconds);
    }

    // Without the gap, the program's other threads may never get to run.
    static void Thrash()
    {
        GC.Collect(2, GCCollectionMode.Forced, true, true);
        Thread.Sleep(2);
    }

    // Allocation, collections and short-lived threads, all the time.
    static void Bustle()
    {
        var thread = new Thread(() => sink = Enumerable.Range(0, 2000).Select(_ => new byte[200]).ToList());
        thread.Start();
        thread.Join();
        GC.Collect(0);
        Tick(ticks + 1);
        Thread.Sleep(1);
    }

    static void Obey(string[] words)
    {
        int number = words.Length > 1 ? int.Parse(words[1]) : 0;
        switch (words[0])
        {
            case "small": AllocateUntilCollection(200); break;
            case "large": AllocateUntilCollection(500_000); break;
            case "induce": GC.Collect(number); break;
            case "compact": GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true); break;
            case "background": Background(withForeground: number > 0); break;
            case "keep": Keep(number); break;
            case "steady": Steady(number, long.Parse(words[2])); break;
            case "tick": for (int i = 1; i <= number; i++) { Tick(i); } break;
            case "beat": Forever(Beat); break;
            case "calm": longestStall = 0; break;
            case "bustle": Forever(Bustle); break;
            case "thrash": Forever(Thrash); break;
            case "spin": while (true) { GC.Collect(2, GCCollectionMode.Forced, true, true); }
            case "exit": Environment.Exit(number); break;
            case "report": break;
            default: throw new ArgumentException($"unknown command {words[0]}");
        }
    }

    static string Describe(GCKind kind)
    {
        GCMemoryInfo info = GC.GetGCMemoryInfo(kind);
        var generations = info.GenerationInfo.ToArray();
        return $$"""
            {"index": {{info.Index}}, "generation": {{info.Generation}},
            "background": {{(info.Concurrent ? 1 : 0)}}, "compacting": {{(info.Compacted ? 1 : 0)}},
            "pause_us": {{(long)(info.PauseDurations[0] + info.PauseDurations[1]).TotalMicroseconds}},
            "before": [{{string.Join(",", generations.Select(each => each.SizeBeforeBytes))}}],
            "after": [{{string.Join(",", generations.Select(each => each.SizeAfterBytes))}}]}
            """;
    }

    static void Report() => Console.WriteLine($$"""
        {"pid": {{Environment.ProcessId}}, "server": {{(System.Runtime.GCSettings.IsServerGC ? 1 : 0)}},
        "collections": [{{GC.CollectionCount(0)}}, {{GC.CollectionCount(1)}}, {{GC.CollectionCount(2)}}],
        "last": {{Describe(GCKind.Any)}}, "last_background": {{Describe(GCKind.Background)}},
        "allocated": {{GC.GetTotalAllocatedBytes()}}, "links": {{Kept.Count * 1000L}},
        "signals": {{Interlocked.Read(ref signals)}}, "ticks": {{Volatile.Read(ref ticks)}},
        "longest_stall_us": {{longestStall}}, "elapsed_us": {{elapsed}}, "collecting_us": {{collecting}}}
        """.ReplaceLineEndings(" "));

    static void Main(string[] arguments)
    {
        using var counting = PosixSignalRegistration.Create((PosixSignal)CountedSignal, context =>
        {
            context.Cancel = true;
            Interlocked.Increment(ref signals);
        });
        foreach (string command in arguments)
        {
            Obey(command.Split());
        }
        Report();
        while (Console.ReadLine() is string command)
        {
            long start = Stopwatch.GetTimestamp();
            Obey(command.Split());
            elapsed = (long)Stopwatch.GetElapsedTime(start).TotalMicroseconds;
            Report();
        }
        GC.KeepAlive(sink);
    }
}
