import os
import sys
import tempfile
from pathlib import Path

from . import (
    coreclr,
    cores,
    histogram,
    hotspot,
    hprof,
    jfr,
    leaks,
    live,
    moving_heaps,
    profile_time,
    profiles,
    scaling,
    scripts,
)
from . import billion, cache, diagnosis, packed, pdb, threads, windows
from .measure import Table

PARTS = {
    "cores": cores,
    "histogram": histogram,
    "live": live,
    "leaks": leaks,
    "diagnosis": diagnosis,
    "cache": cache,
    "billion": billion,
    "packed": packed,
    "coreclr": coreclr,
    "hotspot": hotspot,
    "jfr": jfr,
    "moving_heaps": moving_heaps,
    "hprof": hprof,
    "pdb": pdb,
    "profiles": profiles,
    "profile_time": profile_time,
    "scripts": scripts,
    "scaling": scaling,
    "threads": threads,
    "windows": windows,
}

# /tmp is often memory, where no dump can be cold.
DISK = os.environ.get("TMPDIR", "/var/tmp")

table = Table()
for name in sys.argv[1:] or PARTS:
    print(f"Measuring {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="coredig-bench-", dir=DISK) as folder:
        PARTS[name].measure(Path(folder), table)
table.show()
