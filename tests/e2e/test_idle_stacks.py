"""What threads have reserved for their stacks, and never used, is not read."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from ..harness.programs import COREDIG, Process, jdk

THREADS = 64
STACK = 8 << 20
PROGRAM = f"""public class Idle {{
    public static void main(String[] arguments) throws Exception {{
        for (int i = 0; i < {THREADS}; i++) {{
            new Thread(null, java.util.concurrent.locks.LockSupport::park, "idle", {STACK}).start();
        }}
        System.out.println("{{}}");
        System.in.read();
    }}
}}"""


def bytes_read(core, command):
    """It counts both what coredig copies and what it has mapped in."""
    child = subprocess.Popen([COREDIG, core, "-e", command], stdout=subprocess.DEVNULL)
    os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
    copied = int(re.search(r"rchar: (\d+)", Path(f"/proc/{child.pid}/io").read_text())[1])
    _, child.returncode, usage = os.wait4(child.pid, 0)
    assert child.returncode == 0
    return copied + usage.ru_maxrss * 1024


@pytest.mark.slow
@pytest.mark.parametrize("dumper", ["snapshot", "kernel"])
def test_reservations_are_not_read(dumper, tmp_path):
    source = tmp_path / "Idle.java"
    source.write_text(PROGRAM)
    with Process(jdk(21) / "java", tmp_path, "-Xmx32m", "-XX:+UseSerialGC", source) as process:
        core = process.dump(dumper).core
    allowed = bytes_read(core, "histogram --live") + THREADS * STACK // 2
    assert bytes_read(core, "leaks") < allowed
    assert bytes_read(core, "rss") < allowed
    # Some dumpers write every zero, as a copy to another machine may.
    dense = tmp_path / "dense"
    subprocess.run(["cp", "--sparse=never", "--reflink=never", core, dense], check=True)
    assert bytes_read(dense, "leaks") < allowed
