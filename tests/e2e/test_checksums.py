"""A packed dump that has changed on its way is refused or marked, and never believed."""

import gzip
import random
import subprocess

import pytest

from ..harness import packing
from ..harness.programs import Process, compile_native
from ..harness.tools import coredig, failure, row

TOOLS = ["zstd", "lz4", "xz", "gzip"]


@pytest.fixture(scope="module")
def dumps(shared_folder):
    """One small process as a compressed snapshot, and as a kernel's kind of core."""
    folder = shared_folder()
    with Process(compile_native("host.c", folder / "host", "gcc"), folder) as process:
        snapshot = process.dump("snapshot", "dump.zst").core.read_bytes()
        return snapshot, process.dump("gcore").core.read_bytes()


def flipped(packed, count):
    """Single wrong bits at seeded places, and in each of the last bytes, where the checksum is."""
    generator = random.Random(16)
    places = [generator.randrange(32, len(packed)) for _ in range(count)]
    for place in [*places, *range(len(packed) - 8, len(packed))]:
        changed = bytearray(packed)
        changed[place] ^= 1 << generator.randrange(8)
        yield changed


def check_noticed(path):
    result = coredig(path, "-e", "print answer", status=(1, 2, 3))
    assert "ulimit" not in result.err or "damaged" in result.err or result.status == 1


def test_a_wrong_bit_in_a_snapshot_changes_no_answer_in_silence(dumps, tmp_path):
    """A frame is checked only when it is read."""
    commands = "threads; stack --all; rss; print answer"
    path = tmp_path / "dump"
    path.write_bytes(subprocess.check_output(["zstd", "-d"], input=dumps[0]))
    expected = coredig(path, "--json", "-e", commands)
    path.write_bytes(dumps[0])
    assert coredig(path, "--json", "-e", commands) == expected
    noticed = 0
    for changed in flipped(dumps[0], 16):
        path.write_bytes(changed)
        result = coredig(path, "--json", "-e", commands, status=(0, 1, 2, 3))
        assert result == expected or result.status and "damaged" in result.err
        noticed += result.status != 0
    assert noticed >= 4


@pytest.mark.parametrize("tool", TOOLS)
def test_a_wrong_bit_is_noticed(dumps, tmp_path, tool):
    packed = subprocess.check_output([tool, "-1"], input=dumps[1])
    original = subprocess.check_output([tool, "-d"], input=packed)
    path = tmp_path / "dump"
    path.write_bytes(packed)
    assert row(path, "print answer")["number"] == 42
    noticed = 0
    for changed in flipped(packed, 16):
        if subprocess.run([tool, "-d"], input=changed, capture_output=True).stdout != original:
            path.write_bytes(changed)
            check_noticed(path)
            noticed += 1
    assert noticed >= 12


@pytest.mark.parametrize("packer", ["gzip", "apport"])
def test_gzips_own_checksum_is_checked(dumps, tmp_path, packer):
    packed = bytearray(gzip.compress(dumps[1], 1))
    packed[-6] ^= 1
    (tmp_path / "dump").write_bytes(packing.report(packed) if packer == "apport" else packed)
    assert "is damaged" in failure(tmp_path / "dump", "-e", "info", status=2)


@pytest.mark.parametrize("tool", TOOLS)
def test_a_stream_that_ends_just_before_its_checksum(dumps, tmp_path, tool):
    (tmp_path / "dump").write_bytes(subprocess.check_output([tool, "-1"], input=dumps[1])[:-3])
    result = coredig(tmp_path / "dump", "-e", "info", status=3)
    assert "before its checksum" in result.err and "ulimit" not in result.err


def test_what_follows_the_core_does_not_hide_the_checksum(dumps, tmp_path):
    packed = bytearray(gzip.compress(dumps[1] + bytes(1 << 20), 1))
    (tmp_path / "dump").write_bytes(packed)
    assert row(tmp_path / "dump", "print answer")["number"] == 42
    packed[-6] ^= 1
    (tmp_path / "dump").write_bytes(packed)
    assert "is damaged" in failure(tmp_path / "dump", "-e", "info", status=2)


def test_gzip_in_several_members_with_padding(dumps, tmp_path):
    core = dumps[1]
    members = [gzip.compress(core[at : at + 100_000], 1) for at in range(0, len(core), 100_000)]
    (tmp_path / "dump").write_bytes(b"".join(members) + bytes(512))
    assert row(tmp_path / "dump", "print answer")["number"] == 42
