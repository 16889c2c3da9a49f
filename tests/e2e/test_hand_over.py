"""An installed copy: its plugin interface, the Debian package, the archive and a clone."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from ..harness.programs import COREDIG, RELEASE, ROOT, Process, compile_native, crash_native
from ..harness.samples import sample_dump
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, failure, rows

PAGE = (ROOT / "docs/plugins.md").read_text()
SOURCE = "\n".join(re.findall(r"^```c\n(.*?)^```", PAGE, re.M | re.S))
PLAIN = {"PATH": os.environ["PATH"], "HOME": str(Path.home())}


def make(folder, *words):
    subprocess.run(
        ["make", "-s", f"-j{os.cpu_count()}", "-C", folder, *words], check=True, env=PLAIN
    )


@pytest.fixture(scope="module")
def prefix(shared_folder):
    folder = shared_folder() / "prefix"
    make(
        ROOT,
        "install",
        f"BUILD={Path(COREDIG).parent}",
        f"PREFIX={folder}",
        f"--assume-old={COREDIG}",
    )
    return folder


def build_plugin(prefix, folder, source):
    (folder / "pool.c").write_text(source)
    environment = {**PLAIN, "PKG_CONFIG_PATH": str(prefix / "share/pkgconfig")}
    command = re.search(r"^cc .*$", PAGE, re.M)[0]
    subprocess.run(f"{command} -Wall -Werror", shell=True, cwd=folder, env=environment, check=True)
    return folder / "pool.so"


def test_the_documented_plugin(prefix, tmp_path):
    plugin = ("--plugin", build_plugin(prefix, tmp_path, SOURCE))
    with Process(compile_native("pool.c", tmp_path / "program", "gcc"), tmp_path) as process:
        dump = process.dump("snapshot")
    items, dropped = dump.report["items"], dump.report["dropped"]
    counts = {each["type"]: each["count"] for each in rows(dump, "histogram", *plugin)}
    assert counts == {"blob": items + dropped, "link": items, "list": 1}
    assert by("type", rows(dump, "histogram --dead", *plugin))["blob"]["count"] == dropped
    path = rows(dump, f"path {dump.report['newest']}", *plugin)
    assert column("type", path) == ["list", "link", "blob"] and path[0]["via"] == "tiny_pool.root"
    leak = rows(dump, "leaks", *plugin)[0]
    assert leak["holder"] == "tiny_pool.root" and leak["retained"] >= items * 224
    assert rows(dump, "info", *plugin)[0]["runtime"] == "pool"
    assert "pool plugin does not offer" in failure(dump, *plugin, "-e", "gc")


def test_members_beyond_a_plugins_table_are_not_read(prefix, tmp_path):
    """A table that ends before `roots` stands for a plugin that was built before that was added."""
    shorter = SOURCE.replace("= sizeof(struct runtime)", "= offsetof(struct runtime, roots)")
    plugin = ("--plugin", build_plugin(prefix, tmp_path, shorter))
    with Process(compile_native("pool.c", tmp_path / "program", "gcc"), tmp_path) as process:
        dump = process.dump("snapshot")
    assert by("type", rows(dump, "histogram", *plugin))["link"]["count"] == dump.report["items"]
    assert "pool plugin does not offer" in failure(dump, *plugin, "-e", "roots")


def test_the_plugin_of_the_first_release_compiles_unchanged(prefix, tmp_path):
    page = subprocess.check_output(
        ["git", "show", f"{RELEASE}:docs/plugins.md"], cwd=ROOT, text=True
    )
    source = "\n".join(re.findall(r"^```c\n(.*?)^```", page, re.M | re.S))
    plugin = ("--plugin", build_plugin(prefix, tmp_path, source))
    with Process(compile_native("pool.c", tmp_path / "program", "gcc"), tmp_path) as process:
        dump = process.dump("gcore")
    assert rows(dump, f"path {dump.report['newest']}", *plugin)[0]["via"] == "tiny_pool.root"


def test_an_outside_plugin_names_and_unwinds_frames(prefix, tmp_path):
    source = (ROOT / "tests/programs/native/jit_plugin.c").read_text()
    dump = crash_native(compile_native("jit.c", tmp_path / "jit", "gcc"), tmp_path)
    alone = coredig(dump, "--json", "-e", "stack", status=3).rows("stack")
    assert column("function", alone)[-2:] == ["give_up", None]

    frames = rows(dump, "stack", "--plugin", build_plugin(prefix, tmp_path, source))
    first = column("function", frames).index("give_up") + 1
    assert [(each["function"], each["managed"]) for each in frames[first : first + 3]] == [
        ("Script.shout", True),
        ("Script.greet", True),
        ("main", False),
    ]
    assert column("line", frames[first : first + 2]) == [7, 3]

    # A facet that ends before `unwind` stands for one that was built before that was added.
    shorter = source.replace("sizeof(struct code_facet)", "offsetof(struct code_facet, unwind)")
    plugin = ("--plugin", build_plugin(prefix, tmp_path, shorter))
    named = coredig(dump, *plugin, "--json", "-e", "stack", status=3).rows("stack")
    assert column("function", named)[-2:] == ["give_up", "Script.greet"]


def test_one_header_declares_exactly_what_is_exported(prefix, tmp_path):
    (header,) = (prefix / "include").rglob("*.*")
    subprocess.run(
        ["gcc", "-fsyntax-only", "-D_GNU_SOURCE", "-aux-info", tmp_path / "list", header],
        check=True,
    )
    text = header.read_text()
    declared = re.findall(
        r"plugin\.h:\d+:NC \*/ extern [^(]*?(\w+) \(", (tmp_path / "list").read_text()
    )
    declared += re.findall(r"type_\w+", re.search(r"extern const struct type [^;]*", text)[0])
    listed = re.findall(r"^ +(\S+);", (ROOT / "core/api/exports.list").read_text(), re.M)
    assert sorted(declared) == sorted(listed)
    exported = subprocess.check_output(["nm", "-D", "--defined-only", "-j", COREDIG], text=True)
    assert set(listed) <= set(exported.split())
    assert not re.search(r"^struct (program|target|modules?|heap|arch) \{|elf\.h", text, re.M)


@pytest.mark.exhaustive
def test_a_built_in_runtime_works_as_an_outside_plugin(prefix, tmp_path):
    shutil.copytree(ROOT / "runtimes", tmp_path / "runtimes")
    sources = [each for name in ("common", "hotspot") for each in tmp_path.glob(f"*/{name}/**/*.c")]
    flags = [
        "-D_GNU_SOURCE",
        "-Dhotspot_runtime=coredig_plugin",
        f"-I{prefix}/include/coredig",
        "-I.",
    ]
    subprocess.run(
        ["cc", "-shared", "-fPIC", *flags, *sources, "-o", "jvm.so"], cwd=tmp_path, check=True
    )
    dump = sample_dump("hotspot", tmp_path)
    for command in ("histogram", "leaks", "stack --all"):
        assert rows(dump, command, "--plugin", tmp_path / "jvm.so") == rows(dump, command) != []


@pytest.mark.parametrize(
    "old, new, words",
    [
        ("= RUNTIME_INTERFACE_VERSION", "= 99", "built for version 99"),
        ("= RUNTIME_INTERFACE_VERSION", "= 2", "rebuild it"),
        (
            '(program, "tiny_pool", &pool)',
            '(program, "tiny_pool", &pool); void gone(void); gone()',
            "rebuild it",
        ),
        ("runtime coredig_plugin", "runtime other", "is no plugin"),
        ("= sizeof(struct runtime)", "= 0", "must give its size"),
    ],
)
def test_a_plugin_that_does_not_fit_is_refused(prefix, tmp_path, old, new, words):
    plugin = build_plugin(prefix, tmp_path, SOURCE.replace(old, new))
    assert words in failure("--plugin", plugin, "-e", "echo", status=2)


def install_from(source, folder):
    build = folder / "build"
    if source == "deb":
        make(ROOT, "deb", f"OUTPUT={folder}")
        subprocess.run(["dpkg-deb", "--extract", *folder.glob("*.deb"), folder], check=True)
        return
    if source == "dist":
        make(ROOT, "dist", f"OUTPUT={folder}")
        shutil.unpack_archive(*folder.glob("*.tar.gz"), build)
        (build,) = build.iterdir()
    else:
        subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), build], check=True)
    make(build, "install", "CFLAGS=-O0", f"PREFIX={folder}/usr")
    shutil.rmtree(folder / "build")


@pytest.mark.slow
@pytest.mark.parametrize("source", ["deb", *exhaustive("dist", "clone")])
def test_an_installed_copy_triages_for_any_user(source, tmp_path):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        install_from(source, folder)
        core = Path(shutil.move(sample_dump("coreclr", tmp_path).core, folder))
        core.chmod(0o644)
        nobody = {"user": 65534, "group": 65534, "extra_groups": []} if os.geteuid() == 0 else {}
        command = [folder / "usr/bin/coredig", "-x", "triage", core]
        assert "Shop.Order" in subprocess.check_output(command, cwd="/", text=True, **nobody)
        assert (folder / "usr/share/coredig/triage.lua").exists()
