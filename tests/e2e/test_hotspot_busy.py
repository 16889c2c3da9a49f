"""A JVM whose threads allocate all the time has a healthy heap, whenever it is caught."""

import itertools
import signal

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import status, wait_until
from ..harness.sources import exhaustive
from ..harness.tools import coredig

pytestmark = pytest.mark.slow

COLLECTORS = ("G1", "Parallel", "Serial")
VERSIONS = (17, 21, 25)
CHECKS = ("--json", "-e", "verify; histogram --live --type Busy$Planted")


def pytest_generate_tests(metafunc):
    """In the full matrix, each collector gets over 40 snapshots among its three versions."""
    if "snapshots" not in metafunc.fixturenames:
        return
    is_full = metafunc.config.getoption("matrix") == "full"
    pairs = itertools.product(VERSIONS, COLLECTORS) if is_full else zip(VERSIONS, COLLECTORS)
    cases = [(Jvm(*pair), 14 if is_full else 3) for pair in pairs]
    metafunc.parametrize("jvm, snapshots", cases, ids=str)


def test_snapshots_are_whole_and_clean(jvm, snapshots, tmp_path):
    with JavaProcess(jvm, tmp_path, "Busy", "8") as process:
        for _ in range(snapshots):
            dump = process.dump("snapshot")
            # The check need not compete with it for the processors.
            process.child.send_signal(signal.SIGSTOP)
            result = coredig(dump, *CHECKS)
            process.child.send_signal(signal.SIGCONT)
            assert result.rows("verify") == []
            assert result.rows("histogram")[0]["count"] == dump.report["planted"]
            dump.core.unlink()


@pytest.mark.parametrize(
    "jvm",
    [*exhaustive(Jvm(17, "Serial"), Jvm(17, "Parallel", ("-XX:-UseTLAB",))), Jvm(25, "G1")],
    ids=str,
)
def test_no_moment_looks_like_corruption(jvm, tmp_path):
    """A stopped process cannot run on, so it is read as an outside dumper would have caught it."""
    walked = 0
    with JavaProcess(jvm, tmp_path, "Busy", "8") as process:
        for _ in range(100):
            process.child.send_signal(signal.SIGSTOP)
            wait_until(lambda: status(process.pid, "State") == "T", "the JVM to stop")
            result = coredig("-p", process.pid, *CHECKS, status=(0, 1, 3))
            process.child.send_signal(signal.SIGCONT)
            if result.status == 1:
                assert "middle of a collection" in result.err
                continue
            assert result.rows("verify") == []
            assert result.rows("histogram")[0]["count"] == process.report["planted"]
            walked += 1
            if walked == 10:
                break
    assert walked == 10
