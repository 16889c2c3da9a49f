// Parks a thread under frames with known variables, keeps some exceptions, and reports the stacks
// as the runtime itself gives them. A line of input then makes it call overloads, or crash.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Text;

enum Tier { Basic, Gold }
record struct Pair(long First, long Second);
record struct Box(long Width, long Height, long Depth);

class PaymentException(string message, Exception cause) : Exception(message, cause);

class Till
{
    public int Number = 7;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Charge(string customer, int cents, Tier tier, double rate, ref int tries, Pair pair, Box box)
    {
        long total = cents * 3L;
        string receipt = customer + "!";
        for (int round = 5; round < Number; round++)
        {
            int inner = round * 2;
            Program.Wrap(receipt, new List<int> { inner }, 9L);
            total += inner + inner * round;
        }
        GC.KeepAlive(receipt);
        return total + cents + (int)tier + (long)rate + tries + pair.Second + box.Depth + customer.Length;
    }
}

static class Program
{
    static readonly ManualResetEventSlim Parked = new();
    static readonly List<Exception> Kept = [];
    static StackTrace parkedAt;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Park(StackTrace trace)
    {
        parkedAt = trace;
        Parked.Set();
        Thread.Sleep(Timeout.Infinite);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Wrap<TItem, TCount>(TItem item, List<int> list, TCount count)
    {
        try
        {
            Refuse(count.ToString());
        }
        catch (FormatException)
        {
            Relay.Pass(() => { Park(new StackTrace(true)); Kept.Clear(); }, 3);
        }
        GC.KeepAlive(item);
        GC.KeepAlive(list);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refuse(string card)
    {
        if (card.Length > 0)
            throw new FormatException("bad card " + card);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Pay()
    {
        try
        {
            Refuse("inner");
        }
        catch (FormatException cause)
        {
            throw new PaymentException("declined", cause);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Measure(Till till)
    {
        Kept.Capacity = 64;
        int number = till.Number;
        return Add(number) + 1;
    }

    static async Task PayLater()
    {
        await Task.Yield();
        Refuse("later");
    }

    static async Task<int> Hold(string owner, CountdownEvent held)
    {
        int before = owner.Length;
        await Task.Yield();
        held.Signal();
        Thread.Sleep(Timeout.Infinite);
        return before + owner.Length;
    }

    // The loop is long enough for the runtime to replace its code while it runs.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Spin(int rounds, double step)
    {
        double sum = 0;
        for (int i = 0; i < rounds; i++)
            sum += step;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Exception Catch(Action action)
    {
        try
        {
            action();
        }
        catch (Exception caught)
        {
            Kept.Add(caught);
            return caught;
        }
        return null;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Add(int number) => number + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Add(string text) => text.Length + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe void Poke(nint address) => *(int*)address = 1;

    static string Describe(StackTrace trace) =>
        "[" + string.Join(",", trace.GetFrames().Where(frame => frame.GetFileLineNumber() > 0).Select(frame =>
            $"\"{Path.GetFileName(frame.GetFileName())}:{frame.GetFileLineNumber()}\"")) + "]";

    static void Serve()
    {
        int tries = 2;
        new Till().Charge("Ada", 1250, Tier.Gold, 0.5, ref tries, new Pair(11, 12), new Box(1, 2, 3));
        GC.KeepAlive(tries);
    }

    static void Main()
    {
        new Thread(Serve) { IsBackground = true }.Start();
        Parked.Wait();
        var held = new CountdownEvent(1);
        _ = Hold("Grace", held);
        held.Wait();
        for (int i = 0; i < 5; i++)
            Catch(() => Refuse("again"));
        Kept.Add(new TimeoutException("never thrown"));
        var named = new Dictionary<string, Exception>
        {
            ["payment"] = Catch(Pay),
            ["null"] = Catch(() => Measure(null)),
            ["later"] = Catch(() => PayLater().GetAwaiter().GetResult()),
            ["both"] = Catch(() => throw new AggregateException("both", Catch(() => Refuse("one")), Catch(() => Refuse("two")))),
        };
        named["cause"] = named["payment"].InnerException;
        var report = new StringBuilder($"{{\"stack\":{Describe(parkedAt)}");
        foreach (var (name, exception) in named)
            report.Append($",\"{name}\":{Describe(new StackTrace(exception, true))}");
        Console.WriteLine(report.Append('}'));

        for (string line; (line = Console.ReadLine()) != null; Console.WriteLine("{}"))
        {
            if (line == "add")
                Kept.Capacity = 64 + Add(1) + Add("two");
            else if (line == "spin")
                Spin(1_000_000, 0.5);
            else if (line == "poke")
                Poke(unchecked((nint)0x12345678000));
            else if (line == "pay")
                Pay();
        }
    }
}
