"""Starts the services that call themselves, and notes what they were told to send, and when."""

import functools
import socket
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .incidents import JARS
from .java import JavaProcess
from .programs import ROOT, Dump, Process, Unavailable, jdk, publish

JETTY = [Path("/usr/share/java/servlet-api.jar")] + [
    Path(f"/usr/share/java/jetty9-{part}.jar")
    for part in "server servlet security http io util util-ajax".split()
]


@dataclass
class Call:
    server: str
    client: str
    method: str
    path: str
    route: str
    url: str
    began: tuple  # The server received it between these two times.

    @property
    def name(self):
        return self.path.rpartition("/")[2]


@dataclass
class Scene:
    is_java: bool
    version: int
    dumper: str
    idle: Dump  # Calls have been made, and all have ended.
    busy: Dump
    calls: list
    dumped: tuple  # The busy dump was taken between these two times.


@functools.cache
def compile_servers(folder):
    if not all(jar.exists() for jar in JARS + JETTY):
        raise Unavailable("Tomcat or Jetty is not installed")
    libraries = ":".join(map(str, JARS + JETTY))
    sources = (ROOT / "tests/programs/servers").glob("*.java")
    command = [jdk(17) / "javac", "-J-XX:TieredStopAtLevel=1", "-cp", libraries, "-d", folder]
    subprocess.run([*command, *sources], check=True)
    return f"{folder}:{libraries}"


class Kestrel:
    def __init__(self, variant, folder, level):
        self.process = Process(publish("Views", *variant), folder, level)
        self.version = variant.major
        self.urls = self.process.report["urls"]
        self.ways = [("Kestrel", way) for way in ("Send", "Http2", "GetStringAsync", "Invoker")]

    def send(self, verb, server, client, method, path):
        url = f"{self.urls[client == 'Http2']}{path}?q=1"
        method = {"GetStringAsync": "GET", "Invoker": "PURGE"}.get(client, method)
        self.process.ask(f"{verb} {client} {method} {url}")
        return method, path, path.rpartition("/")[0] + "/{id}", url


class Servlets:
    def __init__(self, jvm, folder, classes):
        class_path = compile_servers(classes)
        self.process = JavaProcess(jvm, folder, "Views.Servers", class_path=class_path)
        self.version = jvm.version
        self.ports = self.process.read_report()
        self.ways = [
            ("Tomcat", "HTTP_1_1"),
            ("Tomcat", "HTTP_2"),
            ("Tomcat", "HttpURLConnection"),
            ("Jetty", "HTTP_1_1"),
        ]

    def send(self, verb, server, client, method, path):
        url = f"http://127.0.0.1:{self.ports[server]}/shop{path}?q=1"
        self.process.ask(f"{verb} {client} {method} {url}")
        return method, "/shop" + path, "/block/{id}" if "block" in path else "/await/*", url

    def fail(self):
        """Each client calls a port that refuses it."""
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            for _, client in self.ways:
                self.process.ask(f"finish {client} GET http://127.0.0.1:{deaf.getsockname()[1]}/")


def play(service, dumper):
    """Each way to call is used for one request that waits, and later for one that blocks."""
    calls = []
    is_java = isinstance(service, Servlets)

    def finish():
        for way in service.ways:
            service.send("finish", *way, "GET", "/done")

    def start(method, kind):
        for way in service.ways:
            before = time.monotonic()
            sent = service.send("call", *way, method, f"/{kind}/r{len(calls)}")
            calls.append(Call(*way, *sent, (before, time.monotonic())))

    with service.process as process:
        if is_java:
            service.fail()
        finish()
        time.sleep(0.5)
        idle = process.dump("snapshot", "idle")
        start("DELETE", "await")
        time.sleep(3)
        start("GET", "block")
        finish()
        time.sleep(0.5)
        process.ask("clog")
        time.sleep(1)
        before = time.monotonic()
        busy = process.dump(dumper, "busy")
        dumped = (before, time.monotonic())
    return Scene(is_java, service.version, dumper, idle, busy, calls, dumped)
