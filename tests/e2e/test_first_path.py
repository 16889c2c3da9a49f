"""The first `path` of a session builds no graph, and must find what the graph would."""

import random

import pytest

from ..harness.tools import column, coredig, rows


@pytest.mark.any_runtime
def test_it_is_the_path_that_the_graph_gives(planted):
    objects = rows(planted, "objects --live")
    one_of_each = {each["type"]: each["address"] for each in objects}
    chance = random.Random(26)
    addresses = chance.sample(sorted(one_of_each.values()), 6)
    addresses += chance.sample(column("address", objects), 2)
    questions = [f"path {address}" for address in addresses]
    with_graph = coredig(planted, "--json", "-e", "; ".join(["leaks | head 0", *questions]))
    first = [each for question in questions for each in rows(planted, question)]
    assert first == with_graph.rows("path")
