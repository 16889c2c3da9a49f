"""Reading pprof's files, against Go's own, and flame graphs as pictures."""

import gzip
import os
import random
import re
import subprocess
from xml.etree import ElementTree

import pytest

from ..harness.programs import ROOT, Process, compile_native
from ..harness.tools import by, coredig, failure

SVG = "{http://www.w3.org/2000/svg}"


def changes(folder, before, after):
    return by(
        "function", coredig("--json", "-e", f"profile diff {before} {after}", cwd=folder).rows()
    )


def go(folder, *arguments):
    environment = {**os.environ, "GOCACHE": str(folder / "go"), "PPROF_TMPDIR": str(folder)}
    return subprocess.check_output(["go", *arguments], text=True, cwd=folder, env=environment)


def read_picture(path):
    """This gives each frame's title with its rectangle, and all the other text."""
    root = ElementTree.parse(path).getroot()
    tags = {each.tag.removeprefix(SVG) for each in root.iter()}
    assert tags <= {"svg", "g", "title", "rect", "path", "text"}
    frames = {
        each.find(f"{SVG}title").text: each.find(f"{SVG}rect").attrib
        for each in root.iter(f"{SVG}g")
    }
    return frames, "".join(each.text for each in root.findall(f"{SVG}text"))


@pytest.fixture(scope="module")
def gos(shared_folder):
    folder = shared_folder()
    go(folder, "build", "-o", "profiles", ROOT / "tests/programs/native/profiles.go")
    for mebibytes in "13":
        subprocess.run([folder / "profiles", mebibytes], cwd=folder, check=True)
    return folder


@pytest.mark.slow
def test_gos_profiles(gos):
    found = changes(gos, "heap1", "heap3")
    listing = go(gos, "tool", "pprof", "-top", "-unit=B", "heap3")
    assert "main.inlined (inline)" in listing
    theirs = re.findall(r"^ *(\d+)B? +\S+ +\S+ +(\d+)B? +\S+ +(main\.\w+)", listing, re.M)
    assert len(theirs) == 4
    for own, total, name in theirs:
        assert (found[name]["self"], found[name]["total"]) == (int(own), int(total))
    assert found["main.inlined"]["self_change"] == pytest.approx(25, abs=2)

    (gos / "plain.folded").write_bytes(gzip.decompress((gos / "heap3").read_bytes()))
    assert changes(gos, "heap1", "plain.folded") == found
    assert "alloc_space" in coredig("-e", "profile diff allocs1 heap3", cwd=gos).out
    refusal = failure("-e", "profile diff heap1 block1", cwd=gos)
    assert "inuse_space (bytes)" in refusal and "delay" in refusal


@pytest.mark.slow
def test_damaged_profiles(gos):
    packed = (gos / "heap1").read_bytes()
    plain = gzip.decompress(packed)
    for contents, message in ((packed[:-9], "cut off"), (plain[:-1], "nor a whole profile")):
        (gos / "bad").write_bytes(contents)
        assert message in failure("-e", "profile diff heap1 bad", cwd=gos)
    dice = random.Random(1)
    for _ in range(40):
        damaged = bytearray(plain)
        damaged[dice.randrange(len(plain))] = dice.randrange(256)
        (gos / "bad").write_bytes(damaged)
        coredig("-e", "profile diff bad bad --output bad.svg", cwd=gos, status=(0, 1, 3))


def test_our_own_files(tmp_path):
    split = compile_native("split.c", tmp_path / "split", "gcc", "-O2")
    names = "cpu.pb.gz", "cpu.folded", "cpu.svg"
    dumps = "".join(f"profile dump --output {name};" for name in names)
    with Process(split, tmp_path) as process:
        steps = f"profile start --frequency 999; counters --count 2 --interval 0.5; pause; {dumps}"
        steps += "profile stop; profile wall --threads --duration 0.2 --output wall.svg;"
        steps += "profile lock --duration 0.1 --output lock.pb.gz"
        coredig("-p", process.pid, "-e", steps, cwd=tmp_path, status=(0, 3))
    found = changes(tmp_path, "cpu.folded", "cpu.pb.gz")
    assert found["most"]["self"] > 0
    assert all(abs(each["self_change"]) < 2 for each in found.values())
    assert "delay" in failure("-e", "profile diff cpu.pb.gz lock.pb.gz", cwd=tmp_path)
    frames, _ = read_picture(tmp_path / "cpu.svg")
    assert any(re.fullmatch(r"most: [\d,]+ samples \([\d.]+%\)", title) for title in frames)
    frames, _ = read_picture(tmp_path / "wall.svg")
    assert any(re.match(r'thread \d+ ".+": [\d.]+ m?s \(', title) for title in frames)


def test_a_picture_of_a_difference(tmp_path):
    odd = '</title><script>&"]]>\x01\uffff'.encode() + b"\xff"
    (tmp_path / "a").write_bytes(b"m;stays 50\nm;goes 50\n")
    (tmp_path / "b").write_bytes(b"m;stays 25\nm;" + odd + b" 75\n")
    coredig("-e", "profile diff a b --output d.svg", cwd=tmp_path)
    frames, text = read_picture(tmp_path / "d.svg")
    (hostile,) = (title for title in frames if title.startswith('</title><script>&"]]>'))
    row = hostile, "stays: 25 (25.0%, -25.0 points)", "goes: 0 (0.0%, -50.0 points, vanished)"
    whole = float(frames["m: 100 (100.0%, +0.0 points)"]["width"])
    widths = [float(frames[title]["width"]) / whole for title in row]
    assert widths == pytest.approx([75 / 175, 50 / 175, 50 / 175], abs=0.002)
    assert len({frames[title]["x"] for title in row}) == 3 and "partial" not in text

    (tmp_path / "a").write_text("")
    coredig("-e", "profile diff a b --output d.svg", cwd=tmp_path, status=3)
    assert "This is partial: a has no samples" in read_picture(tmp_path / "d.svg")[1]
