"""glibc's malloc in its other layouts, against that library's own mallinfo2."""

import pytest

from ..harness.glibc import start_native
from ..harness.tools import by, rows


@pytest.mark.parametrize("library", [None, "real"], ids=["system", "newer"])
@pytest.mark.parametrize("hugetlb", [0, 2])
def test_it_agrees_with_mallinfo2(library, hugetlb, tmp_path):
    tunables = {"GLIBC_TUNABLES": f"glibc.malloc.hugetlb={hugetlb}"}
    with start_native("arenas.c", library, tmp_path, environment=tunables) as process:
        found = by("owner", rows(None, "rss", "-p", process.pid))
    for owner, size in process.report.items():
        assert found[owner]["committed"] == pytest.approx(size, rel=0.01)
    assert found["unexplained"]["resident"] < 1 << 20
