using System.Runtime.InteropServices;

static class Tracing
{
    const int SetPtracer = 0x59616d61;
    const int Anyone = -1;

    [DllImport("libc")]
    static extern int prctl(int option, nint value, nint unused3, nint unused4, nint unused5);

    // Under Yama only an ancestor may attach, and the dumpers are this process's siblings.
    [System.Runtime.CompilerServices.ModuleInitializer]
    internal static void AllowAnyone() => prctl(SetPtracer, Anyone, 0, 0, 0);
}
