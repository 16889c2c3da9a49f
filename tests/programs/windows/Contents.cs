// Contents reads its thread's id from /proc/thread-self. On Windows this class answers instead.
sealed class FileInfo(string path)
{
    [System.Runtime.InteropServices.DllImport("libc")]
    static extern int gettid();

    public string LinkTarget => path == "/proc/thread-self" ? $"{gettid()}" : null;
}
