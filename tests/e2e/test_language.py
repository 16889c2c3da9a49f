"""The command line, pipelines, output formats and exit statuses."""

import csv
import io
import json
import random
import shlex

import pytest

from ..harness.tools import by, column, coredig, failure, row, rows


def test_where_sees_columns_and_fields(app):
    found = rows(
        app, 'objects --type Shop.Order | where Total > 1000 && Customer.Name == "Ada" | select Id'
    )
    assert sorted(column("Id", found)) == [i for i in range(1000) if i * 1.5 > 1000 and i % 5 == 0]
    assert (
        row(app, "objects | where Status == Shipped && this.Id < 30 && size == 72 | count")["count"]
        == 10
    )


def test_a_name_that_no_row_has_is_an_error(app):
    assert "Totl" in failure(app, "-e", "objects --type Shop.Order | where Totl > 1")
    assert "it has type, count, bytes" in failure(app, "-e", "histogram | select byts")


def test_sort_head_sum_and_group(app):
    orders = "objects --type Shop.Order"
    assert column("Id", rows(app, f"{orders} | sort -Total | head 3 | select Id")) == [
        999,
        998,
        997,
    ]
    assert column("Id", rows(app, f"{orders} | sort Status -Id | head 2 | select Id")) == [999, 996]
    assert row(app, f"{orders} | sum Shipping.Cents")["sum"] == sum(range(100, 1100))
    assert row(app, f"{orders} | sum Total")["sum"] == 1.5 * sum(range(1000))
    groups = by("key", rows(app, f"{orders} | group Status"))
    assert {key: (each["count"], each["size"]) for key, each in groups.items()} == {
        "New": (334, 334 * 72),
        "Paid": (333, 333 * 72),
        "Shipped": (333, 333 * 72),
    }
    assert row(app, f"object {app.address('large')} | sort -offset | head 1")["field"] == "[100000]"


def test_addresses_flow_through_pipelines(app):
    name = row(
        app,
        f'object {app.address("order")} | where field == "Customer" '
        '| object | where field == "Name"',
    )
    assert (name["table"], name["value"], name["target"]) == (
        "object",
        '"Edsger"',
        app.address("customer"),
    )


def test_each_address_from_a_pipeline_gets_its_rows(app):
    orders = "objects --type Shop.Order | head 3"
    types = [int(each, 16) for each in column("type_id", rows(app, orders))]
    assert column("number", rows(app, f"{orders} | type long")) == types
    assert column("number", rows(app, f"{orders} | memory $n", "-D", "n=1")) == types


def test_head_stops_the_work(app):
    assert len(rows(app, "memory @sp 100000000000 | head 3")) == 3


@pytest.mark.parametrize(
    "command, words",
    [
        ("histgram", "did you mean `histogram`"),
        ("!dumphep", "did you mean `dumpheap`"),
        ("histogram --tpye x", "has no option --tpye"),
        ("histogram --generation gen9", "gen0, gen1, gen2, loh, poh, frozen"),
        ("histogram --min-size big", "not a whole number"),
        ("object", "needs an address"),
        ("where 1", "takes the rows of another command"),
        ("threads | histogram", "cannot follow `|`"),
        ("threads | object", "no column address"),
        ("threads |", "a command on each side"),
        ("echo 'open", "not closed"),
        ("print 1 +", "expected a value"),
        ("print 1 / 0", "division by zero"),
        ("print x = 1", "never changes its target"),
        ("print $nothing", "is not set"),
        ("print " + "(" * 500 + "1" + ")" * 500, "nested"),
        ("thread 123456789", "`threads` lists them"),
        ("dt nosuch!thing", "no module is called nosuch"),
    ],
)
def test_mistakes_are_named(app, command, words):
    assert words in failure(app, "-e", command)


def c_division(left, right):
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def random_expression(generator, depth):
    """Its text and its value, by Python's own arithmetic."""
    if depth == 0:
        number = generator.randrange(1, 200)
        return generator.choice([str(number), hex(number), f"0n{number}", f"0{number}"]), number
    (left_text, left), (right_text, right) = (
        random_expression(generator, depth - 1) for _ in range(2)
    )
    results = {
        "+": left + right,
        "-": left - right,
        "*": left * right,
        "&": left & right,
        "|": left | right,
        "^": left ^ right,
        "<": left < right,
        "==": left == right,
        "&&": bool(left and right),
    }
    if right:
        results.update({"/": c_division(left, right), "%": left - right * c_division(left, right)})
    operator = generator.choice(sorted(results))
    return f"({left_text} {operator} {right_text})", int(results[operator])


def test_arithmetic_is_cs():
    generator = random.Random(2)
    cases = [random_expression(generator, 3) for _ in range(300)]
    cases += [
        ("1 + 2 * 3 << 1", 14),
        ("-7 / 2", -3),
        ("512MiB / 1KiB", 524288),
        ("1.5GiB", 3 << 29),
        ("~0 >> 1", -1),
        ("0xffffffffffffffff", 2**64 - 1),
        ("(unsigned char)511", 255),
        ("1 < 2 == 1", 1),
        ("0 ? 1 : 0 ? 2 : 3", 3),
    ]
    result = coredig("--json", stdin="".join(f"print {text}\n" for text, _ in cases))
    assert column("number", result.rows()) == [value for _, value in cases]


def test_exit_statuses(app):
    assert (
        coredig(
            app, "-batch", "-ex", "echo one", "-ex", "nonsense", "-ex", "echo two", status=1
        ).out
        == "one\n"
    )
    assert "no option --bogus" in failure("--bogus", status=2)
    assert "needs a value" in failure("-e", status=2)
    assert "the left is 1000 and the right is 5" in failure(
        app, "-e", "set n = (objects --type Shop.Order | count); assert $n < 5", status=4
    )
    assert coredig("-e", "echo one; quit; echo two", "-e", "echo three").out == "one\n"
    assert "needs a target" in failure("-e", "stack")


def test_open(app):
    assert row(None, f"open {app.core}; info")["pid"] == app.report["pid"]


def test_a_failure_is_a_row_in_json(app):
    result = coredig(app, "--json", "-e", "echo a", "-e", "!do 0x8", status=1)
    assert [(each["table"], each.get("command")) for each in result.rows()] == [
        ("echo", None),
        ("error", "object"),
    ]


def test_command_files(app, tmp_path):
    script = tmp_path / "checks.dig"
    script.write_bytes(
        b"\xef\xbb\xbf# a comment\r\nHISTOGRAM --type $wanted \\\r\n  | select count # why\r\n"
        b"{ echo a\r\n  echo 'b # c'; }\r\nnonsense\r\necho never\r\n"
    )
    result = coredig(app, "--json", "-D", "wanted=Shop.Customer", "-x", script, status=1)
    assert [each.get("count", each.get("text")) for each in result.rows()[:-1]] == [5, "a", "b # c"]
    assert f"{script}:6: " in result.err
    script.write_text(f"source {script}\n")
    assert "does one source itself" in failure("-x", script)


def test_variables_are_never_parsed_again(tmp_path):
    hostile = f"x; echo injected | !touch {tmp_path}/made $(touch {tmp_path}/made) 'y"
    assert (
        row(None, "echo $v HashMap$Node", "-D", f"v={hostile}")["text"] == f"{hostile} HashMap$Node"
    )
    assert (
        coredig("-D", f"v={hostile}", "-e", "echo | !printf '[%s]' $v '$v'").out
        == f"[{hostile}][$v]"
    )
    assert not list(tmp_path.iterdir())


def test_shell_pipe(app):
    assert coredig(
        app, "-e", "objects --type Shop.Order --short | !wc -l; echo done"
    ).out.split() == ["1000", "done"]
    assert len(coredig(app, "-e", "object Shop.Store.Large | !head -n 2").out.splitlines()) == 2


def test_csv(app):
    table = list(
        csv.DictReader(io.StringIO(coredig(app, "--csv", "-e", "histogram --type Shop.*").out))
    )
    assert {each["type"]: int(each["count"]) for each in table}.items() >= app.report[
        "counts"
    ].items()
    assert coredig(app, "--csv", "-e", "verify").out == "address,problem,previous,bytes_skipped\n"


def test_text_from_the_dump_stays_inert(app):
    command = f"objects | where address == {app.address('awkward')} | select this"
    assert row(app, command)["this"] == '=naïve "quote"\n\x1b[31m😀'
    assert coredig(app, "-e", command).out.splitlines()[1] == r'=naïve "quote"\n\u001b[31m😀'
    assert (
        coredig(app, "--csv", "-e", command).out.splitlines()[1]
        == '''"'=naïve ""quote""\\n\\u001b[31m😀"'''
    )


def test_save(app, tmp_path):
    saved = tmp_path / "my types.json"
    coredig(app, "-e", f"histogram | save {shlex.quote(str(saved))}")
    assert [json.loads(line) for line in saved.read_text().splitlines()] == rows(app, "histogram")
    assert saved.stat().st_mode & 0o777 == 0o600

    before = saved.read_text()
    failure(app, "-e", f"memory @sp 100000000 | save '{saved}'")
    assert saved.read_text() == before and list(tmp_path.iterdir()) == [saved]
    assert "No space left" in failure(app, "-e", "histogram | save /dev/full")
