"""Native AOT without its .dbg, against the same dump with it."""

import pytest

from ..harness.programs import Process, Variant, publish, with_debug_file
from ..harness.sources import exhaustive
from ..harness.tools import by, column, rows

pytestmark = pytest.mark.slow


HOST = [
    Variant(version, collector, "stripped")
    for version in (8, 9, 10)
    for collector in ("workstation", "server")
]
GUEST = exhaustive(*(each._replace(processor="arm64") for each in HOST))


@pytest.fixture(scope="module", params=HOST + GUEST, ids=str)
def dump(request, shared_folder):
    executable = publish("App", *request.param)
    with Process(executable, shared_folder()) as process:
        return process.dump("createdump")


def both(dump, command):
    named = ("--debug-dir", with_debug_file(dump.executable).parent)
    return rows(dump, command), rows(dump, command, *named)


def test_the_same_results(dump):
    bare, named = both(dump, "histogram; gc; machine; generations; histogram --live")
    assert bare == named
    bare, named = (by("name", each) for each in both(dump, "settings"))
    assert len(bare) > 30 and all(named[name] == setting for name, setting in bare.items())


def test_every_derived_row_is_what_the_symbols_say(dump):
    bare, named = (by("name", each) for each in both(dump, "layout"))
    derived = [name for name, each in bare.items() if each["source"] in ("disassembly", "search")]
    assert sum(named[name]["source"] in ("symbols", "dwarf") for name in derived) >= 15
    # With symbols, the runtime's own flag stands for the collector's.
    del bare["GCHeap::GcInProgress"]
    known = {name: each["number"] for name, each in bare.items() if each["source"]}
    assert known == {name: named[name]["number"] for name in known}


def test_the_same_stacks_but_for_names_that_only_symbols_have(dump):
    bare, named = both(dump, "stack --all | where !inlined")
    assert column("address", bare) == column("address", named)
    bare, named = (by("address", each) for each in both(dump, "stack --all --managed"))
    assert bare.keys() == named.keys()
    known = {address: each["function"] for address, each in bare.items() if each["function"]}
    assert {"Program.Main", "Planted.Work"} <= set(known.values())
    assert known == {address: named[address]["function"] for address in known}
