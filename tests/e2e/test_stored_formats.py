"""What a released coredig stored opens in today's: snapshots, histograms and folded profiles."""

import json
import subprocess
from collections import Counter

import pytest

from ..harness.java import JavaProcess
from ..harness.programs import RELEASE, ROOT, TIMEOUT, Process, build_release, publish
from ..harness.samples import SAMPLES
from ..harness.tools import by, column, coredig, row, rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def released():
    """Runs commands with the released coredig on a process."""
    if not (ROOT / ".git").exists():
        pytest.skip(f"a source archive has no history to build {RELEASE} from")
    program = build_release()

    def run(process, commands):
        words = [program, "-p", str(process.pid), "-e", commands]
        folder = process.folder.parent
        return subprocess.check_output(words, cwd=folder, timeout=TIMEOUT)

    return run


@pytest.mark.parametrize("sample", ["nativeaot", "coreclr", "hotspot"])
def test_snapshots_and_baselines(released, sample, tmp_path):
    program = SAMPLES[sample]
    is_java = program.runtime == "hotspot"
    order = "App$Order" if is_java else "Shop.Order"
    with JavaProcess(program, tmp_path) if is_java else Process(
        publish("App", *program), tmp_path
    ) as process:
        (tmp_path / "streamed").write_bytes(released(process, "snapshot -"))
        released(
            process,
            "pause; snapshot plain; snapshot packed.zst; histogram | save all.json;"
            "histogram --live | save live.json",
        )
    for name in ("plain", "packed.zst", "streamed"):
        dump = tmp_path / name
        assert row(dump, f"verify; histogram --live --type {order}")["count"] == 1000
        assert by("thread", rows(dump, "threads"))[process.pid]["name"]
        assert rows(dump, "stack --all --managed")
    assert rows(tmp_path / "plain", f"diff {tmp_path}/packed.zst") == []
    assert rows(tmp_path / "plain", f"diff {tmp_path}/all.json") == []
    # The release took any word on a stack for a root, so its live objects are not quite today's.
    expected = Counter()
    for each in rows(tmp_path / "plain", "histogram --live"):
        expected[each["type"]] += each["bytes"]
    for each in map(json.loads, (tmp_path / "live.json").read_text().splitlines()):
        if each["table"] == "histogram":
            expected[each["type"]] -= each["bytes"]
    changes = rows(tmp_path / "plain", f"diff {tmp_path}/live.json --live")
    assert sorted(column("bytes_delta", changes)) == sorted(filter(None, expected.values()))
    assert order not in column("type", changes)


def test_folded_profiles(released, tmp_path):
    with Process(publish("Workload"), tmp_path) as process:
        process.send("steady 1000 100000000")
        released(process, "profile cpu --duration 1 --output old.folded")
    folded = tmp_path / "old.folded"
    weights = [int(line.rsplit(" ", 1)[1]) for line in folded.read_text().splitlines()]
    found = coredig("--json", "-e", f"profile diff {folded} {folded}").rows()
    assert sum(column("self", found)) == sum(weights) > 0
    assert by("function", found)["Program.Main"]["total"] > sum(weights) / 2
    assert set(column("self_change", found)) == {0}
