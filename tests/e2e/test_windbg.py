"""The same commands, typed into coredig and into WinDbg's engine, on a Native AOT dump."""

import re

import pytest

from ..harness import windows
from ..harness.tools import by, column, row, rows

pytestmark = pytest.mark.needs("windows", "dwarf")

NUMBER = r"0n-?\d+|0x[0-9a-f`]+|-?\d+\b"


def number_of(text):
    return int(text.replace("`", "").removeprefix("0n"), 0)


def scalars_of(answer):
    """The members in an answer of `dt` or `dx` that are one number, each with its offset."""
    found = re.findall(rf"\+(0x\w+)\]? (\w+) +: ({NUMBER}|\(null\))", answer)
    assert found, answer
    return {name: (int(at, 16), number_of(text.replace("(null)", "0"))) for at, name, text in found}


def ours_of(members, names, prefix=""):
    table = by("field", members)
    return {name: table[prefix + name] for name in names}


def assert_same_members(members, answer):
    theirs = scalars_of(answer)
    ours = ours_of(members, theirs)
    assert {name: (each["offset"], bits_of(each)) for name, each in ours.items()} == theirs


def bits_of(member):
    number = member["number"]
    return int(member["value"].split()[0], 16) if number is None else int(str(number), 0)


def test_five_commands(planted):
    scope = "SVR" if planted.report["server"] else "WKS"
    heap = "SVR::gc_heap::g_heaps[0]->" if scope == "SVR" else "WKS::gc_heap::"
    address = row(planted, f"print &App!{heap}generation_table")["address"]
    generations = f"(*((App!{scope}::generation (*)[5]){address}))"
    commands = [
        f"dx -r1 {generations}",
        f"x App!{scope}::gc_heap::total_physical_mem",
        "dt App!g_SystemInfo",
        f"dt App!{scope}::gc_heap::settings",
        "k 5",
        f"dx -r2 {generations}",
    ]
    theirs = windows.windbg(planted.core, planted.core.parent, *commands)
    ours = [rows(planted, each) for each in commands]

    whole, *elements = ours[0]
    assert [whole["type"], *column("type", elements)] == re.findall(r"\[Type: (.*)\]", theirs[0])
    assert column("field", elements) == re.findall(r"^ +(\[\d\])", theirs[0], re.M)
    for number, answer in enumerate(re.split(r"\n +\[\d\]", theirs[5])[1:]):
        expected = {name: value for name, (_, value) in scalars_of(answer).items()}
        members = ours_of(ours[5], expected, f"[{number}].")
        assert {name: bits_of(each) for name, each in members.items()} == expected
        assert expected["gen_num"] == number

    (symbol,) = ours[1]
    place, value = re.search(rf"^(\w+`\w+) .* = ({NUMBER})", theirs[1], re.M).groups()
    assert (int(symbol["address"], 16), symbol["number"]) == (
        number_of("0x" + place),
        number_of(value),
    )

    assert_same_members(ours[2], theirs[2])
    assert_same_members(ours[3], theirs[3])
    for name, enumerator in re.findall(r"(\w+) +: \w+ \( (\w+) \)", theirs[3]):
        assert by("field", ours[3])[name]["value"] == enumerator

    # WinDbg gives each frame's return address, and the linker's names for managed methods.
    frames = re.findall(r"^(\w+`\w+) (\w+`\w+) +(\w+)!(\w+)\+(0x\w+)", theirs[4], re.M)
    assert len(frames) == len(ours[4]) == 5
    for frame, (pointer, _, module, function, offset) in zip(ours[4], frames):
        assert int(frame["stack_pointer"], 16) == number_of("0x" + pointer)
        assert (frame["module"].rsplit(".", 1)[0], frame["offset"]) == (module, int(offset, 16))
        assert function.endswith(frame["function"].rsplit(".", 1)[-1])
    assert [int(each, 16) for each in column("address", ours[4][1:])] == [
        number_of("0x" + each[1]) for each in frames[:-1]
    ]
