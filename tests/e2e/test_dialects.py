"""What users of WinDbg, SOS and gdb type."""

import re

import pytest

from ..harness.tools import by, column, coredig, failure, gdb, gdb_numbers, gdb_values, row, rows


def scope_of(dump):
    return "SVR" if dump.report["server"] else "WKS"


def gdb_settings(dump):
    scope = scope_of(dump)
    return f"*(class {scope}::gc_mechanisms *)&'{scope}::gc_heap::settings'"


@pytest.mark.needs("dwarf", "linux")
def test_physical_memory(planted):
    name = f"{scope_of(planted)}::gc_heap::total_physical_mem"
    found = row(planted, f"x App!{name}")
    assert (found["table"], found["name"]) == ("symbols", name)
    assert found["number"] == planted.report["available_memory"]
    assert [int(found["address"], 16)] == gdb_numbers(planted, f"&'{name}'")


def test_arithmetic(app):
    assert (
        row(app, "? 0x00000007`f7bbd000 /0n1024/0n1024/0n1024")["number"] == 0x7F7BBD000 // 2**30
    )


@pytest.mark.needs("dwarf", "linux")
def test_generation_table(planted):
    scope = scope_of(planted)
    table = "&'WKS::gc_heap::generation_table'"
    if scope == "SVR":
        table = "&(*(class SVR::gc_heap ***)&'SVR::gc_heap::g_heaps')[0]->generation_table"
    address, *segments = gdb_numbers(
        planted,
        table,
        *(f"((class {scope}::generation *){table})[{i}].start_segment" for i in range(5)),
    )
    whole, *parts = rows(planted, f"dx -r1 (*((App!{scope}::generation (*)[5]){address:#x}))")
    assert whole["type"] == f"{scope}::generation [5]"
    assert column("field", parts) == [f"[{i}]" for i in range(5)]
    deeper = by("field", rows(planted, f"dx -r2 (*((App!{scope}::generation (*)[5]){address:#x}))"))
    assert [int(deeper[f"[{i}].start_segment"]["address"], 16) for i in range(5)] == segments


@pytest.mark.needs("dwarf", "linux")
def test_settings(planted):
    (printed,) = gdb_values(planted, gdb_settings(planted))
    expected = dict(re.findall(r"(\w+) = (\{m_val = \d+\}|[\w:]+)", printed))
    shown = {
        each["field"]: each["value"]
        for each in rows(planted, f"dt App!{scope_of(planted)}::gc_heap::settings")
    }
    assert shown == {name: value.split("::")[-1] for name, value in expected.items()}
    assert (shown["reason"], shown["pause_mode"]) == ("reason_induced", "pause_interactive")


@pytest.mark.needs("dwarf", "linux")
def test_volatile(planted):
    (address,) = gdb_numbers(planted, "&" + gdb_settings(planted))
    whole, member = rows(planted, f"dx -r1 (*((App!Volatile<unsigned __int64> *){address:#x}))")
    assert (member["field"], member["number"], whole["number"]) == (
        "m_val",
        *[planted.report["index"]] * 2,
    )


@pytest.mark.needs("linux")
def test_stack(planted):
    frames = rows(planted, "k 5")
    assert column("frame", frames) == list(range(5))
    assert [int(frames[0]["address"], 16)] == gdb_numbers(planted, "$pc")


def test_dumpheap(planted):
    assert rows(planted, "dumpheap -stat") == rows(planted, "histogram")


@pytest.mark.needs("linux", "records")
def test_system_info(planted):
    result = coredig(planted, "--json", "-e", "dt App!g_SystemInfo")
    assert result.rows("machine")[0]["cpu_count"] == planted.report["cpu_count"]
    assert "only on Windows" in result.err


@pytest.mark.parametrize(
    "theirs, ours",
    [
        ("!DumpHeap -stat -type Order -min 100", "histogram --type *Order* --min-size 100"),
        ("!eeheap -gc", "generations"),
        ("!eeversion", "info"),
        ("!do Shop.Store.Cart", "object Shop.Store.Cart"),
        ("!dumparray -details Shop.Store.Grid", "object Shop.Store.Grid --depth 2"),
        ("!gcwhere Shop.Store.Grid", "whatis Shop.Store.Grid"),
        ("!clrstack -all", "stack --all --managed"),
        ("!clrthreads", "threads"),
        ("~", "threads"),
        ("~2", "threads | where position == 2"),
        ("!sos.gcheapstat", "generations"),
        ("bt full", "stack --arguments --locals"),
        ("dq -c 3 @rsp", "memory @sp 3"),
        ("~*k", "stack --all"),
        ("~2k 3", "stack 3 --thread 2"),
        ("~1s; r rip", "thread 1; registers rip"),
        ("thread apply all bt", "stack --all"),
        ("info registers rsp", "registers rsp"),
        ("lm m libc*", "modules libc"),
        ("dq @rsp + 8 L10", "memory @sp+8 16"),
        ("dq @rsp + 8 10", "memory @sp+8 10"),
        ("x/4gx $sp", "memory @sp 4"),
        ("x/3i $pc", "disassemble @pc 3"),
        ("p/x 255", "print 255"),
    ],
)
def test_aliases(app, theirs, ours):
    expected = rows(app, ours)
    assert expected and rows(app, theirs) == expected


def test_dumpheap_by_method_table(app):
    type_id = row(app, "histogram --type Shop.Customer")["type_id"]
    found = rows(app, f"dumpheap -mt {type_id[2:]} -short")
    assert len(found) == 5 and app.address("customer") in column("address", found)


@pytest.mark.slow
def test_memory_agrees_with_gdb(app):
    expected = re.findall(r"\t(0x[0-9a-f]+)", gdb(app, "x/12gx $sp"))
    assert column("value", rows(app, "dps @sp Lc")) == expected
    expected = re.findall(r"\t0x([0-9a-f]{2})", gdb(app, "x/20bx $sp"))
    assert " ".join(column("value", rows(app, "db @sp L0n20"))).split() == expected


def test_an_address_of_bare_hex_digits_is_hex(app):
    address = app.address("order")
    assert row(app, f"whatis {address[2:]}")["target"] == address
    assert row(app, f"whatis 0000{address[2:6]}`{address[6:]}")["target"] == address


def test_a_name_that_looks_like_a_count_is_an_address(app):
    assert "leaf" in failure(app, "-e", "u leaf")
