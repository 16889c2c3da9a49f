// Prints what TraceEvent reads from a nettrace file, as a line of JSON for each event and a last
// one with the count of lost events. With "stacks" it prints each event's named stack instead.

using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.EventPipe;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;

using var output = new StreamWriter(Console.OpenStandardOutput());
var options = new JsonSerializerOptions
{
    NumberHandling = System.Text.Json.Serialization.JsonNumberHandling.AllowNamedFloatingPointLiterals,
};

if (args.Length > 1)
    PrintStacks();
else
    PrintEvents();

void Print(object row) => output.WriteLine(JsonSerializer.Serialize(row, options));

void PrintEvents()
{
    using var source = new EventPipeEventSource(args[0]);
    Action<TraceEvent> print = each => Print(new
    {
        provider = each.ProviderName,
        name = each.EventName,
        thread = each.ThreadID,
        time = each.TimeStamp.ToUniversalTime(),
        fields = each.PayloadNames.Select((name, i) => (name, i)).DistinctBy(field => field.name)
            .ToDictionary(field => field.name, field => Field(each, field.i)),
    });
    // A parser decodes its events only if someone listens to it.
    source.Clr.All += _ => { };
    new ClrRundownTraceEventParser(source).All += _ => { };
    new SampleProfilerTraceEventParser(source).All += _ => { };
    source.Dynamic.All += _ => { };
    source.AllEvents += print;
    source.Process();
    Print(new { lost = source.EventsLost });
}

void PrintStacks()
{
    using var log = new TraceLog(TraceLog.CreateFromEventPipeDataFile(args[0]));
    foreach (var each in log.Events)
    {
        var frames = new List<string>();
        for (var frame = each.CallStack(); frame != null; frame = frame.Caller)
            frames.Add(frame.CodeAddress.FullMethodName);
        if (frames.Count > 0)
            Print(new { name = each.EventName, frames });
    }
}

static object Field(TraceEvent each, int index)
{
    try
    {
        return Plain(each.PayloadValue(index));
    }
    catch (Exception)
    {
        return null;
    }
}

static object Plain(object value) => value switch
{
    Enum => Convert.ToInt64(value),
    DateTime time => time.ToUniversalTime(),
    null or string or Guid or decimal => value,
    IDictionary<string, object> members => members.ToDictionary(each => each.Key, each => Plain(each.Value)),
    Array elements => elements.Cast<object>().Select(Plain).ToList(),
    _ => value.GetType().IsPrimitive ? value : null,
};
