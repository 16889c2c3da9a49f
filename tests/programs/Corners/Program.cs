// Holds arrays whose indices do not start at 0, and data that a running method shares with a static.

using System.Runtime.CompilerServices;

class Cell(string place)
{
    public string Place = place;
}

class Shelf
{
    public List<byte[]> Kept = Filled(4);
    public List<byte[]> Lent = Filled(2);

    static List<byte[]> Filled(int mebibytes) =>
        Enumerable.Range(0, 16 * mebibytes).Select(_ => new byte[64 << 10]).ToList();
}

static class Corners
{
    public static Array Years;
    public static Array Board;
    public static Array Plain;
    public static Shelf Shelf;

    // Each element names its own indices, as the runtime takes them.
    static Array Make(int[] lengths, int[] lowerBounds)
    {
        var array = lowerBounds.All(bound => bound == 0)
            ? new Cell[lengths[0], lengths[1]]
            : Array.CreateInstance(typeof(Cell), lengths, lowerBounds);
        IEnumerable<int[]> places = [[]];
        foreach (int dimension in Enumerable.Range(0, array.Rank))
        {
            var indices = Enumerable.Range(array.GetLowerBound(dimension), array.GetLength(dimension));
            places = places.SelectMany(place => indices.Select(index => place.Append(index).ToArray()));
        }
        foreach (int[] place in places)
            array.SetValue(new Cell(string.Join(",", place)), place);
        return array;
    }

    static void Plant()
    {
        Plain = Make([2, 3], [0, 0]);
        // Native AOT has no lower bounds.
        if (RuntimeFeature.IsDynamicCodeSupported)
        {
            Years = Make([3], [2001]);
            Board = Make([2, 3, 2], [-1, 10, 0]);
        }
        Shelf = new Shelf();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static List<byte[]> Borrow() => Shelf.Lent;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Release()
    {
        long before = GC.GetTotalMemory(true);
        Shelf = null;
        return before - GC.GetTotalMemory(true);
    }

    // Each line of input drops the shelf, and is answered with what that freed.
    static void Main()
    {
        // What a thread that has ended left on its stack is no root.
        var planter = new Thread(Plant);
        planter.Start();
        planter.Join();
        var borrowed = Borrow();
        Console.WriteLine("{}");
        while (Console.ReadLine() != null)
            Console.WriteLine($"{{\"freed\": {Release()}}}");
        GC.KeepAlive(borrowed);
    }
}
