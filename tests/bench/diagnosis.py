"""`diagnose` beside `leaks`, whose graph is most of its work."""

from ..harness.tools import COREDIG
from .heaps import large_dump
from .measure import medians, seconds

OBJECTS = 20_000_000


def measure(folder, table):
    for runtime in ("nativeaot", "coreclr", "hotspot"):
        with large_dump(folder, runtime, "service", OBJECTS) as dump:
            leaks, diagnose = medians(
                lambda: seconds([COREDIG, dump.core, "-e", "leaks"]),
                lambda: seconds([COREDIG, dump.core, "-e", "diagnose"]),
                rounds=3,
            )
        detail = f"{diagnose:.2f} s; {leaks:.2f} s"
        table.at_most(f"diagnose beside leaks, {runtime}", diagnose / leaks, 1.5, "x", detail)
