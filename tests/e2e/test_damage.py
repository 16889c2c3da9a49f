"""Damaged heaps, and input that is not what coredig needs."""

import shutil

import pytest

from ..harness import corefile
from ..harness.programs import Process, publish
from ..harness.tools import by, column, coredig, failure, gdb_numbers, row, rows

LENGTH_OFFSET = 8


def address_of(dump, name):
    return int(dump.address(name), 16)


def test_bad_type_pointer(app, tmp_path):
    damaged = corefile.patched(app, tmp_path, address_of(app, "order"), "<Q", 0xDEADBEE8)
    problem = row(damaged, "verify")
    size = app.report["sizes"]["Shop.Order"]
    assert (problem["address"], problem["bytes_skipped"]) == (app.address("order"), size)
    assert "type pointer 0xdeadbee8" in problem["problem"]

    result = coredig(damaged, "--json", "-e", "histogram", status=3)
    assert (
        by("type", result.rows("histogram"))["Shop.Order"]["count"]
        == app.report["counts"]["Shop.Order"] - 1
    )
    partial = result.rows()[-1]
    assert (partial["table"], partial["command"], partial["address"], partial["bytes_skipped"]) == (
        "partial",
        "histogram",
        app.address("order"),
        size,
    )


def test_array_length_past_the_region(app, tmp_path):
    damaged = corefile.patched(
        app, tmp_path, address_of(app, "items") + LENGTH_OFFSET, "<I", 0x7FFFFFFF
    )
    problem = row(damaged, "verify")
    assert problem["address"] == app.address("items") and "length" in problem["problem"]


def test_array_length_a_little_off(app, tmp_path):
    damaged = corefile.patched(app, tmp_path, address_of(app, "grid") + LENGTH_OFFSET, "<I", 8)
    assert app.address("grid") in column("previous", rows(damaged, "verify"))


@pytest.mark.parametrize(
    "distance, words", [(8, "not the start of an object"), (1 << 44, "outside the heap")]
)
def test_bad_reference(app, tmp_path, distance, words):
    offset = by("field", rows(app, f"object {app.address('order')}"))["Customer"]["offset"]
    wrong = address_of(app, "customer") + distance
    problem = row(
        corefile.patched(app, tmp_path, address_of(app, "order") + offset, "<Q", wrong), "verify"
    )
    assert problem["address"] == app.address("order")
    assert hex(wrong) in problem["problem"] and words in problem["problem"]


def test_a_partial_result_does_not_stop_a_batch(app, tmp_path):
    damaged = corefile.patched(app, tmp_path, address_of(app, "order"), "<Q", 0)
    assert coredig(damaged, "-e", "histogram | count", "-e", "echo went on", status=3).out.endswith(
        "went on\n"
    )


def test_an_address_that_is_no_object(app):
    assert f"inside the Shop.Order at {app.address('order')}" in failure(
        app, "-e", f"object {app.address('order')}+16"
    )
    assert "not an object on the managed heap" in failure(app, "-e", "object 0x1000")


def test_files_that_are_no_core(app, tmp_path):
    (tmp_path / "notes.txt").write_text("not a core\n" * 20)
    (tmp_path / "empty").touch()
    for path, words in [
        (tmp_path / "notes.txt", "is not a core dump; give an ELF core"),
        (tmp_path / "empty", "ulimit -c"),
        (tmp_path, "is a folder"),
        ("/dev/null", "a device"),
        (tmp_path / "absent", "No such file"),
        (app.executable, "give its core dump"),
    ]:
        assert words in failure(path, "-e", "info", status=2)


def test_unknown_runtime_version(app, tmp_path):
    (major,) = gdb_numbers(app, "&DotNetRuntimeDebugHeader.MajorVersion")
    future = corefile.patched(app, tmp_path, major, "<H", 99)
    result = coredig(future, "--json", "-e", "histogram")
    assert "warning" in result.err and "version 99" in result.err
    assert result.rows() == rows(app, "histogram")

    (tmp_path / "again").mkdir()
    changed = corefile.patched(future, tmp_path / "again", address_of(app, "frozen"), "<Q", 8)
    line = failure(changed, "-e", "histogram")
    assert "version 99" in line and "the check that failed" in line
    assert len(rows(changed, "stack 3")) == 3


@pytest.fixture
def moved(tmp_path):
    """A kernel core, whose program has since moved to another folder."""
    shutil.copytree(publish("App").parent, tmp_path / "deployed")
    with Process(tmp_path / "deployed/App", tmp_path) as process:
        dump = process.dump("kernel")
    (tmp_path / "deployed").rename(tmp_path / "elsewhere")
    return dump, tmp_path / "elsewhere"


def test_missing_executable(moved):
    dump, folder = moved
    line = failure(dump, "-e", "histogram")
    assert "deployed/App" in line and "was not found; give it after the core" in line
    for arguments in (
        [dump, folder / "App"],
        [folder / "App", dump],
        [dump, "--debug-dir", folder],
    ):
        assert (
            coredig(*arguments, "--json", "-e", "histogram --type Shop.Order").rows()[0]["count"]
            == 1000
        )
    assert "not the build that was dumped" in failure(dump, "/bin/sh", "-e", "info", status=2)


def test_sysroot(moved, tmp_path):
    dump, folder = moved
    inside = tmp_path / "root" / dump.executable.parent.relative_to("/")
    inside.parent.mkdir(parents=True)
    folder.rename(inside)
    assert row(dump, "gc", "--sysroot", tmp_path / "root")["index"] == dump.report["index"]


def test_missing_debug_file(moved):
    dump, folder = moved
    (folder / "App.dbg").unlink()
    assert row(dump, "histogram --type Shop.Order", folder / "App")["count"] == 1000
    assert "debug file" in row(dump, "info", folder / "App")["lacks"][0]
    assert "--debug-dir" in failure(dump, folder / "App", "-e", "statics")


def test_dump_without_the_runtimes_data(tmp_path):
    with Process(publish("App"), tmp_path) as process:
        dump = process.dump("withheap")
    assert "take a full dump" in failure(dump, "-e", "histogram")


def test_the_compilers_misplaced_statics_are_refused(app):
    assert "statics" in failure(app, "-e", "print App_Shop_Store::Visits")
