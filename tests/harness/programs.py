"""Builds the test programs, runs them and dumps them."""

import ctypes
import json
import os
import platform
import resource
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from . import windows
from .cache import ROOT, TIMEOUT, Unavailable, ask_script
from .guest import GUEST_TIMEOUT, arm64_coredig, guest_named, guest_of

RELEASE = "df161e1"
COREDIG = os.environ.get("COREDIG", str(ROOT / "build/coredig"))
OTHER_VERSIONS = ("6", "7", "11")
HOST_PROCESSOR = platform.machine().replace("aarch64", "arm64")
EM_AARCH64 = 183


def publish(name, version=10, collector="workstation", form="aot", processor=""):
    if form == "shared":
        use_the_sdks_runtime()
    if processor or HOST_PROCESSOR == "arm64":
        if form.startswith(("windows_", "musl_")) or str(version) in OTHER_VERSIONS:
            raise Unavailable(f".NET {version} ({form}) is published only for x86-64")
        return ask_script("publish-arm64", processor or "host", name, version, collector, form)
    script = f"publish-{form.split('_')[0]}" if "_" in form else "publish"
    if str(version) in OTHER_VERSIONS:
        script = "publish-other"
    return ask_script(script, name, version, collector, form)


def use_the_sdks_runtime():
    """Lets programs that bring no runtime find one. Returns the path of dotnet."""
    dotnet = ask_script("dotnet-tool", "dotnet")
    os.environ.update(
        DOTNET_ROOT=str(dotnet.parent),
        DOTNET_NOLOGO="1",
        DOTNET_CLI_TELEMETRY_OPTOUT="1",
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT="1",
    )
    return dotnet


def jdk(version, processor=""):
    """The folder of its programs."""
    return ask_script("jdk-arm64" if processor else "jdk", version) / "bin"


def processor_features(processor):
    return {"arm64", "guest"} if processor else {HOST_PROCESSOR, "host"}


def processor_of(executable):
    """The name of the guest that a program is for, which is empty for the host."""
    path = Path(executable)
    if path.match("arm64*/programs/*/published/*"):
        return path.parts[-5]
    if HOST_PROCESSOR == "arm64" or not path.is_file():
        return ""
    with path.open("rb") as file:
        header = file.read(20)
    is_arm64 = header.startswith(b"\x7fELF") and header[18:] == EM_AARCH64.to_bytes(2, "little")
    return "arm64" if is_arm64 else ""


def dotnet_dump():
    use_the_sdks_runtime()
    return ask_script("dotnet-tool", "dotnet-dump")


class Variant(NamedTuple):
    """One way to publish a program; scripts/dev/publish and its kin explain the members.

    `processor` is empty for the host's own, or else names one of the guests of scripts/dev/guest.
    """

    version: object
    collector: str
    form: str = "aot"
    processor: str = ""

    @classmethod
    def of(cls, executable):
        return cls(*executable.parts[-3].split("-")[1:4], processor_of(executable))

    def __str__(self):
        return "-".join(str(part) for part in self if part)

    @property
    def major(self):
        return int(str(self.version).split(".")[0])

    @property
    def system(self):
        return "windows" if self.form.startswith("windows_") else "linux"

    @property
    def plain_form(self):
        """The form, whatever the system and its C library."""
        return self.form.split("_")[-1]

    @property
    def runtime(self):
        return "nativeaot" if self.plain_form in ("aot", "stripped") else "coreclr"

    @property
    def features(self):
        """What a test may say that it needs."""
        by_form = {"aot": {"names", "dwarf"}, "stripped": set(), "single": {"names"}}
        arrangement = "segments" if "segments" in self.collector or self.major < 7 else "regions"
        # The code of .NET 11's libclrgc.so does not show where its variables are.
        records = ["records"] if self.major < 11 or arrangement == "regions" else []
        settings = ["settings"] if self.major >= 7 and records else []
        lines = [] if self.plain_form == "stripped" else ["lines"]
        of_form = by_form.get(self.plain_form, {"names", "dac"})
        if self.form.startswith("musl_"):
            of_form = of_form - {"dac"} | {"musl"}
        of_runtime = {self.runtime, arrangement, *lines, *records, *settings, *of_form}
        return {self.system, *of_runtime, *processor_features(self.processor)}


def with_debug_file(executable):
    """The same Native AOT executable, beside its .dbg or its PDB."""
    if "stripped-" not in str(executable):
        return executable
    variant = Variant.of(executable)
    return publish(executable.stem, *variant._replace(form=variant.form.replace("stripped", "aot")))


def compile_native(source, output, compiler, *flags, processor=""):
    if processor:
        guest_named(processor)  # This skips the test if the tools are missing.
        is_clang = compiler.startswith("clang")
        flags = ["--target=aarch64-linux-gnu", *flags] if is_clang else flags
        if compiler == "musl-gcc":
            compiler, flags = "gcc", [f"-specs={ask_script('musl-arm64')}", *flags]
        compiler = compiler if is_clang else f"aarch64-linux-gnu-{compiler}"
    subprocess.run(
        [compiler, "-g", "-pthread", *flags, ROOT / "tests/programs/native" / source, "-o", output],
        check=True,
    )
    return output


def require_kernel_dumps():
    pattern = Path("/proc/sys/kernel/core_pattern").read_text().strip()
    if pattern.startswith("|") or "/" in pattern:
        raise Unavailable(
            f"core_pattern is {pattern}, so a core would not land in the test's folder"
        )
    if resource.getrlimit(resource.RLIMIT_CORE)[1] != resource.RLIM_INFINITY:
        raise Unavailable("the hard limit on the size of cores is not unlimited")


def allow_cores():
    hard = resource.getrlimit(resource.RLIMIT_CORE)[1]
    resource.setrlimit(resource.RLIMIT_CORE, (hard, hard))


def coredig_for(*words):
    """The build that can run beside the process that these words name."""
    return arm64_coredig() if guest_of(*words) else COREDIG


def run_tool(command, timeout=TIMEOUT, **options):
    """As subprocess.run. A command that has the id of a guest's process runs in that guest."""
    words = list(map(str, command))
    if guest := guest_of(*command):
        given = (options.pop("env", None) or {}).items() - os.environ.items()
        words, timeout = guest.command(*words, environment=dict(given)), max(timeout, GUEST_TIMEOUT)
        options.setdefault("input", "" if options.get("text") else b"")
    return subprocess.run(words, timeout=timeout, **options)


def run_dumper(command, timeout):
    """.NET 8's createdump gives up if a thread ends just before it is attached to."""
    for _ in range(3):
        result = run_tool(command, timeout, capture_output=True)
        if result.returncode == 0 or b"Problem suspending thread" not in result.stderr:
            break
    assert result.returncode == 0, (result.stdout + result.stderr).decode(errors="replace")


@dataclass
class Dump:
    core: Path
    executable: Path
    report: dict
    main_thread: int = 0
    processor: str = ""

    @property
    def variant(self):
        return Variant.of(self.executable)

    def address(self, name):
        return self.report["addresses"][name]


def build_release():
    """The path of the released coredig, built from this clone's history."""
    if subprocess.run(["git", "-C", ROOT, "cat-file", "-e", RELEASE]).returncode != 0:
        raise Unavailable(
            f"this clone's history does not reach {RELEASE}; run git fetch --unshallow"
        )
    return ask_script("release", RELEASE)


class Process:
    """A program that reports a line of JSON when it is ready, and after each command.

    An .exe runs under wine. Its dumpers are the keys of windows.DUMP_TYPES.
    A program for arm64 runs in a guest, which `processor` may name, and has no gcore or collect.
    """

    def __init__(
        self,
        executable,
        folder,
        *arguments,
        environment=None,
        reports=True,
        prefix=(),
        processor="",
    ):
        self.executable = executable
        self.processor = processor or processor_of(executable)
        self.guest = guest_named(self.processor)
        self.folder = Path(folder) / "run"
        self.folder.mkdir()
        self.is_windows = str(executable).endswith(".exe")
        self.ids = Path(folder) / "ids"
        inherited = os.environ
        if self.is_windows:
            inherited = dict(
                windows.wine_environment(), FILE_FOR_IDS=windows.windows_path(self.ids)
            )
        command = [*prefix, *(["wine"] if self.is_windows else []), executable, *arguments]
        options = dict(
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        if self.guest:
            self.child = self.guest.start(*command, environment=environment, **options)
            self.pid = self.child.guest_pid
        else:
            variables = {**inherited, **(environment or {})}
            self.child = subprocess.Popen(command, env=variables, preexec_fn=allow_cores, **options)
            self.pid = self.child.pid
        self.report = self.read_report() if reports else {}

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.kill()
        if self.is_windows:
            # A wineserver that it has started may hold the pipe open, for the sake of others.
            self.child.stdout.close()
        self.child.communicate()

    def read_report(self):
        self.report = json.loads(self.child.stdout.readline())
        return self.report

    def send(self, command):
        print(command, file=self.child.stdin, flush=True)

    def ask(self, command):
        self.send(command)
        return self.read_report()

    def windows_ids(self):
        """Those of the process and its main thread. A program that is no test's writes neither."""
        if not self.ids.exists():
            return self.report.get("pid", self.executable.name), 0
        return tuple(map(int, self.ids.read_text().split()))

    def as_dump(self, core):
        if not self.is_windows:
            return Dump(core, self.executable, self.report, self.report.get("pid"), self.processor)
        windows.put_pdb_beside(core, self.executable)
        return Dump(core, self.executable, self.report, self.windows_ids()[1])

    def wait_for_core(self):
        self.child.wait(GUEST_TIMEOUT if self.guest else TIMEOUT)
        cores = list(self.folder.iterdir())
        assert len(cores) == 1, f"expected one core, found {cores}"
        return self.as_dump(cores[0])

    def abort(self):
        """Signals the main thread, or one that has just begun might take the signal."""
        if self.guest:
            self.child.signal_main_thread(signal.SIGABRT)
        else:
            require_kernel_dumps()
            ctypes.CDLL(None).tgkill(self.pid, self.pid, signal.SIGABRT)

    def dump(self, dumper, name="dump", timeout=TIMEOUT):
        core = self.folder.parent / name
        if self.is_windows:
            # Most tests name a dumper of Linux's only to get a whole dump.
            kind = dumper if dumper in windows.DUMP_TYPES else "full"
            windows.write_dump(self.windows_ids()[0], kind, core, timeout)
            return self.as_dump(core)
        if dumper == "kernel":
            # CoreCLR's handler takes the first signal, and only removes itself.
            while self.child.poll() is None:
                self.abort()
                time.sleep(0.05)
            return self.wait_for_core()
        if dumper == "gcore":
            command = [
                "gdb",
                "-batch",
                "-nx",
                "--readnever",
                "-p",
                self.pid,
                "-ex",
                f"gcore {core}",
            ]
        elif dumper == "snapshot":
            command = [coredig_for(self.pid), "-p", self.pid, "-e", f"snapshot {core}"]
        elif dumper == "collect":
            command = [dotnet_dump(), "collect", "--type", "Heap", "-p", self.pid, "-o", core]
        else:
            kind = {"createdump": "--full", "withheap": "--withheap", "mini": "--normal"}[dumper]
            command = [self.executable.parent / "createdump", kind, "--name", core, self.pid]
        run_dumper(command, timeout)
        return self.as_dump(core)

    def dump_at(self, function, command):
        """Dumps the process when the command has led it into the function."""
        assert not self.guest, "no guest has gdb"
        core = self.folder.parent / "dump"
        steps = [
            "handle all nostop noprint pass",
            f"break {function}",
            f"shell echo {command} > /proc/{self.pid}/fd/0",
            "continue",
            "delete",
            f"gcore {core}",
        ]
        subprocess.run(
            [
                "gdb",
                "-batch",
                "-nx",
                with_debug_file(self.executable),
                "-p",
                str(self.pid),
                *(word for step in steps for word in ("-ex", step)),
            ],
            check=True,
            capture_output=True,
            timeout=TIMEOUT,
        )
        return self.as_dump(core)


def crash_native(executable, folder, *arguments, processor=""):
    if not (processor or processor_of(executable)):
        require_kernel_dumps()
    with Process(executable, folder, *arguments, reports=False, processor=processor) as process:
        return process.wait_for_core()
