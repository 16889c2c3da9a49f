// A dumper under wine needs the id that Windows gives the process, so this adds it to the report.
static class Console
{
    public static void WriteLine(string report) =>
        System.Console.WriteLine($"{{\"pid\": {Environment.ProcessId}, {report[1..]}");

    public static void ReadLine() => System.Console.ReadLine();
}
