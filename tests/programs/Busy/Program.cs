// Threads that do nothing but allocate, beside two fixed sets of old objects. A static holds one
// set. The other is held only by a young object, which is replaced all the time. The arguments are
// the number of threads, and the rounds between full collections, or 0 to leave those to the runtime.
sealed class Planted
{
    public long Id;
}

sealed class Carried
{
    public long Id;
}

sealed record Carrier(Carried[] Load);

sealed record Pair(object First, object Second);

static class Program
{
    const int PlantedCount = 100_000, CarriedCount = 20_000, WarmRounds = 300_000;

    static Planted[] planted;
    static volatile Carrier carrier;
    static volatile object sink;

    static void Allocate(CountdownEvent warm, long fullEvery)
    {
        var cache = new object[20_000];
        for (long round = 1; ; round++)
        {
            sink = new Pair(new byte[Random.Shared.Next(300)], cache);
            if (round % 17 == 0)
            {
                cache[Random.Shared.Next(cache.Length)] = sink;
            }
            if (round % 1000 == 0)
            {
                carrier = new Carrier(carrier.Load);
            }
            if (round % 100_000 == 0)
            {
                sink = new byte[100_000 + Random.Shared.Next(400_000)];
            }
            if (fullEvery > 0 && round % fullEvery == 0)
            {
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: round / fullEvery % 2 == 0);
            }
            if (round == WarmRounds)
            {
                warm.Signal();
            }
        }
    }

    static void Plant()
    {
        planted = Enumerable.Range(0, PlantedCount).Select(id => new Planted { Id = id }).ToArray();
        carrier = new Carrier(Enumerable.Range(0, CarriedCount).Select(id => new Carried { Id = id }).ToArray());
    }

    static void Main(string[] arguments)
    {
        Plant();
        GC.Collect();
        GC.Collect();
        var warm = new CountdownEvent(int.Parse(arguments[0]));
        for (int i = 0; i < warm.InitialCount; i++)
        {
            new Thread(() => Allocate(warm, long.Parse(arguments[1]))) { IsBackground = true }.Start();
        }
        warm.Wait();
        Console.WriteLine($$"""{"pid": {{Environment.ProcessId}}, "planted": {{planted.Length}}, "carried": {{CarriedCount}}}""");
        Console.ReadLine();
    }
}
