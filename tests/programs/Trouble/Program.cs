// Crashes and hangs on command. Its argument is the path of the library made from codec.c.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

sealed class Order
{
    public int Id = 7;
}

static unsafe class Program
{
    static readonly List<byte[]> Hoard = [];
    static readonly Dictionary<string, long> Facts = [];
    static nint codec;

    [DllImport("libc")]
    static extern int gettid();

    public static void Note(string name, long value)
    {
        lock (Facts)
        {
            Facts[name] = value;
        }
    }

    public static void NoteThread(string name) => Note(name, gettid());

    [MethodImpl(NoInlining)]
    static void Encode(string how)
    {
        var order = new Order();
        ((delegate* unmanaged<int, void>)NativeLibrary.GetExport(codec, $"codec_{how}"))(order.Id);
        GC.KeepAlive(order);
    }

    [MethodImpl(NoInlining)]
    static int Ping(int depth) => Pong(depth + 1) + 1;

    [MethodImpl(NoInlining)]
    static int Pong(int depth) => Ping(depth + 1) + 1;

    [MethodImpl(NoInlining)]
    static int Peek(Order order) => order.Id;

    // Each is a signal that the runtime handles.
    static void Stumble()
    {
        for (int i = 0; i < 20; i++)
        {
            try
            {
                Peek(null);
            }
            catch (NullReferenceException)
            {
                GC.Collect();
            }
        }
    }

    [MethodImpl(NoInlining)]
    static void Obey(string[] words)
    {
        switch (words[0])
        {
            case "native": Encode(words[1]); break;
            case "recurse": new Thread(() => Ping(0), 256 << 10).Start(); Thread.Sleep(-1); break;
            case "hoard": while (Hoard.Count < 100) { Hoard.Add(new byte[3_000_000]); } break;
            case "failfast": Environment.FailFast("the till is on fire"); break;
            case "throw": throw new InvalidOperationException("no stock");
            case "stumble": Stumble(); break;
            case "grow": Growth.Grow(words[1]); break;
            case "split" when words[1] == "count": Note("rounds", Interlocked.Read(ref Split.Rounds)); break;
            case "split": Split.Start(words[1] == "alloc"); break;
            case "deadlock": Hangs.Deadlock(); break;
            case "await": Hangs.AwaitForever(); break;
            case "starve": Hangs.Starve(); break;
            default: throw new ArgumentException(words[0]);
        }
    }

    static void Main(string[] arguments)
    {
        codec = NativeLibrary.Load(arguments[0]);
        Note("pid", Environment.ProcessId);
        for (string line = ""; line != null; line = Console.ReadLine())
        {
            if (line != "")
            {
                Obey(line.Split());
            }
            Console.WriteLine($"{{{string.Join(", ", Facts.Select(each => $"\"{each.Key}\": {each.Value}"))}}}");
        }
    }
}
