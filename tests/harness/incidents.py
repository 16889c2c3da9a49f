"""Runs the two services that go wrong in ordinary ways: Incidents on ASP.NET Core, and Tomcat.

Both obey these commands:
    plant LEAK COUNT BATCH  leaks so many items through requests, BATCH in each
    load                    starts requests that stay in flight, for a minute at most
    calm                    ends them, and tells how many were still in flight
    cure LEAK               empties what holds that leak's items
    live                    tells the runtime's own live total, after full collections

To make snapshots by hand, with VARIANT one of coreclr, aot, stripped, and java11 to java27:
    python3 -m tests.harness.incidents VARIANT FOLDER
It leaves FOLDER/earlier and FOLDER/later, and prints each leak with what its cure freed.
"""

import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from .java import JavaProcess, Jvm
from .programs import Dump, Process, Unavailable, Variant, ask_script, publish

VARIANTS = {
    "coreclr": Variant(10, "workstation", "coreclr"),
    "coreclr11": Variant(11, "workstation", "coreclr"),
    "stripped11": Variant(11, "workstation", "stripped"),
    "aot": Variant(10, "workstation"),
    "stripped": Variant(10, "workstation", "stripped"),
    "java11": Jvm(11, "G1"),
    "java17": Jvm(17, "Parallel", ("-XX:TieredStopAtLevel=1",)),
    "java21": Jvm(21, "Serial", ("-XX:-UseCompressedOops", "-XX:TieredStopAtLevel=1")),
    "zgc": Jvm(21, "Z", ("-XX:+ZGenerational", "-XX:TieredStopAtLevel=1")),
    "shenandoah": Jvm(25, "Shenandoah", ("-XX:TieredStopAtLevel=1",)),
    "java25": Jvm(25, "G1", ("-XX:+UseCompactObjectHeaders",)),
    "java27": Jvm(27, "Serial"),
}
JARS = [
    Path("/usr/share/java", f"{name}.jar")
    for name in ["guava"]
    + [
        f"tomcat10-{part}"
        for part in "annotations-api api catalina coyote jaspic-api jni juli servlet-api".split()
        + ["util", "util-scan"]
    ]
]
# Both services have so many threads in their pool, and so many long requests under load.
THREADS = 32
IN_FLIGHT = 9


class Leak(NamedTuple):
    """What the program's source says of a leak."""

    name: str
    kind: str  # what the holder is: a field, static, thread static, library object or local
    holder: str
    type: str
    count: int
    callback: str | None = None
    instances: int | None = None
    loaders: int | None = None
    batch: int = 50


DOTNET_LEAKS = [
    Leak("singleton-list", "field", "Incidents.Catalog.Items", "Incidents.Product", 5000),
    Leak("second-field", "field", "Incidents.Catalog.Reviews", "Incidents.Review", 3100),
    Leak("static-dictionary", "static", "Incidents.PriceBook.ByCode", "Incidents.Product", 2600),
    Leak("concurrent-queue", "field", "Incidents.Audit.Visits", "Incidents.Visit", 9000),
    Leak("channel", "field", "Incidents.Outbox.messages", "Incidents.Message", 2700),
    Leak(
        "memory-cache",
        "library",
        "Microsoft.Extensions.Caching.Memory.MemoryCache",
        "Incidents.Quote",
        4800,
    ),
    Leak(
        "transients",
        "library",
        "Microsoft.Extensions.DependencyInjection.ServiceLookup.ServiceProviderEngineScope",
        "Incidents.Exporter",
        1700,
    ),
    Leak(
        "event",
        "field",
        "Incidents.Ticker.Changed",
        "Incidents.Widget",
        2300,
        callback="Incidents.Widget.OnChanged",
    ),
    Leak(
        "timers",
        "library",
        "System.Threading.TimerQueue",
        "Incidents.Poller",
        2500,
        callback="Incidents.Poller.Tick",
    ),
    Leak(
        "registrations",
        "library",
        "System.Threading.CancellationTokenSource",
        "Incidents.Upload",
        550,
        callback="Incidents.Upload.Abort",
    ),
    Leak("completion-sources", "field", "Incidents.Broker.Pending", "Incidents.Question", 2200),
    Leak(
        "thread-local",
        "field",
        "Incidents.Renderer.scratch",
        "Incidents.Fragment",
        20 * THREADS,
        instances=THREADS,
    ),
    Leak(
        "thread-static",
        "thread static",
        "Incidents.Tracer.steps",
        "Incidents.Step",
        18 * THREADS,
        instances=THREADS,
    ),
]
CORECLR_LEAKS = [
    Leak("db-context", "field", "Incidents.Reports.database", "Incidents.Order", 1500),
    # Unloading also empties the runtime's caches of casts, about 130 KB, so this leak is large.
    Leak(
        "load-contexts",
        "field",
        "Incidents.PluginHost.Loaded",
        "Incidents.Plugin",
        30,
        loaders=30,
        batch=1,
    ),
]
JAVA_LEAKS = [
    Leak("static-map", "static", "Incidents.PriceBook.byCode", "Incidents.Product", 2600),
    Leak("bean-field", "field", "Incidents.Catalog.items", "Incidents.Product", 5000),
    Leak("second-field", "field", "Incidents.Catalog.reviews", "Incidents.Review", 3100),
    Leak("servlet-field", "field", "Incidents.Leaks.visits", "Incidents.Visit", 9000),
    Leak("cache", "field", "Incidents.Quotes.cache", "Incidents.Quote", 4800),
    Leak("soft-table", "field", "Incidents.Rates.table", "Incidents.Rate", 2900),
    Leak("listeners", "field", "Incidents.Ticker.listeners", "Incidents.Widget", 2300),
    Leak(
        "sessions",
        "library",
        "org.apache.catalina.session.StandardManager",
        "Incidents.Cart",
        450,
        batch=1,
    ),
    Leak(
        "thread-local",
        "static",
        "Incidents.Tracer.SPANS",
        "Incidents.Span",
        24 * THREADS,
        instances=THREADS,
        batch=24,
    ),
    Leak(
        "executor-queue",
        "library",
        "java.util.concurrent.ThreadPoolExecutor",
        "Incidents.Mail",
        2700,
        callback="Incidents.Mail.send",
    ),
    Leak(
        "scheduled-tasks",
        "library",
        "java.util.concurrent.ScheduledThreadPoolExecutor",
        "Incidents.Heartbeat",
        2500,
        callback="Incidents.Heartbeat.beat",
    ),
    Leak("local", "local", "Incidents.Importer.collect", "Incidents.Row", 2800),
    Leak(
        "redeploys",
        "static",
        "Incidents.Hooks.onShutdown",
        "Shop.Cleanup",
        12,
        loaders=12,
        batch=1,
    ),
]


def leaks_of(variant):
    if variant.runtime == "hotspot":
        return JAVA_LEAKS
    return DOTNET_LEAKS + (CORECLR_LEAKS if variant.runtime == "coreclr" else [])


def start_tomcat(jvm, folder, main, options=()):
    """The main class is given the folder of the web application."""
    if not all(jar.exists() for jar in JARS):
        raise Unavailable("Tomcat or Guava is not installed")
    libraries = ":".join(map(str, JARS))
    compiled = ask_script("compile-tomcat", libraries)
    process = JavaProcess(
        jvm,
        folder,
        main,
        compiled / "webapp",
        options=options,
        class_path=f"{compiled}/service:{libraries}",
    )
    process.read_report()
    return process


def start_service(variant, folder):
    if variant.runtime != "hotspot":
        return Process(publish("Incidents", *variant), folder)
    options = [
        "-Xms256m",
        "-Xmx256m",
        # A full collection then leaves no dead objects, and none that are only softly held.
        "-XX:MarkSweepDeadRatio=0",
        "-XX:SoftRefLRUPolicyMSPerMB=0",
        # Tomcat's own start script opens these, for its clean-up after a web application.
        *(f"--add-opens=java.base/java.{name}=ALL-UNNAMED" for name in ("lang", "io", "util")),
        "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
        "--add-opens=java.rmi/sun.rmi.transport=ALL-UNNAMED",
    ]
    return start_tomcat(variant, folder, "Incidents.Main", options)


def snapshot_under_load(service, name):
    # After a collection, the next is too far off for the snapshot to fall into it.
    service.ask("live")
    service.ask("load")
    dump = service.dump("snapshot", name)
    assert service.ask("calm")["in_flight"] == IN_FLIGHT
    return dump


def live_bytes(service, variant):
    """ZGC and Shenandoah tell the program only how many pages are in use, so jcmd is asked."""
    reported = service.ask("live")["live"]
    if variant.runtime != "hotspot" or not variant.is_traced:
        return reported
    return sum(size for _, size in service.histogram(live=True).values())


@dataclass
class Incident:
    earlier: Dump  # before any leak
    later: Dump  # with all of them
    falls: dict  # by each leak's name, the bytes that its cure freed
    heap_dump: Path | None  # jcmd's, with all leaks


def stage_leaks(variant, folder):
    """Plants every leak in one process, takes the snapshots, and cures one leak after another."""
    with start_service(variant, folder) as service:
        earlier = snapshot_under_load(service, "earlier")
        for leak in leaks_of(variant):
            count = leak.loaders or leak.count
            assert service.ask(f"plant {leak.name} {count} {leak.batch}")["planted"] == count
        later = snapshot_under_load(service, "later")
        heap_dump = service.heap_dump("later.hprof") if variant.runtime == "hotspot" else None
        falls = {}
        live = live_bytes(service, variant)
        for leak in leaks_of(variant):
            service.ask(f"cure {leak.name}")
            before, live = live, live_bytes(service, variant)
            falls[leak.name] = before - live
    return Incident(earlier, later, falls, heap_dump)


def main(name, folder):
    Path(folder).mkdir(parents=True)
    falls = stage_leaks(VARIANTS[name], Path(folder).resolve()).falls
    for leak in leaks_of(VARIANTS[name]):
        callback = f" ({leak.callback})" if leak.callback else ""
        print(
            f"{leak.name:20}{falls[leak.name]:9} bytes {leak.count:5} {leak.type:21}"
            f"{leak.holder}{callback}"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
