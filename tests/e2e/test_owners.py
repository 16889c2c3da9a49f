"""Holders and paths that the shortest path would get wrong."""

from pathlib import Path

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, Process, Unavailable, use_the_sdks_runtime
from ..harness.tools import by, column, coredig, row, rows

THREAD_NAME = 'import for "ada@example.com"'


@pytest.fixture(scope="module")
def dump(shared_folder):
    with JavaProcess(Jvm(21, "G1"), shared_folder(), "Owning.Owners") as process:
        return process.dump("snapshot")


@pytest.fixture(scope="module")
def leaks(dump):
    return by("type", rows(dump, "leaks"))


def first_of(dump, name):
    return row(dump, f"objects --type Owning.{name} | head 1")["address"]


def test_the_nearest_own_field_holds_though_a_soft_reference_is_nearer(dump, leaks):
    books = leaks["Owning.Book"]
    assert (books["holder"], books["count"]) == ("Owning.Shelf.books", dump.report["count"])
    assert (books["root"], books["shared"]) == ("Owning.Owners.LIBRARY", False)
    steps = rows(dump, f"path {first_of(dump, 'Book')}")
    assert column("via", steps)[:3] == ["Owning.Owners.LIBRARY", "shelf", "books"]


@pytest.mark.parametrize(
    "options, holder",
    [
        ("--library Owning.Shelf", "Owning.Library.shelf"),
        ("--library Owning.Shelf,Owning.Library", "Owning.Owners.LIBRARY"),
        ("--library Owning.S*,Owning.L* --own Owning.Shelf", "Owning.Shelf.books"),
    ],
)
def test_the_user_says_which_code_is_the_programs(dump, options, holder):
    assert by("type", rows(dump, f"leaks {options}"))["Owning.Book"]["holder"] == holder


def test_dominators_names_the_same_holder(dump, leaks):
    shelf = first_of(dump, "Shelf")
    assert row(dump, f"dominators {shelf}")["holder"] == leaks["Owning.Book"]["holder"]


def test_fields_that_hold_the_same_items_are_named_together(leaks):
    assert set(leaks["Owning.Entry"]["holder"].split(" and ")) == {
        "Owning.Index.inOrder",
        "Owning.Index.byNumber",
    }


def test_a_thread_local_is_one_suspect(dump, leaks):
    buffers = leaks["Owning.Buffer"]
    assert (buffers["holder"], buffers["count"]) == ("Owning.Owners.BUFFERS", dump.report["count"])
    assert buffers["instances"] == dump.report["threads"]
    assert "java.lang.Thread" not in leaks


def test_a_local_has_its_threads_name_which_a_report_cuts(dump, leaks, tmp_path):
    thread = by("name", rows(dump, "threads"))[THREAD_NAME]["thread"]
    label = f"thread {thread} \"import for 'ada@example.com'\""
    assert leaks["Owning.Row"]["holder"] == f"local of {label} in Owning.Owners.collect"
    locals_ = [each for each in rows(dump, "roots --kind stack") if each["thread"] == thread]
    assert set(column("thread_name", locals_)) == {THREAD_NAME}
    page = tmp_path / "report.html"
    coredig(dump, "-e", f"report {page}")
    assert f'thread {thread} \\"import for \'ada\\" in Owning.Owners.collect' in page.read_text()
    assert "ada@" not in page.read_text()
    coredig(dump, "-e", f"dominators --output {page}")
    assert "import for" not in page.read_text()
    coredig(dump, "-e", f"report {page} --strings")
    assert "ada@example.com" in page.read_text()


def test_every_root_is_counted(dump, leaks):
    notes = leaks["Owning.Note"]
    starts = rows(dump, f"path {notes['address']} --all | where step == 0")
    statics = {f"Owning.Owners.{name}" for name in ("FIRST", "SECOND", "THIRD")}
    assert statics <= set(column("via", starts))
    assert notes["root"] == "Owning.Owners.FIRST" and notes["root_count"] == len(statics)


def test_gcroot_prints_a_shared_tail_once(dump):
    note = first_of(dump, "Note")

    def steps(command):
        return coredig(dump, "--json", "-e", command).rows("path")

    whole = steps(f"path {note} --all")
    merged = steps(f"gcroot {note}")
    starts = [each["via"] for each in whole if each["step"] == 0]
    assert [each["via"] for each in merged if each["step"] == 0] == starts
    assert column("address", whole).count(note) == len(starts) > 3
    assert column("address", merged).count(note) == 1
    assert "stack" in column("kind", merged)
    without = steps(f"gcroot -nostacks {note}")
    assert "static" in column("kind", without) and "stack" not in column("kind", without)


@pytest.mark.slow
def test_clojures_vars_go_by_their_names(tmp_path):
    jar = Path("/usr/share/java/clojure.jar")
    if not jar.exists():
        raise Unavailable("Clojure is not installed")
    script = ROOT / "tests/programs/clojure/shop.clj"
    with JavaProcess(Jvm(21, "G1"), tmp_path, "clojure.main", script, class_path=jar) as process:
        count = process.read_report()["count"]
        found = by("type", rows(process.dump("snapshot"), "leaks"))
    for record, var in (("Session", "sessions"), ("Quote", "quote-for"), ("Mail", "mailer")):
        leak = found[f"shop.core.{record}"]
        assert (leak["holder"], leak["count"]) == (f"shop.core/{var}", count)
        assert (leak["kind"], leak["instances"], leak["loaders"]) == ("static", 1, None)
    # The two maps have their boxed keys in common, but no session.
    assert not found["shop.core.Session"]["shared"]


@pytest.mark.slow
def test_fsharps_closures_are_looked_through(tmp_path):
    dotnet = use_the_sdks_runtime()
    interactive = max(dotnet.parent.glob("sdk/*/FSharp/fsi.dll"))
    with Process(dotnet, tmp_path, interactive, ROOT / "tests/programs/fsharp/shop.fsx") as process:
        found = rows(process.dump("snapshot"), "leaks")
    for name, holder in (("Widget", ".changed@"), ("Quote", ">.cache")):
        (leak,) = [each for each in found if each["type"].endswith(f"+{name}")]
        assert holder in leak["holder"] and leak["count"] == process.report["count"]
