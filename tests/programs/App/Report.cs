using System.Runtime;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Json;
using Shop;

// The runtime's own figures, as one line of JSON: what the tests hold coredig to.
static class Report
{
    static unsafe string AddressOf(object value) => $"0x{*(nuint*)Unsafe.AsPointer(ref value):x}";

    public static void Print()
    {
        var text = new MemoryStream();
        using (var json = new Utf8JsonWriter(text))
        {
            json.WriteStartObject();
            json.WriteNumber("pid", Environment.ProcessId);
            json.WriteString("version", Environment.Version.ToString());
            json.WriteNumber("cpu_count", Environment.ProcessorCount);
            json.WriteNumber("page_size", Environment.SystemPageSize);
            WriteCollector(json);
            WriteTable(json, "counts", Planted.Counts);
            WriteTable(json, "sizes", Planted.Sizes);
            WriteAddresses(json);
            json.WriteEndObject();
        }
        Console.WriteLine(Encoding.UTF8.GetString(text.ToArray()));
    }

    static void WriteCollector(Utf8JsonWriter json)
    {
        GCMemoryInfo last = GC.GetGCMemoryInfo(GCKind.Any);
        json.WriteBoolean("server", GCSettings.IsServerGC);
        json.WriteString("latency_mode", GCSettings.LatencyMode.ToString());
        json.WriteNumber("index", last.Index);
        json.WriteNumber("generation", last.Generation);
        json.WriteBoolean("compacted", last.Compacted);
        json.WriteBoolean("concurrent", last.Concurrent);
        json.WriteNumber("available_memory", last.TotalAvailableMemoryBytes);
        json.WriteStartArray("generations");
        for (int i = 0; i < last.GenerationInfo.Length; i++)
        {
            json.WriteStartObject();
            json.WriteNumber("size", last.GenerationInfo[i].SizeAfterBytes);
            json.WriteNumber("free", last.GenerationInfo[i].FragmentationAfterBytes);
            json.WriteNumber("collections", GC.CollectionCount(Math.Min(i, GC.MaxGeneration)));
            json.WriteEndObject();
        }
        json.WriteEndArray();
        json.WriteStartObject("settings");
        foreach (var (name, value) in GC.GetConfigurationVariables())
        {
            json.WriteString(name, value.ToString());
        }
        json.WriteEndObject();
    }

    static void WriteTable(Utf8JsonWriter json, string name, Dictionary<string, long> table)
    {
        json.WriteStartObject(name);
        foreach (var (key, value) in table)
        {
            json.WriteNumber(key, value);
        }
        json.WriteEndObject();
    }

    static void WriteAddresses(Utf8JsonWriter json)
    {
        (string, object)[] named =
        [
            ("order", Store.Orders[7]), ("customer", Store.Orders[7].Customer),
            ("orders", Store.Orders), ("customers", Store.Customers), ("prices", Store.Prices),
            ("primes", Store.Primes), ("items", Store.Cart.Items), ("grid", Store.Grid),
            ("jagged", Store.Jagged), ("large", Store.Large), ("pinned", Store.Pinned),
            ("frozen", Store.Frozen), ("awkward", Store.Awkward), ("assorted", Store.Assorted),
            ("parcel", Store.Parcels[0][0]), ("last_order", Box<Order>.Last),
        ];
        json.WriteStartObject("addresses");
        foreach (var (name, value) in named)
        {
            json.WriteString(name, AddressOf(value));
        }
        json.WriteEndObject();

        // Reading these keeps the compiler from dropping them as write-only.
        json.WriteNumber("visits", Store.Visits);
        json.WriteNumber("last_int", Box<int>.Last);
        json.WriteNumber("latest", (int)Store.Latest);
        json.WriteNumber("float_cents", Store.Float.Cents);
    }
}
