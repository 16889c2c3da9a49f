// What only CoreCLR can do: types and methods made at run time, and assemblies that can be unloaded.
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace Loading;

// Instances are made only in a second, collectible copy of this assembly.
public sealed class Plugin
{
    public static long[] Table;
    public static int Starts;
    [ThreadStatic] public static string Label;

    public Plugin()
    {
        Table = new long[12_345];
        Starts = 3;
        Label = "plugin " + Starts;
        Second.Name = "second " + Starts;
    }
}

public static class Second
{
    public static string Name;
}

[InlineArray(3)]
public struct Triple
{
    public short Item;
}

// Fields whose signatures are the unusual ones.
public sealed unsafe class Oddities
{
    public Oddities() => Inline[2] = 6;

    public Triple Inline;
    public volatile int Counter = 9;
    public int*[] Pointers = new int*[2];
    public delegate*<int, void> Callback;
    public Array Shifted = Array.CreateInstance(typeof(short), [3], [5]);
    public KeyValuePair<string, (byte, Uri)> Nested = new("key", (4, null));
}

public static class Program
{
    const int Emitted = 25;

    static readonly Dictionary<string, GCHandle> Named = [];
    static readonly ManualResetEventSlim Parked = new();
    static object[] lasting, collectible;
    static object plugin, oddities;

    static void Name(string name, object named) => Named[name] = GCHandle.Alloc(named, GCHandleType.Weak);

    static object[] Emit(string name, AssemblyBuilderAccess access)
    {
        ModuleBuilder module = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), access).DefineDynamicModule(name);
        TypeBuilder later = module.DefineType($"{name}.Later", TypeAttributes.Public);
        TypeBuilder builder = module.DefineType($"{name}.Row", TypeAttributes.Public);
        builder.DefineField("Number", typeof(int), FieldAttributes.Public);
        // Out of order, which makes the metadata use its tables of indirections.
        later.DefineField("Unused", typeof(int), FieldAttributes.Public);
        builder.DefineField("Day", typeof(DayOfWeek), FieldAttributes.Public);
        builder.DefineField("Shared", typeof(string), FieldAttributes.Public | FieldAttributes.Static);
        later.CreateType();
        Type type = builder.CreateType();
        type.GetField("Shared").SetValue(null, name + " shares");
        var rows = new object[Emitted];
        for (int i = 0; i < rows.Length; i++)
        {
            rows[i] = Activator.CreateInstance(type);
            type.GetField("Number").SetValue(rows[i], i);
            type.GetField("Day").SetValue(rows[i], (DayOfWeek)(i % 7));
        }
        return rows;
    }

    // The context is told to unload, but one instance still holds it: the classic leak.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LeakPlugin()
    {
        var context = new AssemblyLoadContext("plugins", isCollectible: true);
        Type type = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType(typeof(Plugin).FullName);
        plugin = Activator.CreateInstance(type);
        Name("plugin", plugin);
        Name("table", type.GetField("Table").GetValue(null));
        context.Unload();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Park()
    {
        Parked.Set();
        Thread.Sleep(Timeout.Infinite);
    }

    static void ParkInEmittedCode()
    {
        var method = new DynamicMethod("Generated", null, null);
        ILGenerator code = method.GetILGenerator();
        // Twice, so that the first is no tail call.
        code.Emit(OpCodes.Call, typeof(Program).GetMethod(nameof(Park)));
        code.Emit(OpCodes.Call, typeof(Program).GetMethod(nameof(Park)));
        code.Emit(OpCodes.Ret);
        new Thread(method.CreateDelegate<ThreadStart>()) { IsBackground = true }.Start();
        Parked.Wait();
    }

    static unsafe string Describe(KeyValuePair<string, GCHandle> named) =>
        $"\"{named.Key}\": \"0x{*(long*)(GCHandle.ToIntPtr(named.Value) & ~3):x}\"";

    static void Main()
    {
        lasting = Emit("Lasting", AssemblyBuilderAccess.Run);
        collectible = Emit("Passing", AssemblyBuilderAccess.RunAndCollect);
        Name("lasting", lasting[10]);
        Name("passing", collectible[11]);
        Name("oddities", oddities = new Oddities());
        LeakPlugin();
        ParkInEmittedCode();
        for (int i = 0; i < 3; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"{{\"pid\": {Environment.ProcessId}, \"emitted\": {Emitted}, " +
            $"\"addresses\": {{{string.Join(", ", Named.Select(Describe))}}}}}");
        Crash(Console.ReadLine());
    }

    [DllImport("libc")]
    static extern void abort();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Divide(int divisor) => 1 / divisor;

    static void Crash(string way)
    {
        if (way == "pool")
        {
            ThreadPool.QueueUserWorkItem(_ => throw new IOException("on the pool"));
            Thread.Sleep(Timeout.Infinite);
        }
        if (way == "divide")
        {
            Console.WriteLine(Divide(way.Length - "divide".Length));
        }
        try
        {
            throw new IOException("handled");
        }
        catch (IOException) when (way == "abort")
        {
            abort();
        }
    }
}
