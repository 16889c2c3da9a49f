"""Records the programs called Eventful, with one planted incident in each recording."""

import json
import os
import subprocess
from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple

from .java import classes
from .programs import TIMEOUT, Process, jdk, publish

RUNTIME_EVENTS = "Microsoft-Windows-DotNETRuntime:0x4c14fccbd:5"
COUNTERS = "System.Runtime:0:4:EventCounterIntervalSec=0.2"
SAMPLES = "Microsoft-DotNETCore-SampleProfiler:0:5"


class Scene(NamedTuple):
    path: Path
    figures: dict  # The program measured these.


def milliseconds(time):
    """Since the epoch, of a time as coredig writes it."""
    parsed = datetime.strptime(time, "%Y-%m-%dT%H:%M:%S.%fZ").replace(tzinfo=timezone.utc)
    return parsed.timestamp() * 1000


class JavaStage(Process):
    """One JVM plays all scenes. The healthy one comes first, and has the JVM's start-up."""

    def __init__(self, folder, version, collector):
        options = ["-Xmx512m", "-Xmn8m", f"-XX:+Use{collector}GC"]
        recording = ["-XX:StartFlightRecording=settings=profile", "-Xlog:jfr+startup=off"]
        temporary = f"-Djava.io.tmpdir={folder}"
        java = jdk(version) / "java"
        super().__init__(
            java, folder, *options, *recording, temporary, "-cp", classes(), "Eventful"
        )
        os.mkfifo(self.folder / "pipe")
        self.scenes = {}
        self.scene("healthy")

    def scene(self, name):
        if name not in self.scenes:
            self.scenes[name] = Scene(self.folder / f"{name}.jfr", self.ask(name))
        return self.scenes[name]

    def function(self, name):
        return f"Eventful.{name}"


class DotnetStage:
    """Each scene has a process of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.scenes = {}

    def scene(self, name):
        if name not in self.scenes:
            self.scenes[name] = self.record(name)
        return self.scenes[name]

    def record(self, name):
        path = self.folder / f"{name}.nettrace"
        program = publish("Eventful", form="shared")
        providers = [RUNTIME_EVENTS, COUNTERS, *([SAMPLES] if name == "split" else [])]
        environment = dict(
            os.environ,
            DOTNET_EnableEventPipe="1",
            DOTNET_EventPipeOutputPath=str(path),
            DOTNET_EventPipeConfig=",".join(providers),
            DOTNET_GCgen0size="10000000" if name == "pause" else "800000",
        )
        said = subprocess.check_output([program, name], env=environment, timeout=TIMEOUT)
        return Scene(path, json.loads(said))

    def function(self, name):
        return f"Eventful.{name[0].upper()}{name[1:]}"
