// Grows in each of the ways that `rss` tells apart.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Growth
{
    static readonly List<Order[]> Backlog = [];
    static readonly List<Type> Types = [];
    static List<long> roomy;

    struct MallocInfo
    {
        public long Arena, FreeChunks, FastChunks, Mappings, Mapped, Unused, Fast, InUse, Free, Top;
    }

    [DllImport("libc")]
    static extern byte* malloc(long size);

    [DllImport("libc")]
    static extern void free(byte* block);

    [DllImport("libc")]
    static extern MallocInfo mallinfo2();

    // Small blocks, of which every third is freed, and a few that get mappings of their own.
    static void Allocate()
    {
        var blocks = new nint[30_000];
        for (int i = 0; i < blocks.Length; i++)
        {
            int size = i % 5_000 == 1 ? 1 << 20 : 24 + i % 7 * 200;
            blocks[i] = (nint)malloc(size);
            new Span<byte>((byte*)blocks[i], size).Fill(1);
        }
        for (int i = 0; i < blocks.Length; i += 3)
        {
            free((byte*)blocks[i]);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FillStack(CountdownEvent filled)
    {
        Span<byte> page = stackalloc byte[256 << 10];
        page.Fill(1);
        filled.Signal();
        Thread.Sleep(-1);
    }

    static void StartThreads()
    {
        var filled = new CountdownEvent(100);
        for (int i = 0; i < filled.InitialCount; i++)
        {
            new Thread(() => FillStack(filled)) { IsBackground = true }.Start();
        }
        filled.Wait();
    }

    static void MakeTypes()
    {
        Type[] arguments = [.. typeof(object).Assembly.GetExportedTypes()
            .Where(each => each.IsClass && !each.ContainsGenericParameters).Take(150)];
        foreach (Type first in arguments)
        {
            Types.AddRange(arguments.Select(second => typeof(Dictionary<,>).MakeGenericType(first, second)));
        }
    }

    static void AddOrders() => Backlog.Add([.. Enumerable.Range(0, 1000).Select(_ => new Order())]);

    public static void Grow(string how)
    {
        switch (how)
        {
            case "malloc":
                Allocate();
                var other = new Thread(Allocate);
                other.Start();
                other.Join();
                break;
            case "room": roomy = new(100_000) { 1, 2, 3 }; break;
            case "threads": StartThreads(); break;
            case "classes": MakeTypes(); break;
            case "objects": for (int i = 0; i < 1000; i++) { AddOrders(); } break;
            case "forever": for (int i = 0; i < 20_000; i++) { AddOrders(); Thread.Sleep(i % 2); } break;
        }
        GC.KeepAlive(roomy);
        MallocInfo info = mallinfo2();
        Program.Note("malloc_in_use", info.InUse + info.Mapped);
        Program.Note("malloc_free", info.Free);
    }
}
