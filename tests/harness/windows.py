"""Runs Windows programs under wine, dumps them with Microsoft's writer, and asks WinDbg."""

import functools
import os
import re
import subprocess
import tempfile
from pathlib import Path

from .cache import TIMEOUT, ask_script

# These are values of MINIDUMP_TYPE. The first is what Task Manager and `procdump -ma` ask for.
DUMP_TYPES = {"full": 0x421826, "mini": 0x1820}

# Nothing here needs devices or a desktop, which take wine a second to start.
UNUSED = "winedevice.exe,plugplay.exe,explorer.exe,winemenubuilder.exe,mshtml="


def windows_path(path):
    return "Z:" + str(Path(path).absolute()).replace("/", "\\")


def tool(name):
    return ask_script("windows-kit", "tools") / name


@functools.cache
def keep_wine_running():
    """A wineserver shuts down soon after its last program, and meanwhile lets none start another.

    So this shell stays for as long as the tests do, which hold its input open."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    shell = subprocess.Popen(["wine", "cmd"], env=prefix_environment(""), cwd="/", **pipes)
    assert shell.stdout.readline(), "wine did not start"
    return shell


def wine_environment(overrides="dbgcore=n"):
    keep_wine_running()
    return prefix_environment(overrides)


def prefix_environment(overrides):
    """All programs share one prefix."""
    environment = {name: os.environ[name] for name in os.environ if "DISPLAY" not in name}
    return {
        **{name: value for name, value in environment.items() if name != "DOTNET_ROOT"},
        "WINEPREFIX": str(ask_script("windows-kit", "prefix")),
        "WINEPATH": windows_path(tool("")),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": f"{UNUSED};{overrides}",
    }


def run(program, *arguments, timeout=TIMEOUT, **options):
    """Returns the output. A pipe would stay open for as long as a wineserver that this starts."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        done = subprocess.run(
            ["wine", program, *map(str, arguments)],
            env=wine_environment(**options),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=errors,
            timeout=timeout,
        )
        output.seek(0)
        errors.seek(0)
        text = output.read().decode(errors="replace").replace("\r\n", "\n")
        assert done.returncode == 0, text + errors.read().decode(errors="replace")
    return text


def write_dump(pid, kind, path, timeout=TIMEOUT):
    """The id is the one that Windows gives, or else the name of the program's file.

    The kind is a key of DUMP_TYPES, or a MINIDUMP_TYPE."""
    flags = DUMP_TYPES.get(kind, kind)
    run(tool("write_dump.exe"), windows_path(path), pid, flags, timeout=timeout)


def put_pdb_beside(core, executable):
    """As its owner would, before opening a dump."""
    pdb = executable.with_suffix(".pdb")
    link = core.parent / pdb.name
    if pdb.exists() and not link.exists():
        link.symlink_to(pdb)


def windbg(core, symbols, *commands):
    """The answer to each command. `symbols` is the folder of the PDBs; no server is asked."""
    text = run(
        tool("windbg.exe"),
        windows_path(core),
        windows_path(symbols),
        *commands,
        overrides="dbgeng,dbgcore=n;dbghelp=n,b",
        timeout=5 * TIMEOUT,
    )
    answers = re.split(r"\n>>> .*\n", text)[1:]
    assert len(answers) == len(commands), text
    return answers
