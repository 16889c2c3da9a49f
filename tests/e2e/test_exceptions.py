"""Exceptions on the heap, against the programs' own reports and dotnet-dump."""

import re
import subprocess

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, TIMEOUT, Process, publish
from ..harness.reference import sos_command
from ..harness.sources import CODE, variants
from ..harness.tools import by, column, coredig, failure, row, rows

SOURCE = (ROOT / "tests/programs/Sources/Program.cs").read_text().splitlines()
FAULT_LINE = next(number for number, line in enumerate(SOURCE, 1) if "= till.Number;" in line)
MESSAGES = {
    "payment": "declined",
    "cause": "bad card inner",
    "later": "bad card later",
    "both": "both",
    "null": "Object reference not set to an instance of an object.",
}


def pytest_generate_tests(metafunc):
    variants(
        metafunc,
        "dotnet",
        quick=[(10, "coreclr", "first")],
        pairwise=[(8, "coreclr", "ready"), (11, "coreclr", "first"), (10, "stripped", "ready")],
        full=[
            (10, "coreclr", "ready"),
            (10, "aot", "ready"),
            (9, "coreclr", "first"),
            (11, "coreclr", "ready"),
            (11, "stripped", "ready"),
            (8, "stripped", "ready"),
            (9, "stripped", "ready"),
            (10, "windows_aot", "ready"),
            (10, "windows_stripped", "ready"),
            (10, "windows_coreclr", "first"),
        ],
    )
    variants(
        metafunc,
        "java",
        quick=[],
        pairwise=[(17, "Parallel"), (21, "Serial"), (25, "G1")],
        full=[(17, "G1"), (25, "Parallel")],
    )


@pytest.fixture(scope="module")
def dotnet(request, shared_folder):
    version, form, code = request.param
    executable = publish("Sources", version, form=form)
    with Process(executable, shared_folder(), environment=CODE[code]) as process:
        return process.dump("withheap" if form == "coreclr" else "snapshot")


@pytest.fixture(scope="module")
def java(request, shared_folder):
    with JavaProcess(Jvm(*request.param), shared_folder(), "Faults") as process:
        return process.dump("snapshot")


def chain_of(dump, message):
    return rows(dump, f"exception {by('message', rows(dump, 'exceptions'))[message]['address']}")


def test_equal_exceptions_are_merged_and_the_runtimes_own_left_out(dotnet):
    found = rows(dotnet, "exceptions")
    first = found[0]
    assert (first["count"], first["type"]) == (5, "System.FormatException")
    assert (first["message"], first["function"]) == ("bad card again", "Program.Refuse")
    assert by("message", found)["never thrown"]["function"] is None
    assert "System.OutOfMemoryException" not in column("type", found)
    assert "System.OutOfMemoryException" in column("type", rows(dotnet, "exceptions --all"))
    assert "--all" in coredig(dotnet, "-e", "exceptions").out
    assert column("type", rows(dotnet, "dumpexceptions -type Payment")) == ["PaymentException"]


def test_an_exception_has_its_chain(dotnet):
    chain = chain_of(dotnet, "declined")
    assert [(each["exception"], each["function"], each["depth"]) for each in chain] == [
        ("PaymentException", "Program.Pay", 0),
        ("System.FormatException", "Program.Refuse", 1),
    ]
    assert column("message", chain_of(dotnet, "both")) == ["both", "bad card one", "bad card two"]
    for alias in ("pe", "pe -nested", "printexception"):
        assert rows(dotnet, f"{alias} {chain[0]['address']}") == chain
    assert "had not crashed" in coredig(dotnet, "-e", "pe").out
    till = row(dotnet, "objects --type Till")["address"]
    assert "is not an exception" in failure(dotnet, "-e", f"exception {till}")


def test_recorded_stacks_are_those_that_the_runtime_prints(dotnet):
    if dotnet.variant.runtime != "coreclr":
        stack = chain_of(dotnet, "bad card inner")[0]["stack"]
        assert [frame.split()[0] for frame in stack] == ["Program.Refuse", "Program.Pay"]
        return
    for name, message in MESSAGES.items():
        stack = "\n".join(chain_of(dotnet, message)[0]["stack"])
        expected = dotnet.report[name]
        # The runtime takes a fault's address for a return address, so where that is the first
        # instruction of a statement, it prints the line before. On .NET 8 coredig does too.
        if name == "null" and int(dotnet.variant.version) > 8:
            expected = [f"Program.cs:{FAULT_LINE}", *expected[1:]]
        assert re.findall(r"\((\w+\.cs:\d+)\)", stack) == expected


@pytest.mark.slow
def test_the_exceptions_are_those_of_dotnet_dump(shared_folder):
    with Process(publish("Sources", form="coreclr"), shared_folder()) as process:
        dump = process.dump("withheap")
    text = subprocess.check_output(sos_command(dump, "dumpexceptions"), text=True, timeout=TIMEOUT)
    theirs = re.findall(r"^ *([0-9a-f]{12,16}) +[0-9a-f]{12,16} +(\S+)$", text, re.M)
    ours = rows(dump, "exceptions --all")
    assert sorted(name for _, name in theirs) == sorted(
        each["type"] for each in ours for _ in range(each["count"])
    )
    assert {int(each["address"], 16) for each in ours} <= {int(each, 16) for each, _ in theirs}


def test_javas_exceptions_are_merged_however_their_stacks_are_stored(java):
    found = rows(java, "exceptions")
    by_message = by("message", found)
    again = by_message["bad card again"]
    assert (again["count"], again["function"]) == (5, "Faults.refuse")
    assert again["type"] == "java.lang.IllegalStateException"
    assert by_message["declined"]["count"] == by_message["bad card deep"]["count"] == 2
    made_in_advance = {"java.lang.OutOfMemoryError", "java.lang.ArithmeticException"}
    assert not made_in_advance & set(column("type", found))
    assert made_in_advance <= set(column("type", rows(java, "exceptions --all")))


def test_javas_stacks_are_those_that_the_jvm_gives(java):
    expected = [
        ("exception", "declined", java.report["declined"]),
        ("suppressed exception", "while closing", java.report["suppressed"]),
        ("inner exception", "bad card inner", java.report["cause"]),
    ]
    # The program has asked for the stack of one copy, and not for that of the other.
    copies = rows(java, "objects --type 'Faults$Declined'")
    assert len(copies) == 2
    for copy in copies:
        chain = rows(java, f"exception {copy['address']}")
        assert [(each["reason"], each["message"], each["stack"]) for each in chain] == expected

    deep, theirs = row(java, "exception Faults.deep")["stack"], java.report["deep"]
    assert deep[:2] == theirs[:2] and deep[-3:] == theirs[-3:]
    assert "70 times" in "".join(deep)


def test_a_stack_that_a_java_program_set_replaces_the_jvms(java):
    assert row(java, "exception Faults.forged")["stack"] == ["far.Server.serve (Server.java:12)"]
    assert row(java, "exception Faults.emptied")["stack"] == []
    assert column("message", rows(java, "exception Faults.circular")) == ["first", "second"]
