// Leaks that are spread over many threads, so that each thread's share is small.
using System.Collections.Concurrent;

namespace Incidents;

// These threads stay, whereas the runtime's pool retires idle ones, and their statics with them.
sealed class Workers
{
    readonly BlockingCollection<Task>[] queues = [.. Enumerable.Range(0, 32).Select(Start)];

    static BlockingCollection<Task> Start(int number)
    {
        var queue = new BlockingCollection<Task>();
        new Thread(() => Serve(queue)) { IsBackground = true, Name = $"worker {number}" }.Start();
        return queue;
    }

    static void Serve(BlockingCollection<Task> queue)
    {
        foreach (var task in queue.GetConsumingEnumerable())
        {
            task.RunSynchronously();
        }
    }

    public void Run(int key, Action work)
    {
        var task = new Task(work);
        queues[key % queues.Length].Add(task);
        task.Wait();
    }

    public void RunOnEach(Action work)
    {
        for (int key = 0; key < queues.Length; key++)
        {
            Run(key, work);
        }
    }
}

sealed class Fragment(int id) : Item(id, 6000);

sealed class Renderer(Workers workers)
{
    readonly ThreadLocal<List<Fragment>> scratch = new(() => []);

    public void Render(int id) => workers.Run(id, () => scratch.Value.Add(new Fragment(id)));

    public void Reset() => workers.RunOnEach(() => scratch.Value = []);
}

sealed class Step(int id) : Item(id, 5000);

static class Tracer
{
    // Native AOT's debug file names the thread statics only of a class that has other statics.
    public static string Latest;

    [ThreadStatic]
    static List<Step> steps;

    public static void Record(int id)
    {
        (steps ??= []).Add(new Step(id));
        Latest = $"step {id}";
    }

    public static void Reset() => steps = null;
}
