"""Dumps of the large heaps, which tests/programs/Crowd and java/Service.java describe."""

import contextlib
import tempfile
from pathlib import Path

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import Process, publish

# The seconds that a dumper may take.
PATIENCE = 600


@contextlib.contextmanager
def large_dump(parent, runtime, shape, objects):
    """Removed afterwards, since it may take gigabytes. Java has only the service's shape."""
    with tempfile.TemporaryDirectory(dir=parent) as name:
        folder = Path(name)
        if runtime == "hotspot":
            room = f"-Xmx{objects // 10_000 + 100}m"
            process = JavaProcess(Jvm(21, "G1"), folder, "Service", str(objects), options=[room])
        else:
            form = "aot" if runtime == "nativeaot" else runtime
            process = Process(publish("Crowd", form=form), folder, str(objects), shape)
        dumpers = {"nativeaot": "createdump", "coreclr": "withheap", "hotspot": "kernel"}
        with process:
            dump = process.dump(dumpers.get(runtime, "full"), timeout=PATIENCE)
        yield dump
