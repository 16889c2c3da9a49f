"""Runs programs under a newer glibc than the machine's, or with a shim that imitates its stacks."""

import functools
import mmap
import os
import shutil
import subprocess
from pathlib import Path

from .java import JavaProcess, classes
from .programs import HOST_PROCESSOR, ROOT, Process, Unavailable, compile_native, jdk, publish

LOADERS = {"x86_64": "/lib64/ld-linux-x86-64.so.2", "arm64": "/lib/ld-linux-aarch64.so.1"}
SYSTEM_LOADER = f"{LOADERS[HOST_PROCESSOR]}\0".encode()
MADV_GUARD_INSTALL = 102


@functools.cache
def newer_glibc():
    """The folder of its libraries. From 2.42 it installs guards; 2.43 changed malloc's chunks."""
    done = subprocess.run([ROOT / "scripts/dev/glibc", "2.43"], capture_output=True, text=True)
    if "was found" in done.stderr:
        raise Unavailable(done.stderr)
    assert done.returncode == 0, done.stderr
    return Path(done.stdout.strip())


def require_guards():
    try:
        mmap.mmap(-1, mmap.PAGESIZE, mmap.MAP_PRIVATE).madvise(MADV_GUARD_INSTALL)
    except OSError:
        raise Unavailable("this kernel has no MADV_GUARD_INSTALL; Linux 6.13 has") from None


def with_newer_loader(executable, copy, folder):
    """A copy whose loader is beside the folder in which a Process runs."""
    (folder / "ld.so").symlink_to(newer_glibc() / Path(LOADERS[HOST_PROCESSOR]).name)
    contents = executable.read_bytes()
    assert SYSTEM_LOADER in contents
    copy.unlink(missing_ok=True)
    copy.write_bytes(
        contents.replace(SYSTEM_LOADER, b"../ld.so".ljust(len(SYSTEM_LOADER), b"\0"), 1)
    )
    copy.chmod(0o755)
    return copy


def library_prefix(library, folder):
    """`library` is "real" or "shim"."""
    if library == "real":
        return ["env", f"LD_LIBRARY_PATH={newer_glibc()}"]
    shim = compile_native("guard_shim.c", folder / "shim.so", "gcc", "-shared", "-fPIC")
    return ["env", f"LD_PRELOAD={shim}"]


def start_native(source, library, folder, *arguments, **options):
    executable = compile_native(source, folder / "program", "gcc")
    if library == "real":
        with_newer_loader(executable, executable, folder)
    prefix = library_prefix(library, folder) if library else ()
    return Process(executable, folder, *arguments, prefix=prefix, **options)


def link_or_copy(source, destination):
    try:
        os.link(source, destination)
    except OSError:
        shutil.copy2(source, destination)


def start_trouble(program, library, folder, prefix=()):
    codec = compile_native("codec.c", folder / "libcodec.so", "gcc", "-shared", "-fPIC")
    prefix = [*prefix, *library_prefix(library, folder)]
    if program.runtime != "hotspot":
        executable = publish("Trouble", *program)
        if library == "real":
            copy = shutil.copytree(executable.parent, folder / "app", copy_function=link_or_copy)
            executable = with_newer_loader(executable, copy / executable.name, folder)
        return Process(executable, folder, codec, prefix=prefix)
    if library == "shim":
        return JavaProcess(program, folder, "Trouble", codec, prefix=prefix)
    tools = jdk(program.version).resolve()
    (folder / "jdk/bin").mkdir(parents=True)
    for part in ("lib", "conf"):
        (folder / "jdk" / part).symlink_to(tools.parent / part)
    java = with_newer_loader(tools / "java", folder / "jdk/bin/java", folder)
    return Process(
        java, folder, *program.options, "-cp", classes(), "Trouble", codec, prefix=prefix
    )
