"""Grouping the stacks of parked virtual threads, beside the JDK's own dump of them."""

from ..harness.java import Jvm
from ..harness.stalls import dump_whole_stacks, json_tables, start_stalls
from ..harness.tools import COREDIG
from .measure import seconds

THREADS = 100_000


def measure(folder, table):
    for version in (21, 25):
        place = folder / f"threads-{version}"
        place.mkdir()
        with start_stalls(Jvm(version, "G1", ("-Xmx1g",)), place) as service:
            service.ask(f"park {THREADS}")
            dump = dump_whole_stacks(service)
            listing = [service.tools / "jcmd", str(service.pid), "Thread.dump_to_file"]
            theirs = seconds([*listing, place / "threads.txt"])
        groups = json_tables(dump, "stack --group --virtual")["stack"]
        assert (
            sum(each["count"] for each in groups if each["frame"] == 0 and each["virtual"])
            == THREADS
        )
        ours = min(seconds([COREDIG, dump.core, "-e", "stack --group --virtual"]) for _ in range(3))
        detail = f"jcmd Thread.dump_to_file takes {theirs / ours:.1f}x as long"
        table.at_most(f"grouping {THREADS:,} virtual threads, JDK {version}", ours, 2, " s", detail)
