// Load contexts in each of their states, and a heap whose pins keep it from being compacted.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

namespace Contexts;

// Instances are made only in further copies of this assembly.
public sealed class Plugin
{
    public static readonly List<Plugin> All = [];

    public Plugin() => All.Add(this);

    public void Listen() => AppDomain.CurrentDomain.ProcessExit += (_, _) => GC.KeepAlive(this);

    // Each instantiation takes room in the loader heaps of this copy.
    public void Instantiate(int count)
    {
        foreach (Type type in typeof(object).Assembly.GetExportedTypes().Where(each => each.IsEnum && !each.ContainsGenericParameters).Take(count))
        {
            typeof(Dictionary<,>).MakeGenericType(type, typeof(Plugin));
        }
    }
}

public sealed class Wedge
{
    public long Number;
}

public static class Program
{
    const int Leaked = 3, Wedges = 40, HoleSize = 20_000;

    static readonly List<object> Kept = [];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Load(string name, bool isCollectible, Action<AssemblyLoadContext, object> use)
    {
        var context = new AssemblyLoadContext(name, isCollectible);
        Type type = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType(typeof(Plugin).FullName);
        use(context, Activator.CreateInstance(type));
    }

    static void Call(object plugin, string method, params object[] arguments) =>
        plugin.GetType().GetMethod(method).Invoke(plugin, arguments);

    static void LoadAll()
    {
        Load("lasting", false, (_, _) => { });
        Load("in use", true, (context, _) => Kept.Add(context));
        Load("gone", true, (context, _) => context.Unload());
        for (int i = 0; i < Leaked; i++)
        {
            Load("leaked", true, (context, plugin) =>
            {
                Call(plugin, nameof(Plugin.Listen));
                Call(plugin, nameof(Plugin.Instantiate), 30 * i);
                context.Unload();
            });
        }
        Kept.Add(new AssemblyLoadContext("empty"));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static short[] DriveWedges()
    {
        var garbage = new byte[Wedges + 1][];
        for (int i = 0; i < Wedges; i++)
        {
            garbage[i] = new byte[HoleSize];
            GCHandle.Alloc(new Wedge(), GCHandleType.Pinned);
        }
        garbage[Wedges] = new byte[HoleSize];
        return new short[4];
    }

    static unsafe void Main()
    {
        LoadAll();
        for (int i = 0; i < 10; i++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        fixed (short* pinnedByLocal = DriveWedges())
        {
            GC.Collect();
            Console.WriteLine($"{{\"leaked\": {Leaked}, \"wedges\": {Wedges}, \"hole_size\": {HoleSize}}}");
            *pinnedByLocal = (short)Console.Read();
        }
    }
}
