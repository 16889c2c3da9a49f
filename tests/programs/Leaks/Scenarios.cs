// The classic leaks. .NET 8 describes only classes that have code, so each has a method that stays.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Leaky;

class Payload
{
    public byte[] Bytes;

    [MethodImpl(NoInlining)]
    public Payload(int size = 200) => Bytes = new byte[size];
}

sealed class Session : Payload;
sealed class Sample : Payload;
sealed class Scratch : Payload;
sealed class Note : Payload;
sealed class Document : Payload;
sealed class Local : Payload;
sealed class Job : Payload;

sealed class View : Payload
{
    public void OnChanged() => Bytes[0]++;
}

sealed class Connection : Payload
{
    ~Connection() => Bytes[0]++;
}

sealed class Blocker
{
    public static readonly ManualResetEventSlim Entered = new();

    ~Blocker()
    {
        Entered.Set();
        Thread.Sleep(Timeout.Infinite);
    }
}

sealed class Link
{
    public Link Next;

    [MethodImpl(NoInlining)]
    public Link(Link next) => Next = next;
}

sealed class Service
{
    public ConcurrentDictionary<string, Job> Jobs = new();

    [MethodImpl(NoInlining)]
    public void Start(int id) => Jobs[$"job {id}"] = new Job();
}

struct Pair
{
    public int Number;
    public object Held;
}

static class Cache
{
    public static Dictionary<int, Session> Entries;
    public static List<Document> Left, Right;
    public static Link Head;
    public static Service Service;
    public static Pair Pair;
    public static string[] Words;
    public static WeakReference Weak;
    public static Payload Key;
    public static ConditionalWeakTable<Payload, Note> Notes;
    public static ConditionalWeakTable<Payload, List<Note>> Attached;
    public static event Action Changed;

    [MethodImpl(NoInlining)]
    public static void Notify() => Changed?.Invoke();
}

static class PerThread
{
    [ThreadStatic] public static int Uses;
    [ThreadStatic] public static string Label;
    [ThreadStatic] public static List<Scratch> Buffers;

    [MethodImpl(NoInlining)]
    public static void Use()
    {
        Label = $"use {++Uses}";
        (Buffers ??= []).Add(new Scratch());
    }
}

// Code that instantiations share finds its thread statics in another way.
static class PerThread<T> where T : class
{
    [ThreadStatic] public static T Current;

    [MethodImpl(NoInlining)]
    public static void Set(T value) => Current = value;
}

static class Scenarios
{
    public const int Count = 20_000;

    static void Repeat(Action<int> action, int count = Count)
    {
        for (int i = 0; i < count; i++)
        {
            action(i);
        }
    }

    public static void StaticCache()
    {
        Cache.Entries ??= [];
        Repeat(_ => Cache.Entries[Cache.Entries.Count] = new Session());
        Program.Name("session", Cache.Entries[7]);
        Program.Name("entries", Cache.Entries);
    }

    public static void Nested()
    {
        Cache.Service = new Service();
        Repeat(Cache.Service.Start);
        Program.Name("service", Cache.Service);
    }

    public static void Subscribers()
    {
        Repeat(_ => Cache.Changed += new View().OnChanged);
        Cache.Notify();
    }

    public static void TimerClosure()
    {
        var samples = new List<Sample>();
        Repeat(_ => samples.Add(new Sample()));
        // Made this way, a timer is its own state, and so runs on though nothing else has it.
        new Timer(_ => samples.Add(new Sample())).Change(3_600_000, 3_600_000);
    }

    public static void ThreadStatic()
    {
        Repeat(_ => PerThread.Use());
        PerThread<Job>.Set(new Job());
        Program.Name("label", PerThread.Label);
        Program.Name("current", PerThread<Job>.Current);
    }

    [MethodImpl(NoInlining)]
    static void Abandon(Func<object> make) => make();

    public static void BlockedFinalizer()
    {
        Abandon(() => new Blocker());
        while (!Blocker.Entered.Wait(10))
        {
            GC.Collect();
        }
        Repeat(_ => Abandon(() => new Connection()));
    }

    public static void PinnedHandles() => Repeat(_ => GCHandle.Alloc(new long[50], GCHandleType.Pinned));

    public static void WeakTable()
    {
        Cache.Key = new Payload();
        Cache.Attached = [];
        List<Note> notes = Cache.Attached.GetOrCreateValue(Cache.Key);
        Repeat(_ => notes.Add(new Note()));
        Program.Name("key", Cache.Key);
        Program.Name("notes", notes);
    }

    public static void LinkedList() => Repeat(_ =>
    {
        Cache.Head = new Link(Cache.Head);
        if (Cache.Head.Next == null)
        {
            Program.Name("tail", Cache.Head);
        }
    }, 5_000_000);

    public static void Shared()
    {
        Cache.Left = [];
        Repeat(_ => Cache.Left.Add(new Document()));
        Cache.Right = [.. Cache.Left];
        Program.Name("document", Cache.Left[3]);
    }

    public static void Oddments()
    {
        Cache.Pair = new Pair { Number = 1, Held = new Payload() };
        Program.Name("in_structure", Cache.Pair.Held);
        Cache.Words = new string[1500];
        Repeat(i => Cache.Words[i] = new string(i < 1000 ? 'a' : 'b', 100), Cache.Words.Length);
    }

    // What follows runs after the last collection, which would have cleared it away.
    public static void Doomed()
    {
        var weak = new Payload();
        Cache.Weak = new WeakReference(weak);
        Program.Name("weak", weak);
        var key = new Payload();
        var note = new Note();
        Cache.Notes = new() { { key, note } };
        Program.Name("of_dead_key", note);
    }

    public static void Garbage() => Repeat(_ => Abandon(() => new Session()));

    // Large objects are not compacted, so those that die leave holes.
    public static void Holes()
    {
        var all = new List<Document>();
        Repeat(_ => all.Add(new Document { Bytes = new byte[100_000] }), 200);
        Cache.Left = all.Where((_, index) => index % 10 == 9).ToList();
    }

    public static unsafe void NativeMemory()
    {
        const int Size = 100 << 20;
        new Span<byte>(System.Runtime.InteropServices.NativeMemory.Alloc(Size), Size).Fill(1);
    }

    [MethodImpl(NoInlining)]
    public static void HoldOnStack(ManualResetEventSlim ready)
    {
        var locals = new List<Local>();
        for (int i = 0; i < Count; i++)
        {
            locals.Add(new Local());
        }
        Span<Local> items = System.Runtime.InteropServices.CollectionsMarshal.AsSpan(locals);
        Local last = locals[^1];
        ref byte inside = ref Interior();
        Session alsoInCache = Cache.Entries?[7];
        Program.Name("locals", locals);
        try
        {
            throw new InvalidOperationException("in flight");
        }
        catch (Exception exception) when (Wait(ready, exception))
        {
        }
        inside++;
        items[0] = last;
        GC.KeepAlive(locals);
        GC.KeepAlive(alsoInCache);
    }

    [MethodImpl(NoInlining)]
    static ref byte Interior()
    {
        var bytes = new byte[777];
        Program.Name("interior", bytes);
        return ref bytes[500];
    }

    [MethodImpl(NoInlining)]
    static bool Wait(ManualResetEventSlim ready, Exception exception)
    {
        Program.Name("exception", exception);
        ready.Set();
        Thread.Sleep(Timeout.Infinite);
        return true;
    }
}
