// Spends its time at three sites, about 60 to 30 to 10, in the way that its argument names. For each
// line of input it reports the nanoseconds that it has measured at each.
using System.Collections.Concurrent;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Time
{
    const int Monotonic = 1, ThreadClock = 3;
    static readonly long[] Spent = new long[3];
    static readonly object Gate = new();
    static readonly ReaderWriterLockSlim Shared = new();
    static readonly SemaphoreSlim Permit = new(1);
    static readonly BlockingCollection<int> Orders = new();
    static readonly AutoResetEvent Held = new(false);
    static string way;
    static int sleepUnit;
    static long state = 1;

    [DllImport("libc")]
    static extern unsafe int clock_gettime(int clock, long* time);

    static unsafe long Now()
    {
        long* time = stackalloc long[2];
        clock_gettime(way is "sleep" or "lock" ? Monotonic : ThreadClock, time);
        return time[0] * 1_000_000_000 + time[1];
    }

    [MethodImpl(NoInlining)]
    static void Burn(int milliseconds)
    {
        for (long end = Now() + milliseconds * 1_000_000L; Now() < end;)
        {
            for (int i = 0; i < 20_000; i++) { state = (state ^ state >> 7) * 31 + i; }
        }
    }

    [MethodImpl(NoInlining)]
    static void WithLock(int site, Action work)
    {
        if (site == 0) { lock (Gate) { work(); } }
        if (site == 1) { Shared.EnterWriteLock(); work(); Shared.ExitWriteLock(); }
        if (site == 2) { Permit.Wait(); work(); Permit.Release(); }
    }

    static int Parts(int site) => new[] { 6, 3, 1 }[site];

    static void Hold()
    {
        while (true)
        {
            int site = Orders.Take();
            WithLock(site, () => { Held.Set(); Thread.Sleep(5 * Parts(site)); });
        }
    }

    [MethodImpl(NoInlining)]
    static long Spend(int site)
    {
        if (way == "lock") { Orders.Add(site); Held.WaitOne(); }
        long began = Now(), ended = 0;
        if (way == "lock") { WithLock(site, () => ended = Now()); return ended - began; }
        if (way == "sleep") { Thread.Sleep(sleepUnit * Parts(site)); } else { Burn(Parts(site)); }
        return Now() - began;
    }

    [MethodImpl(NoInlining)]
    static void Most() => Interlocked.Add(ref Spent[0], Spend(0));

    [MethodImpl(NoInlining)]
    static void Some() => Interlocked.Add(ref Spent[1], Spend(1));

    [MethodImpl(NoInlining)]
    static void Least() => Interlocked.Add(ref Spent[2], Spend(2));

    [MethodImpl(NoInlining)]
    static unsafe long Descend(int depth)
    {
        long* room = stackalloc long[8];
        room[0] = depth > 0 ? Descend(depth - 1) : 0;
        while (depth == 0)
        {
            if (way == "short") { Start("brief", Most).Join(); } else { Most(); }
            Some();
            Least();
        }
        return room[0];
    }

    [MethodImpl(NoInlining)]
    static void Serve() => state += Descend(way == "deep" ? 1000 : 0);

    [MethodImpl(NoInlining)]
    static void Idle() { Thread.Sleep(Timeout.Infinite); state++; }

    static Thread Start(string name, ThreadStart work)
    {
        var thread = new Thread(work) { IsBackground = true, Name = name };
        thread.Start();
        return thread;
    }

    static void Main(string[] arguments)
    {
        way = arguments[0];
        sleepUnit = int.Parse(arguments[1]);
        Start("idler with a long name", Idle);
        Start("holder", Hold);
        Start("spender", Serve);
        while (Interlocked.Read(ref Spent[2]) == 0) { Thread.Sleep(10); }
        do
        {
            Console.WriteLine($"{{\"most\": {Spent[0]}, \"some\": {Spent[1]}, \"least\": {Spent[2]}}}");
        } while (Console.ReadLine() != null);
    }
}
