"""The check of the tree's structure finds each kind of fault."""

import pytest

from ..structure import MOST_SOURCES, find_problems

SOUND = {
    "docs/architecture.md": "```\ncore/low  a\ncore  b\ncore/high  c\n\nruntimes  d\nrepl  e\n```",
    "core/low/a.h": "",
    "core/plugin.h": '#include "core/low/a.h"',
    "core/high/b.h": '#include "core/plugin.h"',
    "runtimes/registry.h": '#include "core/plugin.h"',
    "repl/main.c": '#include "core/high/b.h"\n#include "runtimes/registry.h"',
}
CROWD = {f"core/high/{number}.c": "" for number in range(MOST_SOURCES + 1)}


@pytest.mark.parametrize(
    "changes, words",
    [
        ({}, None),
        ({"core/low/a.h": '#include "core/high/b.h"'}, "a.h may not include core/high/b.h"),
        ({"core/high/b.h": '#include "runtimes/registry.h"'}, "b.h may not include"),
        ({"runtimes/x.c": '#include "core/low/a.h"'}, "x.c may not include"),
        ({"runtimes/x.h": "", "repl/y.c": '#include "runtimes/x.h"'}, "y.c may not include"),
        ({"core/new/c.c": ""}, "core/new is not in"),
        ({"repl/main.c": None}, "repl is in docs/architecture.md, but"),
        (CROWD, "core/high has more than"),
    ],
)
def test_a_fault_is_found(tmp_path, changes, words):
    for name, text in {**SOUND, **changes}.items():
        if text is not None:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
    assert [words in each for each in find_problems(tmp_path)] == ([True] if words else [])
