"""Help, the manuals and installation."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from ..harness.programs import ROOT, Process, publish
from ..harness.tools import COREDIG, coredig

# These examples name files or programs of the reader's, or need a JVM or DWARF for the C library.
NOT_RUN = {"open", "attach", "run", "export", "locals", "annotate", "events", "record"}


def commands():
    return re.findall(r"^  ([a-z]+) ", coredig("-e", "help").out, re.M)


# These examples have nothing to show of an idle program that is well.
SILENT = {
    *"detach resume delete breakpoints continue quit crash threads locks tasks".split(),
    *"verify assert diff save exceptions diagnose".split(),
}


@pytest.mark.slow
def test_every_example_in_help_gives_rows(tmp_path):
    assert len(commands()) > 45
    with Process(publish("App"), tmp_path) as process:
        silent = set()
        for name in set(commands()) - NOT_RUN:
            (example,) = re.findall(r"^Example: (.*)$", coredig("-e", f"help {name}").out, re.M)
            assert name in example
            result = coredig("-p", process.pid, "--json", "-e", example, cwd=tmp_path)
            assert result.err == "", example
            if not result.rows():
                silent.add(name)
    assert silent == SILENT
    written = {path.name for path in tmp_path.iterdir() if path.is_file() and path.stat().st_size}
    assert written == {"app.core", "cpu.html", "app.html", "before.json", "types.csv"}


def test_the_command_reference_is_current():
    assert (ROOT / "docs/commands.md").read_text() == coredig(
        "--manual", "markdown"
    ).out, "run `make docs`"


def test_install(tmp_path):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))
    }
    subprocess.run(
        [
            "make",
            "-s",
            "-C",
            ROOT,
            "install",
            f"BUILD={Path(COREDIG).parent}",
            f"DESTDIR={tmp_path}",
            "PREFIX=/opt/dig",
            f"--assume-old={COREDIG}",
        ],
        check=True,
        env=environment,
    )
    prefix = tmp_path / "opt/dig"
    page = subprocess.run(
        ["groff", "-man", "-Tascii", "-P-cbou", "-ww", prefix / "share/man/man1/coredig.1"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == "" and all(f"\n       {name}" in page.stdout for name in commands())

    def complete(*words):
        script = f"""source {prefix}/share/bash-completion/completions/coredig
                     COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
                     _coredig "$1"; echo "${{COMPREPLY[@]}}" """
        return subprocess.check_output(
            ["bash", "-c", script, "bash", prefix / "bin/coredig", *words], text=True
        ).split()

    assert complete("--deb") == ["--debug-dir"]
    assert complete("-e", "histo") == ["histogram"]
