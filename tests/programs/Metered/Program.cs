// This program has instruments of every kind, and changes them only when it is asked to.
using System.Diagnostics.Metrics;
using System.Diagnostics.Tracing;

var meter = new Meter("Shop");
var orders = meter.CreateCounter<long>("shop.orders", "{order}", "Orders that were taken.");
var carts = meter.CreateUpDownCounter<int>("shop.carts", "{cart}", "Carts that are open.");
var checkout = meter.CreateHistogram<double>("shop.checkout.duration", "s");
long sent = 5000;
int count = 0;
meter.CreateObservableCounter("shop.sent", () => sent, "By", "Bytes that were sent.");
meter.CreateObservableGauge("shop.temperature", () => -21.5, "Cel", "Of the\nfreezer \\ door.");
meter.CreateObservableUpDownCounter("shop.shelves", () => 12);
var source = new ShopSource();
Meter late = null;

for (string line = ""; line != null; line = Console.ReadLine())
{
    if (line == "order")
    {
        for (int i = 1; i <= 10; i++, count++)
        {
            orders.Add(1, new("shop.region", "north"), new("paid", true));
            checkout.Record(i * 0.25);
            source.Visits.Increment();
        }
        orders.Add(3, new("shop.region", "\"süd\", \\east"), new("paid", false));
        carts.Add(2);
        sent += 100;
    }
    else if (line == "collect")
    {
        GC.Collect(0);
        GC.Collect(0);
        GC.Collect();
    }
    else if (line == "late")
    {
        late = new Meter("Late");
        late.CreateObservableGauge("late.answer", () => 42);
    }
    Console.WriteLine(
        $"{{\"pid\": {Environment.ProcessId}, \"orders\": {count}, \"sent\": {sent}, "
            + $"\"collections\": [{GC.CollectionCount(0)}, {GC.CollectionCount(1)}, "
            + $"{GC.CollectionCount(2)}], \"allocated\": {GC.GetTotalAllocatedBytes()}, "
            + $"\"paused\": {GC.GetTotalPauseDuration().TotalSeconds:F6}}}"
    );
}
GC.KeepAlive(meter);
GC.KeepAlive(late);

[EventSource(Name = "Shop-Floor")]
sealed class ShopSource : EventSource
{
    public readonly IncrementingEventCounter Visits;
    public readonly PollingCounter Staff;

    public ShopSource()
    {
        Visits = new("visits", this) { DisplayName = "Visits" };
        Staff = new("staff-count", this, () => 7) { DisplayName = "Staff" };
    }
}
