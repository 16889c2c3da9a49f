"""Exact stack roots on .NET, against the program's own weak references and ClrMD."""

from pathlib import Path

import pytest

from ..harness.live import wait_until
from ..harness.programs import Process, Variant, publish
from ..harness.reference import check_stack_roots, clrmd
from ..harness.tools import by, column, coredig, rows


def builds(marks, *pairs):
    return [
        pytest.param(Variant(version, "workstation", form), id=f"{version}-{form}", marks=marks)
        for version, form in pairs
    ]


BUILDS = [
    *builds((), (10, "aot"), (10, "coreclr")),
    *builds(pytest.mark.slow, (8, "aot"), (11, "stripped")),
    *builds(pytest.mark.slow, (8, "coreclr"), (9, "coreclr"), (11, "coreclr")),
    pytest.param(
        Variant(10, "workstation", "aot", "arm64"), id="10-aot-arm64", marks=pytest.mark.exhaustive
    ),
    *builds(pytest.mark.exhaustive, (9, "stripped"), (6, "coreclr"), (7, "coreclr")),
    *builds(pytest.mark.exhaustive, (10, "windows_aot"), (8, "windows_stripped")),
    *builds(pytest.mark.exhaustive, (8, "windows_coreclr"), (10, "windows_coreclr")),
    *(
        pytest.param(
            Variant(version, "workstation", "coreclr", "arm64"),
            id=f"{version}-coreclr-arm64",
            marks=pytest.mark.exhaustive,
        )
        for version in (8, 9, 10)
    ),
]


@pytest.fixture(scope="module", params=BUILDS)
def program(request):
    return request.param


@pytest.fixture(scope="module")
def dumps(program, shared_folder):
    """Before and after a collection. Each reports the addresses of the objects that are left."""
    dumper = "withheap" if program.runtime == "coreclr" else "createdump"
    with Process(publish("Locals", *program), shared_folder()) as process:
        before = process.dump(dumper, "before")
        process.ask("collect")
        return before, process.dump(dumper, "after")


def survivors(dumps):
    return {name for name, address in dumps[1].report.items() if address}


def names_at(dump, addresses):
    return {name for name, address in dump.report.items() if address in addresses}


def exact_roots(dump):
    return by("address", [each for each in rows(dump, "roots --kind stack") if each["exact"]])


def test_what_survives_a_collection_is_live_and_nothing_else(program, dumps):
    before = dumps[0]
    dead = before.report.keys() - survivors(dumps)
    assert {"unwound_for_catch", "unwound_for_finally", "released"} <= dead
    # Under wine the JIT leaves that method unoptimised, so its locals live until it returns.
    assert program.form == "windows_coreclr" or {"dead0", "dead7"} <= dead
    assert {"live0", "interior", "pinned", "below_filter", "wrapped"} <= survivors(dumps)
    # Before .NET 8 coredig cannot tell that a wrapper has been released.
    dead -= {"released"} if program.major < 8 else set()
    assert names_at(before, set(column("address", rows(before, "objects --dead")))) == dead


def test_each_local_is_exact_also_after_it_has_moved(program, dumps):
    before, after = dumps
    assert any(before.report[name] != after.report[name] for name in survivors(dumps))
    # Before .NET 8 reflection has its arguments in an array.
    others = {"wrapped", "reflected"} if program.major < 8 else {"wrapped"}
    for dump in dumps:
        assert names_at(dump, exact_roots(dump)) == survivors(dumps) - others


@pytest.mark.needs("names")
def test_a_local_is_named_after_its_method(dumps):
    dump = dumps[0]
    roots = exact_roots(dump)
    for name, method in (("live3", "Live"), ("spinning", "Spinning"), ("in_catch", "Catching")):
        root = roots[dump.report[name]]
        label = f' "{root["thread_name"]}"' if root["thread_name"] else ""
        assert root["name"] == f"local of thread {root['thread']}{label} in Program.{method}"
        listed = by(
            "address",
            coredig(dump, "--json", "-e", f"thread {root['thread']}; stackobjects").rows(
                "stackobjects"
            ),
        )
        assert listed[root["address"]]["exact"]


def invokers_moved_in_a_register(dumps):
    """ClrMD lacks this root on .NET 7. It is one, since the collector has updated the register."""
    before, after = (
        next(each for each in exact_roots(dump).values() if each["name"].endswith("Invoker.Invoke"))
        for dump in dumps
    )
    assert before["address"] != after["address"]
    assert before["type"] == after["type"] == "System.Reflection.MethodInvoker"
    assert before["slot"] is None and after["slot"] is None
    return before, after


@pytest.mark.slow
@pytest.mark.needs("dac")
def test_they_are_clrmds(dumps):
    """After a collection, .NET 9's DAC at times misses handlers' locals that have survived it."""
    major = dumps[0].variant.major
    lacking = invokers_moved_in_a_register(dumps) if major == 7 else [None, None]
    for dump, root in zip(dumps[:1] if major == 9 else dumps, lacking):
        reference = clrmd(dump)
        if root:
            reference["roots"][str(root["thread"])].append([root["address"]])
        check_stack_roots(dump, reference)


@pytest.mark.slow
def test_an_early_patch_release_has_its_kinds_of_frame_elsewhere(tmp_path):
    with Process(publish("App", "8.0.0", form="coreclr"), tmp_path) as process:
        # On its way there the main thread calls into the runtime, where roots are only possible.
        call = Path(f"/proc/{process.pid}/syscall")
        wait_until(lambda: call.read_text().startswith("0 "), "the program to wait in read()")
        dump = process.dump("withheap")
    assert check_stack_roots(dump, clrmd(dump)) == set()


@pytest.mark.slow
@pytest.mark.parametrize("version", [8, 10])
def test_a_running_method_keeps_its_code_loaded(version, tmp_path):
    with Process(publish("Running", version, form="coreclr"), tmp_path) as process:
        dump = process.dump("withheap")
    assert all(dump.report.values())
    assert not names_at(dump, set(column("address", rows(dump, "objects --dead"))))
