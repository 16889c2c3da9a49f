"""Checks the tree against the list of folders in docs/architecture.md. `make lint` runs it."""

import re
import sys
from pathlib import Path

LAYERS = ("core", "runtimes", "repl")
MOST_SOURCES = 16

# Across layers only these may be included, but for the prompt, which may use all of core.
GATES = {"runtimes": "core/plugin.h", "repl": "runtimes/registry.h"}


def listed_folders(root):
    listing = (root / "docs/architecture.md").read_text().split("```")[1]
    return [line.split()[0] for line in listing.splitlines() if line.strip()]


def may_include(folder, header, order):
    layer, other = folder.split("/")[0], header.split("/")[0]
    if layer != other:
        return GATES.get(layer) == header or (layer, other) == ("repl", "core")
    home = str(Path(header).parent)
    return home in order and order.index(home) <= order.index(folder)


def find_problems(root):
    order = listed_folders(root)
    files = sorted(each for layer in LAYERS for each in (root / layer).rglob("*.[ch]"))
    by_folder = {}
    for each in files:
        by_folder.setdefault(str(each.parent.relative_to(root)), []).append(each)
    for folder in order:
        if folder not in by_folder:
            yield f"{folder} is in docs/architecture.md, but has no sources"
    for folder, members in by_folder.items():
        if folder not in order:
            yield f"{folder} is not in docs/architecture.md; add it after all that it includes"
            continue
        if sum(each.suffix == ".c" for each in members) > MOST_SOURCES:
            yield f"{folder} has more than {MOST_SOURCES} sources; split it by job"
        for each in members:
            for header in re.findall(r'^#include "(.*)"', each.read_text(), re.M):
                if not may_include(folder, header, order):
                    yield f"{folder}/{each.name} may not include {header}; see docs/architecture.md"


if __name__ == "__main__":
    sys.exit("\n".join(find_problems(Path(__file__).parent.parent)) or None)
