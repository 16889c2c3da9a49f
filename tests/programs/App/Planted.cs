using System.Diagnostics.CodeAnalysis;
using System.Runtime.CompilerServices;
using Shop;

// Fills the heap with known objects, and records how many it made of each type.
static class Planted
{
    const int Workers = 4;
    const int ParcelsPerWorker = 250;

    public static readonly Dictionary<string, long> Counts = new();

    // Bytes that one instance took, by the runtime's own allocation counter.
    public static readonly Dictionary<string, long> Sizes = new();

    static T Measure<T>(string name, Func<T> make)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        T made = make();
        long after = GC.GetAllocatedBytesForCurrentThread();
        Sizes[name] = after - before;
        Counts[name] = Counts.GetValueOrDefault(name) + 1;
        return made;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void PlantOld()
    {
        PlantOrders();
        PlantInvoices();
        PlantArrays();
        PlantAssorted();
        Store.Frozen = Store.Motto;
        Store.Awkward = string.Concat("=naïve \"quote\"\n\u001b[31m", "\U0001F600".AsSpan());
        Store.Float = new Money { Cents = 995, Currency = "CHF" };
        if (RuntimeFeature.IsDynamicCodeCompiled)
        {
            // CoreCLR keeps a static structure in a box.
            Counts["Shop.Money"]++;
        }
        Store.Open();
        Store.Latest = Status.Shipped;
        Store.Parcels = new Parcel[Workers][];
    }

    static void PlantOrders()
    {
        string[] names = ["Ada", "Grace", "Edsger", "Barbara", "Removed"];
        Store.Customers = new();
        var customers = new List<Customer>();
        foreach (string name in names)
        {
            var customer = Measure("Shop.Customer", () => new Customer());
            customer.Id = customers.Count + 1;
            customer.Name = name;
            customer.Active = name != "Grace";
            customer.Initial = name[0];
            customers.Add(customer);
            Store.Customers[name] = customer;
        }
        Store.Customers.Remove("Removed");

        Store.Orders = new();
        for (int i = 0; i < 1000; i++)
        {
            var order = Measure("Shop.Order", () => new Order());
            order.Id = i;
            order.Customer = customers[i % customers.Count];
            order.Total = i * 1.5;
            order.Status = (Status)(i % 3);
            order.Options = Options.Gift | Options.Insured;
            order.Shipping = new Money { Cents = 100 + i, Currency = "EUR" };
            order.Discount = -7;
            order.Weight = 0.25f;
            Store.Orders.Add(order);
        }
        Store.Prices = new() { [7] = new Money { Cents = 700, Currency = "USD" } };
        Store.Primes = [2, 3, 5, 7, 11];
    }

    static void PlantInvoices()
    {
        Store.Invoices = new();
        for (int i = 0; i < 100; i++)
        {
            Store.Invoices[i * 37] = new Invoice { Price = i * 0.10m, Rating = i % 2 == 0 ? i : null };
        }
        Store.Invoices[0].Issued = new DateTime(2024, 2, 29, 13, 4, 5, DateTimeKind.Utc);
        Store.Invoices[-1] = new Invoice
        {
            Price = -7922816251426433759354395.0335m,
            Issued = new DateTime(2024, 2, 29, 13, 4, 5, 678, DateTimeKind.Utc),
            Terms = -new TimeSpan(30, 1, 2, 3),
            Key = Guid.Parse("00112233-4455-6677-8899-aabbccddeeff"),
            Paid = new DateTime(1969, 12, 31),
        };
    }

    static void PlantArrays()
    {
        Store.Cart = Measure("Shop.Cart", () => new Cart());
        Store.Cart.Items = Measure("Shop.Cart+Item[]", () => new Cart.Item[3]);
        for (int i = 0; i < Store.Cart.Items.Length; i++)
        {
            Store.Cart.Items[i] = new() { Sku = "sku-" + i, Quantity = i + 1, Order = Store.Orders[i] };
        }
        Store.Grid = new int[,] { { 1, 2, 3 }, { 4, 5, 6 } };
        Store.Jagged = [[1], [2, 3]];
        Store.Large = new Pixel[100_001];
        Counts["Shop.Pixel[]"] = 1;
        Store.Pinned = GC.AllocateArray<Sample>(500, pinned: true);
        Counts["Shop.Sample[]"] = 1;
    }

    static void PlantAssorted()
    {
        Box<Order>.Last = Store.Orders[42];
        Box<int>.Last = 99;
        Store.Assorted =
        [
            Measure("Shop.Box<System.Int32>", () => new Box<int> { Value = 12 }),
            Measure("Shop.Box<System.String>", () => new Box<string> { Value = "boxed" }),
            Measure("Shop.Box<Shop.Box<Shop.Order>>", () => new Box<Box<Order>>()),
            Measure("Shop.Box<System.Int64>+Lid", () => new Box<long>.Lid { Label = 5 }),
            Measure("Shop.Pair<System.String, Shop.Order[]>", () => new Pair<string, Order[]>()),
            Measure("Shop.Cart+Coupon+Rule", () => new Cart.Coupon.Rule { Percent = 15 }),
            Measure<object>("Shop.Money", () => new Money { Cents = 5, Currency = "GBP" }),
            Measure<object>("Shop.Status", () => Store.Orders[1].Status),
            Measure("Shop.Café", () => new Café { Größe = 3 }),
            Measure("Shop.Order[,]", () => new Order[2, 2]),
            BuildAtRunTime(typeof(Parcel)),
        ];
    }

    // The compiler cannot see this instantiation, so the runtime builds its type.
    [MethodImpl(MethodImplOptions.NoInlining)]
    [UnconditionalSuppressMessage("AOT", "IL3050", Justification = "All arguments are classes")]
    static object BuildAtRunTime(Type argument)
    {
        Counts["Shop.Pair<Shop.Parcel, Shop.Parcel>"] = 1;
        return Activator.CreateInstance(typeof(Pair<,>).MakeGenericType(argument, argument));
    }

    // Each worker stays parked with a half-used allocation context, which a heap walk must jump.
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void PlantYoung()
    {
        using var done = new CountdownEvent(Workers);
        for (int i = 0; i < Workers; i++)
        {
            int worker = i;
            new Thread(() => Work(worker, done)) { IsBackground = true }.Start();
        }
        done.Wait();
        Counts["Shop.Parcel"] = Workers * ParcelsPerWorker;
        Counts["Shop.Parcel[]"] = Workers;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Work(int worker, CountdownEvent done)
    {
        var parcels = new Parcel[ParcelsPerWorker];
        for (int i = 0; i < parcels.Length; i++)
        {
            parcels[i] = new Parcel { Worker = worker };
        }
        Store.Parcels[worker] = parcels;
        done.Signal();
        Thread.Sleep(Timeout.Infinite);
    }
}
