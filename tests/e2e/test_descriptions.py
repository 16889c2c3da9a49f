"""Core checks what a plugin describes, so a damaged dump or a faulty plugin cannot crash it."""

import subprocess

import pytest

from ..harness import corefile
from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, Process, compile_native
from ..harness.tools import by, coredig, row, rows
from .test_hand_over import SOURCE

TYPE = "type->fields.count = kind.pointers > 0;"
MAP = "region.committed = region.reserved = pool.next - pool.start;"
ROOT_SLOT = "root.slot = instance->pool + offsetof(struct pool, root);"
RUN = "struct reference_run run = {sizeof(uint64_t), kind.pointers, EDGE_STRONG};"

# The statement that goes after a line of the documented plugin, and the words of the complaint.
FAULTS = {
    "far run": (RUN, "run.offset = 0xfffffffc;", "do not fit in an object"),
    "long run": (RUN, "run.count = 1U << 29;", "do not fit in an object"),
    "no size": (TYPE, "type->base_size = 0;", "base_size is 0"),
    "no element size": (TYPE, "type->elements = type->fields;", "no element_size"),
    "far length": (TYPE, "type->element_size = 8; type->length_offset = -4;", "its length lies"),
    "far elements": (TYPE, "type->element_size = 8; type->first_element = -8;", "elements begin"),
    "small elements": (
        TYPE,
        "type->element_size = 8; type->elements = type->fields;",
        "do not fit in an element",
    ),
    "no alignment": (MAP, "map->alignment = 0;", "alignment"),
    "no header": (MAP, "map->header_size = 0;", "header_size"),
    "odd references": (MAP, "map->references.size = 1;", "neither 4 nor 8"),
    "far header": (MAP, "map->plain_header = (struct plain_header){-8, -1, 0};", "plain_header"),
    "no generation": (MAP, "region.generation = NULL;", "no generation"),
    "nameless root": (ROOT_SLOT, "root.name = NULL;", "has no name"),
    "strange root": (ROOT_SLOT, "root.kind = 99;", "no known kind"),
}


@pytest.fixture(scope="module")
def pool(shared_folder):
    folder = shared_folder()
    with Process(compile_native("pool.c", folder / "program", "gcc"), folder) as process:
        return process.dump("snapshot")


def plugin_with(line, statement, folder):
    assert line in SOURCE
    plugin = folder / "pool.so"
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", f"-I{ROOT}", "-xc", "-", "-o", plugin]
    subprocess.run(command, input=SOURCE.replace(line, line + statement), text=True, check=True)
    return "--plugin", plugin


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_description_is_named(pool, fault, tmp_path):
    line, statement, words = FAULTS[fault]
    result = coredig(pool, *plugin_with(line, statement, tmp_path), "-e", "leaks", status=(1, 3))
    assert words in result.out + result.err


def test_zeros_are_a_new_object_only_before_the_rest_of_a_buffer(pool, tmp_path):
    longer = "region.end += 128;"
    gap = "TRY(vector_push(&map->gaps, (struct address_range){region.end - 64, region.end}));"
    assert rows(pool, "verify", *plugin_with(MAP, longer + gap, tmp_path)) == []
    assert row(pool, "verify", *plugin_with(MAP, longer, tmp_path))["bytes_skipped"] == 128


@pytest.mark.slow
def test_a_field_whose_offset_overflows(tmp_path):
    """In JDK 17 a field's record is 12 bytes, and `referent` is the first of Reference's."""
    with JavaProcess(Jvm(17, "Serial"), tmp_path) as process:
        dump = process.dump("kernel")
    layout = {name: each["value"] for name, each in by("name", rows(dump, "layout")).items()}

    def follow(address, name):
        with open(dump.core, "rb") as file:
            file.seek(next(corefile.pieces(dump.core, address + int(str(layout[name]), 0), 8))[0])
            return int.from_bytes(file.read(8), "little")

    soft = int(row(dump, "histogram --type java.lang.ref.SoftReference")["type_id"], 0)
    fields = follow(follow(soft, "Klass::_super"), "InstanceKlass::_fields")
    damaged = corefile.patched(dump, tmp_path, fields + 4 + 8, "<I", 0xFFFFFFF1)
    result = coredig(damaged, "--json", "-e", "leaks", status=3)
    assert "do not fit in an object" in result.rows("partial")[0]["cause"]
