"""What only CoreCLR has: assemblies, code made at run time, and dumps without a heap."""

import shutil

import pytest

from ..harness import corefile
from ..harness.live import wait_until
from ..harness.programs import Process, publish
from ..harness.reference import check_against_clrmd
from ..harness.tools import by, column, coredig, failure, row, rows
from .test_crash import CREATEDUMP_ON_CRASH, check_chain, crash

VERSIONS = [
    pytest.param(8, marks=pytest.mark.slow),
    pytest.param(9, marks=pytest.mark.exhaustive),
    10,
    pytest.param(11, marks=pytest.mark.slow),
]


def coreclr(name, version=10):
    return publish(name, version, "workstation", "coreclr")


ON_WINDOWS = [
    pytest.param((8, "windows_coreclr"), marks=pytest.mark.exhaustive, id="windows_coreclr")
]
ON_ARM64 = [
    pytest.param((each, "coreclr", "arm64"), marks=pytest.mark.exhaustive, id=f"{each}-arm64")
    for each in (8, 9)
]


@pytest.fixture(scope="module", params=VERSIONS + ON_WINDOWS + ON_ARM64)
def loader(request, shared_folder):
    version, *rest = (
        request.param if isinstance(request.param, tuple) else (request.param, "coreclr")
    )
    with Process(publish("Loader", version, "workstation", *rest), shared_folder()) as process:
        return process.dump("withheap")


def fields(dump, name):
    shown = rows(dump, f"object {dump.address(name)}")
    return {each["field"]: (each["type"], each["value"]) for each in shown}


def test_types_made_at_run_time(loader):
    histogram = by("type", rows(loader, "histogram --type *.Row"))
    for name, number, day in (("Lasting", 10, "Wednesday"), ("Passing", 11, "Thursday")):
        assert histogram[f"{name}.Row"]["count"] == loader.report["emitted"]
        assert fields(loader, name.lower()) == {
            "Number": ("System.Int32", str(number)),
            "Day": ("System.DayOfWeek", day),
        }
        assert row(loader, f"print {name}.Row.Shared")["value"] == f'"{name} shares"'
        assert row(loader, f"modules {name}")["symbols"] == "metadata"


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", [7, 10, 11])
def test_a_precompiled_method_has_its_handler_but_not_its_neighbours(version, tmp_path):
    """Its source is one `lock` statement. The methods that follow it have never run."""
    name = "System.IO.SyncTextReader.ReadLine"
    with Process(coreclr("App", version), tmp_path) as process:
        find = ["-p", process.pid, "--json", "-e", f'stack | where function == "{name}"']
        wait_until(lambda: coredig(*find, status=(0, 3)).rows("stack"), "the program to read")
        (frame,) = coredig(*find, status=(0, 3)).rows("stack")
        code = rows(None, f"disassemble {frame['address']} 150", "-p", process.pid)
    returns = [each["function"] for each in code if each["instruction"].startswith("ret")]
    assert returns[:3] == [name, name, None] and returns.count(name) == 2


def test_methods_made_at_run_time(loader):
    functions = column("function", rows(loader, "stack --all --managed"))
    assert functions[functions.index("Loading.Program.Park") + 1] == "DynamicClass.Generated"


def test_unusual_signatures(loader):
    shown = fields(loader, "oddities")
    assert shown["Counter"] == ("System.Int32", "9")
    assert shown["Inline"] == ("Loading.Triple", "{Item = {0, 0, 6}}")
    assert (shown["Pointers"][0], shown["Shifted"][0]) == ("System.Int32*[]", "System.Int16[*]")
    assert (
        row(loader, f"print ((object){loader.address('oddities')}).Nested.value.Item1")["number"]
        == 4
    )


def test_an_instance_keeps_its_collectible_assembly_loaded(loader):
    steps = rows(loader, f"path {loader.address('table')}")
    assert column("via", steps)[:2] == ["Loading.Program.plugin", "(loader of its type)"]
    assert row(loader, f"retained {loader.address('plugin')}")["retained"] > 12_345 * 8
    assert loader.address("table") in column(
        "address", rows(loader, "statics Loading.Plugin.Table")
    )
    assert 3 in column("number", rows(loader, "statics Loading.Plugin.Starts"))
    assert '"second 3"' in column("value", rows(loader, "statics Loading.Second.Name"))


@pytest.mark.slow
def test_a_static_that_two_loaders_have_is_ambiguous(shared_folder):
    with Process(coreclr("Loader", 8), shared_folder()) as process:
        line = failure("-p", process.pid, "-e", "print Loading.Plugin.Starts")
    assert "several" in line and "statics Loading.Plugin.Starts" in line


@pytest.mark.slow
def test_clrmd_agrees(loader):
    check_against_clrmd(loader)


@pytest.mark.parametrize("version", VERSIONS)
def test_a_dump_without_a_heap(version, tmp_path):
    with Process(coreclr("App", version), tmp_path) as process:
        dump = process.dump("mini")
    assert "without its heap" in row(dump, "info")["lacks"][-1]
    for command in ("histogram", "leaks"):
        assert "take a full one" in failure(dump, "-e", command)
    assert column("function", rows(dump, "stack --all --managed")).count("Planted.Work") == 4


@pytest.mark.parametrize("version", VERSIONS)
def test_a_crash_dump_without_a_heap(version, tmp_path):
    core = tmp_path / "small.core"
    environment = {
        **CREATEDUMP_ON_CRASH,
        "DOTNET_DbgMiniDumpType": "1",
        "DOTNET_DbgMiniDumpName": str(core),
    }
    with Process(coreclr("App", version), tmp_path, environment=environment) as process:
        process.send("throw")
        process.child.wait()
        check_chain(process.as_dump(core))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    "way, reason, exception",
    [("divide", "unhandled exception", "System.DivideByZeroException"), ("abort", "abort", None)],
)
def test_only_an_exception_that_ended_the_process_is_blamed(
    version, way, reason, exception, tmp_path
):
    found = row(crash(coreclr("Loader", version), tmp_path, way), "crash")
    assert (found["reason"], found["exception"]) == (reason, exception)


def test_createdump_after_a_crash_on_another_thread(tmp_path):
    core = tmp_path / "own.core"
    environment = {**CREATEDUMP_ON_CRASH, "DOTNET_DbgMiniDumpName": str(core)}
    with Process(coreclr("Loader"), tmp_path, environment=environment) as process:
        process.send("pool")
        process.child.wait()
    found = row(process.as_dump(core), "crash")
    assert (found["message"], found["signal"]) == ("on the pool", "SIGABRT")
    assert found["thread"] != process.pid


@pytest.fixture(scope="module")
def moved(shared_folder):
    """A kernel core, which has no metadata, of a program that has since moved."""
    folder = shared_folder()
    shutil.copytree(coreclr("App").parent, folder / "deployed")
    with Process(folder / "deployed/App", folder) as process:
        dump = process.dump("kernel")
    return dump, (folder / "deployed").rename(folder / "elsewhere")


def test_missing_assemblies_cost_only_names(moved):
    dump, folder = moved
    result = coredig(dump, "--json", "-e", "histogram", status=3)
    assert "unnamed" in result.err and "--debug-dir" in result.err
    nameless = by("type_id", result.rows("histogram"))
    named = by("type_id", rows(dump, "histogram", "--debug-dir", folder))
    assert by("type", named.values())["Shop.Order"]["count"] == 1000
    assert {key: each["count"] for key, each in nameless.items()} == {
        key: each["count"] for key, each in named.items()
    }
    assert all(each["type"].startswith("(type 0x") for each in nameless.values())
    assert "--debug-dir" in " ".join(row(dump, "info")["lacks"])
    assert "libcoreclr.so" in failure(dump, "-e", "gc")
    assert "some classes are left out" in coredig(dump, "-e", "statics", status=3).err
    assert "--debug-dir" in failure(dump, "-e", "print Shop.Store.Visits")


def test_an_assembly_from_another_build_is_not_used(moved, tmp_path):
    dump, folder = moved
    shutil.copy(coreclr("Loader").with_suffix(".dll"), tmp_path / "App.dll")
    places = ("--debug-dir", tmp_path, "--debug-dir", folder)
    assert row(dump, "modules App.dll", *places)["problem"].startswith("the names in App.dll")
    result = coredig(dump, "--json", "-e", "histogram", *places, status=3)
    names = column("type", result.rows("histogram"))
    assert "System.String" in names and not [name for name in names if "Loading" in name]

    # The same source, compiled for another runtime.
    shutil.copy(coreclr("App", 8).with_suffix(".dll"), tmp_path / "App.dll")
    assert "another build" in row(dump, "modules App.dll", *places)["problem"]


def with_version(dump, folder, version):
    changed = corefile.copy(dump, folder)
    contents = changed.core.read_bytes()
    changed.core.write_bytes(
        contents.replace(
            f"@(#)Version {dump.variant.major}.".encode(), f"@(#)Version {version}.".encode()
        )
    )
    return changed


@pytest.mark.needs("coreclr", "arm64", "regions")
def test_an_older_version_on_arm64_is_refused_by_name(planted, tmp_path):
    if b"@(#)Version " not in planted.core.read_bytes():
        pytest.skip("this dump leaves the version to the runtime's file")
    past = with_version(planted, tmp_path, "7".zfill(len(str(planted.variant.major))))
    line = failure(past, "-e", "histogram")
    assert ".NET 8 and later on arm64, and this is .NET 7.0." in line
    assert len(rows(past, "stack 2")) == 2


def test_an_unknown_version_is_read_only_if_the_checks_hold(tmp_path):
    with Process(coreclr("App", 11), tmp_path) as process:
        dump = process.dump("createdump")
    future = with_version(dump, tmp_path, 42)
    result = coredig(future, "--json", "-e", "histogram")
    assert "warning: coredig does not know .NET 42.0." in result.err
    assert result.rows() == rows(dump, "histogram")

    # Read with the oldest layout, as a version before it is.
    past = with_version(dump, tmp_path, "05")
    line = failure(past, "-e", "histogram")
    assert ".NET 5.0." in line and "the check that failed" in line
    assert len(rows(past, "stack 3")) == 3
