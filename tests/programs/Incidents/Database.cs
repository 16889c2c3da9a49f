// A singleton that keeps one DbContext, which tracks every entity that it has read.
#if CORECLR
using Microsoft.EntityFrameworkCore;

namespace Incidents;

sealed class Order
{
    public int Id { get; set; }
    public string Customer { get; set; }
    public string Address { get; set; }
    public string Notes { get; set; }
}

sealed class ShopContext(DbContextOptions<ShopContext> options) : DbContext(options)
{
    public DbSet<Order> Orders { get; set; }
}

sealed class Reports
{
    ShopContext database;

    public Reports(IDbContextFactory<ShopContext> factory)
    {
        database = factory.CreateDbContext();
        database.Database.ExecuteSqlRaw("""
            CREATE TABLE Orders (Id INTEGER PRIMARY KEY, Customer, Address, Notes);
            WITH RECURSIVE ids(id) AS (SELECT 0 UNION ALL SELECT id + 1 FROM ids LIMIT 5000)
            INSERT INTO Orders SELECT id, 'customer ' || id, 'street ' || id, hex(zeroblob(400)) FROM ids
            """);
    }

    public static void Register(IServiceCollection services) => services
        .AddDbContextFactory<ShopContext>(options => options.UseSqlite("Data Source=shop.db"))
        .AddSingleton<Reports>();

    public Order Read(int id) => database.Orders.Single(order => order.Id == id);

    public void Reset() => database = null;
}
#endif
