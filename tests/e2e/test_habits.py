"""Each command and option of dotnet-dump and jcmd, by their own help and against their answers."""

import functools
import re
import subprocess
from collections import Counter

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import TIMEOUT, Process, publish
from ..harness.reference import sos_command
from ..harness.tools import by, column, coredig, failure, row, rows

# These mean that coredig has no answer, and no advice either.
UNKNOWN = r"no command is called|has no option|lists what it takes|one word too many"


def ask_sos(dump, commands):
    """Gives each command's answer, from one run of dotnet-dump."""
    typed = "".join(f"{command}\n" for command in [*commands, "exit"])
    opening = sos_command(dump, "exit")[:-4]
    text = subprocess.check_output(opening, input=typed, text=True, timeout=TIMEOUT)
    answers = re.split(r"<END_COMMAND_\w+>", text)[1:]
    assert len(answers) >= len(commands)
    return dict(zip(commands, answers))


def found(pattern, text):
    matches = re.findall(pattern, text, re.M)
    assert matches, text
    return matches


def address(digits):
    return hex(int(digits, 16))


def number(digits):
    return int(digits.replace(",", ""))


@functools.cache
def complaint(command):
    """Without a target a command is translated and parsed, but not run."""
    return coredig("-e", command, status=(0, 1, 3)).err


def check_advice(command):
    """A refusal names what to use, and each command that it names is one."""
    said = complaint(command)
    assert not re.search(UNKNOWN, said), command
    _, is_refused, advice = said.partition(" here; ")
    assert not is_refused or len(said.splitlines()) == 1, command
    for each in re.findall(r"`([a-z][^`]*)`", advice):
        assert not re.search(f"{UNKNOWN}| here; ", complaint(each)), (command, each)


@pytest.fixture(scope="module")
def dotnet(shared_folder):
    with Process(publish("App", 10, "workstation", "coreclr"), shared_folder()) as process:
        return process.dump("withheap")


@pytest.fixture(scope="module")
def sos_names(dotnet):
    """Gives each command's names, of which the first is the main one."""
    listing = ask_sos(dotnet, ["help"])["help"]
    names = [each.split(", ") for each in found(r"^([a-z]\w*(?:, \w+)*) ", listing)]
    assert len(names) > 80
    return names


def test_each_command_of_dotnet_dump_is_known(sos_names):
    for name in {name.lower() for names in sos_names for name in names}:
        check_advice(name)


def options_in(name, text):
    """The managed commands have a table of options, and the native ones a line of usage."""
    table = re.search(r"^Options:\n(.*?)(\n\n|\Z)", text, re.M | re.S)
    lines = re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)", table[1], re.M) if table else []
    options = {option for line in lines for option in line.split(", ")}
    return options | set(re.findall(r"\[(-[a-zA-Z]+)", text))


def test_each_option_of_dotnet_dump_is_obeyed_or_refused(dotnet, sos_names):
    helps = ask_sos(dotnet, [f"help {names[0]}" for names in sos_names])
    checked = 0
    for command, text in helps.items():
        name = command.split()[1]
        if "is not available here" in complaint(name) or name in ("setclrpath", "sosflush"):
            continue
        for option in options_in(name, text):
            typed = f"{name} {option}"
            check_advice(f"{typed} 1" if "needs a value" in complaint(typed) else typed)
            checked += 1
    assert checked > 150


def test_an_unknown_option_is_never_dropped(dotnet, sos_names):
    others = "k kb kp ~*k ~1k bt lm lmv dv dx dt dps u ln analyze g bl Thread.print VM.flags"
    names = [names[0] for names in sos_names if names[0] not in ("setclrpath", "sosflush")]
    for name in [*names, *others.split(), "~*e !clrstack", "info locals", "thread apply all bt"]:
        for option in ("-zzz", "--zzz"):
            said = failure(dotnet, "-e", f"{name} {option}")
            assert "zzz" in said or "is not available here" in said, name


@pytest.mark.parametrize(
    "typed, cause",
    [
        ("dumpheap -stat -short", "different results"),
        ("eeheap -gc -loader", "different results"),
        ("dumpheap -min 1 -min 2", "each option once"),
        ("dumpheap -live=false", "without a value"),
        ("dumpheap -type", "needs a value"),
        ("dumpgen", "needs a generation"),
        ("dumparray -start 11 Shop.Store.Assorted", "has only 11"),
        ("dumpmt 1234", "type_id"),
        ("list 10", "frame N"),
        ("lm o", "lm m GLOB"),
        ("~1s foo", "~Ns"),
        ("p/t 5", "decimal and hex"),
        ("bt -3", "-3"),
    ],
)
def test_what_cannot_be_obeyed_is_refused(dotnet, typed, cause):
    assert cause in failure(dotnet, "-e", typed)


@pytest.mark.parametrize("typed", [".loadby sos coreclr", r".load C:\sos\sos.dll"])
def test_nothing_needs_loading(typed):
    assert "Nothing needs loading" in coredig("-e", typed).out


@pytest.mark.parametrize(
    "habit, inspection",
    [
        ("dumprequests", "requests"),
        ("dumphttp", "http-calls"),
        ("timerinfo", "timers"),
        ("threadpoolqueue", "queued-work"),
    ],
)
def test_inspections(dotnet, habit, inspection):
    assert f"\n    {inspection} " in coredig("-e", "help").out
    theirs = coredig(dotnet, "-e", f"source {inspection}", status=(0, 1))
    ours = coredig(dotnet, "-e", habit, status=theirs.status)
    assert ours.out == theirs.out and ours.err.endswith(theirs.err)


def type_id(dump, name):
    return row(dump, f"histogram --type '{name}'")["type_id"][2:]


def counts_by_type(text):
    table = found(r"^([0-9a-f]{12,16}) +([\d,]+) +[\d,]+ (.*)$", text)
    return {address(each): number(count) for each, count, name in table if name.strip() != "Free"}


def test_lists_of_objects_agree_with_dotnet_dump(dotnet):
    orders = column("address", rows(dotnet, "objects --type Shop.Order | head 9"))
    commands = [
        f"dumpheap -short {orders[2][2:]} {orders[8][2:]}",
        "dumpheap -short -min 8000 -max 9000 -type Shop",
        "dumpheap -short -gen loh -type Shop",
        f"finalizequeue -short -mt {type_id(dotnet, 'System.Threading.Thread')}",
    ]
    for command, text in ask_sos(dotnet, commands).items():
        theirs = [address(each) for each in found(r"^ *([0-9a-f]{12,16})\s*$", text)]
        assert sorted(column("address", rows(dotnet, command))) == sorted(theirs), command


def test_summaries_agree_with_dotnet_dump(dotnet):
    commands = ["dumpgen gen2", "dumpheap -strings -stat", "gchandles -stat", "finalizequeue -stat"]
    answers = ask_sos(dotnet, [*commands, "gchandles -stat -type Dependent"])
    generation, strings, handles, finalizable, dependent = answers.values()
    ours = {each["type_id"]: each["count"] for each in rows(dotnet, commands[0])}
    assert ours == counts_by_type(generation)

    ours = {each["key"]: each["count"] for each in rows(dotnet, commands[1])}
    # SOS prints a dot for a sign such as +, so only plain words can be compared.
    theirs = found(r"^ *(\d+) +[\d,]+ ([A-Za-z][\w-]{0,40})\s*$", strings)
    assert len(theirs) > 50 and all(ours[text] == int(count) for count, text in theirs)

    names = {each["type_id"]: each["type"] for each in rows(dotnet, "histogram")}
    # The program's one dependent handle has no value.
    assert sum(counts_by_type(dependent).values()) == 1
    assert "without a value is left out" in coredig(dotnet, "-e", commands[2]).err
    handled = Counter(counts_by_type(handles)) - Counter(counts_by_type(dependent))
    for command, counts in ((commands[2], handled), (commands[3], counts_by_type(finalizable))):
        theirs = {names[each]: count for each, count in counts.items()}
        assert {each["key"]: each["count"] for each in rows(dotnet, command)} == theirs


def test_kinds_of_handles_agree_with_dotnet_dump(dotnet):
    commands = [f"gchandles -type {kind}" for kind in ("Pinned", "Strong", "WeakShort", "WeakLong")]
    for command, text in ask_sos(dotnet, commands).items():
        theirs = [address(each) for each in found(r"^([0-9a-fA-F]{16}) [A-Z]\w+ +0", text)]
        assert sorted(column("slot", rows(dotnet, command))) == sorted(theirs), command


def test_types_code_and_threads_agree_with_dotnet_dump(dotnet):
    code = row(dotnet, 'stack --managed | where function == "Program.Main"')["address"]
    commands = [
        "name2ee App.dll!Shop.Order",
        "name2ee App.dll Shop.Entity",
        f"ip2md {code[2:]}",
        "clrmodules",
        "threads",
        "dumpruntimetypes",
    ]
    order, entity, method, modules, threads, types = ask_sos(dotnet, commands).values()
    # It also lists the types whose names only contain this one.
    (table,) = found(r"^MethodTable: +(\w+)\nName: +Shop.Order$", order)
    assert row(dotnet, commands[0])["type_id"] == address(table)
    assert rows(dotnet, "name2ee Other.dll!Shop.Order") == []
    # No object is a plain Entity.
    (table,) = found(r"^MethodTable: +(\w+)", entity)
    assert column("field", rows(dotnet, f"dumpmt {table}")) == ["Id"]
    assert [row(dotnet, commands[2])["symbol"]] == found(r"^Method Name: +([\w.]+)", method)
    assert set(column("module", rows(dotnet, "clrmodules"))) == set(found(r"[\w.]+\.dll", modules))
    for index, thread in found(r"^[ *]?(\d+) 0x\w+ \((\d+)\)", threads)[::4]:
        assert row(dotnet, f"setthread {index}")["thread"] == int(thread)
        assert row(dotnet, f"setthread -t {thread}")["position"] == int(index)
    theirs = {address(each) for each in found(r"^ *([0-9a-f]{12,16}) ", types)}
    assert set(column("address", rows(dotnet, "dumpruntimetypes"))) == theirs


def test_contents_are_the_programs(dotnet):
    def values(command):
        return {each["field"]: each["value"] for each in rows(dotnet, command)}

    assert values("dumparray -start 2 -length 3 Shop.Store.Grid") == {
        "[0,2]": "3",
        "[1,0]": "4",
        "[1,1]": "5",
    }
    item = values("dumparray -details -start 1 -length 1 Shop.Store.Cart.Items")
    assert (item["[1].Sku"], item["[1].Quantity"], len(item)) == ('"sku-1"', "2", 4)
    assert len(values("dumparray -nofields -details Shop.Store.Cart.Items")) == 3
    money = values(f"dumpvc {type_id(dotnet, 'Shop.Money')} Shop.Store.Float")
    assert money == {"Cents": "995", "Currency": '"CHF"'}
    assert values("dcd Shop.Store.Invoices").keys() == {f"[{i * 37}]" for i in range(100)} | {
        "[-1]"
    }
    assert values("do -nofields Shop.Store.Frozen") == {
        None: '"frozen: the customer is always right"'
    }
    counts = column("count", rows(dotnet, "dumpheap -stat -bycount"))
    assert counts == sorted(counts, reverse=True) != column("count", rows(dotnet, "dumpheap -stat"))
    customer = dotnet.address("customer")
    assert set(column("path", rows(dotnet, f"gcroot {customer}"))) > {0}
    assert set(column("path", rows(dotnet, f"gcroot -limit 1 {customer}"))) == {0}


def test_an_option_reaches_the_stacks_of_all_threads(dotnet):
    frames = rows(dotnet, '~*e !clrstack -p | where function == "Planted.Work"')
    workers = [found(r"worker = (\d)", "\n".join(each["variables"]))[0] for each in frames]
    assert sorted(workers) == ["0", "1", "2", "3"]
    assert row(dotnet, 'pstacks | where function == "Planted.Work"')["count"] == 4


@pytest.fixture(scope="module")
def java(shared_folder):
    """Gives the process, which goes on running, and its dump."""
    with JavaProcess(Jvm(25, "G1"), shared_folder()) as process:
        yield process, process.dump("snapshot")


def test_each_command_and_option_of_jcmd_is_obeyed_or_refused(java, tmp_path):
    process, dump = java
    names = found(r"^\w+\.\w+$", process.jcmd("help"))
    assert len(names) > 50
    for name in names:
        check_advice(name)
    working = [name for name in names if "is not available here" not in complaint(name)]
    assert len(working) > 10
    coredig(dump, "-e", "; ".join(working))
    (tmp_path / "commands").write_text("".join(f"help {name}\n" for name in working))
    helps = re.split(r"^(\w+\.\w+)$", process.jcmd("-f", tmp_path / "commands"), flags=re.M)
    options = [
        f"{name} {option}"
        for name, text in zip(helps[1::2], helps[2::2])
        for option in re.findall(r"^\t(\S+) : ", text, re.M)
    ]
    assert len(options) > 15
    for each in options:
        check_advice(each)


def test_answers_agree_with_jcmd(java):
    process, dump = java
    commands = ["VM.flags", "VM.system_properties", "GC.class_histogram", "Thread.print"]
    flags, properties, histogram, threads = (process.jcmd(each) for each in commands)
    assert set(column("name", rows(dump, "VM.flags"))) == set(found(r"-XX:[+-]?(\w+)", flags))

    ours = by("field", rows(dump, "VM.system_properties"))
    theirs = found(r"^([\w.]+)=([\w./ -]*)$", properties)
    assert all(ours[f'["{name}"]']["value"] == f'"{value}"' for name, value in theirs)

    ours = by("type", rows(dump, "GC.class_histogram"))
    theirs = found(r"^ *\d+: +(\d+) +(\d+) +(\S+)", histogram)
    planted = [each for each in theirs if each[2] in dump.report["counts"]]
    assert len(planted) >= 3
    for count, size, name in planted:
        assert (ours[name]["count"], ours[name]["bytes"]) == (int(count), int(size))

    (main,) = [each for each in threads.split("\n\n") if each.startswith('"main"')]
    ours = rows(dump, 'Thread.print | where thread_name == "main"')
    assert Counter(column("function", ours)) == Counter(found(r"^\tat ([^(]+)", main))
