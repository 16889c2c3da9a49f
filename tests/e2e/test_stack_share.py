"""What an object retains, where a running method is using a part of it."""

import pytest

from ..harness.programs import Process, publish
from ..harness.tools import by, row, rows

MEBIBYTE = 1 << 20


@pytest.mark.parametrize("form", ["coreclr", "aot"])
def test_retained_less_the_share_of_stacks_is_what_the_collector_frees(form, tmp_path):
    with Process(publish("Corners", form=form), tmp_path) as process:
        dump = process.dump("snapshot")
        freed = process.ask("release")["freed"]
    shelf = row(dump, "retained Corners.Shelf")
    assert shelf["retained"] > 6 * MEBIBYTE
    assert shelf["retained"] - shelf["on_stacks"] == pytest.approx(freed, rel=0.02)
    assert (
        by("address", rows(dump, "dominators"))[shelf["address"]]["on_stacks"] == shelf["on_stacks"]
    )
    assert row(dump, "retained Corners.Shelf.Kept")["on_stacks"] == 0

    # The method has the list itself, so emptying the list frees all that it retains.
    assert row(dump, "retained Corners.Shelf.Lent")["on_stacks"] == 0
    assert {each["on_stacks"] for each in rows(dump, "leaks")} == {0}
