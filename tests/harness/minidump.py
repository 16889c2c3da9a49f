"""Writes small minidumps for edge cases, by the layouts in the Windows SDK's minidumpapiset.h."""

import struct
from dataclasses import dataclass, field

THREADS, MODULES, MEMORY, EXCEPTION, SYSTEM, MEMORY_64 = 3, 4, 5, 6, 7, 9
UNLOADED, PROCESS, REGIONS, SYSTEM_MEMORY, COUNTERS, THREAD_NAMES = 14, 15, 16, 21, 22, 24

COMMITTED, RESERVED, FREE = 0x1000, 0x2000, 0x10000
NO_ACCESS, READ_ONLY, READ_WRITE, EXECUTE_READ, GUARD = 1, 2, 4, 0x20, 0x100

REGISTERS = "rax rcx rdx rbx rsp rbp rsi rdi r8 r9 r10 r11 r12 r13 r14 r15 rip".split()
PAGE = 4096
PID = 4711


def context(registers):
    """No registers make the empty context of a thread that has ended."""
    if not registers:
        return b""
    result = bytearray(1232)
    struct.pack_into("<I", result, 48, 0x10000F)
    struct.pack_into("<17Q", result, 120, *(registers.get(name, 0) for name in REGISTERS))
    return result


@dataclass
class Thread:
    id: int
    registers: dict
    name: str = None
    teb: int = 0


@dataclass
class Minidump:
    is_full: bool = True
    processor: int = 9
    platform: int = 2
    threads: list = field(default_factory=list)
    modules: list = field(default_factory=list)  # start, size, path, and the version's four parts
    unloaded: list = field(default_factory=list)  # start, size, name
    regions: list = field(default_factory=list)  # start, size, state, protection
    memory: list = field(default_factory=list)  # start, and bytes or the size of a hole in the file
    exception: tuple = None  # thread, code, parameters, registers
    counters: tuple = None  # the working set, its peak, and the commit charge

    def write(self, path):
        """A full dump's memory comes last, and begins at an odd offset."""
        self.file = bytearray(32 + 12 * 16)
        streams = {kind: self.place(contents) for kind, contents in self.streams()}
        self.file += bytes(1 + len(self.file) % 2)
        if self.is_full:
            struct.pack_into("<Q", self.file, streams[MEMORY_64][1] + 8, len(self.file))
        flags = 2 if self.is_full else 0
        struct.pack_into("<4s5IQ", self.file, 0, b"MDMP", 42899, 16, 32, 0, 1_700_000_000, flags)
        for number, (kind, location) in enumerate(streams.items()):
            struct.pack_into("<3I", self.file, 32 + 12 * number, kind, *location)
        with open(path, "wb") as file:
            file.write(self.file)
            for _, contents in self.memory if self.is_full else []:
                if isinstance(contents, int):
                    file.seek(contents, 1)
                else:
                    file.write(contents)
            file.truncate()
        return path

    def place(self, contents):
        self.file += contents
        return len(contents), len(self.file) - len(contents)

    def string(self, text):
        units = text.encode("utf-16le", "surrogatepass")
        return self.place(struct.pack("<I", len(units)) + units + bytes(2))[1]

    def streams(self):
        yield SYSTEM, struct.pack(
            "<3H2B4I32x", self.processor, 6, 0, 12, 1, 10, 0, 22631, self.platform
        )
        yield PROCESS, struct.pack("<3I12x", 24, 1, PID)
        yield SYSTEM_MEMORY, struct.pack("<2H3I476x", 1, 0, 0, PAGE, 1 << 22)
        if self.counters:
            now, peak, charge = self.counters
            yield COUNTERS, struct.pack("<2HI2Q32xQ88x", 2, 1, 0, peak, now, charge)
        yield THREADS, counted(
            struct.pack("<I12xQ16x2I", each.id, each.teb, *self.place(context(each.registers)))
            for each in self.threads
        )
        yield THREAD_NAMES, counted(
            struct.pack("<IQ", each.id, self.string(each.name))
            for each in self.threads
            if each.name
        )
        yield MODULES, counted(
            struct.pack(
                "<Q6I4H68x", start, size, 0, 1, self.string(path), 0xFEEF04BD, 0, b, a, d, c
            )
            for start, size, path, (a, b, c, d) in self.modules
        )
        yield UNLOADED, struct.pack("<2I", 12, 24) + counted(
            struct.pack("<Q4I", start, size, 0, 1, self.string(name))
            for start, size, name in self.unloaded
        )
        if self.regions:
            yield REGIONS, struct.pack("<2IQ", 16, 48, len(self.regions)) + b"".join(
                struct.pack("<2Q8xQ3I4x", start, start, size, state, protection, 0x20000)
                for start, size, state, protection in self.regions
            )
        if self.exception:
            thread, code, parameters, registers = self.exception
            record = struct.pack(
                "<I4xI12xQI4x", thread, code, registers.get("rip", 0), len(parameters)
            )
            padded = [*parameters, *[0] * (15 - len(parameters))]
            yield EXCEPTION, record + struct.pack(
                "<15Q2I", *padded, *self.place(context(registers))
            )
        if self.is_full:
            yield MEMORY_64, struct.pack("<2Q", len(self.memory), 0) + b"".join(
                struct.pack("<2Q", start, each if isinstance(each, int) else len(each))
                for start, each in self.memory
            )
        else:
            yield MEMORY, counted(
                struct.pack("<Q2I", start, *self.place(contents)) for start, contents in self.memory
            )


def counted(entries):
    entries = list(entries)
    return struct.pack("<I", len(entries)) + b"".join(entries)


PROGRAM, NTDLL = 0x7FF6_1000_0000, 0x7FFA_2000_0000
STACK, TEB, DATA = 0xD2_0000_0000, 0xD3_0000_0000, 0x200_0000_0000
COMMAND_LINE = '"C:\\Program Files\\Büro\\shop.exe" --greet 😀'


def system_call(number):
    """One of ntdll.dll's stubs, whose thread stands 0x14 bytes into it."""
    rest = bytes.fromhex("f604250803fe7f01 7503 0f05 c3")
    return bytes.fromhex("4c8bd1 b8") + struct.pack("<I", number) + rest


def environment():
    """A TEB, then the PEB, the process's parameters and its command line."""
    page = bytearray(2 * PAGE)
    line = COMMAND_LINE.encode("utf-16le")
    struct.pack_into("<Q", page, 0x8, STACK + 4 * PAGE)
    struct.pack_into("<Q", page, 0x1478, STACK)
    struct.pack_into("<Q", page, 0x60, TEB + 0x1900)
    struct.pack_into("<Q", page, 0x1920, TEB + 0x1A00)
    struct.pack_into("<2H4xQ", page, 0x1A70, len(line), len(line), TEB + 0x1B00)
    page[0x1B00 : 0x1B00 + len(line)] = line
    return page


def example(**changes):
    """A process whose images have no headers. One thread runs, and one sleeps."""
    top = STACK + 3 * PAGE + 0x800
    members = dict(
        threads=[
            Thread(100, {"rip": PROGRAM + PAGE, "rsp": top, "rdi": 7, "r15": 15}, "Größe 😀", TEB),
            Thread(104, {"rip": NTDLL + PAGE + 0x14, "rsp": top}),
        ],
        modules=[
            (PROGRAM, 3 * PAGE, "C:\\Program Files\\Büro\\shop.exe", (1, 2, 3, 4)),
            (NTDLL, 2 * PAGE, "C:\\Windows\\System32\\ntdll.dll", (10, 0, 22621, 2506)),
        ],
        unloaded=[(0x7FF9_0000_0000, 5 * PAGE, "plugin.dll")],
        regions=[
            (STACK, 2 * PAGE, RESERVED, 0),
            (STACK + 2 * PAGE, PAGE, COMMITTED, READ_WRITE | GUARD),
            (STACK + 3 * PAGE, PAGE, COMMITTED, READ_WRITE),
            (TEB, 2 * PAGE, COMMITTED, READ_WRITE),
            (DATA, PAGE, COMMITTED, READ_ONLY),
            (DATA + PAGE, 16 * PAGE, FREE, NO_ACCESS),
            (PROGRAM + PAGE, PAGE, COMMITTED, EXECUTE_READ),
            (NTDLL + PAGE, PAGE, COMMITTED, EXECUTE_READ),
        ],
        memory=[
            (STACK + 3 * PAGE, bytes(PAGE - 8) + b"\1" * 8),
            (TEB, environment()),
            (PROGRAM + PAGE, b"\x89\x38".ljust(PAGE, b"\xcc")),  # mov [rax], edi
            (NTDLL + PAGE, system_call(0x34).ljust(PAGE, b"\xcc")),
            (DATA, b"".join(struct.pack("<Q", each) for each in range(PAGE // 8))),
        ],
        counters=(5 << 20, 9 << 20, 3 << 20),
    )
    return Minidump(**{**members, **changes})
