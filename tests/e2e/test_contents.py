"""Collections, callbacks, values, thread statics and odd names, against the programs' own word."""

import pytest

from ..harness import corefile
from ..harness.java import JavaProcess, Jvm
from ..harness.programs import Process, Variant, publish, use_the_sdks_runtime
from ..harness.tools import column, coredig, failure, row, rows

DOTNET = [
    (Variant(10, "workstation", "coreclr"), "withheap"),
    (Variant(11, "workstation", "coreclr"), "snapshot"),
    (Variant(8, "workstation", "coreclr"), "gcore"),
    (Variant(11, "workstation"), "createdump"),
    (Variant(8, "workstation"), "snapshot"),
]
WINDOWS = pytest.param(
    (Variant(10, "workstation", "windows_aot"), "full"),
    id="windows_aot",
    marks=pytest.mark.exhaustive,
)
JAVA = [
    Jvm(8, "Parallel"),
    Jvm(11, "G1"),
    Jvm(21, "G1", ("-XX:-UseCompressedOops",)),
    Jvm(25, "Serial", ("-XX:+UseCompactObjectHeaders",)),
]

# These enumerate in an order that is not that of their storage.
UNORDERED = (
    "Properties",
    "ConcurrentBag",
    "Hashtable",
    "WeakHashMap",
    "SetOf",
    "MapOf",
    "SetFromMap",
)

DELEGATES = {
    "Static": "Poller.Tick",
    "Hot": "Poller.Hot",
    "Cold": "Poller.Cold",
    "Several": "Poller.Tock",
    "Lambda": "Calls+<>c__DisplayClass14_0.<Fill>b__0",
    "Closed": "Animal.Sleep",
    "Virtual": "Dog.Speak",
    "Extension": "Poller.Greet",
    "Large": "Poller.Locate",
    "Boxed": "Point.Show",
    "Generic": "Poller.Name<T>",
    "Library": "System.String.Trim",
    "Open": "Animal.Sleep",
    "OpenVirtual": "Animal.Speak",
}
LAMBDAS = {
    "lambda": "Contents$Shop.lambda$poll$0",
    "bound": "Contents$Shop.tick",
    "unbound": "Contents$Shop.tick",
    "boxing": "Contents$Shop.twice",
    "constructor": "Contents$Shop.<init>",
    "plain": "java.lang.Object.<init>",
    "ofInterface": "java.util.List.size",
    "parsing": "java.lang.Integer.valueOf",
    "unboxing": "java.lang.Integer.intValue",
    "serializable": "Contents$Shop.tick",
}


def in_matrix(builds, name=str):
    """The quick matrix has only the first."""
    return [
        pytest.param(each, id=name(each), marks=[pytest.mark.slow] if place else [])
        for place, each in enumerate(builds)
    ]


@pytest.fixture(
    scope="module",
    params=[*in_matrix(DOTNET, lambda each: f"{each[0].version}-{each[0].form}"), WINDOWS],
)
def dotnet(request, shared_folder):
    variant, dumper = request.param
    with Process(publish("Contents", *variant), shared_folder()) as process:
        return process.dump(dumper)


@pytest.fixture(scope="module", params=in_matrix(JAVA))
def java(request, shared_folder):
    with JavaProcess(request.param, shared_folder(), "Contents") as process:
        return process.dump("snapshot")


@pytest.fixture(scope="module")
def shared_dump(shared_folder):
    with Process(publish("Contents", 10, "workstation", "coreclr"), shared_folder()) as process:
        return process.dump("withheap")


def values(dump, expressions):
    shown = rows(dump, "; ".join(f"print --depth 0 {each}" for each in expressions))
    assert len(shown) == len(expressions)
    return dict(zip(expressions, column("value", shown)))


def check_values(dump, expected):
    assert values(dump, list(expected)) == expected


def as_reported(part, is_map):
    value = part["value"].strip('"')
    return part["field"][1:-1].strip('"') + "=" + value if is_map else value


def check_collections(dump, holder):
    reported = dump.report["collections"]
    addresses = {each["field"][2:-2]: each["address"] for each in rows(dump, f"object {holder}")}
    assert addresses.keys() == reported.keys()
    parts = rows(dump, f"object {holder} | object")
    shown, expected = {}, {}
    for name, items in reported.items():
        own = [each for each in parts if each["target"] == addresses[name] and each["field"]]
        listed = [as_reported(each, items and "=" in items[0]) for each in own]
        order = sorted if any(word in name for word in UNORDERED) else list
        shown[name], expected[name] = order(listed), order(items)
    assert shown == expected
    check_values(
        dump, {f'{holder}["{name}"].Count': str(len(items)) for name, items in reported.items()}
    )


def test_dotnet_collections_show_what_they_enumerate(dotnet):
    check_collections(dotnet, "Program.All")


def test_java_collections_show_what_they_enumerate(java):
    check_collections(java, "Contents.all")


def test_dotnet_collections_are_indexed_and_keep_their_fields(dotnet, tmp_path):
    reported = dotnet.report["collections"]
    check_values(
        dotnet,
        {
            'Program.All["BoundedReader"][59]': f'"{reported["BoundedReader"][59]}"',
            'Program.All["ImmutableDictionary"]["w74"]': "2",
            'Program.All["LinkedList"].head.item': '"w0"',
            "Values.Fixed[2]": '"c"',
            "Values.Fixed.Length": "3",
            "Values.Fixed.array[0]": '"a"',
        },
    )
    script = tmp_path / "script.lua"
    script.write_text(
        """local all = dig.eval("Program.All")
        print(#all.ConcurrentQueue, all.ConcurrentQueue[0], all.SortedDictionary.w74,
              dig.fields(all.LinkedList).count, dig.eval("Calls.Cold").Method)"""
    )
    printed = coredig(dotnet, "-x", script).out.split()
    assert printed == ["60", reported["ConcurrentQueue"][0], "2", "7", "Poller.Cold"]


def test_a_delegate_shows_its_method(dotnet):
    check_values(dotnet, {f"Calls.{name}.Method": each for name, each in DELEGATES.items()})
    assert rows(dotnet, "object Calls.Closed")[-1]["value"] == "Animal.Sleep"
    several = [
        each.split(" ", 1)[1] for each in column("value", rows(dotnet, "object Calls.Several"))
    ]
    assert several == [f"(Method = Poller.{name})" for name in ("Tock", "Tick", "Cold")]


@pytest.mark.needs("linux")  # A PDB describes IntPtr as Int64.
def test_an_intptr_is_hex_for_people_and_pastes_back(dotnet):
    command = "object Calls.Closed"
    fields = [each for each in rows(dotnet, command) if each["type"] == "System.IntPtr"]
    field = max(fields, key=lambda each: each["number"])
    name = field["field"]
    (word,) = rows(dotnet, f"print *(long *)({field['target']} + {field['offset']})")
    assert field["value"] == str(word["number"])
    assert f",{word['number']}," in coredig(dotnet, "--csv", "-e", command).out
    shown = hex(word["number"])
    for each in (command, f"print Calls.Closed.{name}", f"{command} | select number"):
        assert shown in coredig(dotnet, "-e", each).out.split()
    assert column("address", rows(dotnet, f"whatis {shown}")) == [shown]


def test_a_lambda_shows_its_method(java):
    check_values(java, {f"Contents$Calls.{name}.Method": each for name, each in LAMBDAS.items()})


@pytest.mark.slow
def test_delegates_types_and_weak_references_need_no_debug_file(tmp_path):
    with Process(publish("Contents", 10, "workstation", "stripped"), tmp_path) as process:
        dump = process.dump("snapshot")

    def members(pattern, name):
        command = f"objects --type '{pattern}' | select this.{name}"
        return column(f"this.{name}", rows(dump, command))

    methods = members("System.Action", "Method") + members("System.Func<*>", "Method")
    assert set(DELEGATES.values()) <= set(methods)
    assert {"Dog", "Dog[]"} <= set(members("System.RuntimeType", "Name"))
    assert members("System.WeakReference<System.String>", "Target") == ["kkk"]


def test_dotnet_types_weak_references_builders_and_dates(dotnet):
    text = "abc\U0001f600" + "".join(f"{number} " for number in range(300))
    check_values(
        dotnet,
        {
            "Values.Class.Name": "Dog",
            "Values.Generic.Name": "System.Collections.Generic.List<Dog>",
            "Values.Array.Name": "Dog[]",
            "Values.Weak.Target": '"kkk"',
            "Values.Resurrecting.Target": '"kkk"',
            "Values.TypedWeak.Target": '"kkk"',
            "Values.Cleared.Target": "null",
            "Values.Builder": f'"{text}"',
            "Values.Builder.Length": str(len(text) + 1),
            "Values.EmptyBuilder": '""',
            'matches(Values.Builder, "abc*299 ")': "true",
            'Values.Day > "2024-02"': "true",
            "Values.West._offsetMinutes": "-210",
            **{f"Values.{name}": each for name, each in dotnet.report["values"].items()},
        },
    )
    assert row(dotnet, "statics Values.Weak")["value"].endswith(' (Target = "kkk")')


def test_java_classes_references_builders_and_dates(java):
    expected = {
        "type.Name": "Contents$Shop",
        "array.Name": "Contents$Shop[][]",
        "primitive.Name": "int",
        "weak.Target": '"kkk"',
        "soft.Target": '"kkk"',
        "cleared.Target": "null",
        "builder": '"café 42"',
        "builder.count": "7",
        "buffer": '"αβ1"',
        "duration.Value": "93784.5",
        'instant > "2024-05"': "true",
        "inner.val$label": '"label"',
        "inner.this$0.ticks": "0",
        **java.report["values"],
    }
    check_values(java, {f"Contents$Values.{name}": each for name, each in expected.items()})


def test_thread_statics_have_a_value_for_each_thread(dotnet):
    listed = {
        (each["thread"], each["field"]): each["value"] for each in rows(dotnet, "statics PerThread")
    }
    for thread, number in dotnet.report["threads"].items():
        expected = {
            "Name": f'"worker {number}"',
            "Day": f"2024-01-0{number}",
            "Number": str(number),
            "Wide": str(number * 10**10),
            "Place": f"{{X = {number}, Y = {number + 1}, Z = {number + 2}}}",
        }
        assert {name: listed[int(thread), name] for name in expected} == expected
        commands = f"thread {thread}; print PerThread.Name; print PerThread.Number"
        if dotnet.variant.runtime == "coreclr":
            commands += "; print OnlyNumbers.Number / 2"
        printed = column("value", coredig(dotnet, "--json", "-e", commands).rows("print"))
        assert printed[0] == expected["Name"] and set(printed[1:]) == {str(number)}


def test_generated_fields_can_be_named(dotnet):
    check_values(
        dotnet,
        {
            "Values.Machine.<step>5__2": "41",
            "Values.Machine.<>3__limit": "50",
            'Values.Machine."<>2__current"': "41",
        },
    )
    machines = "objects --type 'Values+<Count>*'"
    assert len(rows(dotnet, f"{machines} | where <step>5__2 > 40 && 40 < <>2__current")) == 1
    assert not rows(dotnet, f"{machines} | where <step>5__2 > 41")
    message = failure(dotnet, "-e", f"{machines} | where Age > 5")
    assert "Age" in message and "debug" not in message


@pytest.mark.slow
def test_fsharp_fields_go_by_their_properties_names(tmp_path):
    script = tmp_path / "people.fsx"
    script.write_text(
        "type Person = { Age: int }\n"
        "let people = [ for age in 1..9 -> { Age = age } ]\n"
        'printfn "{}"\n'
        "System.Console.ReadLine()\n"
    )
    dotnet = use_the_sdks_runtime()
    interactive = max(dotnet.parent.glob("sdk/*/FSharp/fsi.dll"))
    with Process(dotnet, tmp_path, interactive, script) as process:
        dump = process.dump("snapshot")
    found = rows(dump, "objects --type '*+Person' | where Age > 5 && Age@ < 8 | select Age")
    assert sorted(column("Age", found)) == [6, 7]
    check_values(dump, {"FSI_0001.people@.head.Age@": "1", "FSI_0001.people.tail.head.Age": "2"})


@pytest.mark.parametrize(
    "name, link, target",
    [
        ("ConcurrentStack", "_head._next._next", "_head"),
        ("LinkedList", "head.next.next.next", "head.next"),
        ("SortedSet", "root.Left.Left", "root"),
        ("SortedSet", "root.Right.Right", "root"),
        ("ImmutableList", "_root._left", "_root._left._left"),
    ],
)
def test_links_that_loop_or_skip_are_an_error(shared_dump, tmp_path, name, link, target):
    collection = f'Program.All["{name}"]'
    slot, node = (
        int(row(shared_dump, f"print --depth 0 {each}")["address"], 16)
        for each in (f"&{collection}.{link}", f"{collection}.{target}")
    )
    damaged = corefile.patched(shared_dump, tmp_path, slot, "<Q", node)
    assert "--raw" in failure(damaged, "-e", f"object {collection}")
