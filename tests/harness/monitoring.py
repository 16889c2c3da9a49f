"""Scrapes coredig, receives its pushes, and starts real monitoring systems, all on loopback."""

import collections
import contextlib
import gzip
import http.server
import json
import os
import re
import socket
import subprocess
import threading
import time
import urllib.request

from .cache import TIMEOUT, ask_script
from .live import Beside

OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def tool(name):
    return ask_script("monitoring-tool", name)


@contextlib.contextmanager
def reserved_place():
    """The kernel gives this port to no one else, but a server that names it can listen there."""
    with socket.socket() as holder:
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, True)
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def get(url):
    with OPENER.open(url, timeout=TIMEOUT) as response:
        return response.read().decode()


def eventually(attempt, what):
    """Gives the first true result. A server may not be listening yet."""
    deadline = time.monotonic() + TIMEOUT
    while True:
        with contextlib.suppress(OSError):
            if result := attempt():
                return result
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.05)


def with_variables(**variables):
    """A prefix for a command, which hides this machine's proxies and receivers from it."""
    hidden = [f"--unset={name}" for name in os.environ if name.startswith("OTEL_")]
    return ["env", *hidden, "no_proxy=*", *(f"{name}={each}" for name, each in variables.items())]


class Exporter(Beside):
    """`counters`, with short intervals. Its rows are left out, so that they fill no pipe."""

    def __init__(self, target, options, rest="| where 0", **variables):
        prefix = with_variables(**{"OTEL_METRIC_EXPORT_INTERVAL": 100, **variables})
        interval = "" if "--interval" in options else "--interval 0.1"
        super().__init__(target, f"counters {interval} {options} {rest}", prefix=prefix)
        if "--listen" in options:
            self.url = self.next_row("counters.listen")["url"]

    def scrape(self):
        """Maps each series, as it is written, to its value."""
        lines = get(self.url).splitlines()
        pairs = [line.rsplit(" ", 1) for line in lines if not line.startswith("#")]
        assert len(dict(pairs)) == len(pairs)
        return {series: float(value) for series, value in pairs}

    def scrape_until(self, expected):
        def attempt():
            self.latest = self.scrape()
            return all(self.latest.get(series) == value for series, value in expected.items())

        try:
            eventually(attempt, "a scrape")
        except AssertionError:
            assert {series: self.latest.get(series) for series in expected} == expected
        return self.latest

    def check_with_promtool(self):
        command = [tool("prometheus") / "promtool", "check", "metrics"]
        done = subprocess.run(command, input=get(self.url), capture_output=True, text=True)
        assert (done.returncode, done.stdout + done.stderr) == (0, "")


Request = collections.namedtuple("Request", "path headers body time")
Point = collections.namedtuple("Point", "resource scope metric kind data attributes fields")

DECODER = """
import json, sys
from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
for line in sys.stdin:
    request = ExportMetricsServiceRequest.FromString(bytes.fromhex(line))
    size = request.ByteSize()
    request.DiscardUnknownFields()
    assert request.ByteSize() == size
    print(json.dumps(MessageToDict(request)))
"""


def attributes_of(message):
    return {each["key"]: [*each["value"].values()][0] for each in message.get("attributes", [])}


def decode(bodies):
    """Gives the points of the requests, by OpenTelemetry's own definitions."""
    lines = "".join(body.hex() + "\n" for body in bodies)
    decoded = subprocess.check_output([tool("protobuf"), "-c", DECODER], input=lines, text=True)
    return [
        Point(
            attributes_of(resource["resource"]),
            scope["scope"]["name"],
            metric,
            kind,
            metric[kind],
            attributes_of(point),
            point,
        )
        for line in decoded.splitlines()
        for resource in json.loads(line)["resourceMetrics"]
        for scope in resource["scopeMetrics"]
        for metric in scope["metrics"]
        for kind in ("gauge", "sum", "histogram")
        if kind in metric
        for point in metric[kind]["dataPoints"]
    ]


def select(points, name, **attributes):
    """An underscore in a key stands for a dot too."""
    return [
        point
        for point in points
        if point.metric["name"] == name
        and attributes.items()
        <= {re.sub(r"\.", "_", key): each for key, each in point.attributes.items()}.items()
    ]


def values(points):
    return [point.fields["asDouble"] for point in points]


class Receiver(http.server.ThreadingHTTPServer):
    """Keeps the requests. It gives each answer of the script once, and then `usual`.

    An answer is a status, headers and a body. While `is_open` is clear, none is given.
    """

    def __init__(self, *script, usual=(200, {}, b""), tls=None):
        super().__init__(("127.0.0.1", 0), ReceiverHandler)
        self.script = list(script)
        self.usual = usual
        self.requests = []
        self.accepted = []
        self.is_open = threading.Event()
        self.is_open.set()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *exception):
        self.is_open.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A sender may leave before its answer."""

    def wait_for_more(self, count=1):
        wanted = len(self.accepted) + count
        eventually(lambda: len(self.accepted) >= wanted, "a push")

    def points(self):
        return decode(self.accepted)


class ReceiverHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        receiver = self.server
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.headers["Content-Encoding"] == "gzip":
            body = gzip.decompress(body)
        receiver.requests.append(Request(self.path, self.headers, body, time.monotonic()))
        receiver.is_open.wait()
        status, headers, answer = receiver.script.pop(0) if receiver.script else receiver.usual
        if status == 200:
            receiver.accepted.append(body)
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(answer)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def running(command, **options):
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, **options) as child:
        try:
            yield child
        finally:
            child.kill()
