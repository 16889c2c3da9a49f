"""The last collection of a JVM that ran out of memory, against -Xlog:gc."""

import pytest

from ..harness.java import JavaProcess, Jvm, read_log
from ..harness.programs import require_kernel_dumps
from ..harness.tools import row

pytestmark = pytest.mark.slow

FLAGS = ("-XX:+CrashOnOutOfMemoryError", "-Xms24m", "-Xmx24m")
JVMS = [(17, "G1"), (25, "G1"), (17, "Parallel"), (25, "Parallel"), (21, "Serial")]


@pytest.mark.parametrize("version, collector", JVMS)
def test_the_reason_is_the_logs(version, collector, tmp_path):
    require_kernel_dumps()
    with JavaProcess(Jvm(version, collector, FLAGS), tmp_path, "Oddities", "exhaust") as process:
        process.send("")
        last = row(process.wait_for_core(), "gc")
    logged = read_log(process.log)
    assert (last["index"], last["kind"]) == (max(logged), "full")
    assert f"Pause Full ({last['reason']})" in logged[last["index"]].text
