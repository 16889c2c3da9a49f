// Runs the scenarios that its arguments name, and then one for each line of input.
// After each it reports a line of JSON.
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Leaky;

static class Program
{
    // Weak, so that naming an object does not hold it.
    static readonly Dictionary<string, GCHandle> Named = [];
    static long freed;

    public static void Name(string name, object named) =>
        Named[name] = GCHandle.Alloc(named, GCHandleType.Weak);

    // A thread that has ended leaves no stale words on a stack.
    static void Aside(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void Collected(ThreadStart scenario)
    {
        Aside(scenario);
        GC.Collect();
    }

    static void Uncollected(ThreadStart scenario)
    {
        GC.TryStartNoGCRegion(32 << 20);
        Aside(scenario);
    }

    static void Drop(ThreadStart drop)
    {
        long before = GC.GetTotalMemory(true);
        Aside(drop);
        freed = before - GC.GetTotalMemory(true);
    }

    static void Park(Action<ManualResetEventSlim> work)
    {
        var ready = new ManualResetEventSlim();
        new Thread(() => work(ready)) { IsBackground = true }.Start();
        ready.Wait();
        GC.Collect();
    }

    static void Run(string scenario)
    {
        switch (scenario)
        {
            case "cache": Collected(Scenarios.StaticCache); break;
            case "nested": Collected(Scenarios.Nested); break;
            case "event": Collected(Scenarios.Subscribers); break;
            case "timer": Collected(Scenarios.TimerClosure); break;
            case "thread-static": Scenarios.ThreadStatic(); GC.Collect(); break;
            case "finalizer": Collected(Scenarios.BlockedFinalizer); break;
            case "pinned": Collected(Scenarios.PinnedHandles); break;
            case "weak-table": Collected(Scenarios.WeakTable); break;
            case "list": Collected(Scenarios.LinkedList); break;
            case "shared": Collected(Scenarios.Shared); break;
            case "oddments": Collected(Scenarios.Oddments); break;
            case "holes": Collected(Scenarios.Holes); break;
            case "native": Collected(Scenarios.NativeMemory); break;
            case "stack": Park(Scenarios.HoldOnStack); break;
            case "doomed": Uncollected(Scenarios.Doomed); break;
            case "garbage": Uncollected(Scenarios.Garbage); break;
            case "drop-cache": Drop(() => Cache.Entries = null); break;
            case "drop-nested": Drop(() => Cache.Service = null); break;
            case "drop-key": Drop(() => Cache.Key = null); break;
            default: throw new ArgumentException(scenario);
        }
    }

    // A handle is the address of a word that holds its object's address.
    static unsafe string Describe(KeyValuePair<string, GCHandle> named) =>
        $"\"{named.Key}\": \"0x{*(long*)(GCHandle.ToIntPtr(named.Value) & ~3):x}\"";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Report()
    {
        string line = null;
        Aside(() => line =
            $"{{\"pid\": {Environment.ProcessId}, \"count\": {Scenarios.Count}, \"freed\": {freed}, " +
            $"\"addresses\": {{{string.Join(", ", Named.Select(Describe))}}}}}");
        Console.WriteLine(line);
    }

    static void Main(string[] arguments)
    {
        GCSettings.LatencyMode = GCLatencyMode.Batch;
        Array.ForEach(arguments, Run);
        Report();
        while (Console.ReadLine() is string scenario)
        {
            Run(scenario);
            Report();
        }
    }
}
