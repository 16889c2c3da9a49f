// Threads that stop with objects in every kind of place that a frame has, some of them dead. It
// reports their addresses, and again after each line of input and a compacting collection.
using System.Collections;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Planted
{
    public long Number = 1;
}

struct Pair
{
    public Planted First, Second;
}

unsafe class Wrappers : ComWrappers
{
    protected override ComInterfaceEntry* ComputeVtables(object target, CreateComInterfaceFlags flags, out int count)
    {
        count = 0;
        return null;
    }

    protected override object CreateObject(IntPtr pointer, CreateObjectFlags flags) => null;

    protected override void ReleaseObjects(IEnumerable objects) { }
}

static class NeverReady
{
    static NeverReady() => Program.Stop();

    [MethodImpl(NoInlining)]
    public static void Take(Planted argument) => GC.KeepAlive(argument);
}

static unsafe class Program
{
    const MethodImplOptions Optimized = NoInlining | AggressiveOptimization;

    static readonly Dictionary<string, WeakReference> Known = new();
    static readonly SemaphoreSlim Arrived = new(0);
    static readonly Wrappers Com = new();
    static volatile bool Never;

    [MethodImpl(NoInlining)]
    static Planted Plant(string name)
    {
        Use(new byte[1000]); // Garbage makes room for the objects to move.
        var planted = new Planted();
        Known.Add(name, new WeakReference(planted));
        return planted;
    }

    [MethodImpl(NoInlining)]
    public static bool Stop()
    {
        Arrived.Release();
        Thread.Sleep(Timeout.Infinite);
        return Never;
    }

    [MethodImpl(NoInlining)]
    static void Use<T>(T value) => GC.KeepAlive(value);

    // There are more of these than registers.
    [MethodImpl(Optimized)]
    static void Live()
    {
        Planted a = Plant("live0"), b = Plant("live1"), c = Plant("live2"), d = Plant("live3");
        Planted e = Plant("live4"), f = Plant("live5"), g = Plant("live6"), h = Plant("live7");
        Stop();
        Use(a); Use(b); Use(c); Use(d); Use(e); Use(f); Use(g); Use(h);
    }

    [MethodImpl(Optimized)]
    static void Dead()
    {
        Planted a = Plant("dead0"), b = Plant("dead1"), c = Plant("dead2"), d = Plant("dead3");
        Planted e = Plant("dead4"), f = Plant("dead5"), g = Plant("dead6"), h = Plant("dead7");
        Use(a); Use(b); Use(c); Use(d); Use(e); Use(f); Use(g); Use(h);
        Use(Stop());
    }

    [MethodImpl(NoInlining)]
    static ref long Inside(string name) => ref Plant(name).Number;

    [MethodImpl(Optimized)]
    static void Interior()
    {
        ref long number = ref Inside("interior");
        fixed (long* pinned = &Inside("pinned"))
        {
            Stop();
            *pinned += number;
        }
    }

    [MethodImpl(NoInlining)]
    static void Fill(out Pair pair) => pair = new Pair { First = Plant("first"), Second = Plant("second") };

    [MethodImpl(Optimized)]
    static void Untracked()
    {
        Span<byte> buffer = stackalloc byte[Never ? 1 : 100];
        Fill(out Pair pair);
        Stop();
        Use(pair.First.Number + buffer[0]);
    }

    [MethodImpl(Optimized)]
    static void Spinning()
    {
        Planted spun = Plant("spinning");
        Arrived.Release();
        while (!Never)
        {
            spun.Number++;
        }
    }

    [MethodImpl(NoInlining)]
    static void Throw()
    {
        if (!Never)
        {
            throw new InvalidOperationException();
        }
    }

    [MethodImpl(Optimized)]
    static void Thrower(string name)
    {
        Planted left = Plant(name);
        Throw();
        Use(left);
    }

    [MethodImpl(Optimized)]
    static void Catching()
    {
        Planted outer = Plant("around_catch");
        try
        {
            Thrower("unwound_for_catch");
        }
        catch (InvalidOperationException)
        {
            Planted inner = Plant("in_catch");
            Stop();
            Use(inner);
        }
        Use(outer);
    }

    [MethodImpl(Optimized)]
    static void Filtering()
    {
        Planted outer = Plant("around_filter");
        try
        {
            Thrower("below_filter");
        }
        catch (Exception) when (Stop())
        {
            Use(outer);
        }
    }

    [MethodImpl(Optimized)]
    static void CleanUp()
    {
        Planted outer = Plant("around_finally");
        try
        {
            Thrower("unwound_for_finally");
        }
        finally
        {
            Stop();
            Use(outer);
        }
    }

    [MethodImpl(Optimized)]
    static void Finishing()
    {
        Planted outer = Plant("above_finally");
        try
        {
            CleanUp();
        }
        catch (InvalidOperationException)
        {
            Use(outer);
        }
    }

    // On CoreCLR 8 and 9, only the runtime's native frames have the object.
    [MethodImpl(Optimized)]
    static void Waiting()
    {
        Planted monitor = Plant("monitor");
        Monitor.Enter(monitor);
        Arrived.Release();
        Monitor.Wait(monitor);
    }

    [MethodImpl(NoInlining)]
    static void Initializing() => NeverReady.Take(Plant("argument"));

    // With this many arguments, reflection keeps their copies in memory that it registers.
    static void Reflecting() =>
        typeof(Program).GetMethod(nameof(Reflected)).Invoke(null, [null, 1, 2, 3, 4, 5]);

    public static void Reflected(out Planted result, int a, int b, int c, int d, int e)
    {
        result = Plant("reflected");
        Stop();
    }

    // CoreCLR replaces the method's code while the loop runs.
    [MethodImpl(NoInlining)]
    static void Replaced()
    {
        Planted before = Plant("before_replacement");
        for (int i = 0; i < 1_000_000; i++)
        {
            before.Number++;
        }
        Stop();
        Use(before);
    }

    [MethodImpl(NoInlining)]
    static long Read(Planted planted) => planted.Number;

    [MethodImpl(Optimized)]
    static void Faulting()
    {
        Planted outer = Plant("around_fault");
        try
        {
            Use(Read(null));
        }
        catch (NullReferenceException)
        {
            Stop();
        }
        Use(outer);
    }

    // Its objects are in registers, which pass through the scene to whatever saves them.
    [MethodImpl(Optimized)]
    static void Holding(string name, Action scene)
    {
        Planted a = Plant(name + 0), b = Plant(name + 1), c = Plant(name + 2);
        Planted d = Plant(name + 3), e = Plant(name + 4);
        scene();
        Use(a); Use(b); Use(c); Use(d); Use(e);
    }

    [DllImport("libc")]
    static extern void qsort(int* items, nuint count, nuint size, delegate* unmanaged<int*, int*, int> compare);

    [UnmanagedCallersOnly]
    static int Compare(int* left, int* right)
    {
        Planted inner = Plant("in_callback");
        Stop();
        Use(inner);
        return 0;
    }

    [MethodImpl(Optimized)]
    static void CallingBack()
    {
        Planted outer = Plant("around_callback");
        int* items = stackalloc int[2];
        qsort(items, 2, sizeof(int), &Compare);
        Use(outer);
    }

    static void Wrap()
    {
        Com.GetOrCreateComInterfaceForObject(Plant("wrapped"), CreateComInterfaceFlags.None);
        Marshal.Release(Com.GetOrCreateComInterfaceForObject(Plant("released"), CreateComInterfaceFlags.None));
    }

    static void OnAnotherThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void Report() => OnAnotherThread(() =>
        Console.WriteLine($"{{{string.Join(", ", Known.Select(each => $"\"{each.Key}\": {Address(each.Value)}"))}}}"));

    static string Address(WeakReference weak)
    {
        object target = weak.Target;
        return target == null ? "null" : $"\"0x{Unsafe.As<object, nuint>(ref target):x}\"";
    }

    static void Main()
    {
        GC.TryStartNoGCRegion(16 << 20);
        OnAnotherThread(Wrap);
        ThreadStart[] scenes =
        [
            Live, Dead, Interior, Untracked, Waiting, Initializing, Reflecting, Replaced, CallingBack,
            () => Holding("over_catch", Catching), () => Holding("over_filter", Filtering),
            () => Holding("over_finally", Finishing), () => Holding("over_fault", Faulting), Spinning,
        ];
        foreach (ThreadStart scene in scenes)
        {
            new Thread(scene) { IsBackground = true }.Start();
            Arrived.Wait();
        }
        Report();
        while (Console.ReadLine() != null)
        {
            GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
            Report();
        }
    }
}
