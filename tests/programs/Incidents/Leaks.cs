// The endpoints that leak, and the cure of each.
using System.Runtime.InteropServices;
using Microsoft.Extensions.Caching.Memory;

namespace Incidents;

// Grow leaks the item that has a given id. Cure empties what holds the items, and nothing else.
sealed record Leak(Action<IServiceProvider, int> Grow, Action<IServiceProvider> Cure);

static class Leaks
{
    public static readonly Dictionary<string, Leak> All = new()
    {
        ["singleton-list"] = Of<Catalog>((it, id) => it.Add(new Product(id)), it => it.Items = []),
        ["second-field"] = Of<Catalog>((it, id) => it.Add(new Review(id)), it => it.Reviews = []),
        ["static-dictionary"] = new((_, id) => PriceBook.Remember(id), _ => PriceBook.ByCode = []),
        ["concurrent-queue"] = Of<Audit>((it, id) => it.Visits.Enqueue(new Visit(id)), it => it.Visits = []),
        ["channel"] = Of<Outbox>((it, id) => it.Post(new Message(id)), it => it.Reset()),
        ["memory-cache"] = Of<IMemoryCache>(
            (it, id) => it.Set($"quote:{id}", new Quote(id)), it => ((MemoryCache)it).Clear()),
        ["transients"] = Of<Exports>((it, _) => it.Export(), it => it.EmptyRootScope()),
        ["event"] = Of<Ticker>((it, id) => it.Changed += new Widget(id).OnChanged, it => it.Reset()),
        ["timers"] = new((_, id) => Poller.Start(id), _ => Poller.StopAll()),
        ["registrations"] = Of<IHostApplicationLifetime>(
            (it, id) => Upload.Begin(id, it.ApplicationStopping), _ => Upload.UnregisterAll()),
        ["completion-sources"] = Of<Broker>((it, id) => _ = it.AskAsync(new Question(id)), it => it.Pending = []),
        ["thread-local"] = Of<Renderer>((it, id) => it.Render(id), it => it.Reset()),
        ["thread-static"] = Of<Workers>(
            (it, id) => it.Run(id, () => Tracer.Record(id)), it => it.RunOnEach(Tracer.Reset)),
#if CORECLR
        ["db-context"] = Of<Reports>((it, id) => it.Read(id), it => it.Reset()),
        ["load-contexts"] = Of<PluginHost>((it, _) => it.Reload(), it => it.Loaded = []),
#endif
    };

    static Leak Of<T>(Action<T, int> grow, Action<T> cure) => new(
        (services, id) => grow(services.GetRequiredService<T>(), id),
        services => cure(services.GetRequiredService<T>()));

    public static void Register(IServiceCollection services)
    {
        services.AddMemoryCache()
            .AddSingleton<Catalog>()
            .AddSingleton<Audit>()
            .AddSingleton<Outbox>()
            .AddSingleton<Exports>()
            .AddTransient<Exporter>()
            .AddSingleton<Ticker>()
            .AddSingleton<Broker>()
            .AddSingleton<Workers>()
            .AddSingleton<Renderer>();
#if CORECLR
        Reports.Register(services);
        services.AddSingleton<PluginHost>();
#endif
    }

    public static void Map(WebApplication app) => app.MapGet("/leaks/{name}", Handle);

    static Task Handle(HttpContext context)
    {
        var leak = All[(string)context.GetRouteValue("name")];
        int first = int.Parse(context.Request.Query["first"]);
        int count = int.Parse(context.Request.Query["count"]);
        lock (leak)
        {
            for (int id = first; id < first + count; id++)
            {
                leak.Grow(context.RequestServices, id);
            }
        }
        return context.Response.WriteAsync($"{count}");
    }
}

// Lets a cure find objects that the program has lost, without holding them.
sealed class WeakList<T> where T : class
{
    readonly List<GCHandle> handles = [];

    public void Add(T item) => handles.Add(GCHandle.Alloc(item, GCHandleType.Weak));

    public void ForEach(Action<T> visit) => handles.ForEach(handle => visit((T)handle.Target));
}
