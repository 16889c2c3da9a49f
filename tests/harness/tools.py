"""Runs coredig, and gdb as the independent reference."""

import json
import os
import re
import subprocess
from dataclasses import dataclass

from .guest import guest_named
from .programs import COREDIG  # noqa: F401 (Tests take it from here.)
from .programs import TIMEOUT, Dump, coredig_for, run_tool, with_debug_file

# A sanitizer's report must not pass for one of coredig's own exit statuses.
os.environ["ASAN_OPTIONS"] = os.environ["UBSAN_OPTIONS"] = "exitcode=99"
os.environ["TSAN_OPTIONS"] = "exitcode=99:halt_on_error=1"


@dataclass
class Result:
    status: int
    out: str
    err: str

    def rows(self, table=None):
        parsed = [json.loads(line) for line in self.out.split("\n") if line]
        return [row for row in parsed if table in (None, row["table"])]


def coredig(*arguments, status=0, stdin="", **options):
    """The status may be one number or several. Given the id of a guest's process, it runs there."""
    words = [word.core if isinstance(word, Dump) else word for word in arguments]
    done = run_tool(
        [coredig_for(*words), *words], input=stdin, capture_output=True, text=True, **options
    )
    allowed = status if isinstance(status, tuple) else (status,)
    assert done.returncode in allowed, f"status {done.returncode}:\n{done.stderr}"
    return Result(done.returncode, done.stdout, done.stderr)


def rows(target, command, *arguments):
    """Leaves out the verdict of `leaks` on garbage, which depends on the last collection's time."""
    found = coredig(*([target] if target else []), "--json", "-e", command, *arguments).rows()
    return [each for each in found if each["table"] != "leaks.finding"]


def row(target, command, *arguments):
    (only,) = rows(target, command, *arguments)
    return only


def by(key, table):
    return {item[key]: item for item in table}


def column(name, table):
    return [item[name] for item in table]


def failure(*arguments, status=1, **options):
    """The one line that a failure must print."""
    (line,) = coredig(*arguments, status=status, **options).err.splitlines()
    assert line.startswith("error: ")
    return line


def debugger_for(dump):
    """The loader is the one library of a guest's whose path the host lacks."""
    if guest := guest_named(dump.processor):
        return ["gdb-multiarch", "-iex", f"set solib-search-path {guest.libraries}"]
    return ["gdb"]


def gdb(dump, *commands):
    marker = "=== answers ==="
    steps = [
        word
        for command in ("set language c++", f"echo {marker}\\n", *commands)
        for word in ("-ex", command)
    ]
    done = subprocess.run(
        [*debugger_for(dump), "-batch", "-nx", with_debug_file(dump.executable), dump.core, *steps],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.split(marker)[1]


def gdb_values(dump, *expressions):
    values = re.findall(
        r"^\$\d+ = (.*)$", gdb(dump, *(f"print {each}" for each in expressions)), re.M
    )
    assert len(values) == len(expressions)
    return values


def gdb_numbers(dump, *expressions):
    return [int(value) for value in gdb_values(dump, *(f"(long)({each})" for each in expressions))]
