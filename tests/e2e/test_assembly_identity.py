"""A rebuilt assembly that only renames a type, beside dumps that do and do not show that."""

import shutil
import struct

import pytest

from ..harness.programs import Process, publish
from ..harness.tools import column, coredig, row, rows


def rebuild_with_another_name(assembly):
    """The compiler's stamp in the header is a hash of the contents, so it changes too."""
    contents = bytearray(assembly.read_bytes().replace(b"\0Cell\0", b"\0Cube\0"))
    (header,) = struct.unpack_from("<I", contents, 0x3C)
    contents[header + 8] ^= 1
    assembly.write_bytes(contents)


def dump_of_copy(folder, mode):
    """The kernel dumps the first page of a file only if that file is executable."""
    shutil.copytree(publish("Corners", form="coreclr").parent, folder / "deployed")
    for assembly in (folder / "deployed").glob("*.dll"):
        assembly.chmod(mode)
    with Process(folder / "deployed/Corners", folder) as process:
        return process.dump("kernel"), folder / "deployed/Corners.dll"


@pytest.mark.slow
def test_the_stamp_in_a_dumped_header_tells_a_rebuild(tmp_path):
    dump, assembly = dump_of_copy(tmp_path, 0o755)
    assert "warning" not in coredig(dump, "-e", "histogram").err
    assert row(dump, "modules Corners.dll")["proven"] is True

    rebuild_with_another_name(assembly)
    result = coredig(dump, "--json", "-e", "histogram", status=3)
    assert "another build" in result.err
    assert "Cube" not in column("type", result.rows("histogram"))


@pytest.mark.slow
def test_an_assembly_that_the_dump_cannot_prove_is_said_to_be_so(tmp_path):
    dump, _ = dump_of_copy(tmp_path, 0o644)
    assert coredig(dump, "-e", "histogram; histogram").err.count("cannot prove") == 1
    assert "Corners.dll" in column("module", rows(dump, "modules | where proven == false"))
