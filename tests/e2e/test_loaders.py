"""Loaders, and where types come from, against the JDK's tools, SOS and the programs' sources."""

import re
import subprocess

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import TIMEOUT, Process, publish
from ..harness.reference import sos_command
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, failure, row, rows

DUMPS = [
    pytest.param((8, "snapshot", "coreclr"), marks=pytest.mark.slow, id="8"),
    pytest.param((9, "withheap", "coreclr"), marks=pytest.mark.slow, id="9"),
    pytest.param((10, "collect", "coreclr"), id="10"),
    pytest.param((11, "snapshot", "coreclr"), marks=pytest.mark.exhaustive, id="11"),
    pytest.param(
        (9, "full", "windows_coreclr"), marks=pytest.mark.exhaustive, id="windows_coreclr"
    ),
]
TYPE_HEAPS = r"^(?:\w+FrequencyHeap|StubHeap|\w+PrecodeHeap|Unknown):.* Size: (0x\w+)"


@pytest.fixture(scope="module", params=DUMPS)
def contexts(request, shared_folder):
    version, dumper, form = request.param
    with Process(publish("Contexts", version, form=form), shared_folder()) as process:
        return process.dump(dumper)


def sos(dump, command):
    if dump.variant.system == "windows":
        pytest.skip("SOS on Linux cannot read a dump from Windows")
    return subprocess.check_output(sos_command(dump, command), text=True, timeout=TIMEOUT)


def test_contexts_in_each_state(contexts):
    found = rows(contexts, "loaders")
    assert rows(contexts, "dumpdomain") == rows(contexts, "eeheap -loader") == found
    states = [(each["name"], each["unloading"], bool(each["keeper"])) for each in found]
    assert sorted(states) == [
        ("Default", False, False),
        ("in use", False, True),
        ("lasting", False, False),
        *[("leaked", True, True)] * contexts.report["leaked"],
    ]
    assert by("name", found)["lasting"]["bytes"] is None
    # Each leaked copy has made 30 more instantiations than the one before it.
    leaked = [each for each in found if each["name"] == "leaked"]
    for larger, smaller in zip(leaked, leaked[1:]):
        assert larger["types"] >= smaller["types"] + 30 and larger["bytes"] > smaller["bytes"]


def test_a_path_shows_what_pins_a_context(contexts):
    found = by("name", rows(contexts, "loaders"))
    for member in ("keeper", "address"):
        steps = rows(contexts, f"path {found['leaked'][member]}")
        assert any("ProcessExit" in each for each in column("via", steps))
        assert steps[-1]["address"] == found["leaked"]["keeper"]
    steps = rows(contexts, f"path {found['in use']['keeper']}")
    assert steps[0]["via"] == "Contexts.Program.Kept"


def test_each_copy_of_a_type_has_its_context(contexts):
    others = set(column("address", rows(contexts, 'loaders | where name != "Default"')))
    groups = rows(contexts, "histogram --type Contexts.Plugin --by loader")
    assert {each["address"]: each["count"] for each in groups} == dict.fromkeys(others, 1)
    assert (
        set(column("address", rows(contexts, "objects --type Contexts.Plugin | dumpalc"))) == others
    )


def test_loader_heaps_are_those_of_sos(contexts):
    if contexts.variant.system == "windows":
        pytest.skip("dotnet-dump on Linux cannot load the DAC of Windows")
    # SOS lists the heaps of the default context alone, and has no name for that of statics.
    sizes = re.findall(TYPE_HEAPS, sos(contexts, "eeheap -loader"), re.M)
    found = rows(contexts, "loaders")
    assert by("name", found)["Default"]["bytes"] == sum(int(each, 16) for each in sizes)
    owners = by("owner", rows(contexts, "rss"))
    everything = sum(each["bytes"] or 0 for each in found)
    # The executable half of the stubs counts as code.
    low_and_high = sum(int(each, 16) for each in sizes[:2])
    assert low_and_high < owners["type data"]["committed"] < everything * 1.1


def check_against_jcmd(process):
    text = process.jcmd("VM.classloader_stats")
    dump = process.dump("snapshot")
    theirs = []
    lines = re.findall(r"^(?:0x\w+ +){0,3} *(\d+) +(\d+) +(\d+) +(\S.*)", text, re.M)
    # JDK 17 gives words. That shows, since the smallest chunk has 1,024 bytes.
    unit = 8 if any(int(chunks) % 1024 for _, chunks, _, _ in lines) else 1
    for types, _, blocks, name in lines:
        used = int(blocks) * unit
        if name.startswith(("+ hidden", "+ unsafe anonymous")):
            name, more_types, more_used = theirs.pop()
            types, used = int(types) + more_types, used + more_used
        theirs.append((name, int(types), used))
    is_8 = process.report.get("version", "").startswith("8.")
    # JDK 8 also lists a parent that has never loaded anything.
    theirs = [each for each in theirs if each[1:] != (0, 0) or not is_8]
    found = rows(dump, "loaders")
    ours = [(each["type"] or "<boot class loader>", each["types"], each["bytes"]) for each in found]
    assert len(theirs) >= (3 if is_8 else 4) and sorted(ours) == sorted(theirs)
    return dump, by("name", found)


@pytest.mark.slow
@pytest.mark.parametrize(
    "jvm",
    [
        Jvm(8, "G1"),
        Jvm(17, "G1"),
        *exhaustive(Jvm(11, "Serial"), Jvm(21, "Serial"), Jvm(27, "G1")),
        Jvm(25, "Parallel", ("-XX:+UseCompactObjectHeaders",)),
    ],
    ids=str,
)
def test_class_loaders_are_those_of_jcmd(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, options=["-Xint"]) as process:
        dump, found = check_against_jcmd(process)
    assert [name for name, each in found.items() if each["keeper"]] == ["App$PluginLoader"]
    assert rows(dump, f"path {found['App$PluginLoader']['keeper']}")[0]["via"] == "App.plugin"


@pytest.mark.any_runtime
def test_groups_add_up_and_tell_the_programs_own_code(planted):
    whole = rows(planted, "histogram")
    found = {}
    for kind in ("package", "module", "loader"):
        groups = rows(planted, f"histogram --by {kind}")
        found[kind] = by(kind, groups)
        for measure in ("count", "bytes"):
            assert sum(column(measure, groups)) == sum(column(measure, whole))
    if "java.util" in found["package"]:
        is_8 = planted.report["version"].startswith("8.")
        module, loader = (
            ("JDK", "sun.misc.Launcher$AppClassLoader") if is_8 else ("java.base", "app")
        )
        assert found["module"][module]["library"] and found["package"]["java.util"]["library"]
        assert not row(planted, "histogram --type App$Order* --by loader")["library"]
        assert row(planted, "histogram --type App$Order* --by loader")["loader"] == loader
        return
    own = [name for name, each in found["module"].items() if not each["library"]]
    # The load contexts of .NET 6 are not read.
    context = None if planted.variant.major == 6 else "Default"
    assert own == ["App"] and list(found["loader"]) == [context]
    assert row(planted, "histogram --type Shop.* --by namespace")["namespace"] == "Shop"
    generic = row(planted, "histogram --type 'System.Collections.Generic.List<Shop.*>' --by module")
    assert generic["module"] == "System.Private.CoreLib"


@pytest.mark.any_runtime
def test_subtypes(planted):
    def counts(command):
        return {each["type"]: each["count"] for each in rows(planted, command)}

    whole = counts("histogram")
    prefix, root, interface, implementer = (
        ("App$", "java.lang.Object", "java.util.Collection", "java.util.ArrayList")
        if "App$Order" in whole
        else ("Shop.", "System.Object", "System.IDisposable", "System.IO.StreamWriter")
    )
    entities = {prefix + name: whole[prefix + name] for name in ("Order", "Customer")}
    assert counts(f"histogram --type {prefix}Entity --subtypes") == entities
    assert len(rows(planted, f"objects --type {prefix}Entity --subtypes")) == sum(entities.values())
    assert set(entities) <= set(
        column("type", rows(planted, f"path --type {prefix}Entity --subtypes"))
    )
    assert counts(f"histogram --type {root} --subtypes") == whole
    implementers = counts(f"histogram --type {interface} --subtypes")
    assert implementer in implementers and not set(entities) & set(implementers)


def test_misuse(app, tmp_path):
    for command in ("histogram --subtypes", "path --subtypes"):
        assert "goes with --type" in failure(app, "-e", command)
    assert "--by takes" in failure(app, "-e", "histogram --by colour")
    baseline = tmp_path / "groups.json"
    coredig(app, "-e", f"histogram --by module | save {baseline}")
    assert "no row of a histogram" in failure(app, "-e", f"diff {baseline}")
