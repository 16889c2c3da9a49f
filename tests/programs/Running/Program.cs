// For CoreCLR: code that could be unloaded, but for the threads that are running it. It reports the
// addresses of what survives a collection.
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

public static class Program
{
    static readonly Dictionary<string, WeakReference> Known = new();
    static readonly SemaphoreSlim Arrived = new(0);
    static nint Entry;
    static object Starting;

    public static void Stop()
    {
        Starting = null;
        Arrived.Release();
        Thread.Sleep(Timeout.Infinite);
    }

    public static unsafe int Plugin(nint stop)
    {
        ((delegate*<void>)stop)();
        return 1;
    }

    static void Load()
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        Type type = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).GetType("Program");
        Known.Add("collectible", new WeakReference(type));
        Entry = type.GetMethod(nameof(Plugin)).MethodHandle.GetFunctionPointer();
        Starting = type;
        context.Unload();
    }

    static void Emit()
    {
        var method = new DynamicMethod("Emitted", typeof(int), null);
        ILGenerator code = method.GetILGenerator();
        code.Emit(OpCodes.Call, typeof(Program).GetMethod(nameof(Stop)));
        code.Emit(OpCodes.Ldc_I4_1);
        code.Emit(OpCodes.Ret);
        Known.Add("dynamic", new WeakReference(method));
        Starting = method.CreateDelegate<Func<int>>();
    }

    [MethodImpl(MethodImplOptions.AggressiveOptimization)]
    static void CallEmitted() => ((Func<int>)Starting)();

    static unsafe void CallPlugin() => ((delegate*<nint, int>)Entry)((nint)(delegate*<void>)&Stop);

    static void OnAnotherThread(ThreadStart work)
    {
        var thread = new Thread(work);
        thread.Start();
        thread.Join();
    }

    static void Begin(ThreadStart prepare, ThreadStart call)
    {
        OnAnotherThread(prepare);
        new Thread(call) { IsBackground = true }.Start();
        Arrived.Wait();
    }

    static string Address(WeakReference weak)
    {
        object target = weak.Target;
        return target == null ? "null" : $"\"0x{Unsafe.As<object, nuint>(ref target):x}\"";
    }

    static void Main()
    {
        Begin(Load, CallPlugin);
        Begin(Emit, CallEmitted);
        GC.Collect();
        OnAnotherThread(() => Console.WriteLine(
            $"{{{string.Join(", ", Known.Select(each => $"\"{each.Key}\": {Address(each.Value)}"))}}}"));
        Console.ReadLine();
    }
}
