// What the test programs call, and the libraries of .NET 6 lack.
#if !NET7_0_OR_GREATER
static class Older
{
    extension(GC)
    {
        public static Dictionary<string, object> GetConfigurationVariables() => new();
    }
}
#endif
