// A service that hangs in ordinary ways. It obeys one command for each line of input, and answers
// each with a line of JSON. tests/harness/stalls.py lists the commands.
using System.Collections.Concurrent;
using System.Runtime.InteropServices;
#if WEB
using Microsoft.AspNetCore.Builder;
using Microsoft.AspNetCore.Hosting;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
#endif

namespace Stalls;

static class Program
{
    static readonly ConcurrentDictionary<string, string> notes = new();
    static readonly ConcurrentDictionary<string, Action> actors = new();
    static int rounds;

    [DllImport("libc")]
    static extern int gettid();

    public static void Note(string name, long value) => notes[name] = value.ToString();

    public static void NoteThread(string name)
    {
        Thread.CurrentThread.Name = name;
        notes[name] = $"[{gettid()}, {Environment.CurrentManagedThreadId}]";
    }

    public static Thread StartThread(Action work)
    {
        var thread = new Thread(() => work()) { IsBackground = true };
        thread.Start();
        return thread;
    }

#if WEB
    static HttpClient client;

    static void Serve()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        var app = builder.Build();
        app.Run(context =>
        {
            actors[context.Request.Path.Value[1..]]();
            return Task.CompletedTask;
        });
        app.Start();
        client = new HttpClient(new SocketsHttpHandler { UseProxy = false })
        {
            BaseAddress = new Uri(app.Urls.Single()),
            Timeout = Timeout.InfiniteTimeSpan,
        };
    }

    static Task Request(string actor) => client.GetStringAsync(actor);
#else
    static void Serve() { }

    static Task Request(string actor) => Task.Run(actors[actor]);
#endif

    static async Task Repeat(string actor, int pause)
    {
        while (true)
        {
            await Request(actor);
            Interlocked.Increment(ref rounds);
            await Task.Delay(pause);
        }
    }

    // The actor runs on the pool. Without the faults it does so over and over.
    public static void Act(string name, Action work)
    {
        actors[name] = () =>
        {
            NoteThread(name);
            work();
        };
        _ = Hangs.Faulty ? Request(name) : Repeat(name, 20);
        Await(() => notes.ContainsKey(name));
    }

    public static void Await(Func<bool> condition)
    {
        while (!condition())
        {
            Thread.Sleep(5);
        }
    }

    static void Obey(string[] words)
    {
        switch (words)
        {
            case ["hang" or "sound", .. var names]:
                Hangs.Faulty = words[0] == "hang";
                Array.ForEach(names, name => Hangs.All[name]());
                break;
            case ["await"]:
                Chains.Start();
                break;
            case ["starve"]:
                Starvation.Start();
                break;
            case ["count"]:
                Note("rounds", rounds);
                Note("workers", ThreadPool.ThreadCount);
                Note("queued", ThreadPool.PendingWorkItemCount);
                break;
            default:
                throw new ArgumentException(string.Join(' ', words));
        }
    }

    static void Main()
    {
        ThreadPool.SetMinThreads(48, 48);
        Serve();
        actors["ping"] = () => { };
        _ = Repeat("ping", 5);
        Note("pid", Environment.ProcessId);
        for (string line = "count"; line != null; line = Console.ReadLine())
        {
            Obey(line.Split(' '));
            Console.WriteLine($"{{{string.Join(", ", notes.Select(note => $"\"{note.Key}\": {note.Value}"))}}}");
        }
    }
}
