"""The variables of interpreted Java frames, against the program's source."""

import subprocess

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, TIMEOUT, jdk
from ..harness.sources import variants
from ..harness.tools import by, coredig, rows

# The variables of Faults.charge, each with its slot, its type and its value.
ARGUMENTS = [
    ("customer", 1, "java.lang.String", '"Ada"'),
    ("cents", 2, "long", "1250"),
    ("rate", 4, "double", "0.5"),
    ("isGold", 6, "boolean", "true"),
]
LOCALS = [
    ("share", 11, "double", "0.25"),
    ("round", 10, "int", "5"),
    ("receipt", 9, "java.lang.String", '"Ada!"'),
    ("total", 7, "long", "3750"),
]


def pytest_generate_tests(metafunc):
    variants(metafunc, "jvm", quick=[], pairwise=[(17, "G1"), (25, "Serial")], full=[(21, "G1")])


@pytest.fixture(scope="module")
def jvm(request):
    return Jvm(*request.param)


def read_charge(process, expression):
    target = ("-p", process.pid)
    frame = by("function", rows(None, "stack --all --managed", *target))["Faults.charge"]
    script = f"thread {frame['thread']}; frame {frame['frame']}; locals; print {expression}"
    result = coredig(*target, "--json", "-e", script)
    found = [
        (each["name"], each["kind"], each["type"], each["value"]) for each in result.rows("locals")
    ]
    assert found[0][:3] == ("this", "argument", "Faults")
    return found[1:], result.rows("print")[0]["number"]


def test_variables_have_the_names_and_values_of_the_source(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Faults") as process:
        found, number = read_charge(process, "this.number + total")
    assert found == [
        (name, kind, type_name, value)
        for kind, variables in (("argument", ARGUMENTS), ("local", LOCALS))
        for name, _, type_name, value in variables
    ]
    assert number == 8 + 3750


@pytest.mark.slow
def test_without_a_table_variables_go_by_their_slots(tmp_path):
    source = ROOT / "tests/programs/java/Faults.java"
    subprocess.run([jdk(17) / "javac", "-d", tmp_path, source], check=True, timeout=TIMEOUT)
    with JavaProcess(Jvm(21, "Serial"), tmp_path, "Faults", class_path=tmp_path) as process:
        process.read_report()
        found, number = read_charge(process, "slot7 + slot10")
    assert [(name, value) for name, _, _, value in found] == [
        (f"slot{slot}", value) for _, slot, _, value in ARGUMENTS + LOCALS
    ]
    assert number == 3755
