"""A JFR recording of allocation, beside the JDK's tool."""

from ..harness import jfr
from ..harness.programs import jdk
from ..harness.tools import COREDIG
from .measure import MIB, median_run, medians, observe, seconds

# Without buffers and a throttle, each object is a sample, and these steps give about 100 MB.
STEPS = 4_000_000
SETTINGS = {"ObjectAllocationSample#throttle": "off", "OldObjectSample#enabled": "false"}

# The JDK's tool takes some twenty seconds.
ROUNDS = 3


def measure(folder, table, steps=STEPS):
    path, _ = jfr.record(21, folder, SETTINGS, "-XX:-UseTLAB", steps=[f"scatter {steps}"])
    tenfold = folder / "tenfold.jfr"
    with tenfold.open("wb") as copies:
        for _ in range(10):
            copies.write(path.read_bytes())

    def ours(file):
        return [COREDIG, file, "-e", "profile alloc"]

    fast, slow, large = medians(
        lambda: seconds(ours(path)),
        lambda: seconds([jdk(21) / "jfr", "view", "allocation-by-site", path]),
        lambda: seconds(ours(tenfold)),
        rounds=ROUNDS,
    )
    what = f"profile alloc on {path.stat().st_size / 1e6:.0f} MB of JFR"
    detail = f"{fast:.3f} s; jfr {slow:.3f} s"
    table.at_least(f"{what}, beside jfr view allocation-by-site", slow / fast, 25, "x", detail)
    memory = median_run(lambda: observe(ours(path)), ROUNDS).memory
    table.at_most(f"{what}: memory", memory / 1e6, 100, " MB", f"{memory / MIB:.1f} MiB")
    detail = f"{large:.3f} s; {fast:.3f} s"
    table.at_most(f"{what}: ten times the file", large / fast, 12, "x", detail)
