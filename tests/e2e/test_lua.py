"""Lua, against what the test programs planted."""

import functools
import signal

import pytest

from ..harness.java import JavaDump
from ..harness.live import Beside, is_free, wait_until
from ..harness.programs import Process, compile_native, publish
from ..harness.tools import column, coredig, gdb_numbers, row, rows


@pytest.fixture
def script(tmp_path):
    def write(source, name="check.lua"):
        (tmp_path / name).write_text(source)
        return tmp_path / name

    return write


@pytest.fixture
def lua(script):
    def run(target, source, *options, **keywords):
        words = [target] if target else []
        return coredig(*words, "-x", script(source), *options, **keywords)

    return run


@pytest.fixture
def ticker(tmp_path):
    with Process(compile_native("ticker.c", tmp_path / "ticker", "gcc"), tmp_path) as process:
        yield process


DOTNET_OBJECTS = """
local orders, customers = dig.eval("Shop.Store.Orders"), dig.eval("Shop.Store.Customers")
local order = orders[7]
print(#orders, orders[1000], order.Total, order.Customer.Name, order.Discount, order.Id)
print(order.Customer == customers.Edsger, customers.Removed,
      customers.Ada.Active, customers.Ada.Initial)
print(order.Status, order.Shipping.Cents, dig.eval("Shop.Store.Cart").Items[2].Sku)
local invoices = dig.eval("Shop.Store.Invoices")
print(invoices[74].Rating, invoices[37].Rating, invoices[0].Issued,
      dig.eval("Shop.Store.Prices")[7].Cents)
"""
JAVA_OBJECTS = """
local orders, customers = dig.eval("App.orders"), dig.eval("App.customers")
local order = orders[8]
print(#orders, orders[1000], orders[7].total, order.customer.name, order.discount, orders[7].id)
print(order.customer == customers.Edsger, customers.Removed,
      customers.Ada.active, customers.Ada.initial)
print(dig.eval("App.recent")[7].lines[0], #order.lines, dig.eval("App.wide"))
"""
LOOPS = """
local sum, fields = 0, 0
for i, each in ipairs(orders) do sum = sum + i; assert(dig.object(tostring(each)) == each) end
for _ in pairs(customers.Ada) do fields = fields + 1 end
print(sum, fields, dig.describe(orders).length)
"""


@pytest.mark.any_runtime
def test_objects_index_like_tables(planted, lua):
    is_java = isinstance(planted, JavaDump)
    if not is_java and "names" not in planted.variant.features:
        assert "debug file" in lua(planted, DOTNET_OBJECTS, status=1).err
        return
    lines = lua(planted, (JAVA_OBJECTS if is_java else DOTNET_OBJECTS) + LOOPS).out.splitlines()
    own = (
        ["7 3 naïve €"] if is_java else ["Paid 107 sku-2", "2 nil 2024-02-29T13:04:05.0000000Z 700"]
    )
    assert lines == ["1000 nil 10.5 Edsger -7 7", "true nil true A", *own, "499500 4 1000"]


def test_rows_are_those_of_json(app, lua):
    source = """
        for row in dig.rows("objects --type Shop.Order") do
            dig.emit { address = row.address, size = row.size,
                       next = dig.hex(row.address + row.size) }
        end"""
    assert lua(app, source, "--json").rows() == [
        {
            "table": "check",
            "address": each["address"],
            "next": hex(int(each["address"], 16) + each["size"]),
            "size": each["size"],
        }
        for each in rows(app, "objects --type Shop.Order")
    ]


def test_rows_are_not_laid_out_for_people(app, lua):
    command = "path --type Shop.Customer"
    source = f"""for row in dig.rows([[
        {command}
    ]]) do print("|" .. row.via) end"""
    expected = rows(app, command)
    assert max(column("step", expected)) > 0
    assert lua(app, source).out.splitlines() == ["|" + each["via"] for each in expected]


def test_a_finalizer_may_evaluate_after_its_script(lua):
    source = 'kept = setmetatable({}, { __gc = function() io.write(dig.eval("6 * 7")) end })'
    assert lua(None, source).out == "42"


def test_loops_nest_and_end_early(app, lua, tmp_path):
    source = f"""
        local outer, steps = 0, 0
        for row in dig.rows("objects --type Shop.Order") do
            outer = outer + 1
            for _ in dig.rows("objects") do break end
            if outer % 400 == 0 then steps = steps + #dig.all("path " .. row.address) end
            if outer == 10 then dig.run("open {app.core}") end
        end
        for _ = 1, 30 do dig.rows("objects")() end
        collectgarbage()
        print(outer, steps > 0)"""
    assert lua(app, source).out == "1000 true\n"
    assert "unfinished" in lua(app, 'for _ = 1, 99 do dig.rows("objects")() end', status=1).err


def test_numbers_and_memory_stay_exact(app, lua):
    (top,) = gdb_numbers(app, "*(long*)$sp")
    source = """
        dig.columns { "big:unsigned", "odd", "top:integer", "same" }
        dig.emit { big = dig.eval("0xfffffffffffffffe"), odd = dig.eval("9007199254740993"),
                   top = string.unpack("i8", dig.read(dig.eval("@sp"), 8)), same = dig.vars.n }"""
    assert lua(app, source, "--json", "-D", f"n={2**62 + 1}").rows() == [
        {"table": "check", "big": 2**64 - 2, "odd": 2**53 + 1, "top": top, "same": 2**62 + 1}
    ]


def test_a_defined_command_is_like_any_other(app, script):
    definitions = script(
        """
        dig.command { name = "squares", operands = "N", summary = "Square numbers",
            help = "From 1.",
            options = { { name = "odd", help = "only odd ones" } }, columns = { "n", "bytes:size" },
            run = function(arguments)
                for n = 1, tonumber(arguments[1]), arguments.odd and 2 or 1 do
                    dig.emit { n = n, bytes = n * n }
                end
            end }
        dig.command { name = "closer", summary = "Closes", each = function() dig.run("detach") end }
        dig.command { name = "k", summary = "Hides an alias",
            run = function()
            for row in dig.rows("squares 2000 | where n > 1998") do dig.emit(row) end
            for row in dig.rows("squares 2000") do dig.emit(row); if row.n == 600 then break end end
        end }"""
    )
    ask = functools.partial(coredig, app, "-x", definitions, "--json", "-e")
    assert column("bytes", ask("squares 1e18 --odd | head 3").rows("squares")) == [1, 9, 25]
    assert column("n", ask("k").rows("k")) == [1999, 2000, *range(1, 601)]
    assert ask("set x = (squares 3 | sum bytes); print $x").rows()[0]["number"] == 14
    text = "\n".join(column("text", ask("help squares; help").rows()))
    assert "squares N [--odd]" in text and "From 1." in text and "Hides an alias" in text
    assert "still using" in ask("objects | closer", status=1).err


@pytest.mark.parametrize(
    "source, status, parts",
    [
        (
            "local function inner() error('boom') end\ninner()",
            1,
            ["lua:1: boom", "'inner'", "lua:2:"],
        ),
        ("\n\ndig.row('histogramm')", 1, ["check.lua:3: no command", "traceback"]),
        ("x = = 1", 1, ["check.lua:1:", "unexpected symbol"]),
        ("dig.eval('Shop.Store.Cart').Nope()", 1, ["lua:1:", "Nope"]),
        ("\ndig.assert(1 > 2, 'too few')", 4, ["check.lua:2: too few"]),
        ("dig.run('assert 1 > 2')", 4, ["the left is 1"]),
        ("dig.columns { 'n:size' }; dig.emit { n = 'many' }", 1, ["does not suit"]),
        ("dig.partial('tired')", 3, ["tired"]),
        ("while true do pcall(os.exit, 7) end", 7, []),
        ("dig.run('source ' .. debug.getinfo(1).source:sub(2))", 1, ["nested over"]),
        ("\x1bLuaT", 1, ["binary"]),
    ],
)
def test_failures(app, lua, source, status, parts):
    message = lua(app, source, status=status).err
    assert all(part in message for part in parts), message


def test_an_error_can_be_caught(app, lua):
    source = "local _, e = pcall(dig.read, 16, 8); print(e.code, e.address)"
    assert lua(app, source).out == "missing_memory 0x10\n"
    (error,) = lua(app, "error('x')", "--json", status=1).rows()
    assert error["code"] == "script" and "check.lua:1" in "".join(error["traceback"])


def test_text_from_a_dump_stays_inert(app, lua):
    source = 'print(dig.eval("Shop.Store.Awkward"))'
    assert "\x1b" not in lua(app, source).out
    assert (
        "\n".join(column("text", lua(app, source, "--json").rows())) == '=naïve "quote"\n\x1b[31m😀'
    )


def test_nothing_is_loaded_unasked(app, script, tmp_path):
    trap = tmp_path / "trap"
    trap.mkdir()
    for name in ("helper.lua", "triage", "triage.lua", "init.lua", ".coredigrc"):
        (trap / name).write_text("os.exit(9)")
    environment = {"LUA_INIT": "os.exit(9)", "LUA_PATH": "./?.lua"}
    run = functools.partial(coredig, app, cwd=trap, env=environment)
    assert "not found" in run("-x", script("require 'helper'"), status=1).err
    script("return 'mine'", "helper.lua")
    assert run("-x", script("print((require 'helper'))")).out == "mine\n"
    assert "Leak suspects" in run("-x", "triage").out


def test_ctrl_c_gets_past_pcall(ticker, script):
    path = script(
        "dig.eval('total'); print('in'); while true do pcall(function() while true do end end) end"
    )
    with Beside(ticker.pid, f"source {path}") as beside:
        beside.next_row("echo")
        beside.child.send_signal(signal.SIGINT)
        beside.finish(statuses=(130,))
    wait_until(lambda: is_free(ticker.pid), "the process to run")


def test_a_callback_on_breakpoints(ticker, script, tmp_path):
    path = script(
        f"""
        dig.run("pause; break tick; echo ready")
        local last = dig.on_break(function() return dig.eval("@rdi") == 5 end)
        dig.snapshot("{tmp_path}/five.core")
        dig.emit {{ event = last.event, total = dig.eval("total"),
                    first = dig.read(dig.eval("(long)secret"), 1):byte() }}"""
    )
    with Beside(ticker.pid, f"source {path}") as beside:
        beside.next_row("echo")
        assert ticker.ask("tick 9")["total"] == 45
        (result,) = beside.finish().rows("check")
    assert (result["event"], result["total"], result["first"]) == ("break", 10, 1)
    assert row(tmp_path / "five.core", "print total")["number"] == 10


def test_an_object_kept_past_a_collection_is_refused(script, tmp_path):
    path = script(
        """
        dig.run("pause")
        local kept = dig.object(dig.row("objects --type System.Byte[] --min-size 100").address)
        print(#kept)
        dig.row("gc next")
        print(select(2, pcall(function() return #kept end)).code)
        for _ in dig.rows("gctrace") do dig.row("histogram") end"""
    )
    with Process(publish("Workload"), tmp_path, "small") as process:
        with Beside(process.pid, f"source {path}") as beside:
            assert int(beside.next_row("echo")["text"]) > 0
            process.ask("induce 2")
            assert beside.next_row("echo")["text"] == "refused"
            while beside.child.poll() is None:
                process.ask("induce 0")
            assert "running under `gctrace`" in beside.finish(statuses=(1,)).err
        assert process.ask("small")
