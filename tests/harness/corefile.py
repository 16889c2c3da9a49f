"""Finds memory in a core file, and plants damage in a copy of one."""

import dataclasses
import functools
import os
import struct
import subprocess

PT_LOAD = 1
NT_FILE = 0x46494C45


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


def with_segment_cut(dump, folder, address):
    """Returns a copy that lacks the memory from the address to the end of its segment."""
    changed = copy(dump, folder)
    with open(changed.core, "r+b") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        for header in range(table, table + 56 * count, 56):
            file.seek(header)
            kind, start, size = struct.unpack("<I12xQ8xQ", file.read(40))
            if kind == PT_LOAD and start <= address < start + size:
                file.seek(header + 32)
                file.write(struct.pack("<Q", address - start))
    return changed


def cut(dump, folder, size):
    changed = copy(dump, folder)
    os.truncate(changed.core, size)
    return changed


def replaced(dump, folder, old, new):
    """Everywhere in it."""
    contents = dump.core.read_bytes()
    assert old in contents and len(old) == len(new)
    core = folder / "replaced.core"
    core.write_bytes(contents.replace(old, new))
    return dataclasses.replace(dump, core=core)


def shortened(contents, most):
    """A core's bytes, with only the start of each segment."""
    table, count = struct.unpack_from("<32xQ16xH", contents)
    result = bytearray(contents[: table + 56 * count])
    for place in range(table, len(result), 56):
        kind, flags, offset, start, _, size, *rest = struct.unpack_from(
            "<IIQQQQQQ", contents, place
        )
        size = min(size, most) if kind == PT_LOAD else size
        struct.pack_into(
            "<IIQQQQQQ", result, place, kind, flags, len(result), start, 0, size, *rest
        )
        result += contents[offset : offset + size]
    return bytes(result)


def with_more_segments(dump, folder, added, declared=None):
    """With a new list of segments at its end, counted in a section header as PN_XNUM has it."""
    changed = copy(dump, folder)
    with open(changed.core, "r+b") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        file.seek(table)
        old = file.read(56 * count)
        start = file.seek(0, os.SEEK_END)
        for number in range(added):
            file.write(
                struct.pack("<IIQQQQQQ", PT_LOAD, 4, 0, (1 << 32) + number * 8192, 0, 0, 4096, 4096)
            )
        file.write(old)
        section = file.tell()
        file.write(struct.pack("<44xI16x", declared or added + count))
        file.seek(32)
        file.write(struct.pack("<QQIHHHHH", start, section, 0, 64, 56, 0xFFFF, 64, 1))
    return changed
