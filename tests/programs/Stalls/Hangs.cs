// Each hang has a fault that `Faulty` turns on. Without it the same threads take the same locks.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;
using static Stalls.Program;

namespace Stalls;

sealed class Bank
{
    public readonly object accounts = new();
    public readonly object ledger = new();
    public readonly ReaderWriterLockSlim rates = new();
    public readonly SemaphoreSlim connections = new(1);
}

static class Settings
{
    public static readonly int Port;

    static Settings()
    {
        if (Hangs.Faulty)
        {
            Hangs.Loading.Set();
            Port = Hangs.Read(Hangs.Files);
        }
    }
}

static class Hangs
{
    public static bool Faulty;

    static readonly Bank Bank = new();
    static readonly ReaderWriterLockSlim Prices = new();
    static readonly ReaderWriterLockSlim Stock = new();
    static readonly ReaderWriterLockSlim Archive = new();
    static readonly object Menu = new();
    static readonly object Spool = new();
    static readonly object Report = new();
    static readonly object Shutdown = new();
    static readonly object Import = new();
    static readonly object Inbox = new();
    static readonly Mutex Printer = new();
    static readonly ManualResetEvent Opened = new(false);
    static readonly ManualResetEventSlim Warm = new();
    static readonly Semaphore Seats = new(0, 1);
    static readonly CountdownEvent Parts = new(1);
    static readonly TaskCompletionSource<int> Reply = new();
    public static readonly object Files = new();
    public static readonly ManualResetEventSlim Loading = new();
    static Thread importer;

    [DllImport("libc")]
    static extern int sem_wait(IntPtr semaphore);

    [MethodImpl(NoInlining)]
    public static int Read(object guard)
    {
        lock (guard)
        {
            return 1;
        }
    }

    // The two meet only when they are to hang, each with its first lock held.
    static Action Meeting()
    {
        var both = new Barrier(2);
        return Faulty ? both.SignalAndWait : () => { };
    }

    static void Hold(object guard, Action work)
    {
        lock (guard)
        {
            work();
        }
    }

    static void Hold(Action enter, Action exit, Action work)
    {
        enter();
        work();
        exit();
    }

    static void Reading(ReaderWriterLockSlim guard, Action work) =>
        Hold(guard.EnterReadLock, guard.ExitReadLock, work);

    static void Writing(ReaderWriterLockSlim guard, Action work) =>
        Hold(guard.EnterWriteLock, guard.ExitWriteLock, work);

    static void Printing(Action work) => Hold(() => Printer.WaitOne(), Printer.ReleaseMutex, work);

    // The second actor takes the locks in the other order, if it is faulty.
    static void Cross(string first, string second, Action<Action> outer, Action<Action> inner)
    {
        var meet = Meeting();
        void Nest(Action<Action> one, Action<Action> other) => one(() =>
        {
            meet();
            other(() => { });
        });
        Act(first, () => Nest(outer, inner));
        Act(second, () => Nest(Faulty ? inner : outer, Faulty ? outer : inner));
    }

    static void ReadAndWrite()
    {
        var meet = Meeting();
        Act("pricer", () => Reading(Prices, () => { meet(); Reading(Stock, () => { }); }));
        Act("stocker", () =>
        {
            var (outer, inner) = Faulty ? (Stock, Prices) : (Prices, Stock);
            Writing(outer, () => { meet(); Writing(inner, () => { }); });
        });
    }

    static void Upgrade()
    {
        var meet = Meeting();
        Act("editor", () =>
        {
            Bank.rates.EnterUpgradeableReadLock();
            if (Faulty)
            {
                Hold(Menu, () => { meet(); Writing(Bank.rates, () => { }); });
            }
            else
            {
                Writing(Bank.rates, () => Read(Menu));
            }
            Bank.rates.ExitUpgradeableReadLock();
        });
        Act("viewer", () => Reading(Bank.rates, () => { meet(); Read(Menu); }));
    }

    // The work needs the lock, so it must be waited for outside.
    static void WaitInside(object guard, Func<Action, Action> start, string worker)
    {
        Action wait = null;
        Hold(guard, () =>
        {
            wait = start(() => { NoteThread(worker); Read(guard); });
            if (Faulty)
            {
                wait();
            }
        });
        wait();
    }

    static Action StartTask(Action work)
    {
        var task = Task.Factory.StartNew(work, TaskCreationOptions.LongRunning);
        return () => task.Wait();
    }

    [MethodImpl(NoInlining)]
    static int ReadPort() => Settings.Port;

    static void InitialiseClass()
    {
        var held = new ManualResetEventSlim(!Faulty);
        Act("watcher", () => Hold(Files, () =>
        {
            held.Set();
            Loading.Wait(Faulty ? Timeout.Infinite : 0);
            ReadPort();
        }));
        held.Wait();
        Act("loader", () => ReadPort());
    }

    static void Query(bool fails)
    {
        Bank.connections.Wait();
        try
        {
            _ = int.Parse(fails ? "many" : "1");
            Bank.connections.Release();
        }
        catch (FormatException)
        {
        }
    }

    static async Task QueryLater()
    {
        await Bank.connections.WaitAsync();
        Bank.connections.Release();
    }

    static void LeakSemaphore()
    {
        Query(Faulty);
        Act("query", () => Query(false));
        Thread.Sleep(100);
        for (int i = 0; i < 5; i++)
        {
            _ = QueryLater();
        }
        Act("late query", () => Query(false));
    }

    static void Abandon()
    {
        importer = StartThread(() =>
        {
            NoteThread("importer");
            if (Faulty)
            {
                Monitor.Enter(Import);
                Archive.EnterWriteLock();
            }
        });
        importer.Join();
        Act("exporter", () => Read(Import));
        Act("archivist", () => Reading(Archive, () => { }));
    }

    static void Signals()
    {
        int patience = Faulty ? Timeout.Infinite : 1;
        Act("opener", () => Opened.WaitOne(patience));
        Act("warmer", () => Warm.Wait(patience));
        Act("usher", () => Seats.WaitOne(patience));
        Act("assembler", () => Parts.Wait(patience));
        Act("listener", () => Hold(Inbox, () => Monitor.Wait(Inbox, patience)));
        Act("caller", () => Reply.Task.Wait(patience));
        // Without the second statement, a tail call would leave no frame of the program's own.
        Act("sleeper", () => { Thread.Sleep(patience); GC.KeepAlive(Inbox); });
    }

    static unsafe void WaitNatively() =>
        Act("stranger", () => sem_wait((IntPtr)NativeMemory.AllocZeroed(32)));

    public static readonly Dictionary<string, Action> All = new()
    {
        ["monitors"] = () => Cross("payer", "auditor", work => Hold(Bank.accounts, work), work => Hold(Bank.ledger, work)),
        ["read-write"] = ReadAndWrite,
        ["upgrade"] = Upgrade,
        ["mutex"] = () => Cross("printer", "spooler", Printing, work => Hold(Spool, work)),
        ["task"] = () => Act("reporter", () => WaitInside(Report, StartTask, "renderer")),
        ["join"] = () => Act("stopper", () => WaitInside(Shutdown, work => StartThread(work).Join, "flusher")),
        ["class"] = InitialiseClass,
        ["semaphore"] = LeakSemaphore,
        ["abandoned"] = Abandon,
        ["signals"] = Signals,
        ["native"] = WaitNatively,
    };
}
