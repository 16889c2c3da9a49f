// Fills the library's collections, delegates and values, and reports what the library says of them.

using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Frozen;
using System.Collections.Immutable;
using System.Collections.ObjectModel;
using System.Globalization;
using System.Text;
using System.Threading.Channels;

class Animal
{
    public virtual string Speak() => "?";
    public string Sleep() => GetHashCode() + " sleeps";
}

class Dog : Animal
{
    public override string Speak() => "woof";
}

record struct Point(long X, long Y, long Z)
{
    public string Show() => $"{X}";
}

static class Poller
{
    public static int Ticks;

    public static void Tick() => Ticks += 1;
    public static void Tock() => Ticks += 2;
    public static void Hot() => Ticks += 3;
    public static void Cold() => Ticks += 4;
    public static string Greet(this Animal animal) => "hello " + animal.Speak();
    public static Point Locate(this Animal animal) => new(Ticks, 2, 3);
    public static string Name<T>() => typeof(T).Name;
}

static class Calls
{
    public static Action Static, Hot, Cold, Several, Lambda;
    public static Func<string> Closed, Virtual, Extension, Boxed, Generic, Library;
    public static Func<Point> Large;
    public static Func<Animal, string> Open, OpenVirtual;

    public static void Fill()
    {
        Animal dog = new Dog();
        Static = Poller.Tick;
        Static();
        for (var i = 0; i < 1000; i++)
            Poller.Hot();
        Hot = Poller.Hot;
        Cold = Poller.Cold;
        Several = Poller.Tock;
        Several += Poller.Tick;
        Several += Poller.Cold;
        Lambda = () => Console.WriteLine(dog.Speak());
        Closed = dog.Sleep;
        Virtual = dog.Speak;
        Extension = dog.Greet;
        Large = dog.Locate;
        Boxed = new Point(1, 2, 3).Show;
        Generic = Poller.Name<Dog>;
        Library = " text ".Trim;
        Open = typeof(Animal).GetMethod("Sleep").CreateDelegate<Func<Animal, string>>();
        OpenVirtual = typeof(Animal).GetMethod("Speak").CreateDelegate<Func<Animal, string>>();
    }
}

static class Values
{
    public static Type Class, Generic, Array;
    public static string Kept;
    public static WeakReference Weak, Cleared, Resurrecting;
    public static WeakReference<string> TypedWeak;
    public static StringBuilder Builder, EmptyBuilder;
    public static DateTimeOffset East, West;
    public static DateOnly Day;
    public static TimeOnly Time;
    public static ImmutableArray<string> Fixed;
    public static object Machine;

    static IEnumerable<int> Count(int limit)
    {
        for (var step = 40; step < limit; step++)
            yield return step;
    }

    public static void Fill()
    {
        (Class, Generic, Array) = (typeof(Dog), typeof(List<Dog>), typeof(Dog[]));
        Kept = new string('k', 3);
        (Weak, Cleared, Resurrecting, TypedWeak) = (new(Kept), new(null), new(Kept, true), new(Kept));
        // The first chunk ends between the halves of a surrogate pair.
        Builder = new StringBuilder(4).Append("abc").Append("\U0001F600");
        for (var i = 0; i < 300; i++)
            Builder.Append(i).Append(' ');
        EmptyBuilder = new();
        East = new(2024, 5, 1, 1, 2, 3, 4, TimeSpan.FromMinutes(330));
        West = new(1999, 12, 31, 23, 59, 58, TimeSpan.FromMinutes(-210));
        Day = new(2024, 2, 29);
        Time = new(13, 14, 15, 16);
        Fixed = ["a", "b", "c"];
        var machine = Count(50).GetEnumerator();
        machine.MoveNext();
        machine.MoveNext();
        Machine = machine;
    }
}

static class PerThread
{
    [ThreadStatic] public static string Name;
    [ThreadStatic] public static DateOnly Day;
    [ThreadStatic] public static int Number;
    [ThreadStatic] public static long Wide;
    [ThreadStatic] public static Point Place;
    public static List<int> Threads;

    public static string Fill(int number)
    {
        (Name, Number, Wide) = ($"worker {number}", number, number * 10_000_000_000);
        Day = new(2024, 1, number);
        Place = new(number, number + 1, number + 2);
        OnlyNumbers.Number = number * 2;
        OnlyNumbers.Uses++;
        (Threads ??= new()).Add(number);
        return $"\"{Path.GetFileName(new FileInfo("/proc/thread-self").LinkTarget)}\": {number}";
    }
}

static class OnlyNumbers
{
    [ThreadStatic] public static int Number;
    public static int Uses;
}

static class Program
{
    public static readonly Dictionary<string, object> All = new();
    static readonly List<string> Reports = new();

    static string Join(IEnumerable<string> parts) => string.Join(", ", parts);

    static void Add<T>(string name, object collection, IEnumerable<T> items)
    {
        All[name] = collection;
        Reports.Add($"\"{name}\": [{Join(items.Select(item => $"\"{item}\""))}]");
    }

    static void Add<T>(string name, IEnumerable<T> items) => Add(name, items, items);

    static void AddMap<K, V>(string name, IEnumerable<KeyValuePair<K, V>> map) =>
        Add(name, map, map.Select(pair => $"{pair.Key}={pair.Value}"));

    static string[] Words(int count) =>
        Enumerable.Range(0, count).Select(i => $"w{i * 37 % 101}").ToArray();

    static Dictionary<string, int> Lengths(int count) =>
        Words(count).Select((word, i) => (word, i)).ToDictionary(each => each.word, each => each.i);

    static void FillConcurrent()
    {
        var queue = new ConcurrentQueue<string>();
        foreach (var word in Words(100))
            queue.Enqueue(word);
        for (var i = 0; i < 40; i++)
            queue.TryDequeue(out _);
        Add("ConcurrentQueue", queue);
        var ring = new ConcurrentQueue<int>();
        for (var i = 0; i < 100; i++)
        {
            ring.Enqueue(i);
            if (i >= 10)
                ring.TryDequeue(out _);
        }
        Add("ConcurrentRing", ring);
        Add("EmptyConcurrentQueue", new ConcurrentQueue<string>());
        Add("ConcurrentStack", new ConcurrentStack<string>(Words(5)));
        var bag = new ConcurrentBag<string>(Words(40));
        var other = new Thread(() => { bag.TryTake(out _); bag.Add("other"); });
        other.Start();
        other.Join();
        Add("ConcurrentBag", bag);
        Add("BlockingCollection", new BlockingCollection<string> { "a", "b" });

        foreach (var (name, channel) in new[] {
            ("Unbounded", Channel.CreateUnbounded<string>()),
            ("SingleReader", Channel.CreateUnbounded<string>(new() { SingleReader = true })),
            ("Bounded", Channel.CreateBounded<string>(100)) })
        {
            var words = Words(80);
            for (var i = 0; i < words.Length; i++)
            {
                channel.Writer.TryWrite(words[i]);
                if (i % 4 == 3)
                    channel.Reader.TryRead(out _);
            }
            Add(name + "Channel", channel, words.Skip(20));
            Add(name + "Reader", channel.Reader, words.Skip(20));
            Add(name + "Writer", channel.Writer, words.Skip(20));
        }
    }

    static void FillPlain()
    {
        Add("LinkedList", new LinkedList<string>(Words(7)));
        Add("EmptyLinkedList", new LinkedList<string>());
        Add("SortedSet", new SortedSet<string>(Words(50)));
        AddMap("SortedDictionary", new SortedDictionary<string, int>(Lengths(50)));
        AddMap("SortedList", new SortedList<string, int>(Lengths(9)));
        var priorities = new PriorityQueue<string, int>();
        foreach (var (word, priority) in Lengths(9))
            priorities.Enqueue(word, -priority);
        Add("PriorityQueue", priorities, priorities.UnorderedItems.Select(each => each.Element));
        var table = new Hashtable(Lengths(60));
        foreach (var word in Words(30))
            table.Remove(word);
        var pairs = table.Cast<DictionaryEntry>().Select(each => $"{each.Key}={each.Value}");
        Add("Hashtable", table, pairs);
        Add("SyncHashtable", Hashtable.Synchronized(table), pairs);
        Add("ArrayList", new ArrayList(Words(3)), Words(3));
        Add("ReadOnlyCollection", Words(4).ToList().AsReadOnly());
        Add("ReadOnlyArray", Array.AsReadOnly(Words(4)));
        Add("ObservableCollection", new ObservableCollection<string>(Words(4)));
        AddMap("ReadOnlyDictionary", Lengths(4).AsReadOnly());
    }

    static void FillImmutable()
    {
        Add("ImmutableList", Words(50).ToImmutableList());
        Add("EmptyImmutableList", ImmutableList<string>.Empty);
        Add("ImmutableSortedSet", Words(20).ToImmutableSortedSet());
        AddMap("ImmutableSortedDictionary", Lengths(20).ToImmutableSortedDictionary());
        var colliding = EqualityComparer<string>.Create((a, b) => a == b, word => word[1]);
        Add("ImmutableHashSet", Words(40).ToImmutableHashSet(colliding));
        AddMap("ImmutableDictionary", Lengths(40).ToImmutableDictionary(colliding));
        Add("ImmutableStack", ImmutableStack.CreateRange(Words(4)));
        Add("ImmutableQueue", ImmutableQueue.CreateRange(Words(4)).Enqueue("x").Enqueue("y").Dequeue());
        foreach (var count in new[] { 0, 3, 60 })
        {
            AddMap($"FrozenDictionary{count}", Lengths(count).ToFrozenDictionary());
            AddMap($"FrozenByNumber{count}", Lengths(count).ToFrozenDictionary(each => each.Value * 1000, each => each.Key));
            AddMap($"FrozenDense{count}", Lengths(count).ToFrozenDictionary(each => each.Value, each => each.Key));
            AddMap($"FrozenSparse{count}", Lengths(count).ToFrozenDictionary(each => each.Value * 2 + 1, each => each.Key));
            Add($"FrozenSet{count}", Words(count).ToFrozenSet());
            Add($"FrozenNumbers{count}", Lengths(count).Values.ToFrozenSet());
        }
    }

    static void Main()
    {
        Calls.Fill();
        Values.Fill();
        FillConcurrent();
        FillPlain();
        FillImmutable();
        var threads = new List<string> { PerThread.Fill(1) };
        for (var number = 2; number <= 3; number++)
        {
            var filled = new ManualResetEventSlim();
            new Thread(() =>
            {
                threads.Add(PerThread.Fill(number));
                filled.Set();
                Thread.Sleep(Timeout.Infinite);
            }) { IsBackground = true }.Start();
            filled.Wait();
        }
        var invariant = CultureInfo.InvariantCulture;
        Console.WriteLine(
            $"{{\"collections\": {{{Join(Reports)}}}, \"threads\": {{{Join(threads)}}}, \"values\": {{" +
            $"\"East\": \"{Values.East:o}\", \"West\": \"{Values.West:o}\", " +
            $"\"Day\": \"{Values.Day.ToString("o", invariant)}\", \"Time\": \"{Values.Time.ToString("o", invariant)}\"}}}}");
        Console.ReadLine();

        // The compiler drops a static that nothing reads.
        Console.WriteLine(string.Join(" ", All, Calls.Static, Calls.Hot, Calls.Cold, Calls.Several,
            Calls.Lambda, Calls.Closed, Calls.Virtual, Calls.Extension, Calls.Boxed, Calls.Generic,
            Calls.Library, Calls.Large, Calls.Open, Calls.OpenVirtual, Values.Class, Values.Generic,
            Values.Array, Values.Kept, Values.Weak, Values.Cleared, Values.Resurrecting,
            Values.TypedWeak, Values.Builder, Values.EmptyBuilder, Values.Fixed, Values.Machine,
            PerThread.Name, PerThread.Day,
            PerThread.Number, PerThread.Wide, PerThread.Place, OnlyNumbers.Number));
    }
}
