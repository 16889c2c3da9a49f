"""An array's indices are the program's own, whatever its lower bounds and dimensions."""

import pytest

from ..harness.programs import Process, publish
from ..harness.tools import column, coredig, failure, row, rows

# Each element holds the indices that the program stored it at.
ARRAYS = [
    ("coreclr", "Years", 3),
    ("coreclr", "Board", 12),
    ("coreclr", "Plain", 6),
    ("aot", "Plain", 6),
]


@pytest.fixture(scope="module")
def dumps(shared_folder):
    made = {}
    for form in ("coreclr", "aot"):
        with Process(publish("Corners", form=form), shared_folder()) as process:
            made[form] = process.dump("snapshot")
    return made


def lua(dump, folder, source):
    (folder / "script.lua").write_text(source)
    return coredig(dump, "-x", folder / "script.lua").out.splitlines()


@pytest.mark.parametrize("form, name, length", ARRAYS)
def test_indices_are_shown_and_taken_as_the_program_has_them(dumps, form, name, length, tmp_path):
    dump, array = dumps[form], f"Corners.{name}"
    script = f"""
        local array = dig.eval "{array}"
        for index, cell in pairs(array) do print(index, cell.Place, array[index].Place) end"""
    seen = [line.split() for line in lua(dump, tmp_path, script)]
    places = [place for _, place, _ in seen]
    assert seen == [[place] * 3 for place in places] and len(set(places)) == length

    assert column("field", rows(dump, f"object {array}")) == [f"[{place}]" for place in places]
    typed = rows(dump, "; ".join(f"print {array}[{place}].Place" for place in places))
    assert column("value", typed) == [f'"{place}"' for place in places]
    steps = rows(dump, "; ".join(f"path {array}[{place}]" for place in places))
    assert column("via", steps)[1::2] == [f"[{place}]" for place in places]


def test_indices_that_the_program_could_not_use_are_refused(dumps, tmp_path):
    dump = dumps["coreclr"]
    for expression, cause in {
        "Corners.Years[0]": "starts at 2001",
        "Corners.Years[2004]": "outside an array of 3",
        "Corners.Years[2001, 0]": "several dimensions",
        "Corners.Board[0, 10]": "3 dimensions",
        "Corners.Board[0, 13, 0]": "starts at 10",
        "Corners.Plain[0, 3]": "outside a dimension of 3",
    }.items():
        assert cause in failure(dump, "-e", f"print {expression}")
    assert row(dump, "print Corners.Board[ 1 - 2, 12 , 1 ].Place")["value"] == '"-1,12,1"'
    assert row(dump, "print Corners.Plain[4].Place")["value"] == '"1,1"'
    script = 'print(dig.eval("Corners.Years")[0], dig.eval("Corners.Board")["1,10,0"])'
    assert lua(dump, tmp_path, script) == ["nil nil"]
