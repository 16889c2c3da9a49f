// Does something of every kind that EventPipe records, and reports what it did.
// Commands: "work"; "note N", which writes N numbered events; and "exit".

using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

namespace Shop;

[EventData]
public class Place
{
    public string Town { get; set; }
    public double Distance { get; set; }
}

[EventSource(Name = "Shop-Orders")]
sealed class Orders : EventSource
{
    public static readonly Orders Log = new();

    [Event(1)]
    public void Note(int number, string text) => WriteEvent(1, number, text);

    [Event(2)]
    public void Placed(bool paid, byte small, short negative, ulong large, float ratio, Guid key, DateTime at) =>
        WriteEvent(2, paid, small, negative, large, ratio, key, at);
}

[EventSource(Name = "Shop-Parcels")]
sealed class Parcels() : EventSource(EventSourceSettings.EtwSelfDescribingEventFormat)
{
    public static readonly Parcels Log = new();

    [Event(1)]
    public void Shipped(string label, int[] weights, IEnumerable<Place> stops) => WriteEvent(1, label, weights, stops);
}

class Order<T>
{
    public byte[] Lines = new byte[4000];
}

class Refused(string message) : Exception(message);

static class Program
{
    const int Refusals = 25;
    const int HoldMs = 150;
    static readonly List<Order<string>> ledger = [];
    static readonly object till = new();
    static object passing;
    static int notes;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Leak() => ledger.Add(new Order<string>());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Churn() => passing = new Order<string>();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse(int number) => throw new Refused($"order {number} is naïve");

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Compute()
    {
        long sum = 0;
        for (var watch = Stopwatch.StartNew(); watch.ElapsedMilliseconds < 2 * HoldMs;)
            for (int i = 0; i < 1_000_000; i++)
                sum += i ^ sum;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Pay()
    {
        lock (till)
            passing = null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void AwaitDelivery() => new ManualResetEvent(false).WaitOne(HoldMs);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Guard() => Thread.Sleep(Timeout.Infinite);

    static void Contend()
    {
        var payer = new Thread(Pay);
        long before = Monitor.LockContentionCount;
        lock (till)
        {
            payer.Start();
            while (Monitor.LockContentionCount == before)
                Thread.Sleep(1);
            Thread.Sleep(HoldMs);
        }
        payer.Join();
    }

    static void WriteEvents()
    {
        var key = new Guid("00112233-4455-6677-8899-aabbccddeeff");
        var at = new DateTime(2024, 2, 29, 12, 30, 45, DateTimeKind.Utc);
        Orders.Log.Placed(true, 200, -300, ulong.MaxValue, 0.25f, key, at);
        var to = new Place { Town = "Zürich", Distance = 1.5 };
        // Native AOT has no metadata for the types that these two look into.
        if (!RuntimeFeature.IsDynamicCodeSupported)
            return;
        Parcels.Log.Shipped("a\nb", [3, -4], new List<Place> { to, new() { Town = "Bern", Distance = 95 } });
        Orders.Log.Write("Checked", new { Passed = true, Count = 7, To = to });
    }

    static string Work()
    {
        long first = GC.GetGCMemoryInfo().Index + 1;
        long allocated = GC.GetTotalAllocatedBytes(true);
        var paused = GC.GetTotalPauseDuration();
        WriteEvents();
        for (int i = 0; i < Refusals; i++)
        {
            try
            {
                Refuse(i);
            }
            catch (Refused)
            {
            }
        }
        Contend();
        AwaitDelivery();
        Compute();
        for (int i = 0; i < 30_000; i++)
        {
            if (i % 6 == 0)
                Leak();
            else
                Churn();
            if (i % 10_000 == 0)
                GC.Collect(0);
        }
        GC.Collect(2, GCCollectionMode.Forced, blocking: false);
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        var last = GC.GetGCMemoryInfo(GCKind.FullBlocking);
        string Sizes(Func<GCGenerationInfo, long> size) =>
            string.Join(", ", last.GenerationInfo.ToArray().Select(size));
        return $$"""
            "first": {{first}}, "last": {{last.Index}},
            "background": {{GC.GetGCMemoryInfo(GCKind.Background).Index}},
            "before": [{{Sizes(each => each.SizeBeforeBytes)}}],
            "after": [{{Sizes(each => each.SizeAfterBytes)}}],
            "paused_us": {{(long)(GC.GetTotalPauseDuration() - paused).TotalMicroseconds}},
            "allocated": {{GC.GetTotalAllocatedBytes(true) - allocated}},
            "leaked": {{ledger.Count * 4048L}}, "refusals": {{Refusals}}, "hold_ms": {{HoldMs}}
            """.ReplaceLineEndings(" ");
    }

    static string Note(int count)
    {
        for (int i = 0; i < count; i++)
            Orders.Log.Note(++notes, new string('x', 100));
        return $"\"notes\": {notes}";
    }

    static void Main()
    {
        Orders.Log.IsEnabled();
        Parcels.Log.IsEnabled();
        new Thread(Guard) { Name = "Night watch", IsBackground = true }.Start();
        Console.WriteLine($"{{\"pid\": {Environment.ProcessId}, \"version\": \"{Environment.Version}\", " +
            $"\"processors\": {Environment.ProcessorCount}}}");
        while (Console.ReadLine()?.Split(' ') is [not "exit", ..] words)
            Console.WriteLine($"{{{(words[0] == "work" ? Work() : Note(int.Parse(words[1])))}}}");
    }
}
