"""The source builds against the oldest C library that the README names."""

import os
import re
import shutil
import subprocess

import pytest

from ..harness.programs import ROOT, Unavailable, ask_script

OLDEST = "2.28"


@pytest.mark.exhaustive
def test_every_source_compiles_and_links(tmp_path):
    """The other libraries are this machine's, so what they need of a newer glibc is let pass."""
    if not any(map(shutil.which, ("micromamba", "mamba", "conda"))):
        raise Unavailable(f"glibc {OLDEST} comes from conda-forge; put micromamba on PATH")
    sysroot = ask_script("sysroot", OLDEST)
    machine = subprocess.check_output(["gcc", "-print-multiarch"], text=True).strip()
    settings = {
        "BUILD": tmp_path,
        "CC": f"gcc --sysroot={sysroot} -B{sysroot}/usr/lib64",
        "CFLAGS": "-O0 -Werror=implicit-function-declaration",
        "CPPFLAGS": f"-idirafter /usr/include -idirafter /usr/include/{machine}",
        "LDFLAGS": f"-L{sysroot}/usr/lib64 -L/usr/lib/{machine} -Wl,--allow-shlib-undefined",
    }
    done = subprocess.run(
        [
            "make",
            "-s",
            "-k",
            "-j2",
            "-C",
            ROOT,
            *(f"{key}={value}" for key, value in settings.items()),
        ],
        # libcurl names the folder that also has this machine's glibc, which must come last.
        env={
            "PATH": os.environ["PATH"],
            "PKG_CONFIG_SYSTEM_INCLUDE_PATH": f"/usr/include:/usr/include/{machine}",
        },
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    needs = subprocess.check_output(
        ["readelf", "--dyn-syms", "-W", tmp_path / "coredig"], text=True
    )
    versions = {tuple(map(int, each.split("."))) for each in re.findall(r"@GLIBC_([\d.]+)", needs)}
    assert max(versions) <= tuple(map(int, OLDEST.split(".")))
