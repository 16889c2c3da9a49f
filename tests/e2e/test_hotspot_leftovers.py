"""What a JVM leaves in its heap and its tables that is not the program's: fillers, the previous
versions of classes, and addresses in names."""

import subprocess
import zipfile

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, jdk
from ..harness.tools import by, column, coredig, row, rows

pytestmark = pytest.mark.slow


def test_the_fillers_of_an_early_21(tmp_path):
    with JavaProcess(Jvm("21.0.2", "G1"), tmp_path, "Oddities", "fillers") as process:
        theirs = process.histogram()
        dump = process.dump("snapshot")
    fillers = [name for name in theirs if "Filler" in name]
    assert sum(theirs.pop(name)[1] for name in fillers) > 4 << 20
    ours = rows(dump, "histogram")
    assert sum(column("bytes", ours)) == sum(size for _, size in theirs.values())
    exported = row(dump, f"export {tmp_path}/heap.hprof")
    assert exported["count"] == sum(count for count, _ in theirs.values())


def test_the_fillers_of_17(tmp_path):
    """Each of the ten large arrays has a region of 1 MiB, whose rest jcmd counts as an int[]."""
    with JavaProcess(Jvm(17, "G1"), tmp_path, "Oddities", "fillers") as process:
        size = process.histogram()["int[]"][1]
        dump = process.dump("snapshot")
    rest = (1 << 20) - (16 + 70_000 * 8)
    assert row(dump, "histogram --type int[]")["bytes"] <= size - 10 * rest
    assert rest not in column("size", rows(dump, "objects --type int[]"))
    assert rows(dump, "verify") == []
    assert "fills unused space" in coredig(dump, "-e", "histogram").out
    assert "fills unused space" not in coredig(dump, "-e", "histogram --live").out


@pytest.mark.parametrize("version", [17, 21, 25])
def test_a_retransformed_class_is_there_once(version, tmp_path):
    agent = tmp_path / "agent.jar"
    with zipfile.ZipFile(agent, "w") as jar:
        manifest = "Premain-Class: Oddities\nCan-Retransform-Classes: true\n"
        jar.writestr("META-INF/MANIFEST.MF", manifest)
    jvm = Jvm(version, "G1", (f"-javaagent:{agent}",))
    with JavaProcess(jvm, tmp_path, "Oddities", "retransform") as process:
        dump = process.dump("snapshot")
    assert column("value", rows(dump, "statics Oddities$Shop"))[::2] == ["42"]
    assert row(dump, "print Oddities$Shop.orders")["value"] == "42"
    assert row(dump, "histogram --live --type Oddities$Shop")["count"] == 2


@pytest.mark.parametrize("version", [17, 25])
def test_lambdas_match_between_runs(version, tmp_path):
    dumps = []
    for number, arguments in enumerate([["lambdas"], ["lambdas", "shifted"]]):
        folder = tmp_path / str(number)
        folder.mkdir()
        with JavaProcess(Jvm(version, "Serial"), folder, "Oddities", *arguments) as process:
            dumps.append(process.dump("snapshot"))
    names = [rows(each, "histogram --type Oddities$$Lambda*")[0]["type"] for each in dumps]
    assert names[0] != names[1]
    baseline = tmp_path / "baseline.json"
    coredig(dumps[0], "-e", f"histogram | save {baseline}")
    assert names[0] in baseline.read_text()
    for earlier in (baseline, dumps[0].core):
        changes = by("type", rows(dumps[1], f"diff {earlier}"))
        ours = {name: each["count_delta"] for name, each in changes.items() if "Oddities" in name}
        assert ours == {"Oddities$$Lambda": 1}


def test_lambdas_match_between_profiles(tmp_path):
    names = ["Shop$$Lambda$14/0x0000000800c03000", "Shop$$Lambda$15/0x0000000800c03228"]
    forms = ["LambdaForm$MH/0x00007f1c64001000", "LambdaForm$MH/0x00007f9a08002400"]
    for number, (name, form) in enumerate(zip(names, forms)):
        (tmp_path / f"{number}.folded").write_text(f"main;{form}.invoke;{name}.run 9\nmain 1\n")
    changes = rows(None, f"profile diff {tmp_path}/0.folded {tmp_path}/1.folded")
    assert set(column("function", changes)) == {"main", "LambdaForm$MH.invoke", "Shop$$Lambda.run"}


@pytest.mark.parametrize("version", [17, 25])
def test_buffers_that_an_agent_samples(version, tmp_path):
    """To be called back, the JVM shortens a buffer, whose rest is still no object."""
    include = jdk(version).parent / "include"
    agent = tmp_path / "sampler.so"
    source = ROOT / "tests/programs/java/sampler.c"
    flags = ["-shared", "-fPIC", f"-I{include}", f"-I{include}/linux"]
    subprocess.run(["gcc", *flags, source, "-o", agent], check=True)
    jvm = Jvm(version, "Serial", (f"-agentpath:{agent}",))
    with JavaProcess(jvm, tmp_path, "Workload", "churn 100", "keep 5") as process:
        dump = process.dump("snapshot")
    assert rows(dump, "verify") == []
    assert row(dump, "histogram --type Workload$Link")["count"] == 5000
