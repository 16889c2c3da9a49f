// The program of `make demo`: a shop whose cache of sessions never lets one go.
namespace Shop;

sealed class Product
{
    public string Name;
    public int Cents;
}

sealed class Session
{
    public string User;
    public List<Product> Basket = [];
    public byte[] Avatar = new byte[400];
}

static class Catalogue
{
    public static List<Product> Products = [];
}

static class Cache
{
    public static readonly Dictionary<int, Session> Sessions = [];

    public static void Remember(int id, Session session) => Sessions[id] = session;
}

static class Program
{
    static void Main()
    {
        for (int i = 0; i < 2000; i++)
        {
            Catalogue.Products.Add(new Product { Name = $"product {i}", Cents = 100 + i });
        }
        for (int id = 0; id < 150_000; id++)
        {
            var session = new Session { User = $"user{id % 1000}@example.com" };
            session.Basket.Add(Catalogue.Products[id % Catalogue.Products.Count]);
            Cache.Remember(id, session);
        }
        GC.Collect();
        Console.WriteLine($"hoarding {Cache.Sessions.Count} sessions");
        Console.ReadLine();
    }
}
