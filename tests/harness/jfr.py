"""Makes JFR recordings with real JVMs, and reads them with the JDK's own tool."""

import functools
import json
import re
import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

from .programs import ROOT, TIMEOUT, Process, jdk

QUICK = ["-XX:TieredStopAtLevel=1", "-Xshare:auto"]


@functools.cache
def compiled():
    """javac's --release 8 has no jdk.jfr, so only the language is held to Java 8."""
    folder = tempfile.TemporaryDirectory(prefix="coredig-jfr-")
    Path(folder.name).chmod(0o755)
    javac = [jdk(17) / "javac", *(f"-J{each}" for each in QUICK), "-source", "8", "-target", "8"]
    source = ROOT / "tests/programs/jfr/Recorded.java"
    subprocess.run([*javac, "-d", folder.name, source], check=True, capture_output=True)
    return folder


class Recorded(Process):
    def __init__(self, version, folder, *options, collector="G1", prefix=()):
        self.version = version
        options = ["-Xmx96m", f"-XX:+Use{collector}GC", *QUICK, *options]
        arguments = [*options, "-cp", compiled().name, "Recorded"]
        super().__init__(jdk(version) / "java", folder, *arguments, prefix=prefix)

    def read_report(self):
        """JFR and the JVM print on the standard output too, and `chatter` has those lines."""
        self.chatter = []
        while not (line := self.child.stdout.readline()).startswith("{"):
            assert line, self.chatter
            self.chatter.append(line)
        self.report = json.loads(line)
        return self.report

    def finish(self):
        self.child.stdin.close()
        self.child.stdin = None
        assert self.child.wait(TIMEOUT) == 0

    def jcmd(self, *words):
        command = [jdk(self.version) / "jcmd", *(f"-J{each}" for each in QUICK), str(self.pid)]
        return subprocess.check_output([*command, *words], text=True, timeout=TIMEOUT)


def write_settings(version, path, changes):
    """This writes the JDK's own profile.jfc with changes such as {"ClassLoad#enabled": "true"}."""
    tree = ElementTree.parse(next(jdk(version).parent.glob("**/lib/jfr/profile.jfc")))
    for event in tree.iter("event"):
        for setting in event.iter("setting"):
            key = f"{event.get('name').removeprefix('jdk.')}#{setting.get('name')}"
            if key in changes:
                setting.text = changes[key]
                setting.attrib.pop("control", None)
    tree.write(path)
    return path


def record(version, folder, changes=(), *options, steps=("work",), collector="G1"):
    """This gives the recording of a JVM from its start to its end, and its last report."""
    settings = write_settings(version, folder / "settings.jfc", dict(changes))
    path = folder / "recording.jfr"
    start = f"-XX:StartFlightRecording=settings={settings},filename={path},maxsize=4G"
    with Recorded(version, folder, start, *options, collector=collector) as process:
        for step in steps:
            process.ask(step)
        process.finish()
    return path, {**process.report, "pid": process.pid}


def tool(version, *words):
    command = [jdk(version) / "jfr", *(f"-J{each}" for each in QUICK), "-J-Dfile.encoding=UTF-8"]
    return subprocess.check_output([*command, *map(str, words)], timeout=TIMEOUT).decode()


def summary(version, path):
    """These are the counts of the types that have any events."""
    found = re.findall(r"^ (\S+) +(\d+) +\d+$", tool(version, "summary", path), re.M)
    records = ("jdk.Metadata", "jdk.CheckPoint", "jdk.Checkpoint")
    return {name: int(count) for name, count in found if int(count) and name not in records}


def printed(version, path, *options):
    """These are the values of the events, in a list for each type."""
    text = tool(version, "print", "--json", "--stack-depth", "64", *options, path)
    types = {}
    for event in json.loads(text, strict=False)["recording"]["events"]:
        types.setdefault(event["type"], []).append(event["values"])
    return types
