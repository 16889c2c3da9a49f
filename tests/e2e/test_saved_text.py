"""Scripts, profiles and baselines as other systems and tools save them."""

import json
import re

import pytest

from ..harness.tools import by, coredig, failure, rows

FORMS = {
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-cr": lambda text: text.replace("\n", "\r").encode("utf-16-be"),
    "blanks": lambda text: text.replace("\n", " \t\n  \n").encode(),
    "no-last-end": lambda text: text.rstrip("\n").encode(),
}

any_form = pytest.mark.parametrize("form", FORMS.values(), ids=list(FORMS))


@any_form
def test_a_gate_still_fails(tmp_path, form):
    (tmp_path / "gate.dig").write_bytes(form("# gate\necho ran\nassert 1 == 2\n"))
    (tmp_path / "gate.lua").write_bytes(form("#!coredig -x\nprint('ran')\ndig.assert(false)\n"))
    for name in ("gate.dig", "gate.lua"):
        assert coredig("-x", tmp_path / name, status=4).out == "ran\n"


def test_an_empty_gate_does_not_pass(tmp_path):
    for name in ("gate.dig", "gate.lua"):
        (tmp_path / name).touch()
        assert "is empty" in failure("-x", tmp_path / name)


def test_lines_that_end_in_cr_are_counted(tmp_path):
    (tmp_path / "gate").write_bytes(b"# gate\recho a \\\r b\rassert 1 == 2\r")
    result = coredig("-x", tmp_path / "gate", status=4)
    assert result.out == "a b\n" and "gate:4: " in result.err
    coredig("-e", "# gate\rassert 1 == 2\r", status=4)


@any_form
def test_folded_stacks(tmp_path, form):
    (tmp_path / "before").write_bytes(form("main;parse 30\nmain;render page 70\n"))
    (tmp_path / "after").write_bytes(form("main;parse 50\nmain;render page 50\n"))
    found = by("function", rows(None, f"profile diff {tmp_path}/before {tmp_path}/after"))
    assert {name: (each["total"], each["self_change"]) for name, each in found.items()} == {
        "main": (100, 0),
        "parse": (50, 20),
        "render page": (50, -20),
    }


def test_folded_stacks_that_say_nothing(tmp_path):
    (tmp_path / "empty").write_text("")
    (tmp_path / "full").write_text("main 1\n")
    (tmp_path / "huge").write_text(f"main {1 << 63}\n")
    result = coredig("-e", "profile diff empty full", cwd=tmp_path, status=3)
    assert "empty has no samples" in result.err
    assert "line 1" in failure("-e", "profile diff huge full", cwd=tmp_path)


JSON_FORMS = {
    **FORMS,
    "indented": lambda text: "".join(json.dumps(each, indent=2) for each in parse(text)).encode(),
    "doubles": lambda text: re.sub(r'("count": \d+)', r"\1.0", text).encode(),
    "array": lambda text: json.dumps(parse(text), indent=2).encode(),
}


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


@pytest.mark.parametrize("form", JSON_FORMS.values(), ids=list(JSON_FORMS))
def test_a_baseline(app, tmp_path, form):
    histogram = rows(app, "histogram")
    by("type", histogram)["Shop.Order"]["count"] -= 7
    (tmp_path / "before").write_bytes(form("".join(json.dumps(each) + "\n" for each in histogram)))
    changes = rows(app, f"diff {tmp_path}/before")
    assert [(each["type"], each["count_delta"]) for each in changes] == [("Shop.Order", 7)]
