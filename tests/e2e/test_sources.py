"""Lines and variables of CoreCLR's frames, against the program's own report and dotnet-dump."""

import re
import shutil
import struct
import subprocess
from pathlib import Path

import pytest

from ..harness.corefile import with_segment_cut
from ..harness.programs import ROOT, TIMEOUT, Process, publish
from ..harness.reference import sos_command
from ..harness.sources import CODE, is_within, places, variants
from ..harness.tools import by, column, coredig, row, rows

CHARGE = {
    "customer": '"Ada"',
    "cents": "1250",
    "tier": "Gold",
    "rate": "0.5",
    "tries": "2",
    "pair": "{First = 11, Second = 12}",
    "box": "{Width = 1, Height = 2, Depth = 3}",
    "inner": "10",
    "round": "5",
    "total": "3750",
    "receipt": '"Ada!"',
}


def pytest_generate_tests(metafunc):
    variants(
        metafunc,
        "parked",
        quick=[(10, "first", "withheap")],
        pairwise=[(8, "first", "kernel"), (11, "first", "snapshot"), (10, "ready", "kernel")],
        full=[
            (8, "ready", "withheap"),
            (9, "first", "gcore"),
            (9, "ready", "snapshot"),
            (11, "ready", "kernel"),
            (11, "optimised", "snapshot"),
            (10, "optimised", "snapshot"),
            (10, "first", "full", "windows_coreclr"),
            (10, "first", "withheap", "coreclr", "arm64"),
        ],
    )
    # These are dumps that dotnet-dump can read, which the kernel's are not on .NET 8.
    variants(
        metafunc,
        "readable",
        quick=[],
        pairwise=[(8, "ready", "withheap"), (10, "first", "withheap")],
        full=[
            (9, "optimised", "createdump"),
            (10, "ready", "snapshot"),
            (11, "ready", "createdump"),
        ],
    )


def dump_parked(folder, version, code, dumper, form="coreclr", processor=""):
    executable = publish("Sources", version, form=form, processor=processor)
    with Process(executable, folder, environment=CODE[code]) as process:
        dump = process.dump(dumper)
    dump.code = code
    return dump


@pytest.fixture(scope="module")
def parked(request, shared_folder):
    return dump_parked(shared_folder(), *request.param)


@pytest.fixture(scope="module")
def readable(request, shared_folder):
    return dump_parked(shared_folder(), *request.param)


def parked_stack(dump, *options):
    frames = rows(dump, "stack --all --managed", *options)
    thread = by("function", frames)["Till.Charge"]["thread"]
    return [frame for frame in frames if frame["thread"] == thread]


def select(frame):
    return f"thread {frame['thread']}; frame {frame['frame']}"


def locals_of(dump, frame, *options):
    result = coredig(dump, "--json", "-e", f"{select(frame)}; locals", *options)
    return by("name", result.rows("locals"))


def test_lines_are_those_of_the_runtimes_own_stack_trace(parked):
    frames = parked_stack(parked)
    # The runtime leaves out a handler's own frame, and those that it is about to unwind.
    assert is_within(parked.report["stack"], places(frames))
    assert "Relay.cs:9" in places(frames)
    charge = by("function", frames)["Till.Charge"]
    # Windows's programs are published without their sources.
    sources = ["--debug-dir", ROOT / "tests/programs/Sources"]
    options = sources if parked.variant.system == "windows" else []
    shown = coredig(parked, "--json", "-e", select(charge), *options).rows("frame")[0]
    assert shown["text"].strip() == "Program.Wrap(receipt, new List<int> { inner }, 9L);"


def test_parameter_lists_are_those_of_the_source(parked):
    frames = by("function", parked_stack(parked))
    expected = {
        "Program.Serve": "()",
        "Till.Charge": (
            "(System.String, System.Int32, Tier, System.Double, System.Int32&, Pair, Box)"
        ),
        "Program.Wrap<TItem, TCount>": (
            "(System.__Canon, System.Collections.Generic.List<System.Int32>, System.Int64)"
        ),
    }
    for name, parameters in expected.items():
        (shown,) = coredig(parked, "--json", "-e", select(frames[name])).rows("frame")
        assert shown["parameters"] == parameters


def test_an_async_method_has_the_variables_of_its_state_machine(parked):
    (frame,) = rows(
        parked,
        'stack --all | where function != null && matches(function, "*<Hold>*MoveNext")'
        " && file != null",
    )
    found = locals_of(parked, frame)
    assert (found["owner"]["kind"], found["before"]["kind"]) == ("argument", "local")
    assert (found["owner"]["value"], found["before"]["number"]) == ('"Grace"', 5)


def test_variables_have_the_values_of_the_source(parked):
    charge = by("function", parked_stack(parked))["Till.Charge"]
    found = locals_of(parked, charge)
    assert found.keys() == {"this", *CHARGE}
    assert [name for name in found if found[name]["kind"] == "argument"] == [
        "this",
        *list(CHARGE)[:7],
    ]
    known = {name: found[name]["value"] for name in CHARGE if not found[name]["optimised_out"]}
    assert known.items() <= CHARGE.items()
    assert known.keys() >= (CHARGE.keys() if parked.code == "first" else {"customer", "receipt"})
    printed = coredig(parked, "--json", "-e", f"{select(charge)}; print this.Number + cents")
    assert printed.rows("print")[0]["number"] == 1257


def read_clrstack(dump, thread):
    """For each frame with a line: that place, and the words that SOS has for its arguments."""
    text = subprocess.check_output(
        sos_command(dump, "clrstack -all -p"), text=True, timeout=TIMEOUT
    )
    own = text.split(f"OS Thread Id: {thread:#x}")[1].split("OS Thread Id")[0]
    for block in re.split(r"\n(?=[0-9A-F]{16} )", own):
        if place := re.search(r"([^/]+) @ (\d+)\]", block):
            words = re.findall(r"^ +(\w+) (?:\(.*\) )?= 0x([0-9a-f]+)$", block, re.M)
            yield f"{place[1]}:{place[2]}", {name: int(bits, 16) for name, bits in words}


@pytest.mark.slow
def test_lines_and_arguments_agree_with_dotnet_dump(readable):
    frames = [frame for frame in parked_stack(readable) if frame["file"]]
    theirs = list(read_clrstack(readable, frames[0]["thread"]))
    assert [place for place, _ in theirs] == places(frames)
    compared = 0
    for frame, (_, arguments) in zip(frames, theirs):
        ours = locals_of(readable, frame)
        for name in arguments.keys() & {"this", "customer", "item", "list", "cents", "hops"}:
            if ours[name]["type"] == "System.Int32":
                assert ours[name]["number"] == arguments[name] & 0xFFFFFFFF
            else:
                assert int(ours[name]["address"], 16) == arguments[name]
            compared += 1
    assert compared >= 5


@pytest.fixture(scope="module")
def deployed(shared_folder):
    """A dump with all of its assembly, whose PDB has been moved away since."""
    folder = shared_folder()
    shutil.copytree(publish("Sources", form="coreclr").parent, folder / "deployed")
    with Process(folder / "deployed/Sources", folder, environment=CODE["first"]) as process:
        dump = process.dump("withheap")
    (folder / "symbols").mkdir()
    dump.pdb = Path(shutil.move(folder / "deployed/Sources.pdb", folder / "symbols"))
    return dump


def test_without_a_pdb_locals_go_by_their_slots(deployed):
    frames = parked_stack(deployed)
    assert places(frames) == ["Relay.cs:9"]
    found = locals_of(deployed, by("function", frames)["Till.Charge"])
    assert found["customer"]["value"] == '"Ada"'
    assert (found["local0"]["number"], found["local1"]["value"]) == (3750, '"Ada!"')


def test_a_pdb_is_found_under_debug_dir(deployed):
    option = ("--debug-dir", deployed.pdb.parent)
    assert is_within(deployed.report["stack"], places(parked_stack(deployed, *option)))
    assert row(deployed, "modules Sources.dll", *option)["debug_file"] == str(deployed.pdb)


def with_another_id(pdb):
    """The stream's header has its offset, its size and its name, and it begins with the id."""
    (start,) = struct.unpack_from("<I", pdb, pdb.index(b"#Pdb\0") - 8)
    return pdb[:start] + bytes([pdb[start] ^ 1]) + pdb[start + 1 :]


@pytest.mark.parametrize(
    "change, words",
    [(with_another_id, "from another build"), (lambda pdb: pdb[:200], "is damaged")],
)
def test_a_wrong_pdb_is_named_and_not_used(deployed, tmp_path, change, words):
    (tmp_path / "Sources.pdb").write_bytes(change(deployed.pdb.read_bytes()))
    result = coredig(deployed, "--json", "--debug-dir", tmp_path, "-e", "stack --all; stack --all")
    assert result.err.count(words) == 1 and str(tmp_path / "Sources.pdb") in result.err
    assert not any(str(file).endswith("Program.cs") for file in column("file", result.rows()))
    assert words in row(deployed, "modules Sources.dll", "--debug-dir", tmp_path)["problem"]

    both = ("--debug-dir", tmp_path, "--debug-dir", deployed.pdb.parent)
    assert is_within(deployed.report["stack"], places(parked_stack(deployed, *both)))


def test_a_pdb_with_damaged_tables_harms_nothing(deployed, tmp_path):
    pdb = deployed.pdb.read_bytes()
    (tables,) = struct.unpack_from("<I", pdb, pdb.index(b"#~\0") - 8)
    charge = by("function", parked_stack(deployed))["Till.Charge"]
    for step in (3, 7, 19, 53):
        damaged = bytearray(pdb)
        for place in range(tables + 64, len(pdb), step):
            damaged[place] = 0xFF - damaged[place]
        (tmp_path / "Sources.pdb").write_bytes(damaged)
        script = f"stack --all; {select(charge)}; locals --arguments"
        result = coredig(deployed, "--debug-dir", tmp_path, "-e", script, errors="replace")
        assert '"Ada"' in result.out


@pytest.mark.slow
def test_a_rebuild_with_the_same_header_is_told_by_its_mvid(deployed, tmp_path):
    contents = bytearray((deployed.executable.parent / "Sources.dll").read_bytes())
    root = contents.index(b"BSJB")
    mvid = root + struct.unpack_from("<I", contents, contents.index(b"#GUID\0", root) - 8)[0]
    # The dump keeps the metadata as far as the MVID, and so needs the file for the rest.
    (code,) = (
        each
        for each in rows(deployed, "maps")
        if str(each["path"]).endswith("Sources.dll")
        and each["permissions"] == "r-x"
        and 0 <= mvid - each["offset"] < each["size"]
    )
    dump = with_segment_cut(
        deployed, tmp_path, int(code["address"], 16) + mvid - code["offset"] + 16
    )
    assert row(dump, "modules Sources.dll")["proven"] is True

    contents[mvid] ^= 1
    (tmp_path / "Sources.dll").write_bytes(contents)
    assert "another build" in row(dump, "modules Sources.dll")["problem"]
