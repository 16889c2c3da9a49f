using System.Runtime.CompilerServices;
using Shop;

// Plants objects, prints a report, then obeys one command a line until its input ends.
static class Program
{
    static object ballast;

    static void Main()
    {
        Planted.PlantOld();
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.Collect(1);
        Planted.PlantYoung();
        Report.Print();
        while (Console.ReadLine() is string command)
        {
            Obey(command);
            Report.Print();
        }
    }

    static void Obey(string command)
    {
        switch (command)
        {
            case "throw":
                Checkout();
                break;
            case "failfast":
                Environment.FailFast("the till is on fire");
                break;
            case "null":
                Console.WriteLine(Peek(ballast as Order));
                break;
            case "wild":
                Poke(0x12345678000);
                break;
            case "collect":
                GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
                break;
            case "background":
                // The collector does not go to the background for a small heap.
                ballast = Enumerable.Range(0, 200_000).Select(_ => new byte[100]).ToArray();
                GC.Collect();
                GC.Collect();
                // Nor before it has made the threads for that, which asking makes it do. A collection
                // that finds them late blocks, though it has left its index in the background record.
                while (!GC.GetGCMemoryInfo(GCKind.Background).Concurrent)
                {
                    GC.Collect(2, GCCollectionMode.Forced, blocking: false);
                    Thread.Sleep(100);
                }
                break;
            case "churn":
                Churn();
                break;
            default:
                throw new ArgumentException($"unknown command {command}");
        }
    }

    // Allocates hard on several threads, which makes the server collector add heaps.
    static void Churn()
    {
        var threads = Enumerable.Range(0, 4).Select(_ => new Thread(() =>
        {
            var ring = new byte[20_000][];
            for (int i = 0; i < 3_000_000; i++)
            {
                ring[i % ring.Length] = new byte[100];
            }
            ballast = ring;
        })).ToList();
        threads.ForEach(thread => thread.Start());
        threads.ForEach(thread => thread.Join());
        GC.Collect(2, GCCollectionMode.Forced, blocking: true, compacting: true);
        GC.KeepAlive(ballast);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Peek(Order order) => order.Id;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static unsafe void Poke(long address) => *(int*)address = 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Checkout()
    {
        try
        {
            Charge<Order>(7);
        }
        catch (InvalidOperationException declined)
        {
            throw new OrderException("order 7 failed", declined);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Charge<T>(int order)
    {
        throw new InvalidOperationException($"card declined for order {order}");
    }
}
