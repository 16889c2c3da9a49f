"""What only some versions of .NET have, and the refusal of those that coredig does not know."""

import pytest

from ..harness import corefile
from ..harness.programs import Process, Variant, publish
from ..harness.reference import check_objects, clrmd
from ..harness.tools import by, coredig, failure, gdb_numbers, rows

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    "form",
    [
        "coreclr",
        *(pytest.param(each, marks=pytest.mark.exhaustive) for each in ("aot", "stripped")),
    ],
)
def test_async_methods_that_the_runtime_runs(form, tmp_path):
    with Process(publish("Awaits", *Variant(11, "workstation", form)), tmp_path) as process:
        dump = process.dump("createdump")
    chain = [
        (each["function"].removeprefix("System.Threading.Tasks."), each["count"])
        for each in rows(dump, "tasks")
    ]
    names = ["Task<System.Int32>", "Program.Fetch", "Program.Handle", "Task+WhenAllPromise"]
    assert chain == [(name, 5) for name in (*names, "Program.Serve")]
    assert rows(dump, "verify") == []
    assert by("type", rows(dump, "histogram --live"))["Basket"]["count"] == dump.report["baskets"]
    if form == "coreclr":
        check_objects(dump, clrmd(dump))


def test_a_later_native_aot_is_named(tmp_path):
    with Process(publish("App", 11), tmp_path) as process:
        dump = process.dump("createdump")
    later = corefile.copy(dump, tmp_path)
    contents = later.core.read_bytes().replace(b'String":["11.0.0"', b'String":["12.0.0"')
    later.core.write_bytes(contents)
    result = coredig(later, "--json", "-e", "histogram")
    assert "coredig does not know .NET Native AOT 12.0.0" in result.err
    assert result.rows() == rows(dump, "histogram")

    later.core.write_bytes(contents.replace(b'"RelatedType"', b'"Related0000"'))
    line = failure(later, "-e", "histogram")
    assert "does not know .NET Native AOT 12.0.0" in line and "full dump" not in line


def test_an_earlier_native_aot_is_named(app, tmp_path):
    (major,) = gdb_numbers(app, "&DotNetRuntimeDebugHeader.MajorVersion")
    line = failure(corefile.patched(app, tmp_path, major, "<H", 2), "-e", "histogram")
    assert "does not know .NET Native AOT 7 or older" in line


def test_sampling_allocations_from_outside_is_refused_on_11(tmp_path):
    with Process(publish("Workload", 11, "server", "stripped"), tmp_path) as process:
        line = failure("-p", process.pid, "-e", "profile alloc --duration 1")
    assert ".NET Native AOT 11.0.0" in line and "`diff`" in line
