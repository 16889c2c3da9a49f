// Leaks into collections, caches and the container.
using System.Collections.Concurrent;
using System.Reflection;
using System.Threading.Channels;

namespace Incidents;

abstract class Item(int id, int size)
{
    public readonly string Name = $"item {id}";
    public readonly byte[] Body = new byte[size];
}

sealed class Product(int id) : Item(id, 1000);

sealed class Review(int id)
{
    public readonly string Author = $"author {id}";
    public readonly string Text = new('r', 400);
    public readonly string[] Tags = [$"tag {id}", $"shelf {id}"];
}

sealed class Visit(int id) : Item(id, 300);

sealed class Message(int id) : Item(id, 1500);

sealed class Quote(int id) : Item(id, 900);

sealed class Exporter() : Item(0, 2000), IDisposable
{
    public void Dispose() => Array.Clear(Body);
}

sealed class Catalog
{
    public List<Product> Items = [];
    public HashSet<Review> Reviews = [];

    public void Add(Product product) => Items.Add(product);

    public void Add(Review review) => Reviews.Add(review);
}

static class PriceBook
{
    public static Dictionary<string, Product> ByCode = [];

    public static void Remember(int id) => ByCode[$"code {id}"] = new Product(id);
}

sealed class Audit
{
    public ConcurrentQueue<Visit> Visits { get; set; } = [];
}

// Nothing reads the channel.
sealed class Outbox
{
    Channel<Message> messages = Channel.CreateUnbounded<Message>();

    public void Post(Message message) => messages.Writer.TryWrite(message);

    public void Reset() => messages = Channel.CreateUnbounded<Message>();
}

// A singleton is given the root scope, which keeps each disposable that it makes until it ends.
sealed class Exports(IServiceProvider root)
{
    public void Export() => root.GetRequiredService<Exporter>().Dispose();

    // The container has no public way to forget a disposable.
    public void EmptyRootScope()
    {
        var disposables = (List<object>)Type
            .GetType("Microsoft.Extensions.DependencyInjection.ServiceLookup.ServiceProviderEngineScope, "
                + "Microsoft.Extensions.DependencyInjection")
            .GetField("_disposables", BindingFlags.Instance | BindingFlags.NonPublic)
            .GetValue(root);
        disposables.RemoveAll(each => each is Exporter);
        disposables.TrimExcess();
    }
}
