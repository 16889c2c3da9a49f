// Splits its time, or its allocation, 60 to 30 to 10 between three methods.
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Split
{
    sealed class Crumb
    {
        public long First = 1, Second = 2;
    }

    static long state = 1;
    static object sink;

    [MethodImpl(NoInlining)]
    static void Work(int rounds)
    {
        long value = state;
        for (int i = 0; i < rounds; i++)
        {
            value = (value ^ value >> 7) * 31 + i;
        }
        state = value;
    }

    // Each allocates the same number of bytes for a unit, in its own way.
    [MethodImpl(NoInlining)]
    static void Most(bool allocates, int units)
    {
        for (int i = 0; i < 6 * 100 * units; i++)
        {
            if (allocates) { sink = new Crumb(); }
            Work(10);
        }
    }

    [MethodImpl(NoInlining)]
    static void Some(bool allocates, int units)
    {
        for (int i = 0; i < 3 * 100 * units; i++)
        {
            if (allocates && i % 10 == 0) { sink = new byte[320 - 24]; }
            Work(10);
        }
    }

    [MethodImpl(NoInlining)]
    static void Least(bool allocates, int units)
    {
        for (int i = 0; i < 100 * units; i++)
        {
            if (allocates && i % 100 == 0) { sink = new long[(3200 - 24) / 8]; }
            Work(10);
        }
    }

    public static void Start(bool allocates) => new Thread(() =>
    {
        while (true)
        {
            // Rounds of one length would fall in step with the buffers that are sampled.
            int units = Random.Shared.Next(1, 6);
            Most(allocates, units);
            Some(allocates, units);
            Least(allocates, units);
            Interlocked.Add(ref Rounds, units);
        }
    }) { IsBackground = true }.Start();

    public static long Rounds;
}
