"""Rewrites HPROF files as other dumpers write them, and makes a small one to damage."""

import struct

SIZES = {4: 1, 5: 2, 6: 4, 7: 8, 8: 1, 9: 2, 10: 4, 11: 8}
REFERENCE = 2
# The parts of each record, where "i" is an id and a digit counts other bytes.
OUTER = {1: "i", 2: "4i4i", 4: "iiii8"}
ROOTS = {0xFF: "i", 1: "ii", 2: "i8", 3: "i8", 4: "i4", 5: "i", 6: "i4", 7: "i", 8: "i8"}
SEGMENT, WHOLE_HEAP, END = 0x1C, 0x0C, 0x2C


def record(tag, body):
    return struct.pack(">BII", tag, 0, len(body)) + body


def records(data):
    at = data.index(0) + 13
    while at < len(data):
        tag, _, length = struct.unpack_from(">BII", data, at)
        yield tag, data[at + 9 : at + 9 + length]
        at += 9 + length


class Narrowing:
    """Copies parts of records with 8-byte ids, and gives each id 4 bytes."""

    def __init__(self, rename):
        self.rename = rename
        self.classes = {}

    def begin(self, data):
        self.data, self.at, self.out = data, 0, bytearray()

    def copy(self, size):
        self.at += size
        self.out += self.data[self.at - size : self.at]
        return int.from_bytes(self.data[self.at - size : self.at][:8], "big")

    def id(self):
        (old,) = struct.unpack_from(">Q", self.data, self.at)
        self.at += 8
        self.out += struct.pack(">I", self.rename(old) if old else 0)
        return old

    def parts(self, parts):
        return [self.id() if part == "i" else self.copy(int(part)) for part in parts]

    def value(self, code):
        self.parts("i" if code == REFERENCE else str(SIZES[code]))

    def copy_class(self):
        own, _, parent, *_ = self.parts("i4iiiiii4")
        assert self.copy(2) == 0
        for _ in range(self.copy(2)):
            self.value(self.parts("i1")[1])
        self.classes[own] = (parent, [self.parts("i1")[1] for _ in range(self.copy(2))])

    def copy_instance(self):
        _, _, kind, _ = self.parts("i4i4")
        start = len(self.out)
        while kind:
            kind, codes = self.classes[kind]
            for code in codes:
                self.value(code)
        struct.pack_into(">I", self.out, start - 4, len(self.out) - start)

    def segment(self):
        while self.at < len(self.data):
            tag = self.copy(1)
            if tag == 0x20:
                self.copy_class()
            elif tag == 0x21:
                self.copy_instance()
            elif tag == 0x22:
                self.parts("i" * self.parts("i44i")[2])
            elif tag == 0x23:
                _, _, length, code = self.parts("i441")
                self.copy(length * SIZES[code])
            else:
                self.parts(ROOTS[tag])

    def body(self, tag, data):
        self.begin(data)
        if tag in (SEGMENT, WHOLE_HEAP):
            self.segment()
        elif tag == 5:
            self.parts("i" * self.parts("444")[2])
        else:
            self.parts(OUTER.get(tag, ""))
        return bytes(self.out) + data[self.at :]


def narrowed(data, keeps_addresses):
    """The file in version 1.0.1, with one record for the heap and 4-byte ids. Unless those are the
    addresses, they count from one number on, as the JDK's old agent has them."""
    serials = {}

    def rename(old):
        if keeps_addresses and old < 1 << 32:
            return old
        return serials.setdefault(old, 0x50000001 + len(serials))

    narrowing = Narrowing(rename)
    bodies = [(tag, narrowing.body(tag, body)) for tag, body in records(data) if tag != END]
    heap = b"".join(body for tag, body in bodies if tag in (SEGMENT, WHOLE_HEAP))
    rest = b"".join(record(*each) for each in bodies if each[0] not in (SEGMENT, WHOLE_HEAP))
    return b"JAVA PROFILE 1.0.1\0" + struct.pack(">IQ", 4, 0) + rest + record(WHOLE_HEAP, heap)


class Example:
    """A file with a few classes, an object of each, and a thread. Its text is as JDK 6 has it."""

    CLASSES = {
        "java/lang/Object": (None, {}),
        "java/lang/Class": ("java/lang/Object", {"classLoader": 2}),
        "java/lang/String": ("java/lang/Object", {"value": 2, "offset": 10, "count": 10}),
        "java/lang/ClassLoader": ("java/lang/Object", {"name": 2}),
        "java/lang/Thread": (
            "java/lang/Object",
            {"name": 2, "tid": 11, "threadStatus": 10, "parkBlocker": 2, "cont": 2},
        ),
        "java/lang/VirtualThread": ("java/lang/Thread", {"state": 10}),
        "java/lang/Throwable": (
            "java/lang/Object",
            dict.fromkeys(
                "cause detailMessage backtrace stackTrace suppressedExceptions".split(), 2
            ),
        ),
        "java/lang/ref/Reference": ("java/lang/Object", {"referent": 2, "discovered": 2}),
        "java/util/HashMap": ("java/lang/Object", {"table": 2, "size": 10}),
        "jdk/internal/vm/StackChunk": ("java/lang/Object", {"parent": 2, "size": 10}),
        "Order": ("java/lang/Object", {"next": 2, "total": 7, "letter": 5}),
        "[Ljava/lang/Object;": ("java/lang/Object", {}),
    }

    def __init__(self):
        self.names = {}
        self.ids = {name: 0x10000 + 0x80 * i for i, name in enumerate(self.CLASSES)}

    def name(self, text):
        return self.names.setdefault(text, len(self.names) + 1)

    def class_record(self, name):
        parent, fields = self.CLASSES[name]
        links = struct.pack(">BQIQ", 0x20, self.ids[name], 1, self.ids.get(parent, 0)) + bytes(46)
        static = struct.pack(">HQBQ", 1, self.name("first"), REFERENCE, 0x20000)
        listed = b"".join(struct.pack(">QB", self.name(each), fields[each]) for each in fields)
        return links + static + struct.pack(">H", len(fields)) + listed

    def instance(self, name):
        values, kind = b"", name
        while kind:
            kind, fields = self.CLASSES[kind]
            for field, code in fields.items():
                target = 0x20018 if field in ("value", "name") else 0x20000
                values += (target if code == REFERENCE else 1).to_bytes(SIZES.get(code, 8), "big")
        own = self.ids[name]
        return struct.pack(">BQIQI", 0x21, own + 0x8000, 1, own, len(values)) + values

    def build(self):
        array = self.ids["[Ljava/lang/Object;"]
        thread = self.ids["java/lang/Thread"] + 0x8000
        heap = [self.class_record(name) for name in self.CLASSES]
        heap += [self.instance(name) for name in self.CLASSES if name[0] != "["]
        heap += [
            struct.pack(">BQIIQQQ", 0x22, 0x20000, 1, 2, array, thread, 0x20018),
            struct.pack(">BQIIB", 0x23, 0x20018, 1, 4, 5) + "text".encode("utf-16-be"),
            struct.pack(">BQII", 8, thread, 1, 2) + struct.pack(">BQII", 3, 0x20018, 1, 0),
        ]
        outer = [
            record(2, struct.pack(">IQIQ", serial, self.ids[name], 1, self.name(name)))
            for serial, name in enumerate(self.CLASSES, 1)
        ]
        frame = struct.pack(">4QIi", 1, self.name("run"), 0, self.name("Order.java"), 11, 7)
        outer += [record(4, frame), record(5, struct.pack(">IIIQ", 2, 1, 1, 1))]
        strings = [
            record(1, struct.pack(">Q", i) + text.encode()) for text, i in self.names.items()
        ]
        header = b"JAVA PROFILE 1.0.2\0" + struct.pack(">IQ", 8, 0)
        return b"".join(
            [header, *strings, *outer, record(SEGMENT, b"".join(heap)), record(END, b"")]
        )
