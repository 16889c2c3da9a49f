// Allocates on the command "MANNER SECONDS SITE...", and reports each site's bytes as the runtime
// counts them. Each site has a type of its own.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Crumb
{
    public long First = 1, Second = 2;
}

sealed class Morsel
{
    public long First = 1, Second = 2;
}

sealed class Mirrored
{
    public long First = 1, Second = 2;
}

sealed class Finalizable
{
    public long First = 1, Second = 2;

    ~Finalizable() => First = Second;
}

// Each site allocates about so many bytes.
static class Sites
{
    public static object Sink;
    public static long Thrown;
    static Type mirrored = typeof(Mirrored);

    [MethodImpl(NoInlining)]
    public static void Small(int bytes)
    {
        for (; bytes > 0; bytes -= 32) { Sink = new Crumb(); }
    }

    [MethodImpl(NoInlining)]
    public static void Slow(int bytes)
    {
        for (long value = 1; bytes > 0; bytes -= 32)
        {
            for (int i = 0; i < 40; i++) { value = (value ^ value >> 7) * 31 + i; }
            Sink = new Morsel { First = value };
        }
    }

    [MethodImpl(NoInlining)]
    public static void Medium(int bytes)
    {
        for (; bytes > 0; bytes -= 400) { Sink = new short[188]; }
    }

    [MethodImpl(NoInlining)]
    public static void Buffers(int bytes)
    {
        for (; bytes > 0; bytes -= 40_000) { Sink = new int[Random.Shared.Next(4_000, 16_000)]; }
    }

    [MethodImpl(NoInlining)]
    public static void Large(int bytes)
    {
        for (; Random.Shared.Next(400_000) < bytes; bytes -= 400_000)
        {
            Sink = new long[Random.Shared.Next(12_000, 88_000)];
        }
    }

    [MethodImpl(NoInlining)]
    public static void Grids(int bytes)
    {
        for (; bytes > 0; bytes -= 168) { Sink = new double[4, 4]; }
    }

    [MethodImpl(NoInlining)]
    public static void Finalized(int bytes)
    {
        for (; bytes > 0; bytes -= 64) { GC.SuppressFinalize(Sink = new Finalizable()); }
    }

    [MethodImpl(NoInlining)]
    public static void Reflected(int bytes)
    {
        for (; bytes > 0; bytes -= 64) { Sink = RuntimeHelpers.GetUninitializedObject(mirrored); }
    }

    [MethodImpl(NoInlining)]
    public static void Throws(int bytes)
    {
        for (; bytes > 0; bytes -= 1000)
        {
            try { int.Parse("x"); }
            catch (FormatException) { Interlocked.Increment(ref Thrown); }
        }
    }
}

sealed class Site(string name, Action<int> allocate)
{
    public readonly string Name = name;
    public long Bytes;

    public void Run(int bytes)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        allocate(bytes);
        Interlocked.Add(ref Bytes, GC.GetAllocatedBytesForCurrentThread() - before);
    }
}

static class Program
{
    static readonly Site[] All =
    [
        new("Small", Sites.Small), new("Slow", Sites.Slow), new("Medium", Sites.Medium),
        new("Buffers", Sites.Buffers), new("Large", Sites.Large), new("Grids", Sites.Grids),
        new("Finalized", Sites.Finalized), new("Reflected", Sites.Reflected),
        new("Throws", Sites.Throws),
    ];

    static long end;

    static bool GoesOn => Environment.TickCount64 < end;

    static void Mix(Site[] sites, int bytes) =>
        sites[Random.Shared.Next(sites.Length)].Run(Random.Shared.Next(bytes));

    [MethodImpl(NoInlining | NoOptimization)]
    static void Descend(int depth, Action work)
    {
        if (depth > 0) { Descend(depth - 1, work); } else { work(); }
    }

    static void Repeat(Action work)
    {
        while (GoesOn) { work(); }
    }

    static void InThreads(IEnumerable<(string Name, Action Work)> jobs)
    {
        var threads = jobs.Select(job => new Thread(() => job.Work()) { Name = job.Name }).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
    }

    static Action Choose(string manner, Site[] sites) => manner switch
    {
        "mixed" => () => Mix(sites, 200_000),
        "deep" => () => Descend(200, () => Repeat(() => Mix(sites, 200_000))),
        "phases" => () => Array.ForEach(sites, site => site.Run(Random.Shared.Next(40_000_000))),
        "periodic" => () => Array.ForEach(sites, site => site.Run(800)),
        "in_step" => () => { sites[0].Run(60_000); Sites.Sink = new byte[70_000]; },
        "brief" => () => InThreads(sites.Select(site =>
            (site.Name, (Action)(() => site.Run(Random.Shared.Next(4_000_000)))))),
        "crowd" => () => InThreads(
            Enumerable.Repeat(sites, Environment.ProcessorCount / sites.Length + 2)
                .SelectMany(each => each)
                .Select(site => (site.Name, (Action)(() => Repeat(() => site.Run(100_000)))))),
        _ => throw new ArgumentException($"unknown manner {manner}"),
    };

    static void Main()
    {
        // Native AOT can make by reflection only what the program also makes itself.
        Sites.Sink = new Mirrored();
        // The first exception also makes what its class needs.
        Sites.Sink = new FormatException("");
        long before = GC.GetAllocatedBytesForCurrentThread();
        Sites.Sink = new FormatException("");
        long exceptionSize = GC.GetAllocatedBytesForCurrentThread() - before;
        Console.WriteLine("{}");
        while (Console.ReadLine()?.Split(' ') is { } words)
        {
            Site[] sites = words[2..].Select(name => All.Single(site => site.Name == name)).ToArray();
            Array.ForEach(All, site => site.Bytes = Sites.Thrown = 0);
            end = Environment.TickCount64 + (long)(1000 * double.Parse(words[1]));
            Repeat(Choose(words[0], sites));
            var counts = sites.Select(site => $"\"{site.Name}\": {site.Bytes}");
            Console.WriteLine(
                $"{{\"sites\": {{{string.Join(", ", counts)}}}, \"exceptions\": {Sites.Thrown * exceptionSize}}}");
        }
    }
}
