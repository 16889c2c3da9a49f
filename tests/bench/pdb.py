"""The first look at a large PDB: Microsoft's own, of its Native AOT compiler."""

from ..harness.ilc import dump_compiler
from ..harness.tools import COREDIG, by, rows
from .cores import time_to_prompt
from .measure import MIB, medians, seconds


def measure(folder, table):
    dump = dump_compiler(folder)
    size = f"{dump.executable.with_suffix('.pdb').stat().st_size / MIB:.0f} MiB"
    command = "dt ilc!SVR::gc_heap::settings"
    assert by("field", rows(dump, command))["pause_mode"]["value"].startswith("pause_")
    prompt, first, of_type = medians(
        lambda: time_to_prompt(dump, folder),
        lambda: seconds([COREDIG, dump.core, "-e", command]),
        lambda: seconds([COREDIG, dump.core, "-e", "dt ilc!SVR::generation"]),
    )
    table.at_most("a minidump: time to the prompt", prompt, 0.1, " s", f"beside a PDB of {size}")
    table.at_most("the first dt from a PDB", first, 0.5, " s", f"{size}; the whole process")
    table.at_most("the same, of a type", of_type, 0.5, " s")
