// A web service that goes wrong in ordinary ways. It obeys one command for each line of input, and
// answers each with a line of JSON. tests/harness/incidents.py lists the commands.
namespace Incidents;

static class Program
{
    // A load context takes several collections to go, with finalizers between them.
    static long LiveBytes()
    {
        for (int round = 0; round < 3; round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return GC.GetTotalMemory(forceFullCollection: true);
    }

    static string Obey(string[] words, Traffic traffic, IServiceProvider services)
    {
        switch (words)
        {
            case ["plant", var leak, var count, var batch]:
                return $"\"planted\": {traffic.Plant(leak, int.Parse(count), int.Parse(batch))}";
            case ["cure", var leak]:
                Leaks.All[leak].Cure(services);
                return "";
            case ["live"]:
                return $"\"live\": {LiveBytes()}";
            case ["load"]:
                traffic.Start();
                return "";
            case ["calm"]:
                return $"\"in_flight\": {traffic.Stop()}";
            default:
                throw new ArgumentException(string.Join(' ', words));
        }
    }

    static void Main()
    {
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddHttpClient(nameof(Traffic))
            .ConfigurePrimaryHttpMessageHandler(() => new SocketsHttpHandler { UseProxy = false });
        Leaks.Register(builder.Services);

        var app = builder.Build();
        Leaks.Map(app);
        Traffic.Map(app);
        app.Start();

        var client = app.Services.GetRequiredService<IHttpClientFactory>().CreateClient(nameof(Traffic));
        client.BaseAddress = new Uri(app.Urls.Single());
        var traffic = new Traffic(client);
        Console.WriteLine($"{{\"pid\": {Environment.ProcessId}, \"url\": \"{client.BaseAddress}\"}}");
        while (Console.ReadLine() is string line)
        {
            Console.WriteLine($"{{{Obey(line.Split(' '), traffic, app.Services)}}}");
        }
    }
}
