// Five requests wait for a reply that never comes, each with a basket in a local.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Basket
{
    public byte[] Goods = new byte[100_000];
}

static class Program
{
    static readonly TaskCompletionSource<int> Reply = new();
    static Task Service;

    [MethodImpl(NoInlining)]
    static async Task<int> Fetch() => 1 + await Reply.Task;

    [MethodImpl(NoInlining)]
    static async Task Handle()
    {
        var basket = new Basket();
        await Fetch();
        GC.KeepAlive(basket);
    }

    [MethodImpl(NoInlining)]
    static async Task Serve()
    {
        await Task.WhenAll(Enumerable.Range(0, 5).Select(_ => Handle()).ToArray());
        Console.WriteLine("served");
    }

    static void Main()
    {
        Service = Serve();
        GC.Collect();
        Console.WriteLine($$"""{"pid": {{Environment.ProcessId}}, "baskets": 5}""");
        Console.ReadLine();
    }
}
