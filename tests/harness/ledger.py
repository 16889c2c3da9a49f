"""Builds tests/programs/native/ledger.cpp, a C++ program for Windows with a PDB."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

from .cache import TIMEOUT, Unavailable, ask_script
from .programs import ROOT, Process

SOURCE = ROOT / "tests/programs/native/ledger.cpp"
LIBRARIES = ("kernel32", "ucrt", "compiler_support", "stack_probe", "formatting")


def line_of(mark):
    lines = SOURCE.read_text().splitlines()
    (number,) = [i for i, line in enumerate(lines, 1) if re.search(f"// @{mark}$", line)]
    return number


def llvm_tool(name):
    """Distributions add the version to the name."""
    found = shutil.which(name) or max(Path("/usr/bin").glob(f"{name}-[0-9]*"), default=None)
    if not found:
        raise Unavailable(f"no {name} was found; run scripts/dev/setup windows")
    return found


def mark_separated_code(pdb):
    """In audit.s, this is the one block of its length that is in no function."""
    length, block, separated, first_record = 30, 0x1103, 0x1132, 4
    data, before = pdb.read_bytes(), struct.pack("<HHI", length, block, 0)
    assert data.count(before) == 1
    pdb.write_bytes(data.replace(before, struct.pack("<HHI", length, separated, first_record)))


def build(folder, level="-O0", *link_flags):
    libraries = ask_script("windows-kit", "libraries")
    executable = folder / "ledger.exe"
    compiler = ["clang", "--target=x86_64-pc-windows-msvc", "-g", "-gcodeview", level, "-c"]
    flags = ["-fno-rtti", "-fno-exceptions", "-fasynchronous-unwind-tables", "-Wno-format"]
    units = [folder / "ledger.obj", folder / "audit.obj"]
    subprocess.run([*compiler, *flags, SOURCE, "-o", units[0]], check=True, timeout=TIMEOUT)
    assembler = [*compiler[:2], "-c", SOURCE.with_name("audit.s")]
    subprocess.run([*assembler, "-o", units[1]], check=True, timeout=TIMEOUT)
    linker = [llvm_tool("lld-link"), "/nodefaultlib", "/debug", r"/pdbaltpath:C:\build\ledger.pdb"]
    inputs = [
        *units,
        libraries / "start_up.obj",
        *(libraries / f"{each}.lib" for each in LIBRARIES),
    ]
    subprocess.run(
        [*linker, *link_flags, *inputs, f"/out:{executable}"], check=True, timeout=TIMEOUT
    )
    mark_separated_code(executable.with_suffix(".pdb"))
    return executable


def crash(executable, *arguments):
    with Process(executable, executable.parent, *arguments) as process:
        return process.wait_for_core()
