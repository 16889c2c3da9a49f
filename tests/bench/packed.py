"""Questions to a compressed snapshot, beside unpacking it."""

import subprocess

from ..harness.programs import Process, publish
from ..harness.tools import COREDIG, rows
from .heaps import PATIENCE
from .measure import PROCESSORS, medians, observe, seconds

OBJECTS = 50_000_000


def measure(folder, table):
    with Process(publish("Crowd"), folder, str(OBJECTS), "service") as process:
        packed = process.dump("snapshot", "dump.zst", PATIENCE).core
    subprocess.run(["zstd", "-q", "-d", packed], check=True)
    plain = packed.with_suffix("")
    unpacked_size = plain.stat().st_size
    for question in ("info", "crash", "stack", "histogram"):
        assert question == "info" or rows(packed, question) == rows(plain, question)
        command = [COREDIG, packed, "-e", question]
        ours, whole = medians(
            lambda: seconds(command), lambda: seconds(["zstd", "-t", packed]), rounds=3
        )
        what, detail = f"{question} on a .zst snapshot", f"{ours:.2f} s; zstd -t {whole:.2f} s"
        if question == "histogram":
            # zstd unpacks on one thread, so this takes it to scale perfectly.
            ratio = ours / (whole / PROCESSORS)
            table.at_most(f"{what}, over unpacking on all processors", ratio, 1.2, "x", detail)
        else:
            table.at_most(f"{what}, over zstd -t", ours / whole, 0.25, "x", detail)
        share = 100 * observe(command).memory / unpacked_size
        table.at_most(f"{what}: memory and files, of its unpacked size", share, 5, "%")
