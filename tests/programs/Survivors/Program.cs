// Three sites make the same type: 94% of it dies at once, 5% passes through a cache, and 1% leaks.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Item
{
    public const int Size = 64;
    public Item Next;
    public long A = 1, B = 2, C = 3, D = 4, E = 5;
}

static class Survivors
{
    const int LargeSize = 1 << 20;
    static readonly Item[] Cached = new Item[50_000];
    static readonly List<byte[]> LargeLeaked = [];
    static object sink;
    static Item leaked;
    static long steps, cachedCount, leakedCount, state = 1;
    static uint dice = 1;

    [MethodImpl(NoInlining)]
    static void Churn() => sink = new Item();

    [MethodImpl(NoInlining)]
    static void Cache() => Cached[cachedCount++ % Cached.Length] = new Item();

    [MethodImpl(NoInlining)]
    static void Leak()
    {
        leaked = new Item { Next = leaked };
        leakedCount++;
    }

    [MethodImpl(NoInlining)]
    static void ChurnLarge() => sink = new byte[LargeSize];

    [MethodImpl(NoInlining)]
    static void LeakLarge() => LargeLeaked.Add(new byte[LargeSize]);

    static uint Roll()
    {
        dice ^= dice << 13;
        dice ^= dice >> 17;
        dice ^= dice << 5;
        return dice % 100;
    }

    // Each step makes one item, and then computes for so many turns.
    static void Run(long count, int turns)
    {
        for (; count > 0; count--, steps++)
        {
            uint roll = Roll();
            if (roll == 0) { Leak(); }
            else if (roll < 6) { Cache(); }
            else { Churn(); }
            for (int turn = 0; turn < turns; turn++)
            {
                state = (state ^ state >> 7) * 31 + turn;
            }
        }
    }

    static void RunLarge(long count)
    {
        for (; count > 0; count--)
        {
            if (Roll() < 25) { LeakLarge(); }
            else { ChurnLarge(); }
            Thread.Sleep(2);
        }
    }

    static void Obey(string[] words)
    {
        long count = words.Length > 1 ? long.Parse(words[1]) : 0;
        int turns = words.Length > 2 ? int.Parse(words[2]) : 0;
        var maker = new Thread(() => Run(count, turns)) { Name = "maker", IsBackground = true };
        switch (words[0])
        {
            case "run": Run(count, turns); break;
            case "thread": maker.Start(); maker.Join(); break;
            case "spin": maker.Start(); break;
            case "large": RunLarge(count); break;
            case "drop": leaked = null; leakedCount = 0; break;
            case "compact-large":
                System.Runtime.GCSettings.LargeObjectHeapCompactionMode =
                    System.Runtime.GCLargeObjectHeapCompactionMode.CompactOnce;
                goto case "gc";
            case "gc": GC.Collect(2, GCCollectionMode.Forced, true, true); break;
            case "sweep": GC.Collect(2, GCCollectionMode.Forced, true, false); break;
            case "background": GC.Collect(2, GCCollectionMode.Forced, false, false); break;
        }
    }

    static void Main()
    {
        for (string line = ""; line != null; line = Console.ReadLine())
        {
            Obey(line.Split(' '));
            Console.WriteLine(
                $"{{\"pid\": {Environment.ProcessId}, \"steps\": {steps}, " +
                $"\"allocated\": {steps * Item.Size}, \"leaked\": {leakedCount * Item.Size}, " +
                $"\"cached\": {Math.Min(cachedCount, Cached.Length) * Item.Size}, " +
                $"\"large\": {(long)LargeLeaked.Count * LargeSize}, " +
                $"\"background\": {GC.GetGCMemoryInfo(GCKind.Background).Index}}}");
        }
    }
}
