"""`leaks` beside the released coredig's, which chose holders by the shortest path alone."""

from ..harness.programs import RELEASE, build_release
from ..harness.tools import COREDIG
from .heaps import large_dump
from .leaks import SHAPES, SMALL, run_leaks
from .measure import paired_ratio, seconds

HEAPS = [*(("nativeaot", shape) for shape in SHAPES), ("hotspot", "service")]


def measure(folder, table):
    released = build_release()
    for runtime, shape in HEAPS:
        with large_dump(folder, runtime, shape, SMALL) as dump:
            if runtime == "nativeaot":
                run_leaks(dump, shape, SMALL)
            ratio, baseline = paired_ratio(
                lambda: seconds([COREDIG, dump.core, "-e", "leaks"]),
                lambda: seconds([released, dump.core, "-e", "leaks"]),
                rounds=3,
            )
        detail = f"{baseline:.1f} s for {SMALL:,} objects at {RELEASE}"
        table.at_most(f"leaks, {runtime} {shape}: time over the release's", ratio, 1.1, "x", detail)
