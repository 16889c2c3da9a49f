// An assembly that has its PDB inside it.
using System.Runtime.CompilerServices;

public static class Relay
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Pass(Action action, int hops)
    {
        action();
        return hops + 1;
    }
}
