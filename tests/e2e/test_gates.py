"""What is unknown or mistyped does not pass for zero."""

import pytest

from ..harness import corefile
from ..harness.java import JavaDump
from ..harness.tools import by, column, coredig, failure, row, rows


def test_a_sum_is_unknown_if_any_term_is(app):
    budgets = column("budget", rows(app, "generations"))
    known = [each for each in budgets if each is not None]
    assert 0 < len(known) < len(budgets)
    for stage in ('where generation == "frozen" |', ""):
        result = coredig(app, "--json", "-e", f"generations | {stage} sum budget")
        assert result.rows()[0]["sum"] is None and "where (budget) != null" in result.err
    assert row(app, "generations | where (budget) != null | sum budget")["sum"] == sum(known)
    assert row(app, "generations | where 0 | sum budget")["sum"] == 0
    groups = by("key", rows(app, 'generations | group generation == "gen0"'))
    assert (groups[False]["budget"], groups[True]["budget"]) == (None, budgets[0])
    coredig(app, "-e", "set n = (generations | sum budget); assert $n < 100GiB", status=4)


def test_objects_that_lack_the_field_are_left_out_of_a_sum(app):
    """Of the shop's objects, only one boxed Money has that field."""
    assert row(app, "objects --type Shop.* | sum Cents")["sum"] == 5


@pytest.mark.any_runtime
def test_a_budget_for_a_mistyped_type_fails(planted):
    is_java = isinstance(planted, JavaDump)
    order = "App$Order" if is_java else "Shop.Order"
    typo = order.replace("Order", "Oder")
    budget = [planted, "--json", "-x", "heap-budget", "-D", "count=0", "-D"]
    message = coredig(*budget, f"type={typo}", status=1).err
    assert f"has no type {typo}; did you mean {order}?" in message and "optional" in message
    coredig(*budget, f"type={typo}", "-D", "optional=1")
    assert "has no type" in coredig(planted, "-e", f"histogram --type {typo} | sum count").err

    # Each runtime has this type, and nothing is ever of it.
    abstract = "java.lang.Number" if is_java else "System.Delegate"
    result = coredig(*budget, f"type={abstract}")
    assert result.rows()[0]["used"] == 0 and "has no type" not in result.err
    assert column("type", rows(planted, f"types {abstract}")) == [abstract]


@pytest.mark.parametrize("size", [200, 5000])
def test_a_core_that_is_cut_off_early_is_not_said_to_lack_a_runtime(app, tmp_path, size):
    message = failure(corefile.cut(app, tmp_path, size), "-e", "histogram")
    assert "cut off" in message and "no runtime" not in message
