"""JFR recordings, against the JDK's own tool and what the program did."""

import gzip
import itertools
import math
import random
import re
import struct
from collections import Counter
from datetime import datetime
from typing import NamedTuple

import pytest

from ..harness import jfr, jfr_writer
from ..harness.java import read_log, type_name
from ..harness.live import wait_until
from ..harness.programs import TIMEOUT
from ..harness.tools import by, column, coredig, failure, row, rows

pytestmark = pytest.mark.slow
exhaustive = pytest.mark.exhaustive
MIB = 1 << 20
PARTIAL = 3

EVERYTHING = {
    "JavaExceptionThrow#enabled": "true",
    "JavaExceptionThrow#throttle": "off",
    "FileWrite#threshold": "0 ms",
    "FileWrite#throttle": "off",
    "ObjectAllocationInNewTLAB#enabled": "true",
    "ObjectAllocationOutsideTLAB#enabled": "true",
    "SafepointEnd#enabled": "true",
    "OldObjectSample#cutoff": "infinity",
    # These are many, large as JSON, and like others.
    "ModuleExport#enabled": "false",
    "PromoteObjectOutsidePLAB#enabled": "false",
    "PromoteObjectInNewPLAB#enabled": "false",
}


class Recording(NamedTuple):
    version: int
    path: object
    report: dict


@pytest.fixture(
    scope="module",
    params=[8, 25, *(pytest.param(each, marks=exhaustive) for each in (11, 17, 21, 27))],
)
def recording(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("jfr")
    return Recording(request.param, *jfr.record(request.param, folder, EVERYTHING))


def counts(path, status=0):
    listed = coredig(path, "--json", "-e", "events", status=status).rows("events")
    return {each["event"]: each["count"] for each in listed if each["count"]}


def profile(path, kind, status=0):
    listed = coredig(path, "--json", "-e", f"profile {kind}", status=status).rows("profile")
    return by("function", listed)


def test_counts_are_those_of_jfr_summary(recording):
    assert counts(recording.path) == jfr.summary(recording.version, recording.path)


def seconds_of(instant):
    return datetime.fromisoformat(re.sub(r"(\.\d{6})\d+", r"\1", instant)).timestamp()


def microseconds_of(span):
    """The JDK has huge spans for none and for ever."""
    parts = re.findall(r"(-?[\d.]+)([HMS])", span)
    seconds = sum(float(number) * {"H": 3600, "M": 60, "S": 1}[unit] for number, unit in parts)
    return seconds * 1e6 if abs(seconds) < 9e9 else None


def class_name(value):
    name = re.sub(r"(\+0x\w+)[./]\d+", r"\1", value["name"]).replace("+0x", "/0x")
    return re.sub(r"\.(?=\d)", "/", type_name(name.replace("/", ".")))


def name_of(value):
    """This is what the docs say that a class, a method, a thread or a loader is shown as."""
    if "osThreadId" in value:
        return value["javaName"] or value["osName"]
    if "package" in value:
        return class_name(value)
    if "descriptor" in value and isinstance(value["type"], dict):
        return f"{class_name(value['type'])}.{value['name']}"
    if set(value) == {"type", "name"}:
        return value["name"] or (value["type"] and class_name(value["type"]))
    return value["name"]


def referrers_of(value):
    while value:
        if value["skip"]:
            yield f"({value['skip']} more)"
        place = f".{value['field']['name']}" if value["field"] else ""
        place = place or (f" at {value['array']['index']}" if value["array"] else "")
        yield class_name(value["object"]["type"]) + place
        value = value["object"]["referrer"]


def flatten(values, prefix=""):
    for name, value in values.items():
        if name == "referrer":
            yield prefix + name, list(referrers_of(value)) or None
        elif isinstance(value, dict) and not {"name", "osName"} & set(value):
            yield from flatten(value, f"{prefix}{name}_")
        else:
            yield prefix + name, name_of(value) if isinstance(value, dict) else value


def is_same_field(name, theirs, ours):
    if f"{name}_us" in ours:
        span, value = microseconds_of(theirs), ours[f"{name}_us"]
        return span == value or None not in (span, value) and abs(span - value) < 0.01
    if name not in ours and f"field_{name}" not in ours:
        nested = [value for key, value in ours.items() if key.startswith(f"{name}_")]
        return theirs is None and set(nested) == {None}
    value = ours.get(f"field_{name}", ours.get(name))
    if isinstance(theirs, str) and re.match(r"[-+]?\d+-\d\d-\d\dT", theirs):
        return (
            value is None
            if theirs[0] in "+-"
            else abs(seconds_of(theirs) - seconds_of(value)) < 2e-6
        )
    if isinstance(theirs, float):
        return math.isclose(theirs, value, rel_tol=1e-6)
    if isinstance(theirs, int) and not isinstance(theirs, bool):
        if value is None:
            return theirs in (-(1 << 31), -(1 << 63), 1 << 63, (1 << 64) - 1)
        # An older JDK prints an unsigned number as signed.
        number = int(value, 16) if isinstance(value, str) else value
        return number == theirs or theirs < 0 and number - theirs in (1 << 32, 1 << 64)
    return value == theirs


def differences(theirs, ours):
    """This gives the names of what the JDK's event and coredig's row disagree on."""
    fields = dict(theirs)
    start, span, trace = (
        fields.pop(each, None) for each in ("startTime", "duration", "stackTrace")
    )
    if abs(seconds_of(start) - seconds_of(ours["time"])) > 2e-6:
        yield "time"
    if span and abs(microseconds_of(span) - ours["duration_us"]) > 1:
        yield "duration"
    owner = next(
        (each for each in ("sampledThread", "eventThread", "thread") if each in fields), None
    )
    thread = fields.pop(owner, None)
    if thread and (thread["osThreadId"], name_of(thread)) != (ours["thread"], ours["thread_name"]):
        yield "thread"
    yield from (name for name, value in flatten(fields) if not is_same_field(name, value, ours))
    frames = [
        (name_of(each["method"]), max(each["lineNumber"], 0))
        for each in (trace["frames"] if trace else [])
    ]
    shown = [re.fullmatch(r"(\S+)(?: \(line (\d+)\))?", each) for each in ours["stack"] or []]
    if frames != [(each[1], int(each[2] or 0)) for each in shown if each]:
        yield "stack"


def test_fields_are_those_of_jfr_print(recording):
    expected = jfr.printed(recording.version, recording.path)
    commands = [word for name in expected for word in ("-e", f"events {name} --stacks")]
    listed = coredig(recording.path, "--json", *commands).rows("events")
    assert len(expected) > 60 and len(expected["shop.Order"]) == 15
    for name, events in expected.items():
        left = sorted((each for each in listed if each["event"] == name), key=lambda it: it["time"])
        assert len(left) == len(events), name
        for event in sorted(events, key=lambda each: seconds_of(each["startTime"])):
            match = next((each for each in left if not any(differences(event, each))), None)
            assert match, (name, list(differences(event, left[0])), left[0])
            left.remove(match)


def test_it_says_which_jvm_it_is_of(recording):
    info = row(recording.path, "info")
    assert (info["format"], info["runtime"], info["collector"]) == ("jfr", "hotspot", "G1")
    assert re.match(r"(1\.)?(\d+)", info["version"])[2] == str(recording.version)
    assert info["pid"] == recording.report["pid"] and info["command_line"].endswith(" Recorded")
    assert row(recording.path, "machine")["memory_limit"] == 96 * MIB
    flag = by("name", rows(recording.path, "settings"))["TieredStopAtLevel"]
    assert (int(flag["value"]), flag["origin"]) == (1, "command line")
    assert "core dump" in failure(recording.path, "-e", "histogram")


def test_allocation_is_counted_once(recording):
    """From JDK 16 on, the recording has all three kinds of event."""
    churned = profile(recording.path, "alloc")["Recorded.churn"]["total"]
    assert churned == pytest.approx(recording.report["churned"], rel=0.1)


def test_what_is_kept_leads_the_survivors(recording):
    survivors = profile(recording.path, "alloc --live")
    assert 8 * MIB < survivors["Recorded.hoard"]["total"] < 24 * MIB
    assert survivors.get("Recorded.churn", {"total": 0})["total"] < 2 * MIB


def test_monitors_and_locks_are_waits_for_locks_but_a_latch_is_not(recording):
    waits = profile(recording.path, "lock --thread at-*")
    assert waits["[monitor]"]["total"] >= 60_000 <= waits["[ReentrantLock]"]["total"]
    assert not profile(recording.path, "lock").keys() & {"[latch]", "[sleep]"}
    assert profile(recording.path, "wall --thread main", (0, PARTIAL))["[latch]"]["total"] > 50_000


def test_each_throw_counts_once_and_at_its_thrower(recording):
    thrown = [each for each in rows(recording.path, "exceptions") if "Recorded$" in each["type"]]
    assert sorted((each["type"], each["count"], each["function"]) for each in thrown) == [
        ("Recorded$Broken", 1, "Recorded.work"),
        *[("Recorded$Refused", 1, "Recorded.work")] * 5,
    ]


@pytest.mark.parametrize(
    "version, collector",
    [
        (21, "G1"),
        *(
            pytest.param(*each, marks=exhaustive)
            for each in [(11, "Parallel"), (17, "Serial"), (17, "Z"), (25, "Z"), (25, "Shenandoah")]
        ),
    ],
)
def test_collections_are_those_of_the_log(tmp_path, version, collector):
    log = tmp_path / "gc.log"
    logging = f"-Xlog:gc,gc+phases:{log}"
    path, _ = jfr.record(version, tmp_path, {}, logging, steps=["churn 300"], collector=collector)
    traced = coredig(path, "--json", "-e", "gctrace").rows("gctrace")
    collections = [each for each in traced if each["index"] is not None]
    logged = read_log(log)
    assert len(collections) >= 3
    assert column("index", collections) == sorted(set(column("index", collections)))
    for each in collections:
        theirs = logged[each["index"]]
        # The log's span begins a little earlier, and a busy machine may come in between.
        assert 0 < each["pause_us"] < 1.5 * theirs.pause_us + 20_000
        if theirs.mebibytes and collector != "Z":
            assert abs(each["after"] / MIB - theirs.mebibytes[1]) <= 1


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """This JVM had allocated much before it was recorded, and has been dumped twice."""
    folder = tmp_path_factory.mktemp("running")
    with jfr.Recorded(21, folder, f"-XX:FlightRecorderOptions:repository={folder}/all") as process:
        process.ask("churn 2000")
        process.jcmd("JFR.start", "settings=profile")
        process.ask("work")
        for name in ("first", "second"):
            process.jcmd("JFR.dump", "name=1", f"filename={folder}/{name}.jfr")
        process.ask("order")
        yield process, folder


def test_a_first_sample_lacks_what_came_before_the_recording(running):
    path = running[1] / "first.jfr"
    weights = column("weight", rows(path, "events ObjectAllocationSample --thread main"))
    assert max(weights) > 2000 * MIB
    # The work is one burst, which the throttle may hold back.
    listed = profile(path, "alloc", (0, PARTIAL)).values()
    total = sum(each["self"] for each in listed if each["kind"] == "type")
    assert 10 * MIB < total < 150 * MIB


def test_old_objects_are_those_of_the_last_dump(running):
    first, second = (running[1] / f"{name}.jfr" for name in ("first", "second"))
    assert counts(second)["jdk.OldObjectSample"] > 1.5 * counts(first)["jdk.OldObjectSample"]
    times = column("time", rows(second, "events OldObjectSample"))
    shown = coredig(second, "-e", "profile alloc --live")
    assert f"{times.count(max(times))} samples" in shown.out + shown.err


def test_a_repository_is_read_with_its_unfinished_chunk(running):
    base = running[1] / "all"
    (repository,) = base.iterdir()
    wait_until(lambda: counts(repository, PARTIAL)["shop.Order"] == 30, "a flush")
    assert counts(base, PARTIAL)["shop.Order"] == 30
    newest = max(repository.iterdir())
    assert counts(newest, PARTIAL)["shop.Order"] == 15
    assert "not finished" in coredig(newest, "-e", "events", status=PARTIAL).err


def test_a_folder_of_dumps_counts_each_chunk_once(running, tmp_path):
    for name in ("first.jfr", "second.jfr"):
        (tmp_path / name).symlink_to(running[1] / name)
    assert counts(tmp_path) == counts(running[1] / "second.jfr")


def test_a_folder_of_several_processes_is_refused(running, recording, tmp_path):
    (tmp_path / "one.jfr").symlink_to(running[1] / "first.jfr")
    (tmp_path / "other.jfr").symlink_to(recording.path)
    assert "several processes" in failure(tmp_path, "-e", "events", status=(1, 2))


def test_a_cut_off_recording_gives_what_it_has(running, tmp_path):
    whole = (running[1] / "second.jfr").read_bytes()
    first = counts(running[1] / "first.jfr")
    end = (running[1] / "first.jfr").stat().st_size
    path = tmp_path / "cut.jfr"
    for size in (end + 30, end + 100, (end + len(whole)) // 2, len(whole) - 1):
        path.write_bytes(whole[:size])
        found = counts(path, PARTIAL)
        assert all(found[name] >= count for name, count in first.items())
    assert found == counts(running[1] / "second.jfr")
    assert "cut off" in coredig(path, "-e", "profile alloc", status=PARTIAL).err
    path.write_bytes(whole[:200])
    assert "none of this JFR recording" in failure(path, "-e", "events", status=2)


def test_it_may_be_compressed(running, tmp_path):
    path = running[1] / "second.jfr"
    (tmp_path / "packed").write_bytes(gzip.compress(path.read_bytes(), 1))
    assert counts(tmp_path / "packed") == counts(path)


def test_seeded_damage_is_survived(running, tmp_path):
    whole = (running[1] / "first.jfr").read_bytes()
    commands = ["events", "events * --stacks | count", "profile alloc", "diagnose", "settings"]
    for seed in range(8):
        chance, damaged = random.Random(seed), bytearray(whole)
        for _ in range(1 << seed):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        (tmp_path / "damaged").write_bytes(damaged)
        coredig(
            tmp_path / "damaged", stdin="\n".join(commands), status=(0, 1, 2, 3), errors="replace"
        )


@exhaustive
@pytest.mark.parametrize("version", [8, 11, 17, 25])
def test_a_crash_leaves_a_recording(tmp_path, version):
    options = ["-XX:StartFlightRecording=settings=profile"]
    options += ["-XX:-CreateCoredumpOnCrash"] if version > 8 else []
    with jfr.Recorded(version, tmp_path, *options, prefix=["prlimit", "--core=0"]) as process:
        process.ask("order")
        process.send("crash")
        process.child.wait(TIMEOUT)
    path = process.folder / f"hs_err_pid{process.pid}.jfr"
    # From JDK 14 on, a class that was first used since the last flush is never described.
    expected = jfr.summary(version, path)
    described = {name: count for name, count in expected.items() if "." in name}
    assert counts(path, 0 if "shop.Order" in described else PARTIAL) == described
    assert "jdk.JVMInformation" in described


@exhaustive
def test_samples_of_cpu_time_stand_in_for_the_others(tmp_path):
    changes = {"CPUTimeSample#enabled": "true", "CPUTimeSample#throttle": "10ms"}
    path, _ = jfr.record(25, tmp_path, changes)
    found = counts(path)
    assert found["jdk.ExecutionSample"] > 5
    shown = coredig(path, "-e", "profile cpu", status=(0, PARTIAL))
    samples = found["jdk.CPUTimeSample"] + found.get("jdk.CPUTimeSamplesLost", 0)
    assert f"{samples} samples" in shown.out + shown.err


def written(tmp_path, contents):
    (tmp_path / "written.jfr").write_bytes(bytes(contents))
    return tmp_path / "written.jfr"


@pytest.mark.parametrize(
    "version, words", [((0, 9), "Oracle"), ((1, 0), "Oracle"), ((3, 0), "3.0")]
)
def test_another_format_is_refused_by_name(tmp_path, version, words):
    path = written(tmp_path, b"FLR\0" + struct.pack(">HH", *version) + bytes(100))
    assert words in failure(path, "-e", "info", status=2)


def test_lost_events_make_a_result_partial(tmp_path):
    chunk = jfr_writer.Chunk()
    chunk.add("jdk.DataLoss", 1, 4096, 4096)
    assert "dropped" in coredig(written(tmp_path, chunk), "-e", "events", status=PARTIAL).err


def test_what_was_not_recorded_names_its_setting(tmp_path):
    assert "jdk.JavaMonitorEnter#enabled" in failure(
        written(tmp_path, jfr_writer.Chunk()), "-e", "profile lock"
    )


def test_too_many_fields_are_refused(tmp_path):
    wide = {"shop.Wide": " ".join(f"f{number}:int" for number in range(5000))}
    assert "limit" in failure(written(tmp_path, jfr_writer.Chunk(wide)), "-e", "events", status=2)


def test_async_profilers_samples_have_their_weights_and_frames(tmp_path):
    path = written(tmp_path, jfr_writer.profiled(interval="0", wall="200000000"))
    cpu = profile(path, "cpu")
    assert [
        (name, cpu[name]["total"], cpu[name]["kind"]) for name in ("write", "shop.Till.count")
    ] == [
        ("write", 3, "native"),
        ("shop.Till.count", 3, "managed"),
    ]
    assert profile(path, "wall")["shop.Till.count"]["total"] == 41 * 200_000
    assert profile(path, "alloc")["shop.Order[]"]["total"] == 6000
    assert profile(path, "alloc --live")["shop.Order[]"]["total"] == 1000
    assert "--lock" in failure(path, "-e", "profile lock")


def test_async_profilers_samples_of_a_counter_are_no_time(tmp_path):
    path = written(tmp_path, jfr_writer.profiled("cache-misses"))
    assert "-e cpu" in failure(path, "-e", "profile cpu")


SECOND = 10**9
THROTTLED = {
    **jfr_writer.EVENTS,
    "jdk.ObjectAllocationSample": f"{jfr_writer.COMMON} objectClass:*java.lang.Class weight:long",
    "jdk.ThreadAllocationStatistics": "startTime:long@ticks allocated:long "
    "thread:*java.lang.Thread",
    "jdk.SocketRead": f"{jfr_writer.COMMON} duration:long@span host:java.lang.String port:int",
}


def sampled(tmp_path, samples, counted):
    """Each sample is a method and its MiB. The thread had allocated 500 MiB before."""
    chunk = jfr_writer.Chunk(THROTTLED)
    chunk.set("jdk.ObjectAllocationSample", enabled="true", throttle="150/s")
    thread, kind = chunk.constant("java.lang.Thread", "main", 7, "main", 1), chunk.java_class("[B")
    stacks = {name: chunk.stack(("Shop", name, "()V")) for name, _ in samples}
    for tick, size in ((1, 500), (9 * SECOND, 500 + counted)):
        chunk.add("jdk.ThreadAllocationStatistics", tick, size * MIB, thread)
    for tick, (name, size) in enumerate(samples, 2):
        weight = (size + (500 if tick == 2 else 0)) * MIB
        chunk.add("jdk.ObjectAllocationSample", tick, thread, stacks[name], kind, weight)
    return written(tmp_path, chunk)


def test_a_burst_that_goes_to_other_code_makes_a_profile_partial(tmp_path):
    start = [("burst", 1)] * 20
    path = sampled(tmp_path, [*start, ("burst", 80), ("idle", 1)], 101)
    assert profile(path, "alloc")["Shop.burst"]["total"] == 100 * MIB
    path = sampled(tmp_path, [*start, ("idle", 80)], 100)
    assert "80% may belong to other" in coredig(path, "-e", "profile alloc", status=PARTIAL).err


def test_what_came_after_the_last_sample_is_unaccounted_for(tmp_path):
    path = sampled(tmp_path, [("burst", 1)] * 20, 100)
    for kind in ("alloc", "alloc --thread main"):
        assert profile(path, kind, PARTIAL)["[unaccounted]"]["total"] == 80 * MIB


def test_samples_are_added_up_by_thread_stack_and_type(tmp_path):
    """They are of more kinds than the reader adds up at once, and each kind comes twice."""
    chunk = jfr_writer.Chunk(THROTTLED)
    chunk.set("jdk.ObjectAllocationSample", enabled="true", throttle="off")
    threads = [chunk.constant("java.lang.Thread", f"t{n}", n, f"t{n}", n) for n in range(1, 34)]
    kinds = [chunk.java_class(f"Kind{n}") for n in range(4)]
    stacks = [chunk.stack(("Shop", f"make{n}", "()V")) for n in range(256)]
    expected, count = Counter(), 0
    for thread in threads:
        chunk.add("jdk.ThreadAllocationStatistics", 1, 0, thread)
    for (who, thread), (where, stack), _, (what, kind) in itertools.product(
        enumerate(threads, 1), enumerate(stacks), range(2), enumerate(kinds)
    ):
        count += 1
        chunk.add("jdk.ObjectAllocationSample", 1 + count, thread, stack, kind, count % 997 + 1)
        for name in (f'thread {who} "t{who}"', f"Shop.make{where}", f"Kind{what}"):
            expected[name] += count % 997 + 1
    path = written(tmp_path, chunk)
    found = profile(path, "alloc --threads")
    assert {name: each["total"] for name, each in found.items()} == expected
    shown = coredig(path, "-e", "profile alloc")
    assert f"{count} samples" in (shown.out + shown.err).replace(",", "")


def reads(tmp_path, peers, throttle="off", reader=("Shop", "read", "()V")):
    """Each peer has a thread, and all of those wait for the same second."""
    chunk = jfr_writer.Chunk(THROTTLED)
    chunk.set("jdk.SocketRead", enabled="true", throttle=throttle)
    stack = chunk.stack(reader, ("Shop", "call", "()V"))
    for number, port in enumerate(peers, 1):
        thread = chunk.constant("java.lang.Thread", "worker", number, "worker", number)
        chunk.add("jdk.SocketRead", SECOND, thread, stack, SECOND, "stock", port)
    return written(tmp_path, chunk)


def test_a_throttle_that_was_reached_makes_a_result_partial(tmp_path):
    assert profile(reads(tmp_path, [80] * 19, "100/s"), "io")["Shop.call"]["total"] == 19 * 10**6
    result = coredig(reads(tmp_path, [80] * 20, "100/s"), "-e", "profile io", status=PARTIAL)
    assert "jdk.SocketRead#throttle=off" in result.err


def test_a_high_port_that_threads_share_is_a_service(tmp_path):
    assert "slow_io" in column("finding", rows(reads(tmp_path, [50052, 50052]), "diagnose"))
    result = coredig(reads(tmp_path, [50052, 50054]), "-e", "diagnose")
    assert "slow_io" not in result.out and "were not judged" in result.out + result.err


def test_a_high_port_that_a_client_library_reads_from_is_a_service(tmp_path):
    client = ("sun/net/www/http/HttpClient", "parseHTTPHeader", "()V")
    assert (
        column("finding", rows(reads(tmp_path, [50052], reader=client), "diagnose")).count(
            "slow_io"
        )
        == 1
    )
    assert "slow_io" not in column("finding", rows(reads(tmp_path, [50052]), "diagnose"))


def test_an_old_jdks_unfinished_header_is_not_believed(tmp_path):
    chunk = jfr_writer.Chunk()
    chunk.set("jdk.ExecutionSample", enabled="true")
    whole = bytes(chunk)
    (tmp_path / "first.jfr").write_bytes(whole)
    (tmp_path / "next.part").write_bytes(whole[:8] + b"\x87" * 48 + whole[56:68] + chunk.events[0])
    assert counts(tmp_path, PARTIAL) == {"jdk.ActiveSetting": 2}
    said = coredig(tmp_path, "-e", "events", status=PARTIAL).err
    assert "not finished" in said and "skipped" not in said
