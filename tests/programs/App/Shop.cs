// The types whose instances the tests count. Only Planted.cs makes any.
namespace Shop;

public enum Status : byte { New, Paid, Shipped }

[Flags]
public enum Options { None = 0, Gift = 1, Express = 2, Insured = 4 }

public class Entity
{
    public long Id;
}

public sealed class Customer : Entity
{
    public string Name;
    public bool Active { get; set; }
    public char Initial;
}

public struct Money
{
    public int Cents;
    public string Currency;
}

public sealed class Order : Entity
{
    public Customer Customer;
    public double Total;
    public Status Status;
    public Options Options;
    public Money Shipping;
    public short Discount;
    public float Weight;
}

public sealed class Invoice
{
    public decimal Price;
    public DateTime Issued;
    public TimeSpan Terms;
    public Guid Key;
    public int? Rating;
    public DateTime? Paid;
}

public sealed class Cart
{
    public struct Item
    {
        public string Sku;
        public long Quantity;
        public Order Order;
    }

    public sealed class Coupon
    {
        public sealed class Rule
        {
            public int Percent;
        }
    }

    public Item[] Items;
}

public sealed class Box<T>
{
    public sealed class Lid
    {
        public T Label;
    }

    public static T Last;
    public T Value;
}

public sealed class Pair<TFirst, TSecond>
{
    public TFirst First;
    public TSecond Second;
}

public struct Pixel
{
    public byte Red, Green, Blue;
}

public struct Sample
{
    public long Value;
}

public sealed class Parcel
{
    public int Worker;
}

public sealed class Café
{
    public int Größe;
}

public sealed class OrderException(string message, Exception inner) : Exception(message, inner);

public static class Store
{
    public const string Motto = "frozen: the customer is always right";

    public static List<Order> Orders;
    public static Dictionary<string, Customer> Customers;
    public static Dictionary<int, Money> Prices;
    public static List<int> Primes;
    public static System.Collections.Concurrent.ConcurrentDictionary<int, Invoice> Invoices;
    public static Cart Cart;
    public static int[,] Grid;
    public static int[][] Jagged;
    public static Pixel[] Large;
    public static Sample[] Pinned;
    public static object[] Assorted;
    public static Parcel[][] Parcels;
    public static string Frozen;
    public static string Awkward;
    public static Money Float;
    public static int Visits;
    public static Status Latest;

    // .NET 8 writes no debug data for a class that has no code.
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.NoInlining)]
    public static void Open() => Visits = 4711;
}
