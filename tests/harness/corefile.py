"""Finds memory in a core file, and plants damage in a copy of one."""

import dataclasses
import functools
import struct
import subprocess

PT_LOAD = 1


@functools.cache
def segments(core):
    with open(core, "rb") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        file.seek(table)
        headers = struct.iter_unpack("<IIQQQQQQ", file.read(56 * count))
        return [
            (start, size, offset)
            for kind, _, offset, start, _, size, _, _ in headers
            if kind == PT_LOAD
        ]


def pieces(core, address, size):
    """The offsets and sizes in the file that hold a range of memory."""
    for start, length, offset in segments(core):
        first, last = max(start, address), min(start + length, address + size)
        if first < last:
            yield offset + first - start, last - first


def copy(dump, folder):
    core = folder / "changed.core"
    subprocess.run(["cp", "--sparse=always", dump.core, core], check=True)
    return dataclasses.replace(dump, core=core)


def patched(dump, folder, address, layout, *values):
    changed = copy(dump, folder)
    with open(changed.core, "r+b") as file:
        file.seek(next(pieces(dump.core, address, 1))[0])
        file.write(struct.pack(layout, *values))
    return changed
