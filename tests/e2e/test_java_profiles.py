"""Profiles of Java, against programs whose calls and shares are known, and against JFR."""

import re
from collections import Counter

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT
from ..harness.sources import exhaustive
from ..harness.tools import column, coredig
from ..harness.views import compile_servers

pytestmark = pytest.mark.slow

SOURCES = ROOT / "tests/programs/java"
SHARES = {"most": 60, "some": 30, "least": 10}
EXACT = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
BROKEN = "[broken stack]"
NEWEST = Jvm(25, "G1")
LEVELS = [f"Hot$Chain.{name}" for name in ("run", "first", "second", "third", "fourth")]
CHORES = {"sha256": "hash", "AESCrypt": "encrypt", "CRC32": "check", "itable": "dispatch"}


def over(*others):
    """The newest JVM is in every run of the slow tests, and the others are in the full matrix."""
    jvms = [pytest.param(NEWEST), *exhaustive(*others)]
    return pytest.mark.parametrize("jvm", jvms, ids=str)


def directives(*commands):
    return [f"-XX:CompileCommand={each}" for each in ("quiet", *commands)]


def start(jvm, folder, way, *options):
    return JavaProcess(jvm, folder, "Hot", way, options=options)


def sample(process, command, status=(0, 3)):
    """The weight of each stack, without the kernel's frames, and what coredig printed."""
    output = process.folder / "profile.folded"
    result = coredig("-p", process.pid, "-e", f"{command} --output {output}", status=status)
    stacks = Counter()
    for line in output.read_text().splitlines():
        frames, weight = line.rsplit(" ", 1)
        stacks[tuple(frames.split(";[kernel]")[0].split(";"))] += int(weight)
    output.unlink()
    return stacks, result


def weight_of(stacks, *frames):
    return sum(weight for stack, weight in stacks.items() if set(frames) <= set(stack))


def check_shares(stacks, prefix, shares=SHARES):
    weights = {name: weight_of(stacks, prefix + name) for name in shares}
    found = {name: 100 * weight / sum(weights.values()) for name, weight in weights.items()}
    assert found == pytest.approx(shares, abs=3)


def check_few_are_broken(stacks):
    assert weight_of(stacks, BROKEN) < sum(stacks.values()) / 100


def sample_waits(process, kind):
    """The stacks of enough samples for shares within 3 points, and the seconds that those took."""
    stacks, samples, seconds = Counter(), 0, 0
    while samples < 2000:
        more, result = sample(process, f"profile {kind} --duration 2")
        summary = re.search(r"([\d,]+) samples of \w+ in ([\d.]+) s;", result.out + result.err)
        stacks += more
        samples += int(summary[1].replace(",", ""))
        seconds += float(summary[2])
    return stacks, seconds


def sample_at_least(process, frame, count, *options):
    """A busy machine gives the program less time, so this goes on until it has enough."""
    stacks = Counter()
    for _ in range(60):
        stacks += sample(
            process, f"profile cpu --duration 1.5 --frequency 1999 {' '.join(options)}"
        )[0]
        if weight_of(stacks, frame) >= count:
            return stacks
    raise AssertionError(f"too few samples have {frame}")


@over(Jvm(17, "G1"), Jvm(21, "Parallel"), Jvm(25, "Z"), Jvm(21, "G1", ("-XX:TieredStopAtLevel=3",)))
def test_every_stack_through_stubs_and_adapters_is_a_true_one(jvm, tmp_path):
    mixed = directives("exclude,Hot$Chain::second", "dontinline,Hot$Chain::third")
    with start(jvm, tmp_path, "chain", *EXACT, *mixed) as process:
        stacks = sample_at_least(process, "Hot.run", 3000, "--thread hot")
    check_few_are_broken(stacks)
    leaves = set()
    for stack in stacks:
        if stack[0] in (BROKEN, "[unaccounted]", "[kernel]"):
            continue
        own = [frame for frame in stack if frame.startswith("Hot$Chain.")]
        assert "Hot.run" in stack and own[: len(LEVELS)] == LEVELS[: len(own)], stack
        assert "[generated code]" not in stack
        leaves.add(stack[-1])
        for stub, chore in CHORES.items():
            assert stub not in stack[-1] or f"Hot$Chain.{chore}" in stack, stack
    # The first compiler has none of the others.
    named = ["CRC32", "itable", "arraycopy", "I2C/C2I", *([] if jvm.flags else ["sha256"])]
    assert [name for name in named if not any(name in leaf for leaf in leaves)] == []


@pytest.mark.exhaustive
@over(Jvm(17, "G1"))
def test_inlined_methods_have_their_shares_and_lines(jvm, tmp_path):
    inlined = directives("inline,Hot$Shares::*", "BackgroundCompilation,Hot$Shares::*,false")
    with start(jvm, tmp_path, "shares", *EXACT, *inlined, "-XX:-TieredCompilation") as process:
        stacks = sample_at_least(process, "Hot$Shares.run", 3000)
        brief = ("-p", process.pid, "--json", "--debug-dir", SOURCES)
        brief += ("-e", "profile cpu --duration 0.3 --frequency 999")
        code = coredig(*brief, "-e", "annotate Hot$Shares.run", status=(0, 3)).rows("annotate")
        refusal = coredig(*brief, "-e", "annotate Hot$Shares.most", status=1).err
        top = coredig("-p", process.pid, "--json", "-e", "stack --thread hot").rows()
    check_shares(stacks, "Hot$Shares.")
    assert weight_of(stacks, "Hot$Shares.work") > 0.95 * weight_of(stacks, "Hot$Shares.run")
    in_loop = [each for each in code if re.search("value >> 7|i < steps", each["text"] or "")]
    assert sum(column("percent", in_loop)) > 90
    assert set(column("inlined", in_loop)) == {"Hot$Shares.work"}
    assert "inlined" in refusal and "`annotate Hot$Shares.run`" in refusal
    assert "Hot$Shares.run" in column("function", top)


@pytest.mark.exhaustive
def test_guesses_at_inlined_methods_are_called_that(tmp_path):
    with start(NEWEST, tmp_path, "shares") as process:
        _, result = sample(process, "profile cpu --duration 1")
    assert "-XX:+DebugNonSafepoints" in result.out + result.err


@pytest.mark.exhaustive
def test_a_method_that_is_only_interpreted_cannot_be_annotated(tmp_path):
    with start(NEWEST, tmp_path, "shares", *directives("exclude,Hot$Shares::work")) as process:
        commands = "profile cpu --duration 1; annotate Hot$Shares.work"
        assert "only in the interpreter" in coredig("-p", process.pid, "-e", commands, status=1).err


@pytest.mark.exhaustive
@over(Jvm(21, "G1"))
def test_resumed_virtual_threads_keep_their_callers(jvm, tmp_path):
    with start(jvm, tmp_path, "resumed", "-Djdk.virtualThreadScheduler.parallelism=1") as process:
        stacks = sample_at_least(process, "Hot$Resumed.work", 3000)
    check_shares(stacks, "Hot$Resumed.")
    working = [stack for stack in stacks if "Hot$Resumed.work" in stack and stack[0] != BROKEN]
    assert {stack.count("Hot$Resumed.step") for stack in working} == {11}
    assert all("java.lang.VirtualThread.run" in stack for stack in working)
    # Each of these short profiles must first see each thread's callers a few times, which on a
    # busy machine takes a good part of its samples.
    assert weight_of(stacks, BROKEN) < weight_of(stacks, "Hot$Resumed.work") / 2


@pytest.mark.exhaustive
def test_callers_that_keep_changing_are_not_guessed(tmp_path):
    with start(NEWEST, tmp_path, "fickle", *directives("exclude,Hot$Fickle::*")) as process:
        stacks = sample_at_least(process, "Hot$Fickle.work", 2000)
    # Half of all guesses would be wrong. The first few sightings may agree by chance.
    wrong = weight_of(stacks, "Hot$Fickle.callsLeft", "Hot$Fickle.right")
    wrong += weight_of(stacks, "Hot$Fickle.callsRight", "Hot$Fickle.left")
    assert wrong < weight_of(stacks, "Hot$Fickle.work") / 20
    assert all(
        stack[0] == BROKEN or "Hot$Fickle.run" in stack
        for stack in stacks
        if "Hot$Fickle.work" in stack
    )


@over(Jvm(21, "Parallel"), Jvm(25, "Serial"))
def test_waits_of_virtual_threads(jvm, tmp_path):
    with start(jvm, tmp_path, "parked") as process:
        wall, seconds = sample_waits(process, "wall")
        locks, _ = sample_waits(process, "lock")
    check_shares(wall, "Hot$Parked.")
    assert weight_of(wall, "Hot$Parked.some") == pytest.approx(300 * seconds * 1e6, rel=0.15)
    check_shares(locks, "Hot$Parked.", {"most": 0, "some": 75, "least": 25})
    kind = "[monitor]" if jvm.version >= 24 else "[Semaphore]"
    for frames in ("Hot$Parked.some", "[ReentrantLock]"), ("Hot$Parked.least", kind):
        assert weight_of(locks, *frames) == weight_of(locks, frames[0])


@pytest.mark.exhaustive
def test_virtual_threads_that_cannot_be_listed_make_waits_partial(tmp_path):
    with start(Jvm(21, "G1"), tmp_path, "parked", "-Djdk.trackAllThreads=false") as process:
        stacks, result = sample(process, "profile wall --duration 1", status=3)
    assert "-Djdk.trackAllThreads=true" in result.err
    assert weight_of(stacks, "Hot$Parked.some") and not weight_of(stacks, "Hot$Parked.least")


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", [17, 21, 25])
def test_busy_servers_agree_with_the_flight_recorder(version, tmp_path, shared_folder):
    path = compile_servers(shared_folder())
    with JavaProcess(
        Jvm(version, "G1"), tmp_path, "Views.Load", class_path=path, options=EXACT
    ) as process:
        process.read_report()
        process.ask("record")
        stacks, _ = sample(process, "profile cpu --duration 15 --frequency 999")
        theirs = Counter(process.ask("report"))
    check_few_are_broken(stacks)
    # The recorder samples only threads that run Java, and charges a stub's time to its caller.
    ours = Counter()
    for stack, weight in stacks.items():
        methods = [
            frame for frame in stack[-2:] if re.match(r"(java|jdk|sun|org|Views)\w*\.", frame)
        ]
        if methods and not re.search("::|^Java_|^JVM_", stack[-1]):
            ours[methods[-1]] += weight
    # It drops the samples that it cannot walk, and so has too few in some intrinsics. So the two
    # lists are compared, and the shares only in sum.
    our_top, their_top = ([name for name, _ in each.most_common(10)] for each in (ours, theirs))
    assert sum(name in dict(theirs.most_common(20)) for name in our_top) >= 7, (our_top, their_top)
    assert sum(name in dict(ours.most_common(20)) for name in their_top) >= 7, (our_top, their_top)
    for top in (our_top, their_top):
        found, expected = (
            sum(each[name] for name in top) / each.total() for each in (ours, theirs)
        )
        assert found == pytest.approx(expected, abs=0.15)
