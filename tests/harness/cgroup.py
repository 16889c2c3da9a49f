"""A memory cgroup of the test's own, below the one that it runs in."""

import contextlib
import os
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .programs import Unavailable


@dataclass
class Cgroup:
    folder: Path
    is_first_version: bool

    @property
    def prefix(self):
        """Words that run a command inside it."""
        return ["sh", "-c", 'echo $$ > "$0/cgroup.procs" && exec "$@"', str(self.folder)]

    @property
    def container(self):
        """Words that run a command inside it, with only this group mounted, as in a container."""
        mount = "/sys/fs/cgroup/memory" if self.is_first_version else "/sys/fs/cgroup"
        script = f'mount --bind "$0" {mount} && exec "$@"'
        return [*self.prefix, "unshare", "--mount", "sh", "-c", script, str(self.folder)]

    @property
    def kills(self):
        name = "memory.oom_control" if self.is_first_version else "memory.events"
        fields = dict(line.split() for line in (self.folder / name).read_text().splitlines())
        return int(fields["oom_kill"])


def own_group():
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    paths = {line.split(":", 2)[1]: line.split(":", 2)[2] for line in lines}
    if "memory" in paths:
        return Path("/sys/fs/cgroup/memory" + paths["memory"]), True
    return Path("/sys/fs/cgroup" + paths.get("", "")), False


@contextlib.contextmanager
def limited_to(size, within=None):
    """A size of None is no limit."""
    parent, is_first_version = own_group()
    if within:
        parent = within.folder
        if not is_first_version:
            (parent / "cgroup.subtree_control").write_text("+memory")
    if not os.access(parent, os.W_OK):
        raise Unavailable(f"no cgroup can be made in {parent}")
    folder = Path(tempfile.mkdtemp(prefix="coredig-test-", dir=parent))
    try:
        limit = folder / ("memory.limit_in_bytes" if is_first_version else "memory.max")
        if not limit.exists():
            raise Unavailable(f"{parent} does not pass the memory controller on")
        if size:
            limit.write_text(str(size))
        yield Cgroup(folder, is_first_version)
    finally:
        for _ in range(100):
            if (folder / "cgroup.procs").read_text():
                time.sleep(0.05)
        folder.rmdir()
