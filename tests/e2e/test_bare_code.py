"""Code without call-frame rules, as musl's is, against the source and gdb with the rules."""

import re
import subprocess

import pytest

from ..harness.processors import PROCESSORS
from ..harness.programs import Process, compile_native, crash_native
from ..harness.tools import by, column, coredig, gdb, row, rows

# These are the innermost of each stack's functions that musl exports or the program has.
WAITS = [
    ["pause", "await_signal"],
    ["clock_nanosleep", "nanosleep", "sleep", "await_time"],
    ["pthread_mutex_timedlock", "await_mutex"],
]


@pytest.fixture(scope="module", params=PROCESSORS)
def processor(request):
    return request.param


@pytest.fixture(scope="module")
def on_musl(processor, shared_folder):
    return compile_native(
        "bare.c", shared_folder() / "bare", "musl-gcc", "-O1", processor=processor
    )


def stacks(dump):
    found = {}
    for frame in rows(dump, "stack --all"):
        found.setdefault(frame["thread"], []).append(frame)
    return found


def names(frames):
    return [name for name in column("function", frames) if name]


@pytest.mark.parametrize(
    "how, reason, signal, expected",
    [
        ("assert", "abort", "SIGABRT", ["raise", "abort", "__assert_fail", "compare"]),
        ("handled", "signal", "SIGSEGV", ["raise", "abort", "give_up", "<signal handler called>"]),
        ("free", "signal", "SIGSEGV", []),
    ],
)
def test_musls_stacks_are_whole(on_musl, processor, tmp_path, how, reason, signal, expected):
    dump = crash_native(on_musl, tmp_path, how, processor=processor)
    crash = row(dump, "crash")
    assert (crash["reason"], crash["signal"]) == (reason, signal)
    crashed, *waiting = map(names, stacks(dump).values())
    assert crashed[: len(expected)] == expected
    assert crashed[crashed.index("end") + 1] == "main"
    assert sorted(waiting) == sorted(WAITS)


def test_musls_malloc(on_musl, processor, tmp_path):
    with Process(on_musl, tmp_path, "wait", processor=processor) as process:
        dump = process.dump("kernel")
    found = by("owner", rows(dump, "rss"))
    # A slot is a little larger than its block, and the newest group is not full.
    for owner, size in dump.report.items():
        assert size <= found[owner]["committed"] < size * 1.05
    assert found["unexplained"]["resident"] < 64 << 10


@pytest.mark.parametrize("compiler", ["gcc", "musl-gcc"])
def test_waits_and_stacks_are_told_under_either_library(processor, compiler, tmp_path):
    program = compile_native("bare.c", tmp_path / "bare", compiler, "-O1", processor=processor)
    dump = crash_native(program, tmp_path, "assert", processor=processor)
    main, *others = rows(dump, "threads")
    waits = {each["own_function"]: (each["waits_for"], each["holder"]) for each in others}
    assert waits == {
        "await_signal": ("signal", None),
        "await_time": ("sleep", None),
        "await_mutex": ("native mutex", main["thread"]),
    }
    parts = by("part", rows(dump, 'rss --parts | where owner == "thread stacks"'))
    size = 8 << 20 if compiler == "gcc" else 128 << 10
    for each in others:
        assert size <= parts[f"thread {each['thread']}"]["committed"] <= size + (32 << 10)


@pytest.mark.parametrize("flags", ["-O2", pytest.param("-O0", marks=pytest.mark.exhaustive)])
def test_the_code_shows_what_the_rules_say(processor, flags, tmp_path):
    # The program's rules are then among its debug data.
    flags = [flags, "-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
    program = compile_native("bare.c", tmp_path / "bare", "gcc", *flags, processor=processor)
    dump = crash_native(program, tmp_path, "assert", processor=processor)
    script = "thread apply all frame apply all -q print/x $pc"
    text = gdb(dump, "set backtrace past-main", script)
    module = row(dump, "modules bare")
    start = int(module["address"], 16)

    def own(addresses):
        """gdb may add the C library's tail calls."""
        return [each for each in addresses if 0 <= int(each, 16) - start < module["size"]]

    expected = {
        int(thread): own(dict.fromkeys(re.findall(r"= (0x\w+)", frames)))
        for thread, frames in re.findall(r"LWP (\d+)\)+:\n((?:.+\n)+)", text)
    }
    assert sorted(map(len, expected.values())) == [1, 1, 1, 4]
    objcopy = "aarch64-linux-gnu-objcopy" if processor else "objcopy"
    for removal in ("--strip-debug", "--strip-all"):
        subprocess.run([objcopy, removal, program], check=True)
        assert expected == {
            thread: own(dict.fromkeys(column("address", frames)))
            for thread, frames in stacks(dump).items()
        }


def test_a_stack_that_does_not_fit_its_code_is_partial(on_musl, processor, tmp_path):
    dump = crash_native(on_musl, tmp_path, "assert", processor=processor)
    (caller,) = rows(dump, 'stack | where function == "__assert_fail"')
    # A signature may follow these bytes.
    address = int(caller["address"], 16).to_bytes(6, "little")
    dump.core.write_bytes(dump.core.read_bytes().replace(address, b"\x10" * 6))
    result = coredig(dump, "--json", "-e", "stack", status=3)
    assert names(result.rows("stack")) == ["raise", "abort"]
