"""`counters` with --listen, --otlp and --runtime."""

import json
import os
import signal
import socket
import ssl
import subprocess
import time
import urllib.error
import urllib.parse

import pytest

from ..harness.cache import ask_script
from ..harness.java import JavaProcess, Jvm
from ..harness.live import Beside, status
from ..harness.monitoring import (
    Exporter,
    Receiver,
    eventually,
    get,
    reserved_place,
    running,
    select,
    tool,
    values,
    with_variables,
)
from ..harness.programs import COREDIG, Process, Variant, publish, use_the_sdks_runtime
from ..harness.tools import by, coredig, failure, rows

pytestmark = pytest.mark.slow

TOKEN = "dt0c01.SECRET"
CORECLR = Variant(10, "workstation", "coreclr")
DELTA = "AGGREGATION_TEMPORALITY_DELTA"
CUMULATIVE = "AGGREGATION_TEMPORALITY_CUMULATIVE"


def exhaustive(*parameters):
    return [pytest.param(each, marks=pytest.mark.exhaustive) for each in parameters]


def collections_by_oldest(report):
    counts = [*report["collections"], 0]
    return {f"gen{number}": counts[number] - counts[number + 1] for number in range(3)}


def collection_series(report):
    return {
        f'dotnet_gc_collections_total{{gc_heap_generation="{generation}"}}': count
        for generation, count in collections_by_oldest(report).items()
    }


def assert_contiguous(points):
    assert len(points) > 1
    for earlier, later in zip(points, points[1:]):
        assert later.fields["startTimeUnixNano"] == earlier.fields["timeUnixNano"]


@pytest.fixture(scope="module")
def idle(shared_folder):
    """Native AOT, without EventPipe."""
    with Process(publish("Workload"), shared_folder(), "keep 500", "compact") as process:
        yield process


@pytest.fixture
def metered(tmp_path):
    with Process(publish("Metered", *CORECLR), tmp_path) as process:
        yield process


@pytest.fixture
def places():
    with reserved_place() as one, reserved_place() as other:
        yield one, other


def test_native_aot_is_exported_without_its_help(idle):
    before = idle.ask("compact")
    with Receiver() as receiver, Exporter(idle.pid, f"--listen 0 --otlp {receiver.url}") as run:
        assert run.url.startswith("http://127.0.0.1:")
        idle.ask("small")
        after = idle.ask("compact")
        page = run.scrape_until(collection_series(after))
        assert status(idle.pid, "TracerPid") == "0"
        run.check_with_promtool()
        with pytest.raises(urllib.error.HTTPError, match="404"):
            get(run.url + "s")
        receiver.wait_for_more(2)
        assert run.finish(interrupt=True).err == ""
    total = page["dotnet_gc_heap_total_allocated_bytes_total"]
    assert total == pytest.approx(after["allocated"], rel=0.01)
    points = receiver.points()
    for generation, count in collections_by_oldest(after).items():
        deltas = select(points, "dotnet.gc.collections", gc_heap_generation=generation)
        assert sum(values(deltas)) == count - collections_by_oldest(before)[generation]
        assert_contiguous(deltas)
        assert (deltas[0].data["aggregationTemporality"], deltas[0].data["isMonotonic"]) == (
            DELTA,
            True,
        )
    allocated = sum(values(select(points, "dotnet.gc.heap.total_allocated")))
    assert allocated == pytest.approx(after["allocated"] - before["allocated"], rel=0.01)
    size = select(points, "dotnet.gc.heap.size", gc_heap_generation="gen2")[-1]
    assert (size.fields["asDouble"], size.metric["unit"]) == (after["last"]["after"][2], "By")
    assert size.data["aggregationTemporality"] == CUMULATIVE and "isMonotonic" not in size.data
    assert (size.resource["service.name"], size.resource["process.pid"]) == (
        "Workload",
        str(idle.pid),
    )
    assert int(size.fields["timeUnixNano"]) / 1e9 == pytest.approx(time.time(), abs=120)
    assert {(each.path, each.headers["Content-Type"]) for each in receiver.requests} == {
        ("/v1/metrics", "application/x-protobuf")
    }


@pytest.mark.parametrize(
    "jvm", [Jvm(17, "G1"), *exhaustive(Jvm(21, "Serial"), Jvm(25, "Parallel"))], ids=str
)
def test_a_jvm_is_exported_as_jstat_has_it(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Workload", "churn 100", "induce") as process:
        theirs = process.jstat()
        with Receiver() as receiver, Exporter(
            process.pid,
            f"--listen 0 --otlp {receiver.url}",
            OTEL_EXPORTER_OTLP_METRICS_TEMPORALITY_PREFERENCE="Cumulative",
        ) as run:
            page = run.scrape()
            run.check_with_promtool()
            run.finish(interrupt=True)
        assert "cannot be asked" in failure("-p", process.pid, "-e", "counters --runtime")
    major = '{jvm_gc_action="end of major GC"}'
    assert page["jvm_gc_duration_seconds_count" + major] == theirs["FGC"] > 0
    assert page["jvm_gc_duration_seconds_sum" + major] == pytest.approx(theirs["FGCT"], abs=0.001)
    old = page['jvm_memory_used_bytes{jvm_memory_type="heap",jvm_memory_pool_name="old"}']
    assert old / 1024 == pytest.approx(theirs["OU"], abs=0.06)
    minor = select(receiver.points(), "jvm.gc.duration", jvm_gc_action="end of minor GC")[-1]
    assert (minor.kind, minor.data["aggregationTemporality"]) == ("histogram", CUMULATIVE)
    assert int(minor.fields.get("count", 0)) == theirs["YGC"]


@pytest.mark.parametrize(
    "variant",
    [CORECLR, *exhaustive(Variant(10, "workstation"), Variant(8, "workstation", "coreclr"))],
    ids=str,
)
def test_the_programs_own_counters_are_exported(variant, tmp_path):
    shop = 'otel_scope_name="Shop"'
    odd = r"\"süd\", \\east"
    with Process(publish("Metered", *variant), tmp_path) as process, Receiver() as receiver:
        options = f"--runtime --sources Shop-Floor --listen 0 --otlp {receiver.url}"
        with Exporter(process.pid, options) as run:
            run.scrape_until({f"shop_shelves{{{shop}}}": 12, "shop_floor_staff_count": 7})
            process.ask("order")
            report = process.ask("order")
            page = run.scrape_until(
                {
                    f'shop_orders_total{{paid="True",shop_region="north",{shop}}}': 20,
                    f'shop_orders_total{{paid="False",shop_region="{odd}",{shop}}}': 6,
                    f"shop_carts{{{shop}}}": 4,
                    f"shop_sent_bytes_total{{{shop}}}": report["sent"],
                    f"shop_checkout_duration_seconds_count{{{shop}}}": 20,
                    f"shop_checkout_duration_seconds_sum{{{shop}}}": 27.5,
                    f"shop_temperature_celsius{{{shop}}}": -21.5,
                    "shop_floor_visits_total": 20,
                }
            )
            run.check_with_promtool()
            process.ask("late")
            run.scrape_until({'late_answer{otel_scope_name="Late"}': 42})
            assert run.finish(interrupt=True).err == ""
    assert len([each for each in page if each.startswith("dotnet_gc_collections_total")]) == 3
    assert not [each for each in page if each.startswith("dotnet_thread_pool_queue_length_total")]
    points = receiver.points()
    north = select(points, "shop.orders", shop_region="north")
    assert (sum(values(north)), north[0].scope) == (report["orders"], "Shop")
    assert sum(values(select(points, "shop.orders", shop_region='"süd", \\east'))) == 6
    assert sum(values(select(points, "shop.sent"))) == 200
    assert_contiguous(select(points, "shop.sent"))
    assert sum(values(select(points, "Shop-Floor.visits"))) == 20
    checkouts = [each.fields for each in select(points, "shop.checkout.duration")]
    assert sum(int(each.get("count", 0)) for each in checkouts) == 20
    assert sum(each["sum"] for each in checkouts) == 27.5
    assert max(values(select(points, "shop.checkout.duration.quantiles", quantile="0.99"))) == 2.5


def test_rows_agree_with_dotnet_counters(metered, tmp_path):
    """`collect` keeps the Meters to itself, so coredig gets only those that it has asked for."""
    use_the_sdks_runtime()
    log = tmp_path / "counters.csv"
    command = [ask_script("dotnet-tool", "dotnet-counters"), "collect", "-p", str(metered.pid)]
    wanted = "Shop,EventCounters\\Shop-Floor,EventCounters\\System.Runtime"
    metered.ask("collect")
    with running([*command, "--output", log, "--counters", wanted]):
        eventually(lambda: "shop.shelves" in log.read_text(), "dotnet-counters")
        command = "counters --runtime --sources Shop-Floor --count 1"
        result = coredig("-p", metered.pid, "--json", "-e", command, status=3)
        eventually(lambda: log.read_text().count(",Staff,") > 2, "whole rounds of dotnet-counters")
        lines = [line.split(",") for line in log.read_text().split("\n")[1:-1]]
    theirs = {line[2]: float(line[-1]) for line in lines}
    ours = by("name", result.rows("counters"))
    for name, title in {
        "shop.shelves": "shop.shelves",
        "shop.temperature": "shop.temperature (Cel)",
        "staff-count": "Staff",
        "gen-2-size": "Gen 2 Size (B)",
        "poh-size": "POH (Pinned Object Heap) Size (B)",
        "gc-committed": "GC Committed Bytes (MB)",
        "gc-fragmentation": "GC Fragmentation (%)",
    }.items():
        assert ours[name]["value"] == theirs[title], name
    assert ours["gen-2-size"]["value"] > 0 and "does not share" in result.err
    assert ours["shop.sent"]["value"] == metered.report["sent"]
    event_counters = [name for name, each in ours.items() if each["source"] == "System.Runtime"]
    assert len([name for name in event_counters if "." not in name]) == len(
        {line[2] for line in lines if line[1] == "System.Runtime"}
    )


def test_a_restart_is_followed(tmp_path):
    name = f"shop{os.getpid()}"
    executable = publish("Metered", *CORECLR)

    def start(folder):
        (tmp_path / folder).mkdir()
        prefix = ["bash", "-c", f'exec -a {name} "$0"']
        return Process(executable, tmp_path / folder, prefix=prefix)

    with start("first") as first, Receiver() as receiver:
        first.ask("collect")
        with Exporter(name, f"--runtime --listen 0 --otlp {receiver.url}") as run:
            run.scrape_until(collection_series(first.ask("collect")))
            first.child.kill()
            page = run.scrape_until({"coredig_process_up": 0})
            assert not [each for each in page if each.startswith("dotnet_")]
            began = time.time()
            with start("second") as second:
                ready = time.time()
                second.ask("collect")
                second.ask("collect")
                sent = {'shop_sent_bytes_total{otel_scope_name="Shop"}': 5000}
                run.scrape_until({**collection_series(second.ask("collect")), **sent})
                result = run.finish(interrupt=True)
    assert f"has started again, as process {second.pid}" in result.err
    points = receiver.points()
    full = select(points, "dotnet.gc.collections", gc_heap_generation="gen2")
    old, new = (
        [each for each in full if each.resource["process.pid"] == str(process.pid)]
        for process in (first, second)
    )
    assert (sum(values(old)), sum(values(new))) == (1, 3)
    assert began - 0.1 < int(new[0].fields["startTimeUnixNano"]) / 1e9 < ready
    assert_contiguous(new)
    assert sum(values(select(points, "shop.sent"))) == 5000


def test_the_variables_of_opentelemetry_are_obeyed(idle, tmp_path):
    certificate = tmp_path / "server.pem"
    subprocess.run(
        "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -keyout key.pem -out server.pem "
        "-addext subjectAltName=IP:127.0.0.1".split(),
        cwd=tmp_path,
        check=True,
        capture_output=True,
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, tmp_path / "key.pem")
    with Receiver(tls=tls) as receiver:
        with Exporter(idle.pid, f"--otlp {receiver.url} --count 1") as run:
            assert "certificate" in run.finish(statuses=(3,)).err and not receiver.requests
        with Exporter(
            idle.pid,
            "--otlp env",
            OTEL_EXPORTER_OTLP_ENDPOINT=f"{receiver.url}/api/v2/otlp/",
            OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Api-Token%20{TOKEN}, x-key = a=b",
            OTEL_EXPORTER_OTLP_METRICS_COMPRESSION="gzip",
            OTEL_EXPORTER_OTLP_CERTIFICATE=certificate,
            OTEL_RESOURCE_ATTRIBUTES="service.name=lost,team=a%2Cb",
            OTEL_SERVICE_NAME="shop",
            OTEL_METRIC_EXPORT_INTERVAL=600000,
        ) as run:
            eventually(lambda: receiver.accepted, "the first push")
            idle.ask("compact")
            run.child.terminate()
            run.finish(statuses=(-signal.SIGTERM,))
    first, last = receiver.requests
    assert (last.path, last.headers["Content-Encoding"]) == ("/api/v2/otlp/v1/metrics", "gzip")
    assert (last.headers["Authorization"], last.headers["x-key"]) == (f"Api-Token {TOKEN}", "a=b")
    (full,) = select(receiver.points(), "dotnet.gc.collections", gc_heap_generation="gen2")
    assert full.fields["asDouble"] == 1
    assert (full.resource["service.name"], full.resource["team"]) == ("shop", "a,b")


def test_only_what_may_pass_is_retried_and_no_token_is_shown(idle):
    echo = TOKEN.encode()
    script = [(503, {}, echo), (429, {"Retry-After": 2}, echo), (200, {}, b""), (401, {}, echo)]
    with Receiver(*script, (307, {"Location": "/elsewhere"}, b"")) as receiver:
        url = receiver.url.replace("//", f"//user:{TOKEN}@") + f"/v1/metrics?key={TOKEN}"
        with Exporter(idle.pid, f"--otlp {url}", OTEL_EXPORTER_OTLP_HEADERS=f"a={TOKEN}") as run:
            eventually(lambda: len(receiver.requests) > 5, "the retries")
            result = run.finish(interrupt=True, statuses=(3,))
    requests = receiver.requests
    assert requests[0].body == requests[1].body == requests[2].body
    assert len({each.body for each in requests}) == len(requests) - 2
    assert requests[1].time - requests[0].time >= 0.5 and requests[2].time - requests[1].time >= 2
    assert {each.path for each in requests} == {f"/v1/metrics?key={TOKEN}"}
    assert "HTTP status 503" in result.err and f"2 of {len(requests) - 2} pushes" in result.err
    assert "SECRET" not in result.out + result.err


def test_rejected_points_make_the_result_partial(idle):
    seven_rejected = bytes([0x0A, 2, 0x08, 7])
    with Receiver((200, {}, seven_rejected)) as receiver:
        with Exporter(idle.pid, f"--otlp {receiver.url} --count 1") as run:
            assert "rejected 7 points" in run.finish(statuses=(3,)).err


def test_neither_a_silent_receiver_nor_a_silent_scraper_holds_sampling_up(idle):
    with Receiver() as receiver:
        receiver.is_open.clear()
        with Exporter(
            idle.pid,
            f"--listen 0 --otlp {receiver.url} --interval 0.002",
            rest="",
            OTEL_METRIC_EXPORT_INTERVAL=1,
            OTEL_EXPORTER_OTLP_TIMEOUT=600000,
        ) as run, socket.create_connection(
            ("127.0.0.1", urllib.parse.urlsplit(run.url).port)
        ) as scraper:
            scraper.sendall(b"GET /metrics HTTP/1.1\r\n")
            eventually(lambda: receiver.requests, "the first push")
            for _ in range(200):
                run.next_row("counters")
            assert len(receiver.requests) == 1 and run.scrape()["coredig_process_up"] == 1
            receiver.is_open.set()
            result = run.finish(interrupt=True, statuses=(3,))
    (lost,) = [each for each in result.err.splitlines() if "pushes were lost" in each]
    assert "too slow" in lost and len(receiver.accepted) > 128


def test_a_dead_receiver_is_reported(idle):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        with Exporter(idle.pid, f"--otlp {url} --count 2", rest="") as run:
            result = run.finish(statuses=(3,))
    assert len(result.rows("counters")) == 2 and "cannot be reached" in result.err


def test_a_process_can_exit_while_the_rows_are_not_read(metered):
    with Beside(metered.pid, "counters --runtime --interval 0.01") as run:
        run.next_row("counters")
        metered.child.stdin.close()
        metered.child.stdin = None
        assert metered.child.wait(30) == 0
        assert "the process has ended" in run.finish().err


@pytest.mark.parametrize(
    "options, variables, cause",
    [
        ("--runtime", {}, "EventSourceSupport=true"),
        ("--sources A", {}, "needs --runtime"),
        ("--listen 65536", {}, "must be a port"),
        (f"--listen http://u:{TOKEN}@127.0.0.1/", {}, "must be a port"),
        (f"--otlp u:{TOKEN}@127.0.0.1", {}, "must begin with http"),
        ("--otlp env", {}, "OTEL_EXPORTER_OTLP_ENDPOINT"),
        ("--otlp URL", {"OTEL_EXPORTER_OTLP_HEADERS": f"Authorization: {TOKEN}"}, "NAME=VALUE"),
        ("--otlp URL", {"OTEL_EXPORTER_OTLP_HEADERS": f"a={TOKEN}%0Ab:c"}, "control"),
        ("--otlp URL", {"OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, "http/protobuf"),
        ("--otlp URL", {"OTEL_METRIC_EXPORT_INTERVAL": "10s"}, "milliseconds"),
        ("--listen TAKEN", {}, "already in use"),
    ],
)
def test_bad_requests_are_refused(idle, options, variables, cause):
    with socket.create_server(("127.0.0.1", 0)) as own:
        place = f"127.0.0.1:{own.getsockname()[1]}"
        options = options.replace("URL", f"http://{place}").replace("TAKEN", place)
        command = [COREDIG, "-p", str(idle.pid), "-e", f"counters --count 1 {options}"]
        done = subprocess.run([*with_variables(**variables), *command], capture_output=True)
    assert done.returncode == 1 and cause in done.stderr.decode() and b"SECRET" not in done.stderr


def test_prometheus_scrapes_it(metered, places, tmp_path):
    with Exporter(metered.pid, "--runtime --listen 0") as run:
        target = {"targets": [urllib.parse.urlsplit(run.url).netloc]}
        job = {"job_name": "shop", "scrape_interval": "1s", "static_configs": [target]}
        (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        place = places[0]
        options = [f"--web.listen-address={place}", "--config.file=prometheus.yml"]
        command = [tool("prometheus") / "prometheus", *options, "--storage.tsdb.path=data"]

        def query(expression):
            answer = get(f"http://{place}/api/v1/query?query={urllib.parse.quote(expression)}")
            return [float(each["value"][1]) for each in json.loads(answer)["data"]["result"]]

        with running(command, cwd=tmp_path):
            run.scrape_until({'shop_shelves{otel_scope_name="Shop"}': 12})
            # A second reader, with another interval, joins the first one's session and leaves it.
            joined = rows(None, "counters --runtime --interval 2 --count 1", "-p", metered.pid)
            assert by("name", joined)["shop.shelves"]["value"] == 12
            metered.ask("order")
            collections = metered.ask("collect")["collections"][0]
            eventually(lambda: query("sum(shop_orders_total)") == [13], "the orders")
            total = "sum(dotnet_gc_collections_total)"
            eventually(lambda: query(total) == [collections], "the collections")
            eventually(lambda: query("up") == [1], "a scrape that is in time")


def test_a_real_receiver_accepts_the_pushes(metered, places, tmp_path):
    site, receiver = (f"http://{place}" for place in places)
    prefix = with_variables(
        HOME=tmp_path,
        DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1,
        DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY=0,
        ASPNETCORE_URLS=site,
        ASPIRE_DASHBOARD_OTLP_HTTP_ENDPOINT_URL=receiver,
        ASPIRE_DASHBOARD_UNSECURED_ALLOW_ANONYMOUS="true",
        ASPIRE_DASHBOARD_API_ENABLED="true",
        ASPIRE_DASHBOARD_TELEMETRY_OPTOUT="true",
    )
    with running([*prefix, tool("dashboard")], cwd=tool("dashboard").parent):
        resources = f"{site}/api/telemetry/resources"
        eventually(lambda: get(resources), "the dashboard")
        options = f"--runtime --listen 0 --otlp {receiver} --interval 0.5"
        with Exporter(metered.pid, options, OTEL_EXPORTER_OTLP_TIMEOUT=60000) as run:
            run.scrape_until({'shop_shelves{otel_scope_name="Shop"}': 12})
            metered.ask("order")
            run.scrape_until({'shop_checkout_duration_seconds_count{otel_scope_name="Shop"}': 10})
            assert run.finish(interrupt=True).err == ""
        (resource,) = json.loads(get(resources))
    assert (resource["name"], resource["hasMetrics"]) == ("Metered", True)
