"""Builds the Windows program that has a thread at each instruction of some functions."""

import re
import subprocess

from .cache import ROOT, ask_script

EXPORTS = ["traced", "pushes", "saves", "framed", "pieces", "listed", "interrupted", "leaf"]

# The tools' names may end in their version.
BUILD = """
source "$1/scripts/dev/common.sh"
clang --target=x86_64-pc-windows-msvc -g -gcodeview -ffreestanding -fno-stack-protector \\
    -fasynchronous-unwind-tables -c "$1/tests/programs/native/windows_steps.c" -o steps.obj
clang --target=x86_64-pc-windows-msvc -c "$1/tests/programs/native/windows_frames.s" -o frames.obj
"$(find_program lld-link)" "/libpath:$2" /nodefaultlib /debug /entry:start /subsystem:console \\
    '/pdbaltpath:C:\\build\\Steps.pdb' "${@:3}" steps.obj frames.obj \\
    {kernel32,ucrt,formatting}.lib /out:Steps.exe
"$(find_program llvm-readobj)" --file-headers --coff-debug-directory Steps.exe >headers
"$(find_program llvm-pdbutil)" dump --summary Steps.pdb >>headers
"""


def build(folder, *options):
    libraries = ask_script("windows-kit", "libraries")
    exports = [f"/export:{name}" for name in EXPORTS]
    command = ["bash", "-ec", BUILD, "build", ROOT, libraries, *exports, *options]
    subprocess.run(command, cwd=folder, check=True)
    return folder / "Steps.exe"


def store_keys(executable):
    """The folders of the image and of its PDB in a symbol store, from LLVM's reading of them."""
    text = (executable.parent / "headers").read_text()
    stamp = int(re.search(r"TimeDateStamp: .*\((0x\w+)\)", text)[1], 16)
    size = int(re.search(r"SizeOfImage: (\d+)", text)[1])
    guid = re.findall(r"GUID: \{(.*)\}", text)[-1].replace("-", "")
    age = int(re.search(r"PDBAge: (\d+)", text)[1])
    return f"{stamp:08X}{size:x}", f"{guid}{age:X}"
