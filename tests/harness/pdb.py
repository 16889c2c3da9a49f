"""Takes a PDB apart into its streams, and puts streams together again."""

import struct

MAGIC = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0"
INFO, TYPES, DBI = 1, 2, 3


def words(numbers):
    return struct.pack(f"<{len(numbers)}I", *numbers)


def split(data):
    block_size, _, _, size, _, first = struct.unpack_from("<6I", data, len(MAGIC))

    def read(numbers, size):
        blocks = (next(numbers) * block_size for _ in range(0, size, block_size))
        return bytearray(b"".join(data[start : start + block_size] for start in blocks)[:size])

    def each_word(raw):
        return (number for (number,) in struct.iter_unpack("<I", raw))

    directory = each_word(read(each_word(read(iter([first]), block_size)), size))
    sizes = [next(directory) for _ in range(next(directory))]
    return [read(directory, size % 0xFFFFFFFF) for size in sizes]


def join(streams, block_size):
    """Each stream's blocks are stored last first, so that none can be read in place."""
    reserved = 3
    blocks = []

    def store(data):
        starts = range(0, len(data), block_size)
        blocks.extend(data[at : at + block_size].ljust(block_size, b"\0") for at in starts[::-1])
        return words([reserved + len(blocks) - 1 - i for i in range(len(starts))])

    directory = words([len(streams), *map(len, streams)]) + b"".join(map(store, streams))
    directory_map = store(store(directory))
    header = MAGIC + words([block_size, 1, reserved + len(blocks), len(directory), 0])
    return (header + directory_map).ljust(reserved * block_size, b"\0") + b"".join(blocks)
