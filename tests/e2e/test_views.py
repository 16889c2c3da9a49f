"""The views of a service, against what the test told the service to send, set and queue."""

import time

import pytest

from ..harness import views
from ..harness.java import Jvm
from ..harness.programs import Process, Variant
from ..harness.tools import by, column, coredig, row, rows

pytestmark = pytest.mark.slow

VIEWS = ["requests", "http-calls", "timers", "queued-work"]
QUICK_START = ("-XX:TieredStopAtLevel=1",)
# Each has its dumper and, on .NET, its level of logging, which decides what start time is kept.
SERVICES = {
    "8-coreclr": (Variant(8, "workstation", "coreclr"), "createdump", "Warning"),
    "10-aot": (Variant(10, "workstation"), "snapshot", "Warning"),
    "17": (Jvm(17, "Serial", QUICK_START), "kernel", None),
    "25": (Jvm(25, "Parallel", QUICK_START), "snapshot", None),
}
IN_FULL_MATRIX = {
    "9-coreclr": (Variant(9, "workstation", "coreclr"), "createdump", "Information"),
    "10-coreclr": (Variant(10, "workstation", "coreclr"), "createdump", "Warning"),
    "11-coreclr": (Variant(11, "workstation", "coreclr"), "createdump", "Warning"),
    "21": (Jvm(21, "G1", QUICK_START), "snapshot", None),
    "25-kernel": (Jvm(25, "G1", QUICK_START), "kernel", None),
}
# A clock may lag by so many seconds, and then by as long as its thread waits for a processor.
LAGS = {"exact": 0.02, "counter": 0.05 + 1, "heartbeat": 2 + 1}


def pytest_generate_tests(metafunc):
    if "scene" in metafunc.fixturenames:
        is_full = metafunc.config.getoption("--matrix") == "full"
        chosen = SERVICES | IN_FULL_MATRIX if is_full else SERVICES
        metafunc.parametrize("scene", chosen.values(), ids=chosen, indirect=True, scope="module")


@pytest.fixture(scope="module")
def classes(shared_folder):
    return shared_folder()


@pytest.fixture(scope="module")
def scene(request, shared_folder, classes):
    variant, dumper, level = request.param
    if level:
        return views.play(views.Kestrel(variant, shared_folder(), level), dumper)
    return views.play(views.Servlets(variant, shared_folder(), classes), dumper)


def check_age(scene, call, found, began):
    least = scene.dumped[0] - began[1] - LAGS[found["clock"]]
    assert least <= found["age"] <= scene.dumped[1] - began[0] + LAGS["exact"], call
    assert (found["clock"] == "exact") == (scene.dumper == "snapshot")


def check_oldest_first(found):
    ages = column("age", found)
    assert ages == sorted(ages, key=lambda age: -1 if age is None else age, reverse=True)


def test_requests(scene):
    found = rows(scene.busy, "source requests")
    assert sorted(column("path", found)) == sorted(call.path for call in scene.calls)
    check_oldest_first(found)
    threads = by("thread_name", rows(scene.busy, "threads"))
    for call in scene.calls:
        request = by("path", found)[call.path]
        assert (request["server"], request["method"], request["route"]) == (
            call.server,
            call.method,
            call.route,
        )
        name = f"serves {call.name}" if "/block/" in call.path else None
        assert request["thread_name"] == name
        assert request["thread"] == (name and threads[name]["thread"])
        # JDK 25 no longer samples the time, and Jetty has no heartbeat.
        if (call.server, scene.version, scene.dumper) == ("Jetty", 25, "kernel"):
            assert request["age"] is None
        else:
            check_age(scene, call, request, call.began)


def test_http_calls(scene):
    before, *found, after = rows(scene.busy, "frame 1; source http-calls; frame")
    assert after == before
    assert sorted(column("url", found)) == sorted(call.url for call in scene.calls)
    check_oldest_first(found)
    for call in scene.calls:
        sent = by("url", found)[call.url]
        assert sent["method"] == call.method
        blocks = call.client in ("Send", "HttpURLConnection")
        is_unmounted = scene.version >= 21 and call.method == "DELETE"
        assert sent["thread_name"] == (
            f"calls {call.name}" if blocks and not is_unmounted else None
        )
        if call.client in ("Http2", "GetStringAsync"):
            check_age(scene, call, sent, call.began)
        else:
            assert sent["age"] is None


def test_ended_calls_and_open_connections_are_not_in_flight(scene):
    result = coredig(scene.idle, "--json", "-e", "source requests; source http-calls")
    assert result.out == ""
    for name in {call.server for call in scene.calls} | {"HttpClient"}:
        assert name in result.err


def test_timers(scene):
    found = rows(scene.busy, "source timers")
    assert column("count", found) == sorted(column("count", found), reverse=True)
    timers = {each["callback"]: (each["count"], each["period"]) for each in found}
    if scene.is_java:
        timeout = timers["java.util.concurrent.CompletableFuture$Timeout"]
        assert timeout == (2, None)
        expected = {
            "Views.Chores.refresh": (7, 90),
            "Views.Chores$Sweep": (5, 30),
            "Views.Chores.expire": (3, None),
            "Views.Chores.overdue": (2, None),
        }
    else:
        assert sum(column("count", found)) == scene.busy.report["timers"]
        with_timeout = [call for call in scene.calls if call.client != "Invoker"]
        assert timers["CancellationTokenSource.CancelAfter"] == (3 + len(with_timeout), None)
        expected = {
            "Views.Program.Refresh": (7, 90),
            "Task.Delay in Views.Program.Poll": (5, None),
            "Views.Program.Expire": (3, None),
            "Views.Program.Tick": (1, 3600),
        }
    assert {name: each for name, each in timers.items() if "Views." in name} == expected


def test_queued_work(scene):
    is_partial = scene.is_java and scene.dumper != "snapshot"
    result = coredig(scene.busy, "--json", "-x", "queued-work", status=3 if is_partial else 0)
    found = result.rows("queued-work")
    assert column("count", found) == sorted(column("count", found), reverse=True)
    if scene.is_java:
        expected = {
            ("Views.Chores.mail", "mailer-*"): 100,
            ("Views.Chores.price", "mailer-*"): 6,
            ("Views.Chores.index", "stealer-*"): 6,
            ("Views.Chores.resize", "stealer-*"): 4,
            ("Views.Chores$Parcel", "http-nio-127.0.0.1-auto-1-exec-*"): 2,
            ("Views.Chores$Parcel", "jetty"): 2,
        }
        if is_partial:
            assert "late-*" in result.err
        else:
            expected["Views.Chores.overdue", "late-*"] = 2
    else:
        expected = {
            ("Views.Program.Mail", "global"): 100,
            ("Views.Program.Index", "global"): 6,
            ("Views.Program.Resize", "local"): 4,
            ("Views.Program.Resume", "global"): 2,
            ("Views.Parcel", "global"): 2,
        }
    own = [each for each in found if each["work"].startswith("Views.")]
    assert {(each["work"], each["queue"]): each["count"] for each in own} == expected


def test_a_live_process_has_exact_ages(tmp_path):
    service = views.Kestrel(SERVICES["10-aot"][0], tmp_path, "Warning")
    with service.process as process:
        began = time.monotonic()
        service.send("call", "Kestrel", "Http2", "GET", "/await/first")
        time.sleep(0.5)
        request = row(None, "source requests", "-p", process.pid)
        assert 0.5 <= request["age"] <= time.monotonic() - began
    assert (request["path"], request["clock"]) == ("/await/first", "exact")


def test_without_logs_or_metrics_a_request_has_no_age(tmp_path):
    service = views.Kestrel(SERVICES["10-aot"][0], tmp_path, "None")
    with service.process as process:
        service.send("call", "Kestrel", "Http2", "GET", "/await/first")
        request = row(None, "source requests", "-p", process.pid)
    assert (request["path"], request["age"]) == ("/await/first", None)


def test_a_program_without_field_names_is_refused(tmp_path):
    service = views.Kestrel(Variant(10, "workstation", "stripped"), tmp_path, "Warning")
    with service.process as process:
        for view in VIEWS:
            result = coredig("-p", process.pid, "-x", view, status=1)
            assert result.out == "" and "--debug-dir" in result.err


def test_a_native_program_is_refused(tmp_path):
    with Process("/bin/cat", tmp_path, reports=False) as process:
        for view in VIEWS:
            assert "reads .NET and Java" in coredig("-p", process.pid, "-x", view, status=1).err


def test_a_dump_without_its_heap_clears_nothing(tmp_path):
    service = views.Kestrel(SERVICES["8-coreclr"][0], tmp_path, "Warning")
    with service.process as process:
        dump = process.dump("mini")
    for view in VIEWS:
        coredig(dump, "-x", view, status=(1, 3))
