// The service's clients, and the requests that are in flight but have no part in any leak.
using System.Diagnostics;

namespace Incidents;

static class Bystander
{
    public static readonly SemaphoreSlim Gate = new(0);
}

sealed class Traffic(HttpClient client)
{
    const int Parked = 8;
    const int Busy = 1;
    const int MostPings = 5000;
    static readonly TimeSpan Patience = TimeSpan.FromSeconds(60);

    static int inFlight;
    static volatile bool calm;
    Task[] requests = [];

    public static void Map(WebApplication app)
    {
        app.MapGet("/ping", context => context.Response.WriteAsync("pong"));
        app.MapGet("/parked", context => Counted(() => Bystander.Gate.WaitAsync(Patience)));
        app.MapGet("/busy", context => Counted(Compute));
    }

    static async Task Counted(Func<Task> handle)
    {
        Interlocked.Increment(ref inFlight);
        await handle();
        Interlocked.Decrement(ref inFlight);
    }

    static Task Compute()
    {
        for (var clock = Stopwatch.StartNew(); !calm && clock.Elapsed < Patience;)
        {
            Thread.SpinWait(1000);
        }
        return Task.CompletedTask;
    }

    // Returns how many items the service says that it has made.
    public int Plant(string leak, int count, int batch)
    {
        int planted = 0;
        var options = new ParallelOptions { MaxDegreeOfParallelism = 4 };
        Parallel.ForEachAsync(Enumerable.Range(0, count).Chunk(batch), options, async (ids, token) =>
        {
            string path = $"/leaks/{leak}?first={ids[0]}&count={ids.Length}";
            Interlocked.Add(ref planted, int.Parse(await client.GetStringAsync(path, token)));
        }).Wait();
        return planted;
    }

    async Task Ping()
    {
        var clock = Stopwatch.StartNew();
        for (int sent = 0; !calm && sent < MostPings && clock.Elapsed < Patience; sent++)
        {
            await client.GetStringAsync("/ping");
            await Task.Delay(5);
        }
    }

    public void Start()
    {
        calm = false;
        var paths = Enumerable.Repeat("/parked", Parked).Concat(Enumerable.Repeat("/busy", Busy));
        requests = [.. paths.Select(path => client.GetStringAsync(path)), Ping()];
        if (!SpinWait.SpinUntil(() => Volatile.Read(ref inFlight) == Parked + Busy, Patience))
        {
            throw new TimeoutException("The requests did not arrive.");
        }
    }

    // Returns how many of the long requests were still in flight.
    public int Stop()
    {
        int found = Volatile.Read(ref inFlight);
        calm = true;
        Bystander.Gate.Release(Parked);
        Task.WaitAll(requests);
        requests = [];
        return found;
    }
}
