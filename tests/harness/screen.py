"""Shows what commands look like on a terminal of some width."""

import json
import re

from .terminal import Terminal
from .tools import coredig

WIDTH = 120
# The commands of these groups in `help` need a process, a recording or rows, or show only what they
# are given.
OTHER_GROUPS = ("Live processes", "Profiles", "Recordings", "Breakpoints", "Pipelines", "Scripts")
LARGEST = "dominators | head 5"
# Any other command is run by its name alone.
USES = {
    "open": [],
    "export": [],
    "threads": ["threads", "threads --virtual"],
    "thread": ["thread $thread"],
    "stack": ["stack --all --parameters", "stack --group --managed", "stack 30 --all --arguments"],
    "print": ["print --depth 2 (object)$largest"],
    "type": ["type *(object)$largest"],
    "symbols": ["symbols *alloc* | head 300"],
    "memory": ["memory @sp 64", "db @sp"],
    "disassemble": ["disassemble @pc 40"],
    "whatis": ["whatis @pc", f"{LARGEST} | whatis"],
    "histogram": ["histogram | head 3000", "histogram | group type | head 100"],
    "objects": ["objects | head 3000"],
    "object": [f"{LARGEST} | object --depth 2 | head 500"],
    "statics": ["statics | head 3000"],
    "exceptions": ["exceptions --all"],
    "exception": ["exceptions --all | head 5 | exception"],
    "path": [f"{LARGEST} | path"],
    "referrers": [f"{LARGEST} | referrers"],
    "retained": [f"{LARGEST} | retained"],
    "roots": ["roots | head 3000"],
    "diff": ["diff $earlier | head 300"],
}
# A runtime or a build may lack what these show, and then its refusal must fit instead.
MAY_REFUSE = {"holes", "locals", "statics", "finalizers", "loaders", "type", "crash"}


def open_screen(dump, folder, width=WIDTH):
    return Terminal(folder, dump.core, columns=width)


def lines_of(screen, command):
    """The lines that a command shows, without the echo of what was typed."""
    return screen.run(command).replace("\r", "").split("\n")[1:-1]


def commands_that_read_a_dump():
    groups = re.findall(r"^(\w.*)\n((?:  .*\n)+)", coredig("-e", "help").out, re.M)
    return [
        name
        for title, listing in groups
        if not title.startswith(OTHER_GROUPS)
        for name in re.findall(r"^  ([a-z]+) ", listing, re.M)
    ]


def write_empty_histogram(dump, path):
    """Every type of the dump has grown since this histogram."""
    totals = coredig(dump, "--json", "-e", "histogram").rows("histogram")
    path.write_text("".join(json.dumps({**each, "count": 0, "bytes": 0}) + "\n" for each in totals))


def check_every_command_fits(dump, folder):
    names = commands_that_read_a_dump()
    assert len(names) > 35
    write_empty_histogram(dump, folder / "earlier.json")
    with open_screen(dump, folder) as screen:
        shown = {"the opening": screen.banner.splitlines()}
        refusals = {}
        screen.run(f'set earlier = "{folder}/earlier.json"')
        screen.run("set largest = (dominators | head 1 | select address)")
        screen.run("set thread = (threads | head 1 | select thread)")
        for name in [*names, "source triage"]:
            for command in USES.get(name, [name]):
                lines = shown[command] = lines_of(screen, command)
                if name not in MAY_REFUSE and any(line.startswith("error:") for line in lines):
                    refusals[command] = lines[-3:]
    assert not refusals, refusals
    widest = {command: max(lines, key=len, default="") for command, lines in shown.items()}
    too_wide = {command: line for command, line in widest.items() if len(line) > WIDTH}
    assert not too_wide, too_wide
