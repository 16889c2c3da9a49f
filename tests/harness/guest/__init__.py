"""Runs commands on an emulated arm64 machine, which boots once in a run of the tests.

A guest sees the project, the cache and the temporary folders that a command names, each at its path
on the host, so a dump names files that the host has. It has no network device. Its own commands are
BusyBox's. agent.c starts the commands, keeper.py owns the emulator, and relay.py stands for one.
"""

import contextlib
import fcntl
import functools
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from ..cache import ROOT, TIMEOUT, ask_script
from .frames import TO_MAIN_THREAD

HERE = Path(__file__).parent
GUEST_TIMEOUT = 10 * TIMEOUT

# The workers of a run inherit this from its first process, and so share their guests.
OWNER = os.environ.setdefault("COREDIG_GUEST_OWNER", str(os.getpid()))


def started_at(pid):
    return Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[19]


class GuestPid(int):
    """The id of a process in `guest`. Whatever in the harness is given one acts there."""

    guest = None


def guest_of(*words):
    return next((each.guest for each in words if isinstance(each, GuestPid)), None)


class GuestChild(subprocess.Popen):
    """Signals go to the process in the guest, whose id there is `guest_pid`."""

    def __init__(self, guest, command, **options):
        self.control, far_end = socket.socketpair()
        with far_end:
            environment = dict(os.environ, GUEST_CONTROL=str(far_end.fileno()))
            super().__init__(command, env=environment, pass_fds=[far_end.fileno()], **options)
        self.guest_pid = GuestPid.from_bytes(self.control.recv(4), "little")
        self.guest_pid.guest = guest
        assert self.guest_pid, (guest.folder / "log").read_text(errors="replace")

    def signal_main_thread(self, number):
        self.send_signal(number | TO_MAIN_THREAD)

    def send_signal(self, number):
        with contextlib.suppress(ConnectionError):
            self.control.send(bytes([number]))


class Guest:
    """scripts/dev/guest lists the names."""

    def __init__(self, name):
        self.name = name
        self.files = ask_script("guest", name)
        self.root = (self.files / "root").resolve()
        self.libraries = self.root / "usr/lib/aarch64-linux-gnu"
        run = f"coredig-{name}-{OWNER}-{started_at(OWNER)}"
        self.folder = Path(tempfile.gettempdir()) / run

    @contextlib.contextmanager
    def lock(self, name):
        """Excludes the other workers. What they share goes in `folder`, which ends with the run."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        with open(self.folder / f"{name}.lock", "w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def emulator(self):
        shares = {
            "cache": self.root.parents[2],
            "project": ROOT,
            "temporary": tempfile.gettempdir(),
        }
        places = dict(shares, libraries=self.root / "usr/lib")
        settings = "console=ttyAMA0 quiet panic=-1 cryptomgr.notests mitigations=off"
        settings += "".join(f' {name}="{path}"' for name, path in places.items())
        # The architecture's own signing algorithm, and SVE, are many times slower to emulate.
        words = "qemu-system-aarch64 -M virt -cpu max,pauth-impdef=on,sve=off -smp 2 -m 3072"
        words += " -nodefaults -nic none -display none -serial stdio -no-reboot"
        words += " -global virtio-mmio.force-legacy=false"
        words += " -device virtio-serial-device -device virtserialport,chardev=port"
        command = [*words.split(), "-append", settings]
        command += ["-kernel", self.files / "kernel", "-initrd", self.files / "initrd"]
        for name, path in shares.items():
            access = "" if name == "temporary" else ",readonly=on"
            options = f"id={name},path={path},security_model=none,multidevs=remap{access}"
            command += ["-fsdev", f"local,{options}"]
            command += ["-device", f"virtio-9p-device,fsdev={name},mount_tag={name}"]
        return command

    def boot(self):
        """Does not wait, since a relay's connection does."""
        with self.lock("boot"):
            if (self.folder / "socket").exists():
                return
            with socket.socket(socket.AF_UNIX) as listener, open(self.folder / "log", "w") as log:
                listener.bind(str(self.folder / "socket"))
                listener.listen()
                keeper = [sys.executable, HERE / "keeper.py", self.folder, OWNER, listener.fileno()]
                subprocess.Popen(
                    list(map(str, keeper + self.emulator())),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[listener.fileno()],
                    start_new_session=True,
                )

    def command(self, *words, environment=None):
        """The host's command that runs these words in the guest, which gets no other variables."""
        self.boot()
        # With the path, the loader's list of libraries names the host's files, as gdb needs.
        variables = {"PATH": "/bin", "HOME": "/tmp", "LD_LIBRARY_PATH": self.libraries}
        settings = [f"{name}={value}" for name, value in (variables | (environment or {})).items()]
        relay = [sys.executable, HERE / "relay.py", self.folder]
        return list(map(str, [*relay, *settings, "--", *words]))

    def start(self, *words, environment=None, **options):
        """As subprocess.Popen."""
        return GuestChild(self, self.command(*words, environment=environment), **options)

    def run(self, *words, environment=None, input="", **options):
        """As subprocess.run, with the output captured as text."""
        command = self.command(*words, environment=environment)
        return subprocess.run(
            command, input=input, capture_output=True, text=True, timeout=GUEST_TIMEOUT, **options
        )

    def coredig(self, *words, **options):
        return self.run(arm64_coredig(), *words, **options)

    def read_text(self, path):
        """A file of the guest's own, such as one in /proc."""
        return self.run("cat", path, check=True).stdout


@functools.cache
def guest_named(name):
    """The empty name is the host's, which has no guest."""
    return Guest(name) if name else None


def cross_build(*words):
    """Runs make for arm64, unoptimised so that it ends soon. Returns the build's folder."""
    build = ROOT / "build/guest"
    build.mkdir(parents=True, exist_ok=True)
    make = ["make", "-s", f"-j{os.cpu_count()}", "-C", ROOT, "ARCH=arm64", f"BUILD={build}"]
    # A make that runs the tests would pass its own settings on.
    alone = ["flock", build / "lock", "env", "-u", "MAKEFLAGS"]
    subprocess.run([*alone, *make, "CFLAGS=-O0", *words], check=True)
    return build


@functools.cache
def arm64_coredig():
    return os.environ.get("COREDIG_ARM64") or cross_build("static") / "coredig-static"
