"""A program that we did not write: the SDK's webapiaot template."""

import http.client
import json
import socket
import threading
import time
import urllib.request

import pytest

from ..harness.programs import Process, publish
from ..harness.tools import column, coredig, row, rows

pytestmark = pytest.mark.slow


class Web(Process):
    def __init__(self, folder, form="aot", **variables):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.url = f"http://127.0.0.1:{probe.getsockname()[1]}"
        environment = {
            "ASPNETCORE_URLS": self.url,
            "Logging__LogLevel__Default": "None",
            **variables,
        }
        super().__init__(
            publish("Web", 10, "server", form), folder, environment=environment, reports=False
        )

    def get(self, path):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(200):
            try:
                with direct.open(self.url + path, timeout=10) as response:
                    return json.load(response)
            except urllib.error.URLError:
                time.sleep(0.05)
        raise TimeoutError(self.url)


@pytest.fixture(scope="module", params=["aot", "shared"])
def form(request):
    return request.param


@pytest.fixture(scope="module")
def served(shared_folder, form):
    with Web(shared_folder(), form) as web:
        for _ in range(100):
            todos = web.get("/todos")
        time.sleep(0.5)
        return web.dump("createdump"), todos


def test_verifies_clean_with_every_type_named(served):
    dump, _ = served
    assert rows(dump, "verify") == []
    names = column("type", rows(dump, "histogram"))
    assert len(names) > 1000
    assert {name for name in names if name.startswith("(")} <= {"(statics)"}
    assert not [
        name for name in names if "`" in name or name.startswith(("S_P_", "System_", "Microsoft_"))
    ]


def test_objects_hold_what_was_served(served):
    dump, todos = served
    found = rows(dump, "objects --type Todo | select Id Title")
    assert sorted((each["Id"], each["Title"]) for each in found) == [
        (each["id"], each["title"]) for each in todos
    ]


def test_every_object_and_static_can_be_shown(served):
    dump, _ = served
    assert row(dump, "objects | object | count")["count"] > row(dump, "objects | count")["count"]
    assert row(dump, 'statics | where matches(value, "*no readable object*") | count')["count"] == 0
    functions = column("function", rows(dump, "stack --all --managed"))
    assert any(name.startswith("Microsoft.AspNetCore.Server.Kestrel.") for name in functions)


def test_a_small_leak_among_large_caches_is_first_by_holder(tmp_path, form):
    dumps = []
    with Web(tmp_path, form, PLANT_LEAK="1") as web:
        for name in ("earlier", "later"):
            for _ in range(400):
                web.get("/todos")
            time.sleep(0.5)
            dumps.append(web.dump("createdump", name))
    earlier, later = dumps
    assert column("holder", rows(later, "leaks"))[:2] == [
        "Planted.Caches.Images",
        "Planted.Caches.Pages",
    ]
    first = rows(later, f"diff {earlier.core} --by holder")[0]
    assert (first["holder"], first["count_delta"]) == ("Planted.Audit.Visits", 2 * 400)


def browse(url, done):
    connection = http.client.HTTPConnection(url.removeprefix("http://"))
    while not done.is_set():
        connection.request("GET", "/todos")
        connection.getresponse().read()


@pytest.mark.exhaustive
def test_few_sampled_stacks_are_broken_under_load(tmp_path, form):
    done = threading.Event()
    with Web(tmp_path, form) as web:
        web.get("/todos")
        client = threading.Thread(target=browse, args=(web.url, done))
        client.start()
        try:
            command = "profile cpu --duration 6 --frequency 999"
            result = coredig("-p", web.pid, "--json", "-e", command, status=(0, 3))
        finally:
            done.set()
            client.join()
    (summary,) = result.rows("profile.summary")
    assert summary["broken"] < summary["samples"] / 100
