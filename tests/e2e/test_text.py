"""Text for people: fitting a terminal, padding, and what survives `head`."""

import os
import re

import pexpect
import pytest

from ..harness.programs import COREDIG, TIMEOUT
from ..harness.screen import lines_of, open_screen
from ..harness.tools import coredig

METHOD = "Microsoft.AspNetCore.Server.Kestrel.Core.Foo.Bar"
GENERIC = "System.Collections.Generic.Dictionary<System.String, Shop.Orders.Order>.TryInsert"
BOX = "System.Runtime.Builder<Shop.Receipt>+Box<Shop.Cart+<Pay>d__3>"
LAMBDA = "org.apache.tomcat.util.net.NioEndpoint$Poller.lambda$run$0"


def script_of(folder, columns, table, style="columns"):
    """A Lua script that emits these rows."""

    def listed(items):
        return "{" + ", ".join(f"[==[{each}]==]" for each in items) + "}"

    path = folder / "rows.lua"
    lines = [f'dig.columns({listed(columns)}, "{style}")']
    for cells in table:
        fields = (f'["{name}"] = [==[{cell}]==]' for name, cell in zip(columns, cells))
        lines.append("dig.emit({" + ", ".join(fields) + "})")
    path.write_text("\n".join(lines))
    return path


def shown_at(width, script):
    environment = {**os.environ, "NO_COLOR": "1", "LC_ALL": "C.UTF-8"}
    output, status = pexpect.run(
        f"{COREDIG} -x {script}",
        env=environment,
        dimensions=(40, width),
        withexitstatus=True,
        timeout=TIMEOUT,
    )
    assert status == 0, output
    return output.decode().splitlines()


@pytest.mark.parametrize(
    "column, name, width, expected",
    [
        ("function", METHOD, 48, METHOD),
        ("function", METHOD, 47, "M.AspNetCore.Server.Kestrel.Core.Foo.Bar"),
        ("function", METHOD, 19, "M.A.S.K.C.Foo.Bar"),
        ("function", METHOD, 16, "Foo.Bar"),
        (
            "function",
            GENERIC,
            70,
            "System.Collections.Generic.Dictionary<S.String, S.O.Order>.TryInsert",
        ),
        ("function", GENERIC, 48, "S.C.G.Dictionary<S.String, S.O.Order>.TryInsert"),
        ("function", GENERIC, 42, "S.C.G.Dictionary<String, Order>.TryInsert"),
        ("function", GENERIC, 26, "Dictionary<...>.TryInsert"),
        ("function", GENERIC, 16, "Dict...TryInsert"),
        ("function", LAMBDA, 42, "o.a.t.u.n.NioEndpoint$Poller.lambda$run$0"),
        ("function", "Shop.Orders.Basket..ctor", 18, "S.O.Basket..ctor"),
        ("function", "Shop.Cart.Add (Shop.Cart.cs:12)", 30, "S.Cart.Add (Shop.Cart.cs:12)"),
        ("function", "Überweisung.Konto.Buchen", 20, "Ü.Konto.Buchen"),
        ("type", "System.Collections.Generic.Queue", 16, "S.C.G.Queue"),
        ("type", "Box<Shop.Cart+<PayAndSendTheReceipt>d__3>", 24, "Box<Car...eReceipt>d__3>"),
        ("type", BOX, 34, "Builder<...>+Box<Cart+<Pay>d__3>"),
    ],
)
def test_a_name_loses_its_namespaces_first(tmp_path, column, name, width, expected):
    assert shown_at(width, script_of(tmp_path, [column], [[name]])) == [column, expected]


def test_other_text_goes_on_below_between_words(tmp_path):
    words = ["www.example.com", *(f"word{number}" for number in range(30))]
    for style in ("columns", "record"):
        script = script_of(tmp_path, ["text"], [[" ".join(words)]], style)
        lines = shown_at(40, script)
        assert max(map(len, lines)) <= 40
        assert " ".join(lines).split() == ["text", *words]


def test_one_long_name_pads_no_other_row_and_stays_whole_in_a_file(tmp_path):
    long_name = "Very.Long" + ".Namespace" * 12 + ".Cart.Add"
    table = [["Cart.Add", "a"], [long_name, "b"], ["Cart.Remove", "c"], ["Cart.Pay", "d"]]
    script = script_of(tmp_path, ["function", "file"], table)
    expected = [
        "function     file",
        "Cart.Add     a",
        f"{long_name}  b",
        "Cart.Remove  c",
        "Cart.Pay     d",
    ]
    assert coredig("-x", script).out.splitlines() == expected
    assert shown_at(200, script) == expected


def test_a_narrow_terminal_keeps_each_threads_method(app, tmp_path):
    with open_screen(app, tmp_path, 56) as screen:
        lines = lines_of(screen, "threads")
    assert max(map(len, lines)) <= 56 and lines[1].endswith(" Program.Main")
    assert "role" not in lines[0] and re.fullmatch(
        r"A wider terminal would also show .*role\.", lines[-1]
    )


def test_a_long_is_not_hex(app):
    assert coredig(app, "-e", "print Shop.Store.Float").out.startswith("{Cents = 995,")


@pytest.mark.parametrize("command", ["leaks", "histogram", "strings", "locks", "rss"])
def test_a_closing_line_survives_head(app, command):
    whole = coredig(app, "-e", command)
    closing = whole.out.splitlines()[-1]
    assert closing.endswith(".")
    for stages in ("head 1", "head 0", "head 2 | head 1"):
        first = coredig(app, "-e", f"{command} | {stages}")
        assert (first.out.splitlines()[-1], first.err) == (closing, whole.err)
    assert re.fullmatch(r"[\d,]+\n", coredig(app, "-e", f"{command} | count").out)


def test_a_total_does_not_follow_rows_that_were_chosen(app):
    assert "in all" not in coredig(app, "-e", "histogram | where count > 5 | head 2").out
