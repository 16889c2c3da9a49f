import sys
import tempfile
from pathlib import Path

from . import cores, leaks, live
from .measure import Table

PARTS = {"cores": cores, "live": live, "leaks": leaks}

table = Table()
for name in sys.argv[1:] or PARTS:
    print(f"Measuring {name}", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="coredig-bench-") as folder:
        PARTS[name].measure(Path(folder), table)
table.show()
