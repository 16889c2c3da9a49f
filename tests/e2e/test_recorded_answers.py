"""The usual commands on recordings, against what the recorded programs planted and measured."""

import re
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By

from ..harness.browser import checked_page, start_browser
from ..harness.eventful import DotnetStage, JavaStage, milliseconds
from ..harness.programs import TIMEOUT, jdk
from ..harness.tools import by, column, coredig, failure, row

pytestmark = pytest.mark.slow
rarely = pytest.mark.exhaustive

# The program and its recorder read the clock separately.
SLACK_MS = 20


@pytest.fixture(scope="module")
def java(tmp_path_factory):
    with JavaStage(tmp_path_factory.mktemp("java"), 21, "G1") as stage:
        yield stage


@pytest.fixture(scope="module")
def new_java(tmp_path_factory):
    with JavaStage(tmp_path_factory.mktemp("java"), 25, "Parallel") as stage:
        yield stage


@pytest.fixture(scope="module")
def dotnet(tmp_path_factory):
    return DotnetStage(tmp_path_factory.mktemp("dotnet"))


@pytest.fixture(params=["java", "dotnet", pytest.param("new_java", marks=rarely)])
def stage(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["java", pytest.param("new_java", marks=rarely)])
def jvm(request):
    return request.getfixturevalue(request.param)


def rows(path, command):
    """Without those of summaries."""
    return [
        each for each in coredig(path, "--json", "-e", command).rows() if "." not in each["table"]
    ]


def rows_of_samples(path, command):
    """On a busy machine, samples may fall short of the recording's total, and it says so."""
    result = coredig(path, "--json", "-e", command, status=(0, 3))
    assert result.status == 0 or "unaccounted for" in result.err
    return result


def findings_without_stalls(path, options="", planted=None):
    """A busy machine does hold the program up, and the recording then shows that."""
    found = rows(path, f"diagnose {options}")
    others, stalls = set(column("finding", found)) - {planted}, set()
    if others & {"long_pause", "long_safepoint", "collector_pressure"}:
        stops = coredig(path, "--json", "-e", "gctrace --safepoints").rows("gctrace")
        pauses = column("pause_us", stops)
        stalls |= {"long_pause", "long_safepoint"} if max(pauses) >= 100_000 else set()
        stalls |= {"collector_pressure"} if sum(pauses) >= 1_000_000 else set()
    if "slow_io" in others:
        waits = rows(
            path,
            "events FileRead; events FileWrite; events SocketRead | where thread_name != 'server'",
        )
        stalls |= {"slow_io"} if sum(column("duration_us", waits)) >= 500_000 else set()
    return [each for each in found if each["finding"] not in stalls - {planted}]


def first_finding(scene, name, options=""):
    """It must lie within the planted incident, and its next command must show something."""
    first = findings_without_stalls(scene.path, options, name)[0]
    assert (first["finding"], first["severity"]) == (name, "warning"), first
    start, end = milliseconds(first["time"]), milliseconds(first["end_time"])
    assert scene.figures["from_ms"] - SLACK_MS <= start <= end <= scene.figures["to_ms"] + SLACK_MS
    assert first["time"][11:23] in first["summary"]
    return first, rows(scene.path, first["next"])


def test_a_healthy_service_has_no_finding(stage):
    path = stage.scene("healthy").path
    assert findings_without_stalls(path) == []
    said = coredig(path, "-e", "diagnose").out
    assert re.search("Examined, over .* the heap's growth, pauses of collections", said)


def test_the_healthy_service_did_wait_in_reads_and_in_its_pool(jvm):
    path = jvm.scene("healthy").path
    assert rows(path, "events SocketRead --thread server | where duration_us > 400000")
    assert rows(path, "events ThreadPark --thread pool-* | where duration_us > 400000")


def test_a_pause_spike_comes_first(stage):
    first, collections = first_finding(stage.scene("pause"), "long_pause")
    longest = max(collections, key=lambda each: each["pause_us"])
    assert re.search("System.gc|induced", longest["reason"])
    assert longest["reason"] in first["summary"]


def test_a_contended_lock_comes_first(stage):
    scene = stage.scene("lock")
    first, profile = first_finding(scene, "contention")
    assert first["summary"].startswith("3 threads waited")
    assert stage.function("enterGate") in first["summary"]
    waited = by("function", profile)[stage.function("enterGate")]["total"]
    assert 0.7 * scene.figures["gate_us"] < waited <= scene.figures["gate_us"]


def test_a_leak_comes_first(stage):
    """A recorder that is slow to stop would make it look as if the heap had ceased to grow."""
    scene = stage.scene("leak")
    until = datetime.fromtimestamp(scene.figures["to_ms"] / 1000, timezone.utc)
    first, _ = first_finding(scene, "leak", f"--to {until.isoformat()}")
    start, end = map(float, re.search(r"from (\S+) MiB to (\S+) MiB", first["summary"]).groups())
    planted = 30 * 2000 * 1040 / 2**20
    assert 0.7 * planted < end - start < 1.2 * planted


def test_the_leak_has_the_most_survivors(stage):
    profile = rows(stage.scene("leak").path, "profile alloc --live | where kind == 'type'")
    assert profile[0]["function"] in ("long[]", "System.Int64[]")


@pytest.mark.parametrize(
    "name, function, kind",
    [("file", "readPipe", "[file read]"), ("socket", "callService", "[socket read]")],
)
def test_slow_io_comes_first(jvm, name, function, kind):
    first, profile = first_finding(jvm.scene(name), "slow_io")
    assert jvm.function(function) in first["summary"]
    assert by("function", profile)[kind]["self"] > 500_000


def test_a_storm_of_exceptions_comes_first(stage):
    scene = stage.scene("storm")
    first, _ = first_finding(scene, "exception_storm")
    assert stage.function("reject") in first["summary"] and "secret" not in first["summary"]
    thrown = rows(scene.path, "exceptions --type *Argument*")
    assert {(each["message"], each["count"], each["function"]) for each in thrown} == {
        (f"secret order {parity}", 3000, stage.function("reject")) for parity in (0, 1)
    }
    assert rows(scene.path, "exceptions --type *Argument* --to 0.1s") == []


@rarely
def test_a_slow_class_comes_first(jvm):
    first, loads = first_finding(jvm.scene("class"), "slow_class_loading")
    assert "Eventful$Gate" in first["summary"] and "Eventful$Gate" in str(loads)


@rarely
def test_a_long_safepoint_comes_first(jvm):
    first, pauses = first_finding(jvm.scene("safepoint"), "long_safepoint")
    assert "HeapDumper" in first["summary"] and "HeapDumper" in column("reason", pauses)


def test_a_span_before_the_incident_is_healthy(stage):
    scene = stage.scene("lock")
    before = datetime.fromtimestamp(scene.figures["from_ms"] / 1000 - 0.05, timezone.utc)
    found = findings_without_stalls(scene.path, f"--to {before.isoformat()}")
    assert set(column("severity", found)) <= {"note"}


def test_cpu_is_split_as_planted(stage):
    scene = stage.scene("split")
    long, short = stage.function("spinLong"), stage.function("spinShort")
    whole = by("function", rows_of_samples(scene.path, "profile cpu").rows("profile"))
    if isinstance(stage, JavaStage):
        # A busy machine starves JFR's sampler, so the JDK's tool says what it saw.
        command = [jdk(25) / "jfr", "print", "--events", "jdk.ExecutionSample", scene.path]
        printed = subprocess.check_output(command, text=True, timeout=TIMEOUT)
        for name in (long, short):
            assert whole.get(name, {"total": 0})["total"] == printed.count(f"{name}()")
    else:
        assert 1.5 < whole[long]["total"] / whole[short]["total"] < 6
    for option, shift, inside, outside in (("to", -1, [long], short), ("from", 1, [], long)):
        turn = (scene.figures["turn_ms"] + shift * SLACK_MS) / 1000
        command = f"profile cpu --{option} {datetime.fromtimestamp(turn, timezone.utc).isoformat()}"
        functions = column("function", rows_of_samples(scene.path, command).rows("profile"))
        assert set(inside) <= set(functions) and outside not in functions


def test_wall_time_is_split_as_planted(dotnet):
    scene = dotnet.scene("split")
    profile = by("function", rows_of_samples(scene.path, "profile wall").rows("profile"))
    for function, figure in (("spinLong", "long_us"), ("spinShort", "short_us")):
        measured = scene.figures[figure]
        assert profile[dotnet.function(function)]["total"] == pytest.approx(measured, rel=0.3)


def test_wall_time_is_pieced_together_from_waits(jvm):
    scene = jvm.scene("lock")
    result = rows_of_samples(scene.path, "profile wall --thread gate-*")
    waited = by("function", result.rows("profile"))["[monitor]"]["self"]
    assert 0.7 * scene.figures["gate_us"] < waited <= scene.figures["gate_us"]


def test_allocation_is_split_as_planted(stage):
    scene = stage.scene("split")
    profile = by("function", rows_of_samples(scene.path, "profile alloc").rows("profile"))
    for function, figure in (("makeArrays", "arrays_bytes"), ("makeOrders", "orders_bytes")):
        measured = scene.figures[figure]
        assert profile[stage.function(function)]["total"] == pytest.approx(measured, rel=0.35)


def test_locks_are_split_by_kind_and_thread(jvm, tmp_path):
    scene = jvm.scene("lock")
    profile = by("function", rows(scene.path, "profile lock --thread latch --threads"))
    assert "[monitor]" not in profile
    assert profile[jvm.function("takeLatch")]["self"] == profile["[ReentrantLock]"]["self"]
    assert 0.7 < profile["[ReentrantLock]"]["self"] / scene.figures["latch_us"] <= 1
    assert [name for name in profile if re.fullmatch(r'thread \d+ "latch"', name)]
    folded = tmp_path / "locks.folded"
    coredig(scene.path, "-e", f"profile lock --thread latch --output {folded}")
    assert folded.read_text().endswith(f";[ReentrantLock] {profile['[ReentrantLock]']['self']}\n")
    assert (
        "called nobody" in coredig(scene.path, "-e", "profile lock --thread nobody", status=3).err
    )


def test_a_wait_is_cut_to_the_span(jvm):
    path = jvm.scene("lock").path
    wait = row(path, "events ThreadPark --thread latch")
    start = datetime.fromtimestamp(milliseconds(wait["time"]) / 1000 + 0.1, timezone.utc)
    end = start + timedelta(milliseconds=250)
    east = timezone(timedelta(hours=5, minutes=30))
    for spell in (
        datetime.isoformat,
        lambda time: time.astimezone(east).isoformat(),
        lambda time: time.astimezone(east).timetz().isoformat(),
        lambda time: time.strftime("%H:%M:%S.%f"),
    ):
        command = f"profile lock --thread latch --from {spell(start)} --to {spell(end)} | head 1"
        result = coredig(path, "--json", "-e", command, env={"TZ": "America/New_York"})
        assert column("self", result.rows("profile")) == [250_000]


def test_counters_and_collections_show_the_leak(stage):
    scene = stage.scene("leak")
    collections = coredig(scene.path, "--json", "-e", "gctrace").rows("gctrace")
    assert column("time", collections) == sorted(column("time", collections))
    assert collections[-1]["after"] - collections[0]["after"] > 40 << 20
    (whole,) = rows(scene.path, "counters --interval 1h")
    seconds = row(scene.path, "info")["seconds"]
    paused = sum(column("pause_us", collections)) / 1e6
    assert whole["gc_percent"] == pytest.approx(100 * paused / seconds, rel=0.3, abs=0.2)
    assert whole["allocation_rate"] * seconds == pytest.approx(30 * 6e6, rel=0.4)
    sizes = [
        each for each in column("heap_size", rows(scene.path, "counters --interval 0.1")) if each
    ]
    assert max(sizes) - min(sizes) > 35 << 20


def test_the_runtimes_own_counters_have_rows(dotnet):
    command = "counters --runtime --interval 0.2 | where name == 'gen-0-gc-count'"
    counts = rows(dotnet.scene("leak").path, command)
    assert set(column("source", counts)) == {"System.Runtime"}
    assert 0 < counts[-1]["value"] and column("value", counts) == sorted(column("value", counts))


@pytest.mark.parametrize(
    "command, said",
    [
        ("profile cpu --frequency 5", "profile takes no --frequency on a recording"),
        ("profile top", "takes cpu, wall, lock, io or alloc"),
        ("profile cpu --live", "only with alloc"),
        ("gctrace --poll", "no --poll on a recording"),
        ("counters --listen 0", "no --listen on a recording"),
        ("exceptions --live", "no --live on a recording"),
        ("diagnose --since x", "no --since on a recording"),
        ("events --from yesterday", "is no time such as"),
        ("events --from 2025-02-30T10:00:00Z", "is no time such as"),
        ("events --from 2h", "outside the recording, which runs from"),
        ("events --from 0.2s --to 0.1s", "--to must be later"),
    ],
)
def test_what_makes_no_sense_is_refused(java, command, said):
    assert said in failure(java.scene("lock").path, "-e", command)


def test_a_span_is_refused_without_a_recording():
    assert "only on a recording" in failure("-e", "profile diff a b --from 1s")


def test_what_was_not_recorded_names_its_setting(java):
    path = java.scene("bare").path
    for command, setting in (
        ("profile cpu", "jdk.ExecutionSample"),
        ("profile lock", "jdk.JavaMonitorEnter"),
        ("gctrace", "jdk.GarbageCollection"),
        ("exceptions", "jdk.JavaExceptionThrow"),
    ):
        assert setting in failure(path, "-e", command)
    assert set(column("finding", rows(path, "diagnose"))) == {"not_examined"}
    info = row(path, "info")
    assert (info["format"], info["pid"]) == ("jfr", java.pid) and "jdk.CPULoad" in str(
        info["lacks"]
    )
    assert "recording" in failure(path, "-e", "histogram")


def test_a_report_keeps_secrets_unless_asked(stage, tmp_path):
    page = tmp_path / "storm.html"
    for option, has_secret in (("", False), ("--strings", True)):
        coredig(stage.scene("storm").path, "-e", f"report {page} {option}")
        assert ("secret order" in page.read_text()) == has_secret


def drag(page, start, end):
    """Between shares of the lanes' time."""
    (lanes,) = page.all(".lanes")
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", lanes)
    first, last = (int(((150 + 1120 * x) / 1300 - 0.5) * lanes.size["width"]) for x in (start, end))
    actions = ActionChains(page.browser, duration=0).move_to_element_with_offset(lanes, first, 0)
    actions.click_and_hold().move_by_offset(last - first, 0).release().perform()


def test_selecting_a_span_redraws_the_flame_graph(java, tmp_path):
    split, lock = java.scene("split"), java.scene("lock")
    for scene in (split, lock):
        coredig(scene.path, "-e", f"report {tmp_path / scene.path.stem}.html", status=(0, 3))
    info = row(split.path, "info")
    turn = (split.figures["turn_ms"] - milliseconds(info["start_time"])) / 1000 / info["seconds"]
    with start_browser() as browser, checked_page(browser) as page:
        page.open(tmp_path / "split.html")
        page.all("#timeline input")[0].send_keys("spinLong")
        assert page.text("#timeline .found").endswith("% match")
        drag(page, turn + 0.02, 0.99)
        assert page.text("#timeline .found") == "No match"
        drag(page, 0.05, turn)
        assert page.text("#timeline .found").endswith("% match")
        assert re.match(r"all: [1-9]\d* samples", page.status())
        span = page.text(".span")
        page.press(Keys.LEFT)
        assert page.text(".span") != span

        page.open(tmp_path / "lock.html")
        (card,) = (each for each in page.all(".finding") if "enterGate" in each.text)
        page.click(card.find_element(By.TAG_NAME, "a"))
        assert page.texts("button[aria-pressed=true]") == ["Waits for locks"]
        command = page.text(".span").split(": ")[1]
        waited = sum(column("self", rows(lock.path, f"{command} | where kind == 'wait' | head 9")))
        assert float(re.match(r"all: (\S+) s", page.status())[1]) == pytest.approx(
            waited / 1e6, 0.02
        )
        assert waited / (lock.figures["gate_us"] + lock.figures["latch_us"]) > 0.7
