// Leaks through delegates and continuations that wait for something which does not come.
using System.Collections.Concurrent;

namespace Incidents;

sealed class Widget(int id) : Item(id, 1200)
{
    public void OnChanged(object sender, EventArgs change) => Body[0]++;
}

sealed class Ticker
{
    public event EventHandler Changed;

    public void Raise() => Changed?.Invoke(this, EventArgs.Empty);

    public void Reset() => Changed = null;
}

// The timer's callback holds the poller, which holds the timer, so no finalizer stops it.
sealed class Poller : Item
{
    static readonly WeakList<Poller> Started = new();
    readonly Timer timer;

    Poller(int id) : base(id, 1400) =>
        timer = new Timer(Tick, null, TimeSpan.FromHours(1), TimeSpan.FromHours(1));

    void Tick(object state) => Body[1]++;

    public static void Start(int id) => Started.Add(new Poller(id));

    public static void StopAll() => Started.ForEach(poller => poller.timer.Dispose());
}

// An upload is large, since the token's source keeps the node of a disposed registration for reuse.
sealed class Upload(int id) : Item(id, 8000)
{
    static readonly WeakList<Upload> Begun = new();
    CancellationTokenRegistration registration;

    void Abort() => Body[2]++;

    public static void Begin(int id, CancellationToken stopping)
    {
        var upload = new Upload(id);
        upload.registration = stopping.Register(upload.Abort);
        Begun.Add(upload);
    }

    public static void UnregisterAll() => Begun.ForEach(upload => upload.registration.Dispose());
}

sealed class Question(int id) : Item(id, 1100);

// No answer arrives. Each question is held by the suspended method that waits for its answer.
sealed class Broker
{
    public ConcurrentDictionary<Guid, TaskCompletionSource<string>> Pending = [];

    public async Task<string> AskAsync(Question question)
    {
        var source = new TaskCompletionSource<string>();
        Pending[Guid.NewGuid()] = source;
        string answer = await source.Task;
        return $"{question.Name}: {answer}";
    }
}
