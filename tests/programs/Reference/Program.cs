// What ClrMD reads from a dump, as one JSON document. Usage: Reference CORE DAC [histogram].
using System.Text.Json;
using Microsoft.Diagnostics.Runtime;

static string Hex(ulong address) => $"0x{address:x}";
static bool IsThrowing(ClrThread thread) =>
    thread.EnumerateStackTrace().Any(frame => frame.FrameName == "SoftwareExceptionFrame");

// The DAC is named, so that no symbol server is asked for it.
using DataTarget target = DataTarget.LoadDump(args[0], new DataTargetOptions { SymbolPaths = [] });
using ClrRuntime runtime = target.ClrVersions[0].CreateRuntime(args[1], ignoreMismatch: true);

using Stream output = Console.OpenStandardOutput();
if (args is [_, _, "histogram"])
{
    var totals = new Dictionary<ClrType, ulong[]>(ReferenceEqualityComparer.Instance);
    foreach (ClrObject each in runtime.Heap.EnumerateObjects())
    {
        if (!totals.TryGetValue(each.Type, out ulong[] total))
        {
            totals[each.Type] = total = new ulong[2];
        }
        total[0]++;
        total[1] += each.Size;
    }
    JsonSerializer.Serialize(output, totals.Where(each => !each.Key.IsFree).ToDictionary(
        each => Hex(each.Key.MethodTable), each => each.Value));
    return;
}
JsonSerializer.Serialize(output, new
{
    objects = runtime.Heap.EnumerateObjects()
        .Where(each => !each.IsFree)
        .Select(each => new object[] { Hex(each.Address), each.Type?.Name, each.Size }),
    handles = runtime.EnumerateHandles()
        .Where(each => !each.Object.IsNull)
        .Select(each => new[] { Hex(each.Address), each.HandleKind.ToString(), Hex(each.Object), Hex(each.Dependent) }),
    stacks = runtime.Threads.Where(each => each.IsAlive).ToDictionary(
        thread => thread.OSThreadId,
        thread => thread.EnumerateStackTrace()
            .Where(frame => frame.Kind == ClrStackFrameKind.ManagedMethod)
            .Select(frame => new[] { Hex(frame.InstructionPointer), frame.Method?.Type?.Name, frame.Method?.Name })),
    // .NET 10's DAC may crash when it lists the roots of a thread that is throwing.
    roots = runtime.Threads.Where(each => each.IsAlive && !IsThrowing(each)).ToDictionary(
        thread => thread.OSThreadId,
        thread => thread.EnumerateStackRoots()
            .Select(root => new[] { Hex(root.Object), Hex(root.Address), root.StackFrame?.ToString() })),
});
