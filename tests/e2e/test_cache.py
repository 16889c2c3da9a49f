"""`--cache` gives the same answers as a run without it, and believes nothing that has changed."""

import os
import shutil
import stat

import pytest

from ..harness.programs import Process, publish
from ..harness.tools import coredig, failure

QUESTIONS = (
    "leaks; dominators; dominators --by type; histogram --live;"
    " objects --type *Order --live | head 3 | path --all"
)


def ask(dump, *options, questions=QUESTIONS, **expected):
    return coredig(dump, "--json", *options, "-e", questions, **expected)


def files_in(cache):
    """The inode of each, which changes when it is written again."""
    return {
        each.suffix: (each, each.stat().st_ino, each.stat().st_mtime_ns)
        for each in cache.glob("*/*")
    }


@pytest.mark.any_runtime
def test_a_later_run_reads_what_the_first_has_kept(planted, tmp_path):
    cache = tmp_path / "cache"
    expected = ask(planted)
    assert ask(planted, "--cache", cache) == expected
    kept = files_in(cache)
    assert set(kept) == {".index", ".paths", ".retention"}
    assert ask(planted, "--cache", cache) == expected
    # This meets the types in another order, before any is taken from the cache.
    later = ask(planted, "--cache", cache, "-e", "stack --all --locals; crash", status=(0, 3))
    assert later.out.endswith(expected.out) and files_in(cache) == kept
    modes = {stat.S_IMODE(each.stat().st_mode) for each in (cache, *cache.iterdir())}
    assert modes == {0o700}


@pytest.mark.parametrize("part", [".index", ".paths", ".retention"])
@pytest.mark.parametrize("harm", ["flip", "cut"])
def test_a_damaged_part_is_made_again(app, part, harm, tmp_path):
    expected = ask(app, "--cache", tmp_path)
    path, *_ = files_in(tmp_path)[part]
    sound = path.read_bytes()
    last = len(sound.rstrip(b"\0")) - 1
    flipped = sound[:last] + bytes([sound[last] ^ 1]) + sound[last + 1 :]
    path.write_bytes(flipped if harm == "flip" else sound[:last])
    before = files_in(tmp_path)[part]
    assert ask(app, "--cache", tmp_path) == expected
    assert files_in(tmp_path)[part] != before


def test_another_dump_at_the_same_path(tmp_path):
    cache, path = tmp_path / "cache", tmp_path / "latest"
    with Process(publish("Workload"), tmp_path) as process:
        answers = []
        for step in ("keep 10", "keep 20"):
            process.ask(step)
            os.replace(process.dump("snapshot").core, path)
            answers.append(ask(path, "--cache", cache, questions="leaks"))
            assert answers[-1] == ask(path, questions="leaks")
        assert answers[0].rows()[0]["retained"] < answers[1].rows()[0]["retained"]
        assert len(list(cache.glob("*/*"))) == 3
        live = coredig("-p", process.pid, "--cache", cache, "-e", "leaks")
        assert "--cache has kept nothing" in live.err and "not a process" in live.err


def test_roots_that_get_other_names_are_not_taken_from_the_cache(tmp_path):
    deployed = tmp_path / "deployed"
    shutil.copytree(publish("App").parent, deployed)
    (deployed / "App.dbg").rename(tmp_path / "away")
    with Process(deployed / "App", tmp_path) as process:
        dump = process.dump("gcore")
    cached = ("--cache", tmp_path / "cache")
    without = ask(dump, *cached)
    (tmp_path / "away").rename(deployed / "App.dbg")
    assert ask(dump, *cached) == ask(dump) != without


def test_a_folder_that_others_can_enter_is_refused(app, tmp_path):
    (tmp_path / f"coredig-{os.geteuid()}").mkdir(0o755)
    assert "yours alone" in failure(app, "--cache", tmp_path, "-e", "info", status=2)
