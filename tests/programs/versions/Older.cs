// What the test programs call, and the libraries of .NET 6 lack.
#if !NET7_0_OR_GREATER
static class Older
{
    extension(GC)
    {
        public static Dictionary<string, object> GetConfigurationVariables() => new();
    }

    extension(System.Diagnostics.Stopwatch)
    {
        public static TimeSpan GetElapsedTime(long start) => TimeSpan.FromSeconds(
            (double)(System.Diagnostics.Stopwatch.GetTimestamp() - start) / System.Diagnostics.Stopwatch.Frequency);
    }

    extension(TimeSpan span)
    {
        public double TotalMicroseconds => span.Ticks / 10.0;
    }
}
#endif
