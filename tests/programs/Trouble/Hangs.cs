using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Account;

sealed class Ledger;

sealed class Journal;

sealed class Inbox;

static class Hangs
{
    static readonly Account Account = new();
    static readonly Ledger Ledger = new();
    static readonly Journal Journal = new();
    static readonly Inbox Inbox = new();
    static readonly TaskCompletionSource<int> Reply = new();
    static readonly ManualResetEventSlim Never = new();
#if NET9_0_OR_GREATER
    static readonly Lock Gate = new();
#endif

    static Thread Start(string name, Action work)
    {
        var thread = new Thread(() =>
        {
            Program.NoteThread(name);
            work();
        }) { IsBackground = true };
        thread.Start();
        return thread;
    }

    // Each sleeps for long enough to have stopped spinning.
    static void Settle() => Thread.Sleep(400);

    [MethodImpl(NoInlining)]
    static void Take(object first, object second, Barrier both)
    {
        lock (first)
        {
            both?.SignalAndWait();
            lock (second)
            {
                Thread.Sleep(Timeout.Infinite);
            }
        }
    }

    public static void Deadlock()
    {
        var both = new Barrier(2);
        Start("payer", () => Take(Account, Ledger, both));
        Start("auditor", () => Take(Ledger, Account, both));
        Start("writer", () => Take(Journal, Journal, null));
        Start("listener", () =>
        {
            lock (Inbox)
            {
                Monitor.Wait(Inbox);
            }
        });
#if NET9_0_OR_GREATER
        Start("keeper", () =>
        {
            Gate.Enter();
            Settle();
            Take(Ledger, Ledger, null);
        });
#endif
        Settle();
        Start("bystander", () => Take(Account, Account, null));
#if NET9_0_OR_GREATER
        Start("visitor", Gate.Enter);
#endif
        Settle();
        Settle();
    }

    static async Task<int> Fetch()
    {
        await Task.Yield();
        return await Reply.Task;
    }

    static async Task Handle() => await Fetch();

    static async ValueTask Pause() => await Task.Delay(TimeSpan.FromHours(1));

    static async Task Serve() => await Task.WhenAll(Enumerable.Range(0, 5).Select(_ => Handle()));

    static async Task Poll() => await Pause();

    public static void AwaitForever()
    {
        _ = Serve();
        _ = Poll();
        Task.Run(async () => await Task.Delay(1)).Wait();
        Settle();
    }

    public static void Starve()
    {
        ThreadPool.SetMinThreads(1, 1);
        ThreadPool.SetMaxThreads(3, 3);
        for (int i = 0; i < 40; i++)
        {
            ThreadPool.QueueUserWorkItem(_ =>
            {
                Task.Run(() => { });
                Never.Wait();
            });
        }
        while (ThreadPool.ThreadCount < 3)
        {
            Thread.Sleep(20);
        }
        Settle();
        Program.Note("workers", ThreadPool.ThreadCount);
        Program.Note("queued", ThreadPool.PendingWorkItemCount);
    }
}
