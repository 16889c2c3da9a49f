"""What `make ARCH=arm64` builds runs on arm64."""

import os
import subprocess

import pytest

from ..harness.cache import ask_script
from ..harness.guest import arm64_coredig, cross_build, guest_named
from ..harness.programs import compile_native, crash_native
from ..harness.tools import Result, column

pytestmark = pytest.mark.exhaustive


def check_reads_the_hosts_core(command, folder, **options):
    dump = crash_native(compile_native("fault.c", folder / "fault", "gcc"), folder)
    commands = "stack | head 2; print first.next->id"
    done = guest_named("arm64").run(*command, dump.core, "--json", "-e", commands, **options)
    # The guest lacks the host's C library, so the stack may be partial.
    assert done.returncode in (0, 3), done.stderr
    result = Result(done.returncode, done.stdout, done.stderr)
    assert column("function", result.rows("stack")) == ["store", "main"]
    assert column("number", result.rows("print")) == [2]


def test_the_static_build(tmp_path):
    check_reads_the_hosts_core([arm64_coredig()], tmp_path)


def test_the_package(tmp_path):
    cross_build("deb", f"OUTPUT={tmp_path}")
    (package,) = tmp_path.glob("*_arm64.deb")
    needed = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    assert {"libc6", "libdw1"} <= set(needed.replace(",", " ").split())
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    assert os.path.getsize(tmp_path / "usr/share/man/man1/coredig.1.gz") > 1000

    # It runs on the libraries that it was built for, their loader too.
    libraries = ask_script("libraries-arm64") / "usr/lib/aarch64-linux-gnu"
    command = [libraries / "ld-linux-aarch64.so.1", tmp_path / "usr/bin/coredig"]
    check_reads_the_hosts_core(command, tmp_path, environment={"LD_LIBRARY_PATH": libraries})
