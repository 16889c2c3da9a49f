"""Writes small recordings by hand: for edge cases, and in the shape that async-profiler's source
gives its files, since there is no package of it to run."""

import struct

START_NS = 1_700_000_000 * 10**9
PRIMITIVES = "boolean int long float java.lang.String".split()
ANNOTATIONS = {"ticks": "jdk.jfr.Timestamp", "span": "jdk.jfr.Timespan"}
COMMON = "startTime:long@ticks eventThread:*java.lang.Thread stackTrace:*jdk.types.StackTrace"
SAMPLE = COMMON.replace("eventThread", "sampledThread") + " state:*jdk.types.ThreadState"

# A field reads NAME:TYPE. A star marks a constant's key, and brackets an array.
TYPES = {
    "jdk.types.Symbol": "string:java.lang.String",
    "jdk.types.ThreadState": "name:java.lang.String",
    "java.lang.Class": "name:*jdk.types.Symbol modifiers:int",
    "java.lang.Thread": "osName:java.lang.String osThreadId:long javaName:java.lang.String "
    "javaThreadId:long",
    "jdk.types.Method": "type:*java.lang.Class name:*jdk.types.Symbol descriptor:*jdk.types.Symbol",
    "jdk.types.StackFrame": "method:*jdk.types.Method lineNumber:int",
    "jdk.types.StackTrace": "truncated:boolean frames:jdk.types.StackFrame[]",
}
EVENTS = {
    "jdk.ExecutionSample": SAMPLE,
    "jdk.ActiveSetting": "startTime:long@ticks id:long name:java.lang.String "
    "value:java.lang.String",
    "jdk.DataLoss": "startTime:long@ticks amount:long total:long",
    "jdk.ObjectAllocationInNewTLAB": f"{COMMON} objectClass:*java.lang.Class allocationSize:long "
    "tlabSize:long",
}
PROFILERS_EVENTS = {
    "profiler.Log": "startTime:long@ticks message:java.lang.String",
    "profiler.WallClockSample": f"{SAMPLE} samples:int timeSpan:long@span",
    "profiler.LiveObject": f"{COMMON} objectClass:*java.lang.Class allocationSize:long "
    "allocationTime:long@ticks",
}


def integer(number):
    number &= (1 << 64) - 1
    result = bytearray()
    while number >= 0x80 and len(result) < 8:
        result.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*result, number])


def encode(value):
    """A list is an array, and a tuple the fields of a record."""
    if isinstance(value, str):
        return b"\3" + integer(len(value.encode())) + value.encode()
    if isinstance(value, (list, tuple)):
        count = integer(len(value)) if isinstance(value, list) else b""
        return count + b"".join(map(encode, value))
    return value if isinstance(value, bytes) else integer(value)


def sized(*values):
    """The size is padded to four bytes, as the recorders do it."""
    body = encode(values)
    size = len(body) + 4
    return bytes([*(size >> shift & 0x7F | 0x80 for shift in (0, 7, 14)), size >> 21]) + body


class Chunk:
    def __init__(self, events=EVENTS, types=TYPES):
        self.classes = {
            **dict.fromkeys([*PRIMITIVES, *ANNOTATIONS.values()], ""),
            **types,
            **events,
        }
        self.ids = {name: number for number, name in enumerate(self.classes, 2)}
        self.event_names = set(events)
        self.events = []
        self.pools = {}

    def constant(self, name, *fields):
        pool = self.pools.setdefault(name, [])
        pool.append((len(pool) + 1, fields))
        return len(pool)

    def symbol(self, text):
        return self.constant("jdk.types.Symbol", text)

    def java_class(self, name):
        return self.constant("java.lang.Class", self.symbol(name), 0)

    def stack(self, *methods):
        """Each is a class, a name and a descriptor, and the innermost is first."""
        keys = [
            self.constant("jdk.types.Method", self.java_class(owner), *map(self.symbol, rest))
            for owner, *rest in methods
        ]
        return self.constant("jdk.types.StackTrace", 0, [(key, 7) for key in keys])

    def add(self, name, *fields):
        self.events.append(sized(self.ids[name], *fields))

    def set(self, name, **settings):
        for key, value in settings.items():
            self.add("jdk.ActiveSetting", 0, self.ids[name], key, value)

    def metadata(self):
        strings = {}

        def element(tag, children=(), **attributes):
            def index(text):
                return strings.setdefault(str(text), len(strings))

            pairs = [(index(key.rstrip("_")), index(value)) for key, value in attributes.items()]
            return index(tag), pairs, list(children)

        def field(text):
            name, kind = text.split(":")
            kind, _, unit = kind.partition("@")
            flags = {"constantPool": "true"} if "*" in kind else {}
            flags |= {"dimension": 1} if "[" in kind else {}
            notes = [
                element("annotation", class_=self.ids[ANNOTATIONS[each]], value="TICKS")
                for each in unit.split()
            ]
            return element("field", notes, name=name, class_=self.ids[kind.strip("*[]")], **flags)

        def described(name, fields):
            parent = {"superType": "jdk.jfr.Event"} if name in self.event_names else {}
            return element(
                "class", map(field, fields.split()), name=name, id=self.ids[name], **parent
            )

        classes = [described(*each) for each in self.classes.items()]
        root = element("root", [element("metadata", classes), element("region", gmtOffset=0)])
        return sized(0, 0, 0, 1, list(strings), root)

    def __bytes__(self):
        """A tick is a nanosecond, and the chunk lasts for ten seconds."""
        start = self.metadata() + b"".join(self.events)
        pools = [(self.ids[name], pool) for name, pool in self.pools.items()]
        body = start + sized(1, 0, 0, 0, 1, pools)
        numbers = 68 + len(body), 68 + len(start), 68, START_NS, 10**10, 0, 10**9
        return b"FLR\0" + struct.pack(">HH7QI", 2, 0, *numbers, 1) + body


def profiled(event="cpu", **settings):
    """It has 3 samples of `event`, 1 + 40 of wall time, 2 of allocation and one live object."""
    chunk = Chunk({**EVENTS, **PROFILERS_EVENTS})
    thread = chunk.constant("java.lang.Thread", "worker", 4711, b"\0", 0)
    default, runnable, sleeping = (
        chunk.constant("jdk.types.ThreadState", f"STATE_{each}")
        for each in ("DEFAULT", "RUNNABLE", "SLEEPING")
    )
    java = ("shop/Till", "count", "()V")
    mixed = chunk.stack(("", "do_syscall_64", "(Lk;)L;"), ("libc.so.6", "write", "()L;"), java)
    plain = chunk.stack(java)
    array = chunk.java_class("[Lshop/Order;")
    chunk.set("jdk.ExecutionSample", enabled="true", event=event, **settings)
    chunk.set("jdk.ObjectAllocationInNewTLAB", enabled="true", alloc="1000", live="true")
    for tick in range(3):
        chunk.add("jdk.ExecutionSample", tick, thread, mixed, default)
    chunk.add("profiler.WallClockSample", 5, thread, plain, runnable, 1, 0)
    chunk.add("profiler.WallClockSample", 6, thread, plain, sleeping, 40, 10**9)
    for size in (24, 5000):
        chunk.add("jdk.ObjectAllocationInNewTLAB", 7, thread, plain, array, size, max(size, 1000))
    chunk.add("profiler.LiveObject", 9, thread, plain, array, 24, 7)
    return bytes(chunk)
