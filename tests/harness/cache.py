"""Asks the scripts of scripts/dev for what they keep in the cache."""

import functools
import platform
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TIMEOUT = 60


class Unavailable(Exception):
    """This machine cannot make the input: a skip, but a failure under CI."""


@functools.cache
def ask_script(name, *arguments):
    if "windows" in name and platform.machine() != "x86_64":
        raise Unavailable("the Windows programs run only on x86-64")
    done = subprocess.run(
        [ROOT / "scripts/dev" / name, *map(str, arguments)], capture_output=True, text=True
    )
    if re.search("(DK|Windows programs|for arm64) was found", done.stderr):
        raise Unavailable(done.stderr)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())
