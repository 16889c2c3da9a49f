// Waits for a line, two calls deep in precompiled code.
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Wait()
    {
        Console.WriteLine("{}");
        return Console.In.Read() + 1;
    }

    static int Main() => Wait() + 1;
}
