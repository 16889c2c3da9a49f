// A Native AOT shared library, for tests/programs/native/host.c.
using System.Runtime.InteropServices;

sealed class Ticket
{
    public int Number;
}

static unsafe class Library
{
    static readonly List<Ticket> Tickets = [];

    [UnmanagedCallersOnly(EntryPoint = "serve")]
    static void Serve(int count, delegate* unmanaged<void> wait)
    {
        for (int i = 0; i < count; i++)
        {
            Tickets.Add(new Ticket { Number = i });
        }
        wait();
        Tickets.Clear();
    }
}
