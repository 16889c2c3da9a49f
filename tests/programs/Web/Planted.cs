// Added to the webapiaot template. With PLANT_LEAK set, each request leaks a little, beside caches
// that are far larger and do not grow.
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Planted;

sealed class Visit
{
    public byte[] Details = new byte[300];
}

static class Audit
{
    static readonly List<Visit> Visits = [];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Record(Activity request)
    {
        lock (Visits)
        {
            Visits.Add(new Visit());
        }
    }
}

static class Caches
{
    static readonly Dictionary<int, byte[]> Images = [];
    static readonly List<string> Pages = [];

    [ModuleInitializer]
    [MethodImpl(MethodImplOptions.NoInlining)]
    internal static void Plant()
    {
        if (Environment.GetEnvironmentVariable("PLANT_LEAK") == null)
        {
            return;
        }
        for (int i = 0; i < 10_000; i++)
        {
            Images[i] = new byte[1000];
            Pages.Add(new string('p', 300));
        }
        ActivitySource.AddActivityListener(new ActivityListener
        {
            ShouldListenTo = source => source.Name == "Microsoft.AspNetCore",
            Sample = (ref ActivityCreationOptions<ActivityContext> _) => ActivitySamplingResult.AllData,
            ActivityStopped = Audit.Record,
        });
    }
}
