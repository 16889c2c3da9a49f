"""A C++ program for Windows, as its PDB describes it. The values are those of its source."""

import random
import re
import struct

import pytest

from ..harness import ledger, pdb, windows
from ..harness.ilc import dump_compiler
from ..harness.programs import publish
from ..harness.sources import places
from ..harness.tools import by, column, coredig, failure, row, rows

pytestmark = pytest.mark.slow

CALLS = {
    "store": "store",
    "Clerk::post": "post",
    "book": "book",
    "bank::Account::settle": "settle",
    "wmain": "wmain",
}


@pytest.fixture(scope="module")
def plain(shared_folder):
    return ledger.crash(ledger.build(shared_folder(), "-O0"))


@pytest.fixture(scope="module")
def optimised(shared_folder):
    return ledger.crash(ledger.build(shared_folder(), "-O2"))


@pytest.fixture(params=["plain", "optimised"])
def crashed(request):
    return request.getfixturevalue(request.param)


def values(dump, *expressions):
    return column("value", rows(dump, "; ".join(f"print {each}" for each in expressions)))


def locals_of(dump, frame):
    found = coredig(dump, "--json", "-e", f"frame {frame}; locals").rows("locals")
    return {each["name"]: None if each["optimised_out"] else each["value"] for each in found}


def test_crash(crashed):
    result = coredig(crashed, "--json", "-e", "crash")
    (crash,) = result.rows("crash")
    assert (crash["signal"], crash["function"]) == ("STATUS_ACCESS_VIOLATION", "store")
    assert int(crash["fault_address"], 16) == 0


def test_stack(crashed):
    frames = rows(crashed, "stack")[: len(CALLS)]
    assert column("function", frames) == list(CALLS)
    assert column("inlined", frames) == [True, True, False, False, False]
    assert places(frames) == [f"ledger.cpp:{ledger.line_of(mark)}" for mark in CALLS.values()]


LOCALS = [
    {"place": "0x0", "value": "727"},
    {"doubled": "628"},
    {"amount": "314", "reason": '"interest"', "bookings": "31", "checked": "344"},
    {"days": "3", "rate": "0.25", "inner": "314", "fee": "17", "sum": "297"},
]

# Optimised code still needs these, or may not take them out of memory.
ALWAYS_KNOWN = {"amount", "reason", "bookings", "checked", "inner"}


@pytest.mark.parametrize("frame", range(len(LOCALS)))
def test_locals(crashed, plain, frame):
    found = locals_of(crashed, frame)
    assert not {"unreached", "day"} & set(found)
    for name, expected in LOCALS[frame].items():
        if found[name] is not None or crashed is plain or name in ALWAYS_KNOWN:
            assert found[name].split()[-1] == expected, name


def test_arguments_and_pieces(crashed, plain):
    result = coredig(crashed, "--json", "-e", "frame 3; locals; print pair; print this->id")
    arguments = [each for each in result.rows("locals") if each["kind"] == "argument"]
    assert column("name", arguments) == ["this", "days", "rate"]
    pair, identity = column("value", result.rows("print"))
    high = "101" if crashed is plain else "(101|unknown)"
    assert re.fullmatch(f"{{low = 100, high = {high}}}", pair) and identity == "7"


def test_members(crashed):
    expected = {
        "kind": "Debt",
        "rights": "MayRead | MayClose",
        "is_frozen": "1",
        "overdraft": "-700",
        "serial": str(0xABCDEF0123),
        "word": str(0x01020304),
        "bytes[3]": "1",
        "entries[1].amount": "54",
        "grid": "{{1, 2, 3}, {4, 5, 6}}",
        "paid": "-3",
        "received": "2.5",
        "id": "7",
        "opened": "1",
        "most_entries": "2",
    }
    found = values(crashed, *(f"account.{name}" for name in expected))
    assert dict(zip(expected, found)) == expected
    texts = values(crashed, "account.owner", "cursor->note")
    assert [each.split()[-1] for each in texts] == ['"Zoë"', '"rent"']
    assert int(row(crashed, "print &account.id")["address"], 16) == crashed.address("id")


def test_globals_and_names_of_types(crashed):
    expected = {
        "hidden": 99,
        "file_local": -12,
        "ledger!bank::Account::opened": 1,
        "bank::MayWrite": 2,
        "bank::Kind::Saving": 2,
        "sizeof(bank::Account)": crashed.report["size"],
        "sizeof(bank::Cents)": 8,
        "((bank::Account::Cursor)&account.entries)->amount": 120,
        "sizeof(long)": 4,
        "sizeof(unsigned __int64)": 8,
        "sizeof(bank::Box<unsigned long>)": 4,
        "sizeof(bank::Box<unsigned __int64>)": 8,
        "(*(bank::Box<unsigned long long> *)&wide).content": 0x1FFFFFFFF,
    }
    found = rows(crashed, "; ".join(f"print {each}" for each in expected))
    assert dict(zip(expected, column("number", found))) == expected
    assert "thread-local" in failure(crashed, "-e", "print per_thread")


def test_type(crashed):
    members = by("field", rows(crashed, "type bank::Account"))
    expected = {
        "kind": "bank::Kind",
        "entries": "bank::Account::Entry [2]",
        "grid": "short [2][3]",
        "owner": "const wchar_t *",
        "auditor": "bank::Auditor *",
        "format": "int (*)(char *, const char *, ...)",
    }
    assert {name: members[name]["type"] for name in expected} == expected
    assert members["word"]["offset"] == members["bytes"]["offset"]
    assert members["overdraft"]["bits"] == "1:11"
    assert members["id"]["offset"] is None
    placed = by("field", rows(crashed, "type account"))
    assert placed["id"]["offset"] == crashed.address("id") - crashed.address("account")


def test_symbols(crashed):
    found = rows(crashed, "symbols ledger!*")
    symbols = by("name", found)
    names = ["Account", "`scalar deleting destructor'", "operator+=", "settle", "opened"]
    assert [column("name", found).count(f"bank::Account::{each}") for each in names] == [1] * 5
    for name, key in (
        ("book", "book"),
        ("account", "account"),
        ("bank::Account::`vftable'", "vftable"),
    ):
        assert int(symbols[name]["address"], 16) == crashed.address(key)
    assert symbols["account"]["size"] == crashed.report["size"]
    assert (symbols["file_local"]["number"], symbols["book"]["kind"]) == (-12, "function")
    for name in ("bank::Account::`vftable'", "bank::Account::operator+="):
        assert row(crashed, f"print &{name}")["address"] == symbols[name]["address"]
    assert rows(crashed, "disassemble bank::Account::~Account")


def test_windbg_agrees(optimised):
    commands = (".lines -e", ".ecxr", "k", "uf ledger!book", "dt ledger!bank::Account")
    *_, stack, code, layout = windows.windbg(optimised.core, optimised.core.parent, *commands)
    theirs = re.findall(r"ledger!(\S+?)(?:\+0x\w+)? \[(.*) @ (\d+)\]", stack)
    frames = rows(optimised, "stack")[: len(CALLS)]
    ours = [(each["function"], each["file"], str(each["line"])) for each in frames]
    # For a caller, WinDbg gives the line that is returned to, and coredig that of the call.
    assert ours[:3] == theirs[:3]
    assert [each[:2] for each in ours] == [each[:2] for each in theirs]

    starts = [int(each.replace("`", ""), 16) for each in re.findall(r"\d (\w+`\w+) \w", code)]
    instructions = rows(optimised, "disassemble book")
    assert [int(each, 16) for each in column("address", instructions)] == starts
    assert "nowhere" in str(instructions)

    offsets = {name: int(at, 16) for at, name in re.findall(r"\+(0x\w+) (\w+)", layout)}
    own = by("field", rows(optimised, "type bank::Account"))
    for name in ("kind", "rights", "serial", "word", "entries", "grid", "owner", "format"):
        assert own[name]["offset"] == offsets[name]


def test_what_only_microsofts_compiler_writes(tmp_path):
    dump = ledger.crash(ledger.build(tmp_path), "audit")
    frames = rows(dump, "stack")[:3]
    assert column("function", frames) == ["object", "audit", "wmain"]
    assert places(frames)[:2] == ["audit.c:5", "audit.c:20"]
    found = coredig(dump, "--json", "-e", "frame 1; locals").rows("locals")
    assert [(each["name"], each["kind"], each["number"]) for each in found] == [
        ("year", "argument", 1999),
        ("month", "argument", -4),
        ("days", "local", 365),
    ]


def streams_of(dump):
    return pdb.split(dump.executable.with_suffix(".pdb").read_bytes())


def with_pdb(dump, folder, data):
    (folder / "ledger.pdb").write_bytes(data)
    if not (folder / "dump").exists():
        (folder / "dump").hardlink_to(dump.core)
    return folder / "dump"


@pytest.mark.parametrize("block_size", [512, 1024, 8192, 65536])
def test_scattered_blocks_of_any_size(plain, tmp_path, block_size):
    dump = with_pdb(plain, tmp_path, pdb.join(streams_of(plain), block_size))
    assert row(dump, "modules ledger*")["debug_file"] == str(tmp_path / "ledger.pdb")
    assert values(dump, "account.overdraft", "value") == ["-700", "727"]


def fastlink(streams):
    streams[pdb.INFO] += b"MINI"
    return pdb.join(streams, 4096)


def stripped(streams, keeps_types=False):
    globals_offset, flags_offset, is_stripped = 12, 56, 2
    streams[pdb.DBI][flags_offset] |= is_stripped
    streams[streams[pdb.DBI][globals_offset]] = b""
    streams[pdb.TYPES] = streams[pdb.TYPES] if keeps_types else b""
    return pdb.join(streams, 4096)


def broken_types(streams):
    first_record = 56
    struct.pack_into("<H", streams[pdb.TYPES], first_record, 0)
    return pdb.join(streams, 4096)


def cut_short(streams):
    return pdb.join(streams, 4096)[:-5000]


def portable(streams):
    return publish("App", form="coreclr").with_suffix(".pdb").read_bytes()


@pytest.mark.parametrize(
    "make, cause, has_names",
    [
        (fastlink, "/DEBUG:FULL", True),
        (stripped, "stripped to its public symbols", True),
        (broken_types, "is damaged in its types", True),
        (cut_short, "cut short", False),
        (portable, "portable PDB", False),
    ],
)
def test_a_pdb_without_types_says_why(plain, tmp_path, make, cause, has_names):
    dump = with_pdb(plain, tmp_path, make(streams_of(plain)))
    assert cause in failure(dump, "-e", "type ledger!bank::Account")
    assert cause in coredig(dump, "-e", "frame 1; locals; frame 3; locals", status=1).err
    frames = coredig(dump, "--json", "-e", "stack", status=(0, 3)).rows("stack")
    assert ("bank::Account::settle" in column("function", frames)) == has_names


def test_a_stripped_pdb_gives_the_types_that_it_keeps(plain, tmp_path):
    """Those of Windows's own libraries keep some."""
    dump = with_pdb(plain, tmp_path, stripped(streams_of(plain), keeps_types=True))
    members = by("field", rows(dump, "type ledger!bank::Account &ledger!account"))
    assert members["overdraft"]["number"] == -700


@pytest.mark.exhaustive
def test_microsofts_own_pdb(tmp_path):
    """The frames are of optimised C and C++, from Microsoft's compiler."""
    dump = dump_compiler(tmp_path)
    frames = [each for each in rows(dump, "stack --all") if each["file"] and not each["managed"]]
    commands = (f"~~[{each['thread']:x}]s; .frame {each['frame']:x}; dv" for each in frames)
    _, *answers = windows.windbg(dump.core, dump.core.parent, ".lines -e", *commands)
    script = "; ".join(f"thread {each['thread']}; frame {each['frame']}; locals" for each in frames)
    ours = []
    for each in rows(dump, script):
        if each["table"] == "frame":
            ours.append([])
        elif each["table"] == "locals":
            ours[-1].append(each)
    compared = 0
    for frame, found, answer in zip(frames, ours, answers, strict=True):
        assert f"ilc!{frame['function']}" in answer
        for local in found:
            theirs = re.search(rf"^ *{local['name']} = (?:0n)?(-?\d[\w`]*)$", answer, re.M)
            if theirs and not local["optimised_out"]:
                number = int(local["value"].split()[0], 0)
                assert number == int(theirs[1].replace("`", ""), 0), (frame, local)
                compared += 1
    assert compared >= 10 and any(column("inlined", frames))


def test_seeded_damage(optimised, tmp_path):
    commands = ["crash", "frame 3; locals", "type account", "symbols ledger!*"]
    whole = streams_of(optimised)
    for seed in range(60):
        chance = random.Random(seed)
        streams = [bytearray(each) for each in whole]
        for stream in chance.choices(streams[2:], [len(each) for each in streams[2:]], k=12):
            stream[chance.randrange(len(stream))] = chance.choice([0, 1, 0x10, 0x80, 0xFF])
        dump = with_pdb(optimised, tmp_path, pdb.join(streams, 4096))
        coredig(dump, "-e", commands[seed % len(commands)], status=(0, 1, 3))
