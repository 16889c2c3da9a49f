"""Compares what coredig and TraceEvent read from a nettrace file, and makes up files of version 6,
which no runtime here writes."""

import json
import math
import re
import struct
import subprocess
from collections import defaultdict
from datetime import datetime, timedelta

from .cache import ask_script
from .programs import TIMEOUT, Process, publish, use_the_sdks_runtime
from .tools import coredig

RUNTIME = "Microsoft-Windows-DotNETRuntime"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"

# TraceEvent works these out from other fields or events.
DERIVED = {
    "GC/HeapStats": {"TotalHeapSize", "TotalPromoted", "Depth"},
    "GC/PerHeapHistory": {"CompactMechanisms", "ExpandMechanisms", "MemoryPressure"},
    "GC/FinalizeObject": {"TypeName"},
}
# It also splits a method's flags in two, and a path.
SPLIT = {"OptimizationTier", "MethodFlags", "ModuleILFileName"}

# It looks into one kind of dynamic event, and does not know two others. Their counts are compared.
RENAMED = {
    "GC/CommittedUsage": "GC/DynamicTraceEvent",
    "EventID(200)": "GC/IncreaseMemoryPressure",
    "EventID(201)": "GC/DecreaseMemoryPressure",
}


def dotnet_trace():
    use_the_sdks_runtime()
    return ask_script("dotnet-tool", "dotnet-trace")


def trace_event(path, *mode):
    reader = publish("TraceReader", form="shared")
    text = subprocess.check_output([reader, path, *mode], text=True, timeout=TIMEOUT)
    return [json.loads(line) for line in text.splitlines()]


def their_name(event):
    if event["provider"].startswith((RUNTIME, SAMPLER)):
        return RENAMED.get(event["name"], event["name"])
    return event["provider"] + "/" + re.sub(r"/(Start|Stop)$|/\d+$", r"\1", event["name"])


def flattened(fields, path=""):
    for name, value in fields.items():
        inner = "_".join(filter(None, (path, name)))
        yield from flattened(value, inner) if isinstance(value, dict) else [(inner, value)]


def as_time(text):
    whole, _, fraction = text.rstrip("Z").partition(".")
    return datetime.fromisoformat(whole) + timedelta(seconds=float("0." + fraction + "0"))


def as_line(element):
    if isinstance(element, dict):
        return ", ".join(f"{name}={as_line(value)}" for name, value in element.items())
    return str(element).lower() if isinstance(element, bool) else str(element)


def is_same(ours, theirs):
    if isinstance(theirs, list):
        return list(ours or []) == list(map(as_line, theirs))
    if isinstance(theirs, str) and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", theirs):
        return as_time(ours) == as_time(theirs)
    if isinstance(theirs, str):
        return ours == theirs or (theirs in ("NaN", "Infinity", "-Infinity") and ours is None)
    ours = int(ours, 16) if isinstance(ours, str) else ours
    if isinstance(ours, float) or isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-7)
    # TraceEvent gives most unsigned numbers as signed ones.
    return ours == theirs or (theirs < 0 and ours - theirs in (2**16, 2**32, 2**64))


def compare_with_trace_event(path, misread=()):
    """Returns how many fields were compared. Of the misread events, only the counts are."""
    *events, end = trace_event(path)
    assert end == {"lost": 0}
    theirs, ours = defaultdict(list), defaultdict(list)
    for event in events:
        theirs[their_name(event), event["thread"]].append(event)
    counts = {row["event"]: row["count"] for row in coredig(path, "--json", "-e", "events").rows()}
    commands = ";".join(f"events '{name}'" for name in counts)
    for row in coredig(path, "--json", "-e", commands, status=(0, 3)).rows("events"):
        ours[row["event"], row["thread"] or 0].append(row)
    assert sum(counts.values()) == len(events)
    assert {key: len(ours[key]) for key in ours} == {key: len(theirs[key]) for key in theirs}
    compared, misread = 0, {*misread, *RENAMED.values()}
    for key in theirs:
        for row, event in zip(ours[key], theirs[key] if key[0] not in misread else []):
            assert abs(as_time(row["time"]) - as_time(event["time"])) < timedelta(microseconds=3)
            for name, value in flattened(event["fields"]):
                # It gives 0 for what the event's version lacks.
                if (
                    name in DERIVED.get(key[0], SPLIT)
                    or value is None
                    or (row.get(name) is None and not value)
                ):
                    continue
                assert is_same(row[name], value), (key, name, row[name], value)
                compared += 1
    return compared


def varint(number):
    return bytes([number]) if number < 128 else bytes([number % 128 + 128]) + varint(number // 128)


def string(text):
    return varint(len(text.encode())) + text.encode()


def wide(text):
    return (text + "\0").encode("utf-16le")


def sized(contents):
    return struct.pack("<H", len(contents)) + contents


def fields(**types):
    listed = (sized(string(name) + bytes(code)) for name, code in types.items())
    return struct.pack("<H", len(types)) + b"".join(listed)


def block(kind, contents):
    return struct.pack("<I", kind << 24 | len(contents)) + contents


def type_row(key, provider, number, name, described, version):
    details = bytes([8, 4, 3, *bytes(8), 9, version])
    return sized(
        varint(key) + string(provider) + varint(number) + string(name) + described + sized(details)
    )


def thread_row(index, name, pid, thread):
    return sized(
        varint(index) + b"\1" + string(name) + b"\2" + varint(pid) + b"\3" + varint(thread)
    )


def events_block(events, is_compressed):
    """An event is its type, number, thread, stack, ticks and payload."""
    ticks = [event[4] for event in events]
    contents = struct.pack("<HHQQ", 20, is_compressed, min(ticks), max(ticks))
    number_before = ticks_before = 0
    for key, number, thread, stack, time, payload in events:
        if is_compressed:
            skipped, later = (number - number_before - 1) % 2**32, (time - ticks_before) % 2**64
            numbers = (key, skipped, thread, 0, thread, stack, later, 1, len(payload))
            contents += b"\x9f" + b"".join(map(varint, numbers)) + payload
        else:
            numbers = (key, number, thread, thread, 0, stack, time, 0, len(payload))
            contents += struct.pack("<IIIQQIIQII", 48 + len(payload), *numbers) + payload
        number_before, ticks_before = number, time
    return block(2, contents)


def method(start, name):
    names = wide("Shop.Cart`1[System.Int32]") + wide(name) + wide("void  ()")
    return struct.pack("<QQQIII", 1, 2, start, 0x100, 0, 0) + names + bytes(2)


def version_6(lost=0, other_pid=42):
    """It begins at noon, with a clock of microseconds. Two methods have one address in turn."""
    start = struct.pack("<8HQQII", 2025, 3, 6, 1, 12, 0, 0, 0, 1000, 10**6, 8, 2)
    details = map(string, ("ProcessId", "42", "HardwareThreadCount", "6"))
    place = bytes([1]) + fields(Town=[18], Far=[26])
    described = fields(
        Debt=[20], Size=[21], Code=[22, 23, 3, 0], Tags=[24, 8], Note=[25, 23], Stops=[19, *place]
    )
    order = varint(599) + varint(2**40) + b"abc" + struct.pack("<HHHH", 18, 4, 0, 0)
    order += struct.pack("<H", 1) + wide("Bern") + b"\1"
    order = order[:15] + struct.pack("<HH", len(order) + 4, 2) + order[19:]
    order = order[:11] + struct.pack("<H", len(order) - 15) + order[13:] + b"\7\0\10\0ok"
    thrown = wide("Shop.Refused") + wide("no") + bytes(16)
    types = [
        type_row(1, "Shop", 5, "Order", described, 0),
        type_row(2, RUNTIME, 80, "", fields(), 1),
        type_row(3, RUNTIME, 144, "", fields(), 1),
        type_row(4, RUNTIME + "Rundown", 144, "", fields(), 1),
        type_row(5, RUNTIME + "Rundown", 146, "", fields(), 1),
    ]
    stacks = block(5, struct.pack("<IIIQ", 1, 1, 8, 0x5010))
    labels = block(8, struct.pack("<IIBQ", 1, 1, 0x84, 77))
    first = [(1, 1, 1, 0, 2000, order), (2, 2, 1, 1, 4000, thrown)]
    second = [
        (3, 3, 1, 0, 6000, method(0x5000, "Early")),
        (2, 4, 1, 1, 7000, thrown),
        (4, 5, 1, 0, 8000, method(0x5000, "Late")),
        (5, 6, 1, 0, 8001, bytes(2)),
    ]
    return b"".join(
        [
            b"Nettrace" + struct.pack("<III", 0, 6, 1),
            block(1, start + b"".join(details)),
            block(3, sized(b"") + b"".join(types)),
            block(6, thread_row(1, "main", 42, 100) + thread_row(2, "worker", other_pid, 101)),
            block(99, b"of a later version"),
            stacks + labels + events_block(first, True),
            events_block([(2, 1, 2, 1, 3000, thrown)], True),
            block(4, struct.pack("<QII", 5000, 0, 1) + varint(1) + varint(2)),
            block(7, varint(2) + varint(1 + lost)),
            stacks + events_block(second, False),
            block(0, b""),
        ]
    )


def seeds(folder):
    """For the fuzzer: a made-up file, and the beginnings of real ones, short enough to be quick."""
    found = [version_6()]
    with Process(publish("Recorded", form="coreclr"), folder) as process:
        for settings in (
            "default,Shop-Orders:,Shop-Parcels:",
            "profile",
            f"{RUNTIME}:80000400001:4",
        ):
            path = folder / f"{len(found)}.nettrace"
            coredig("-p", process.pid, "-e", f"record start --settings {settings}")
            process.ask("work")
            coredig("-p", process.pid, "-e", f"record dump {path}; record stop")
            found.append(path.read_bytes()[: 48 << 10])
    return found
