// Async methods that never finish, through each kind of awaitable, and a pool that starves.
using System.Runtime.CompilerServices;
using System.Threading.Channels;
using static System.Runtime.CompilerServices.MethodImplOptions;

namespace Stalls;

static class Chains
{
    static readonly TaskCompletionSource<int> Page = new();
    static readonly TaskCompletionSource<int> Row = new();
    static readonly Channel<int> Orders = Channel.CreateUnbounded<int>();

    static async IAsyncEnumerable<int> Pages()
    {
        yield return await Page.Task;
    }

    static async IAsyncEnumerable<int> Items()
    {
        await foreach (int page in Pages())
        {
            yield return page;
        }
    }

    static async Task Export()
    {
        await foreach (int item in Items())
        {
        }
    }

    [AsyncMethodBuilder(typeof(PoolingAsyncValueTaskMethodBuilder<>))]
    static async ValueTask<int> ReadRow(Task<int> row) => await row;

    static async ValueTask<int> Parse() => await ReadRow(Row.Task);

    static async Task Load() => await Parse();

    static async Task Consume() => await Orders.Reader.ReadAsync();

    public static void Start()
    {
        for (int i = 0; i < 4; i++)
        {
            _ = Export();
        }
        for (int i = 0; i < 3; i++)
        {
            _ = Load();
        }
        _ = Consume();
        _ = Consume();
        // This one's state machine goes back to its pool.
        var soon = new TaskCompletionSource<int>();
        var read = ReadRow(soon.Task).AsTask();
        soon.SetResult(1);
        read.Wait();
    }
}

static class Starvation
{
    public const int Workers = 8;
    static readonly TaskCompletionSource<int> Quote = new();
    static int started;

    [MethodImpl(NoInlining)]
    static int Price() => Quote.Task.Result + 1;

    static void Work()
    {
        // One worker is busy, and not blocked.
        if (Interlocked.Increment(ref started) == 1)
        {
            while (true)
            {
                Thread.SpinWait(1000);
            }
        }
        Price();
    }

    public static void Start()
    {
        ThreadPool.SetMinThreads(Workers, Workers);
        ThreadPool.SetMaxThreads(Workers, Workers);
        for (int i = 0; i < 1000; i++)
        {
            ThreadPool.QueueUserWorkItem(_ => Work());
        }
        Program.Await(() => Volatile.Read(ref started) >= Workers);
    }
}
