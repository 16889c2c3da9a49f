"""What a heap dump does not record: classes' own fields, which memory ran out, and its process."""

import shutil
import subprocess
from types import SimpleNamespace

import pytest

from ..harness.java import JavaProcess, Jvm, classes
from ..harness.programs import TIMEOUT, jdk
from ..harness.tools import column, coredig, row, rows

UNRECORDED = "possible root: not recorded in the heap dump"
PROGRAM = """
import java.lang.reflect.Proxy;
import java.util.*;
public class Gaps extends ClassValue<List<Object>> {
    static Gaps values = new Gaps();
    static ClassLoader stale = new ClassLoader() {};
    static List<Object> all = new ArrayList<>();
    protected List<Object> computeValue(Class<?> type) { return new ArrayList<>(); }
    static Object proxy(ClassLoader loader) {
        return Proxy.newProxyInstance(loader, new Class<?>[] {List.class}, (a, b, c) -> null);
    }
    static void fill() {
        values.get(String.class).add(new long[1 << 20]);
        Object proxy = proxy(stale);
        values.get(proxy.getClass()).addAll(Arrays.asList(proxy, new short[2 << 20]));
        Object pinned = proxy(new ClassLoader() {});
        values.get(Integer.class).addAll(Arrays.asList(pinned, new float[1 << 19]));
        String.class.getMethods();
    }
    public static void main(String[] arguments) throws Exception {
        String task = arguments[0];
        for (int i = 0; !task.equals("fill") && i < 8000; i++) all.add(new byte[1000]);
        if (task.equals("request")) all.add(new byte[1 << 30]);
        while (task.equals("classes")) all.add(proxy(new ClassLoader() {}));
        fill();
        System.out.println("{}");
        System.in.read();
    }
}
"""


def run_out_of_memory(version, folder, *arguments):
    options = ["-Xmx32m", "-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={folder}/oom"]
    ended = subprocess.run(
        [jdk(version) / "java", *options, *arguments],
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    return ended.stdout, rows(folder / "oom", "diagnose")[0]


@pytest.mark.slow
def test_a_full_heap_is_blamed_on_its_holder(tmp_path):
    _, first = run_out_of_memory(17, tmp_path, "-cp", classes(), "Dumped", "exhaust")
    assert (first["finding"], first["severity"]) == ("out_of_memory", "critical")
    assert first["holder"] == "Dumped.items" and "in Dumped" in first["summary"]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gaps")
    (folder / "Gaps.java").write_text(PROGRAM)
    subprocess.run([jdk(8) / "javac", folder / "Gaps.java"], check=True, timeout=TIMEOUT)
    return folder


@pytest.fixture(scope="module", params=[8, 17, 25])
def filled(request, program, tmp_path_factory):
    folder = tmp_path_factory.mktemp("filled")
    # The young generation has room for all, so that nothing is collected before the first dump.
    jvm = Jvm(request.param, "G1", ("-Xmn64m",))
    with JavaProcess(jvm, folder, "Gaps", "fill", class_path=program) as process:
        process.read_report()
        dumps = SimpleNamespace(
            version=request.param,
            uncollected=process.heap_dump("all", "-all"),
            collected=process.heap_dump("live"),
            core=process.dump("snapshot"),
        )
    yield dumps
    shutil.rmtree(folder)


def suspects(target):
    return {each["type"]: each for each in rows(target, "leaks")}


@pytest.mark.exhaustive
class TestClassFields:
    def test_what_only_classes_hold_is_alive(self, filled):
        for name in ("java.lang.reflect.Method", "java.lang.Class$ReflectionData", "float[]"):
            live = row(filled.collected, f"histogram --live --type {name}")
            assert live["count"] == row(filled.core, f"histogram --live --type {name}")["count"]

    def test_a_class_value_is_a_root_unless_it_may_be_the_loaders_own(self, filled):
        pinner = "java.lang.Class.classValueMap" if filled.version == 8 else UNRECORDED
        expected = {"long": "java.lang.Class.classValueMap", "short": "Gaps.stale", "float": pinner}
        for name, root in expected.items():
            steps = rows(filled.collected, f"objects --type {name}[] --min-size 2000000 | path")
            assert steps[0]["via"] == root
        (stale,) = [each for each in rows(filled.collected, "leaks") if "stale" in each["holder"]]
        assert stale["retained"] > 4 << 20 and not stale["on_stacks"]

    def test_garbage_cannot_be_told_from_it(self, filled):
        dead = coredig(filled.uncollected, "--json", "-e", "histogram --dead", status=3)
        assert "reflection's caches" in dead.err
        assert "java.lang.StringBuilder" in column("type", dead.rows("histogram"))
        leaks = coredig(filled.uncollected, "-e", "leaks", status=3 * (filled.version > 8))
        assert ("may be kept alive" in leaks.err) == (filled.version > 8)

    def test_an_export_has_the_cores_suspects(self, filled, tmp_path):
        exported = row(filled.core, f"export {tmp_path}/export")["file"]
        again = row(exported, f"export {tmp_path}/again")["file"]
        theirs = suspects(filled.core)
        for ours in (suspects(exported), suspects(again)):
            assert list(ours) == list(theirs)
            for name in ("long[]", "float[]"):
                assert ours[name]["holder"] == theirs[name]["holder"]
                assert "classValueMap" in ours[name]["path"]


@pytest.mark.exhaustive
def test_another_process_is_told(filled, program, tmp_path):
    jvm = Jvm(filled.version, "G1")
    with JavaProcess(jvm, tmp_path, "Gaps", "more", class_path=program) as process:
        process.read_report()
        later = process.heap_dump("later")
    doubt = "cannot be shown" if filled.version == 8 else "is of another process"
    (growth, *_) = rows(later, f"diagnose --since {filled.collected}")
    assert growth["holder"] == "Gaps.all" and doubt in growth["summary"]
    assert doubt in coredig(later, "-e", f"diff {filled.core.core}").err


@pytest.mark.exhaustive
@pytest.mark.parametrize("version", [8, 17, 25])
@pytest.mark.parametrize(
    "task, message", [("request", "Java heap space"), ("classes", "Metaspace")]
)
def test_a_heap_with_room_is_not_blamed(version, task, message, program, tmp_path):
    limit = "-XX:MaxMetaspaceSize=12m"
    log, first = run_out_of_memory(version, tmp_path, limit, "-cp", program, "Gaps", task)
    assert message in log and first["finding"] == "out_of_memory"
    assert first["holder"] is None
    # Metaspace may also run out where no class is being defined, as when a method is first run.
    was_defining = "defineClass" in row(tmp_path / "oom", "crash")["stack"][1]
    assert ("no room for more types" if was_defining else "does not show") in first["summary"]
