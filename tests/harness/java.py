"""Runs the Java test program, and the JDK's own tools as the reference."""

import functools
import json
import math
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .guest import GUEST_TIMEOUT
from .programs import TIMEOUT, Dump, Process, Unavailable, ask_script, jdk
from .programs import processor_features, run_tool
from .tools import row

PRIMITIVES = dict(zip("ZBCSIJFD", "boolean byte char short int long float double".split()))


class Jvm(NamedTuple):
    version: int
    collector: str
    flags: tuple = ()
    processor: str = ""  # As a Variant's. JDK 21 and 25 do not run in arm64_bookworm.

    runtime = "hotspot"

    @property
    def features(self):
        return {"hotspot", "linux", "names", *processor_features(self.processor)}

    @property
    def feature(self):
        """The version's first number."""
        return int(str(self.version).split(".")[0])

    @property
    def is_traced(self):
        """Whether its collector moves objects beside the program."""
        return self.collector in ("Z", "Shenandoah")

    @property
    def release(self):
        """The one that the test programs are compiled for."""
        return min(self.feature, 17)

    def logging(self, path):
        if self.feature == 8:
            return [f"-Xloggc:{path}", "-XX:+PrintGCID", "-XX:+PrintGCApplicationStoppedTime"]
        return [f"-Xlog:gc,gc+phases,safepoint,vmthread=debug:{path}:uptimenanos"]

    @property
    def options(self):
        return ["-Xms96m", "-Xmx96m", *self.flags, f"-XX:+Use{self.collector}GC"]

    def __str__(self):
        flags = (each.strip("-X:") for each in self.flags)
        return "-".join(filter(None, [str(self.version), self.collector, *flags, self.processor]))


def visualvm():
    """The class path of its heap reader."""
    reader = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")
    if not reader.exists():
        raise Unavailable("VisualVM is not installed")
    return reader


@functools.cache
def classes(release=17):
    """The folder of the compiled test programs."""
    return ask_script("compile-java", visualvm(), release)


def ask_visualvm(path, *questions, timeout=TIMEOUT):
    """HeapQuestions.java lists the questions."""
    command = [jdk(17) / "java", "-cp", f"{classes()}:{visualvm()}", "HeapQuestions", path]
    answers = subprocess.check_output([*command, *questions], text=True, timeout=timeout)
    return [json.loads(line) for line in answers.splitlines()]


class JavaDump(Dump):
    """Java cannot tell an object's address, so the program has a weak reference by each name."""

    def address(self, name):
        return row(self, f"print Leaky.Leaks.{name}.referent")["value"].split()[0]


class JavaProcess(Process):
    def __init__(self, jvm, folder, *program, options=(), class_path=None, prefix=()):
        self.tools = jdk(jvm.version, jvm.processor)
        self.log = Path(folder) / "gc.log"
        super().__init__(
            self.tools / "java",
            folder,
            *jvm.options,
            *options,
            *jvm.logging(self.log),
            f"-XX:ErrorFile={folder}/error.log",
            "-cp",
            class_path or classes(jvm.release),
            *(program or ["App"]),
            reports=not class_path,
            prefix=prefix,
            processor=jvm.processor,
        )

    def as_dump(self, core):
        return JavaDump(core, self.executable, self.report, processor=self.processor)

    def ask_tool(self, name, *words):
        """An emulated JVM may take longer to answer than the ten seconds that a tool waits."""
        patience = [f"-J-Dsun.tools.attach.attachTimeout={GUEST_TIMEOUT}000"] if self.guest else []
        command = [self.tools / name, *patience, *words]
        return run_tool(command, stdout=subprocess.PIPE, text=True, check=True).stdout

    def jcmd(self, *words):
        return self.ask_tool("jcmd", self.pid, *words)

    def heap_dump(self, name, *options):
        path = self.log.with_name(name)
        self.jcmd("GC.heap_dump", *options, str(path))
        return path

    def counters(self):
        return self.jcmd("PerfCounter.print")

    def jstat(self):
        """The columns of jstat -gc that apply."""
        names, values = self.ask_tool("jstat", "-gc", self.pid).splitlines()
        return {
            name: float(each) for name, each in zip(names.split(), values.split()) if each != "-"
        }

    def histogram(self, live=False):
        """The count and the bytes of each name: of all objects, or of those that a collection
        leaves."""
        totals = {}
        text = self.jcmd("GC.class_histogram", *([] if live else ["-all"]))
        found = re.findall(r"^ *\d+: +(\d+) +(\d+) +(\S+)", text, re.M)
        for count, size, name in found:
            earlier = totals.get(type_name(name), (0, 0))
            totals[type_name(name)] = (earlier[0] + int(count), earlier[1] + int(size))
        return totals

    def threads(self):
        """By id: its name, its state, and each frame's method, with its line if it has one."""
        threads = {}
        for block in self.jcmd("Thread.print").split("\n\n"):
            frames = re.findall(r"^\tat (\S+?)\(.*?(?::(\d+))?\)$", block, re.M)
            # A carrier is listed without its id.
            if frames and " nid=" in block:
                thread = int(re.search(r" nid=(\w+)", block)[1], 0)
                threads[thread] = (
                    re.search(r'^"(.*)" ', block, re.M)[1],
                    re.search(r"Thread.State: (\w+)", block)[1],
                    [(without_hash(name), int(line) if line else None) for name, line in frames],
                )
        return threads


@dataclass
class Logged:
    """One GC(n) of -Xlog:gc."""

    text: str = ""
    pause_us: float = 0
    mebibytes: tuple = ()  # before and after


def reworded_pause(index, kind, text, seconds):
    text = re.sub(r"(\d+)K", lambda size: f"{int(size[1]) >> 10}M", text)
    kind = "Full" if kind == "Full GC" else "Young" if text.startswith("(") else "of a cycle"
    mixed = " (Mixed)" if "(mixed)" in text else ""
    return f"GC({index}) Pause {kind}{mixed} {text} {float(seconds) * 1000:.4f}ms"


def lines_of_8(text):
    """Words JDK 8's log as -Xlog:gc does. G1's marking thread writes its time, its number and its
    text into the middle of others' lines. A pause has the highest number in its line."""
    for line in re.sub(r"\[GC concurrent-.*?\]\n", "", text).splitlines():
        indices = sorted(map(int, re.findall(r"#(\d+): ", line)))
        times = re.findall(r"(\d+\.\d{3}): ", line)
        line = re.sub(r"\d+\.\d{3}: |#\d+: ", "", line)
        pause = re.match(r"\[(Full GC|GC pause|GC) (.*), ([\d.]+) secs\]", line)
        own = pause and reworded_pause(indices.pop(), *pause.groups())
        yield from (f"GC({index}) Concurrent" for index in indices)
        yield own or "".join(f"{each}: " for each in times[-1:]) + line


def log_lines(path):
    text = path.read_text()
    return list(lines_of_8(text)) if "-XX:+PrintGCID" in text else text.splitlines()


def read_log(path):
    logged = {}
    for index, text in re.findall(r"GC\((\d+)\) (.*)", "\n".join(log_lines(path))):
        each = logged.setdefault(int(index), Logged())
        each.text += text + "\n"
        if pause := re.fullmatch(r"(?:\w: )?Pause .* ([\d.]+)ms", text):
            each.pause_us += float(pause[1]) * 1000
        if sizes := re.search(r"(?:Pause (?:Young|Full)|Collection) .* (\d+)M\S*->(\d+)M", text):
            each.mebibytes = (int(sizes[1]), int(sizes[2]))
            # JDK 11's line for a young collection takes in a full one that followed in its pause.
            # The next may also be a concurrent cycle, whose thread has logged its start early.
            inner = logged.get(int(index) + 1)
            if text.startswith("Pause Young") and inner and inner.mebibytes:
                each.pause_us -= inner.pause_us
                each.mebibytes = (each.mebibytes[0], inner.mebibytes[0])
    return logged


@dataclass
class Safepoint:
    """From the log's line before the JVM asks its threads to stop, to that after they resume."""

    began_ns: int
    span_us: float
    collections: set  # those that logged a pause in it


def read_safepoints_of_8(path):
    """Its log says nothing before a safepoint, so each is taken to begin when the last one ended.
    The times are rounded to milliseconds, and the last one's end is not yet flushed."""
    safepoints = [Safepoint(0, math.inf, set())]
    for line in log_lines(path):
        if pause := re.match(r"GC\((\d+)\) Pause ", line):
            safepoints[-1].collections.add(int(pause[1]))
        elif end := re.match(r"([\d.]+): Total time for which", line):
            ended_ns = float(end[1]) * 1e9
            safepoints[-1].span_us = (ended_ns - safepoints[-1].began_ns) / 1000 + 1000
            safepoints.append(Safepoint(ended_ns, math.inf, set()))
    return safepoints


def read_safepoints(path):
    if "-XX:+PrintGCID" in path.read_text():
        return read_safepoints_of_8(path)
    safepoints = []
    for time, text in re.findall(r"^\[(\d+)ns\] (.*)", path.read_text(), re.M):
        if re.match(r"(Evaluating|Executing) +safepoint", text):
            current = Safepoint(int(time), 0, set())
        elif pause := re.match(r"GC\((\d+)\) (?:\w: )?Pause ", text):
            current.collections.add(int(pause[1]))
        elif text.startswith(('Safepoint "', "Total time for which")):
            current.span_us = (int(time) - current.began_ns) / 1000
            safepoints.append(current)
    return safepoints


def without_hash(name):
    """JDK 8 adds the hash of a lambda's Class to its name, once it is asked for that."""
    return re.sub(r"/-?\d+\b", "", name)


def type_name(name):
    name = without_hash(name)
    element = name.lstrip("[")
    if element == name:
        return name
    return PRIMITIVES.get(element, element[1:-1]) + "[]" * (len(name) - len(element))
