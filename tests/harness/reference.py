"""ClrMD and dotnet-dump, the references on CoreCLR. Both read a dump through its runtime's DAC."""

import bisect
import json
import re
import subprocess
from pathlib import Path

from . import windows
from .guest import guest_named
from .programs import TIMEOUT, dotnet_dump, publish
from .tools import by, column, row, rows

HANDLE_NAMES = {
    "WeakShort": "weak handle",
    "WeakLong": "long weak handle",
    "Strong": "strong handle",
    "Pinned": "pinned handle",
    "Dependent": "dependent handle",
    "AsyncPinned": "async pinned handle",
    "RefCounted": "reference-counted handle",
    "10": "weak interior handle",
}

# These are the types that the program Loader makes at run time.
EMITTED = {name: name for name in ("Lasting.Row", "Passing.Row")}

KEEPERS = {"System.Reflection.LoaderAllocator", "System.Reflection.Emit.DynamicResolver"}

# The DAC reads one handle table for each heap in use, and the runtime has one for each processor.
EVERY_HEAP_IN_USE = {"DOTNET_GCDynamicAdaptationMode": "0"}


def runtime_folder(dump):
    return Path(row(dump, "modules libcoreclr")["path"]).parent


def clrmd_command(dump):
    reader = publish("Reference", form="shared")
    return [reader, dump.core, runtime_folder(dump) / "libmscordaccore.so"]


def clrmd(dump):
    if dump.executable.suffix == ".exe":
        reader = publish("Reference", form="windows_coreclr")
        files = (dump.core, dump.executable.parent / "mscordaccore.dll")
        return json.loads(
            windows.run(reader, *map(windows.windows_path, files), timeout=5 * TIMEOUT)
        )
    if guest := guest_named(dump.processor):
        # The DAC runs only on its runtime's own processor.
        reader = publish("Reference", form="coreclr", processor=dump.processor)
        dac = runtime_folder(dump) / "libmscordaccore.so"
        return json.loads(guest.run(reader, dump.core, dac, check=True).stdout)
    return json.loads(subprocess.check_output(clrmd_command(dump), timeout=5 * TIMEOUT))


def sos_command(dump, command):
    """With no symbol server, so that the DAC is the one beside the runtime."""
    steps = ["setsymbolserver -disable", f"setclrpath {runtime_folder(dump)}", command, "exit"]
    return [dotnet_dump(), "analyze", dump.core, *(word for s in steps for word in ("-c", s))]


def sos_histogram(dump):
    """By MethodTable: the count and the bytes, without padding."""
    text = subprocess.check_output(sos_command(dump, "dumpheap -stat"), text=True, timeout=TIMEOUT)
    found = re.findall(r"^([0-9a-f]{12,16}) +([\d,]+) +[\d,]+ (.*)$", text, re.M)
    return {
        hex(int(table, 16)): int(count.replace(",", ""))
        for table, count, name in found
        if name.strip() != "Free"
    }


def check_objects(dump, reference):
    ours = {each["address"]: (each["type"], each["size"]) for each in rows(dump, "objects")}
    # ClrMD leaves out the padding to a multiple of 8.
    # It also takes an array with a lower bound, which Type.ToString calls T[*], for a generic type.
    # On Windows it has no name for a type that was made at run time, whose size is still compared.
    theirs = {
        address: ((name or EMITTED[ours[address][0]]).replace("<*>", "[*]"), (size + 7) // 8 * 8)
        for address, name, size in reference["objects"]
    }
    assert len(theirs) > 100 and ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    different = {(ours[each], theirs[each]) for each in ours if ours[each] != theirs[each]}
    assert not different, different


def check_handles(dump, reference):
    roots = by("slot", rows(dump, "roots --kind handle; roots --kind exception"))
    for slot, kind, target, dependent in reference["handles"]:
        if kind == "Dependent" and dependent == "0x0":
            continue
        root = roots.pop(slot)
        assert root["kind"] == "exception" or root["name"] == HANDLE_NAMES[kind]
        expected = (target, dependent) if kind == "Dependent" else (None, target)
        assert (root["key"], root["address"]) == expected
    assert not roots, roots


def check_stacks(dump, reference):
    ours = {}
    for frame in rows(dump, "stack --all --managed"):
        ours.setdefault(str(frame["thread"]), []).append(frame)
    # ClrMD at times takes the runtime's own call into managed code for a managed frame.
    runtime = row(dump, "modules *coreclr.*")
    native = range(int(runtime["address"], 16), int(runtime["address"], 16) + runtime["size"])
    theirs = {}
    for thread, frames in reference["stacks"].items():
        for frame in frames:
            if int(frame[0], 16) not in native:
                theirs.setdefault(thread, []).append(frame)
    assert theirs and ours.keys() == theirs.keys(), ours.keys() ^ theirs.keys()
    for thread, frames in theirs.items():
        assert len(ours[thread]) == len(frames), (column("function", ours[thread]), frames)
        numbers = column("frame", ours[thread])
        for frame, (address, owner, method) in zip(ours[thread], frames):
            # For a call to native code, ClrMD gives the address that the runtime noted before it.
            if frame["frame"] - 1 in numbers:
                assert frame["address"] == address, (address, frame)
            # It leaves out a method's generic parameters, and gives a dynamic one no name, or on
            # Windows no class. On .NET 6 it spells that class in its own way.
            owner = "DynamicClass" if owner in (None, "", "(dynamicClass)") else owner
            pattern = re.escape(f"{owner}.{method}") + "(<.*>)?" if method else r"DynamicClass\..*"
            assert re.fullmatch(pattern, frame["function"]), (owner, method, frame)


def compare_stack_roots(dump, reference):
    """As sets of (thread, object): ClrMD's roots, and coredig's exact and possible ones."""
    objects = sorted((int(address, 16), size) for address, _, size in reference["objects"])
    theirs = set()
    for thread, roots in reference["roots"].items():
        # A reference may point into an object, or outside the heap.
        for address in (int(root[0], 16) for root in roots):
            start, size = objects[bisect.bisect_left(objects, (address + 1,)) - 1]
            if start <= address < start + size:
                theirs.add((int(thread), hex(start)))
    methods = set(column("function", rows(dump, "stack --all --managed")))
    ours = {True: set(), False: set()}
    for root in rows(dump, "roots --kind stack"):
        found = (root["thread"], root["address"])
        # The DAC leaves out what the runtime's native frames protect with GCFrames, and what
        # keeps a running method's code loaded.
        is_protected = root["exact"] and (
            root["name"].partition(" in ")[2] not in methods or root["type"] in KEEPERS
        )
        if str(root["thread"]) in reference["roots"] and (found in theirs or not is_protected):
            ours[root["exact"]].add(found)
    return theirs, ours[True], ours[False]


def check_stack_roots(dump, reference):
    """Only a frame that is not covered may have a root that is merely possible."""
    theirs, exact, possible = compare_stack_roots(dump, reference)
    assert exact and exact <= theirs, exact - theirs
    assert theirs <= exact | possible, theirs - exact - possible
    return possible


def check_against_clrmd(dump):
    """Returns the possible roots, without which the stack roots equal ClrMD's."""
    reference = clrmd(dump)
    check_objects(dump, reference)
    check_handles(dump, reference)
    check_stacks(dump, reference)
    return check_stack_roots(dump, reference)
