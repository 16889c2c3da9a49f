// This service calls itself, and leaves requests, timers and queued work for the views to find.
// It obeys these commands, and answers each with a line of JSON:
//   call WAY METHOD URL  starts a call, and waits until it is served
//   finish WAY GET URL   makes a whole call, and keeps its messages and its connection
//   clog                 starts the timers, blocks every worker, and queues work behind them
// WAY is Send, GetStringAsync, Invoker, or else Http2 for SendAsync over HTTP/2.
using System.Net;
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.AspNetCore.Http;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Microsoft.Extensions.Logging;

namespace Views;

sealed class Parcel : IThreadPoolWorkItem
{
    public void Execute() => Console.Error.WriteLine("parcel");
}

static class Program
{
    static readonly int Workers = Math.Max(8, Environment.ProcessorCount);
    static readonly TimeSpan Hour = TimeSpan.FromHours(1);
    static readonly SemaphoreSlim Arrived = new(0);
    static readonly TaskCompletionSource Never = new();
    static readonly List<object> Kept = [];
    static readonly SocketsHttpHandler Handler = new() { UseProxy = false };
    static readonly HttpClient Client = new(Handler) { Timeout = Hour };
    static int blocked;

    static void Refresh(object state) => Console.Error.WriteLine("refresh");

    static void Expire(object state) => Console.Error.WriteLine("expire");

    static void Stopped(object state) => Console.Error.WriteLine("stopped");

    static void Tick(object sender, EventArgs details) => Console.Error.WriteLine("tick");

    static void Mail(object state) => Console.Error.WriteLine("mail");

    static void Index() => Console.Error.WriteLine("index");

    static void Resize() => Console.Error.WriteLine("resize");

    static async Task Poll() => await Task.Delay(Hour);

    static async Task Resume() => await Task.Yield();

    static Task Await(HttpContext context)
    {
        Arrived.Release();
        return Never.Task;
    }

    // Over HTTP/2 it blocks on another thread than the one on which it began.
    static async Task Block(HttpContext context)
    {
        if (context.Request.Protocol == "HTTP/2")
        {
            await Task.Delay(20);
        }
        Thread.CurrentThread.Name = "serves " + context.Request.RouteValues["id"];
        Interlocked.Increment(ref blocked);
        Arrived.Release();
        Thread.Sleep(Timeout.Infinite);
        await context.Response.WriteAsync("late");
    }

    static void Occupy(bool isLast)
    {
        for (int i = 0; isLast && i < 4; i++)
        {
            Task.Run(Resize);
        }
        Arrived.Release();
        Thread.Sleep(Timeout.Infinite);
    }

    static void StartTimers()
    {
        for (int i = 0; i < 7; i++)
        {
            Kept.Add(new Timer(Refresh, null, Hour, TimeSpan.FromSeconds(90)));
        }
        for (int i = 0; i < 5; i++)
        {
            Kept.Add(Poll());
        }
        for (int i = 0; i < 3; i++)
        {
            Kept.Add(new Timer(Expire, null, Hour, Timeout.InfiniteTimeSpan));
            Kept.Add(new CancellationTokenSource(Hour));
        }
        var ticker = new System.Timers.Timer(Hour);
        ticker.Elapsed += Tick;
        ticker.Start();
        Kept.Add(ticker);
        var disposed = new Timer(Stopped, null, Hour, Hour);
        disposed.Dispose();
        Kept.Add(disposed);
        Kept.Add(new Timer(Stopped));
    }

    static void Clog()
    {
        StartTimers();
        for (int i = blocked; i < Workers; i++)
        {
            ThreadPool.QueueUserWorkItem(Occupy, i == Workers - 1, false);
            Arrived.Wait();
        }
        for (int i = 0; i < 100; i++)
        {
            ThreadPool.QueueUserWorkItem(Mail);
        }
        for (int i = 0; i < 6; i++)
        {
            Task.Run(Index);
        }
        for (int i = 0; i < 2; i++)
        {
            ThreadPool.UnsafeQueueUserWorkItem(new Parcel(), false);
            Kept.Add(Resume());
        }
    }

    static Task Call(string way, string method, string url)
    {
        var message = new HttpRequestMessage(new HttpMethod(method), url);
        Kept.Add(message);
        switch (way)
        {
        case "Send":
            return Task.Factory.StartNew(() =>
            {
                Thread.CurrentThread.Name = "calls " + message.RequestUri.Segments[^1];
                return Client.Send(message);
            }, TaskCreationOptions.LongRunning);
        case "GetStringAsync":
            return Client.GetStringAsync(url);
        case "Invoker":
            return new HttpMessageInvoker(Handler).SendAsync(message, default);
        default:
            message.Version = HttpVersion.Version20;
            message.VersionPolicy = HttpVersionPolicy.RequestVersionExact;
            return Client.SendAsync(message);
        }
    }

    static void Main(string[] arguments)
    {
        ThreadPool.SetMinThreads(Workers, 1);
        ThreadPool.SetMaxThreads(Workers, Workers);
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.Logging.AddConsole(options => options.LogToStandardErrorThreshold = LogLevel.Trace);
        builder.Logging.SetMinimumLevel(Enum.Parse<LogLevel>(arguments[0]));
        builder.WebHost.ConfigureKestrel(kestrel =>
        {
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http1);
            kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
        });
        var app = builder.Build();
        app.Map("/await/{id}", Await);
        app.Map("/block/{id}", Block);
        app.Map("/done", context => context.Response.WriteAsync("done"));
        app.StartAsync().Wait();
        string[] urls = [.. app.Urls];
        Console.WriteLine($"{{\"urls\": [\"{urls[0]}\", \"{urls[1]}\"]}}");

        while (Console.ReadLine()?.Split() is { } words)
        {
            if (words[0] == "clog")
            {
                Clog();
            }
            else
            {
                Task call = Call(words[1], words[2], words[3]);
                Kept.Add(call);
                Action wait = words[0] == "call" ? Arrived.Wait : call.Wait;
                wait();
            }
            long queued = ThreadPool.PendingWorkItemCount;
            Console.WriteLine($"{{\"queued\": {queued}, \"timers\": {Timer.ActiveCount}}}");
        }
    }
}
