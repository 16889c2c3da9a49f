"""The matrix of runtimes, collectors and dumpers, and the dumps that tests share."""

import itertools
import os
import pickle
import shutil
import signal

import pytest

from .harness.guest import guest_named
from .harness.java import JavaProcess, Jvm
from .harness.programs import Process, Unavailable, Variant, publish

VERSIONS = (8, 9, 10, 11)
COLLECTORS = ("workstation", "server")
DUMPERS = ("kernel", "gcore", "createdump")

# An early patch release of each, and the latest that the SDK knows.
CORECLR_VERSIONS = ("8.0.0", 8, "9.0.4", 9, "10.0.0", 10, 11)
OLDER_VERSIONS = (6, 7)  # Only CoreCLR has these.
CORECLR_COLLECTORS = (*COLLECTORS, "segments", "server_segments")
CORECLR_DUMPERS = (*DUMPERS, "withheap", "snapshot")


def variants(form, versions=VERSIONS, collectors=COLLECTORS):
    return [Variant(*each, form) for each in itertools.product(versions, collectors)]


def in_turn(builds, dumpers):
    return list(zip(builds, itertools.cycle(dumpers)))


# For each size of matrix: the builds, and the builds with their dumpers.
BUILDS = {"quick": [Variant(10, "workstation")]}
BUILDS["pairwise"] = [
    Variant(8, "server"),
    Variant(10, "workstation"),
    Variant(11, "server", "stripped"),
    Variant(8, "workstation", "coreclr"),
    Variant(9, "server_segments", "coreclr"),
    Variant(11, "server", "coreclr"),
]
BUILDS["full"] = [
    *variants("aot"),
    *variants("stripped"),
    *variants("coreclr", (*OLDER_VERSIONS, *VERSIONS)),
    Variant("8.0.0", "server", "coreclr"),
    Variant("9.0.4", "workstation", "coreclr"),
    Variant("10.0.0", "server", "coreclr"),
    Variant(8, "segments", "coreclr"),
    Variant(9, "server_segments", "coreclr"),
    Variant(10, "workstation", "single"),
    Variant(10, "workstation", "shared"),
]

# Tests that only dump a `build`, and not with gcore, also take these.
GUEST_BUILDS = {"quick": [], "pairwise": [Variant(10, "workstation", "stripped", "arm64")]}
GUEST_BUILDS["full"] = [
    *GUEST_BUILDS["pairwise"],
    Variant(8, "workstation", "aot", "arm64_bookworm"),
    Variant(9, "workstation", "aot", "arm64"),
]

# A `workload` in a guest takes a build of coredig for arm64.
GUEST_WORKLOADS = {"quick": [], "pairwise": []}
GUEST_WORKLOADS["full"] = [
    Variant(10, "workstation", "aot", "arm64"),
    Variant(9, "server", "stripped", "arm64_16k"),
    Variant(10, "workstation", "coreclr", "arm64"),
    Variant(8, "server", "coreclr", "arm64_bookworm"),
]

DUMPS = {"quick": [(Variant(10, "workstation", form), "createdump") for form in ("aot", "coreclr")]}
DUMPS["pairwise"] = [
    (Variant(8, "server"), "gcore"),
    (Variant(9, "server"), "kernel"),
    (Variant(10, "workstation"), "kernel"),
    (Variant(11, "workstation"), "createdump"),
    (Variant(8, "workstation", "stripped"), "kernel"),
    (Variant(9, "workstation", "stripped"), "gcore"),
    (Variant(10, "workstation", "stripped"), "createdump"),
    (Variant(11, "server", "stripped"), "kernel"),
    (Variant("8.0.0", "workstation", "coreclr"), "kernel"),
    (Variant(7, "server", "coreclr"), "gcore"),
    (Variant("9.0.4", "segments", "coreclr"), "createdump"),
    (Variant(9, "server_segments", "coreclr"), "withheap"),
    (Variant("10.0.0", "workstation", "coreclr"), "snapshot"),
    (Variant(11, "server", "coreclr"), "withheap"),
    (Variant(10, "workstation", "single"), "kernel"),
    (Variant(10, "server", "shared"), "collect"),
]
DUMPS["full"] = [
    *itertools.product(variants("aot"), DUMPERS),
    *in_turn(variants("stripped"), (*DUMPERS, "snapshot")),
    *in_turn(variants("coreclr", CORECLR_VERSIONS, CORECLR_COLLECTORS), CORECLR_DUMPERS),
    *in_turn(variants("single", (8, 9, 10), ["workstation"]), ("gcore", "kernel", "createdump")),
    (Variant(10, "server", "single"), "snapshot"),
    *in_turn(variants("coreclr", OLDER_VERSIONS), ("createdump", "kernel", "snapshot", "gcore")),
    *in_turn(variants("shared", [10]), ("kernel", "collect")),
]

# These run under wine, and Microsoft's writer dumps them.
WINDOWS = {"quick": []}
WINDOWS["pairwise"] = [
    Variant(10, "workstation", "windows_aot"),
    Variant(10, "workstation", "windows_coreclr"),
]
WINDOWS["full"] = [
    *WINDOWS["pairwise"],
    Variant(8, "server", "windows_aot"),
    Variant(8, "workstation", "windows_stripped"),
    Variant(9, "workstation", "windows_aot"),
    Variant(9, "server", "windows_stripped"),
    Variant(10, "server", "windows_stripped"),
    Variant(8, "server", "windows_coreclr"),
    Variant(9, "workstation", "windows_coreclr"),
    Variant(10, "server", "windows_coreclr"),
]
for size, builds in WINDOWS.items():
    DUMPS[size] += in_turn(builds, ["full"])


# Tests that hold on any runtime also take these as `planted`.
JAVA_DUMPS = {"quick": []}
JAVA_DUMPS["pairwise"] = [
    (Jvm(8, "Parallel"), "snapshot"),
    (Jvm(17, "Shenandoah"), "snapshot"),
    # A smaller heap has ZGC warm up with a cycle just as the program is dumped.
    (Jvm(21, "Z", ("-Xmx512m",)), "kernel"),
    (Jvm(25, "G1"), "snapshot"),
]
JAVA_DUMPS["full"] = in_turn(
    [
        Jvm(*each)
        for each in itertools.product((8, 11, 17, 21, 25, 26, 27), ("G1", "Parallel", "Serial"))
    ],
    ("kernel", "snapshot"),
)
JAVA_DUMPS["full"] += in_turn(
    [Jvm(*each) for each in itertools.product((17, 21, 25), ("Z", "Shenandoah"))],
    ("snapshot", "snapshot", "kernel"),
)

# These are made in emulated guests. Outside the full matrix, only one guest boots.
GUESTS = ("arm64", "arm64_bookworm", "arm64_16k")


def in_guests(programs, guests):
    return [each._replace(processor=guest) for each, guest in in_turn(programs, guests)]


def jvms(versions):
    collectors = ("G1", "Parallel", "Serial", "Z", "Shenandoah")
    return [Jvm(*each) for each in itertools.product(versions, collectors)]


DUMPS["pairwise"] += [
    (Variant(10, "workstation", "aot", "arm64"), "kernel"),
    (Variant(10, "workstation", "coreclr", "arm64"), "createdump"),
]
JAVA_DUMPS["pairwise"] += [(Jvm(21, "G1", processor="arm64"), "kernel")]

DUMPS["full"] += [
    *in_turn(in_guests(variants("aot", (8, 9, 10)), GUESTS), ("kernel", "createdump")),
    *in_turn(in_guests(variants("stripped", (8, 9, 10)), GUESTS[::-1]), ("snapshot", "kernel")),
    *in_turn(
        in_guests(variants("coreclr", (8, 9, 10), CORECLR_COLLECTORS), GUESTS),
        ("kernel", "createdump", "withheap", "snapshot", "kernel"),
    ),
]
JAVA_DUMPS["full"] += in_turn(
    in_guests(jvms([17]), ["arm64_bookworm"]) + in_guests(jvms([21, 25]), ["arm64", "arm64_16k"]),
    ("kernel", "kernel", "snapshot"),
)


def pytest_addoption(parser):
    parser.addoption("--matrix", choices=list(DUMPS), default="pairwise")


def keep_ignored_signals_from_children():
    """A background job or nohup ignores these. A child inherits that, but not a handler."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def pytest_configure(config):
    keep_ignored_signals_from_children()
    config.addinivalue_line("markers", "slow: left out of the quick matrix")
    config.addinivalue_line("markers", "exhaustive: only in the full matrix")
    config.addinivalue_line("markers", "any_runtime: `planted` may be a JVM's dump too")
    config.addinivalue_line("markers", "any_processor: `build` or `workload` may be a guest's")
    config.addinivalue_line("markers", "needs(feature): only for variants that have the feature")


def pytest_generate_tests(metafunc):
    matrix = metafunc.config.getoption("matrix")
    for name, table in (("planted", DUMPS), ("build", BUILDS), ("workload", BUILDS)):
        if name not in metafunc.fixturenames:
            continue
        takes_java = name == "planted" and metafunc.definition.get_closest_marker("any_runtime")
        values = table[matrix] + (JAVA_DUMPS[matrix] if takes_java else [])
        if name != "planted" and metafunc.definition.get_closest_marker("any_processor"):
            values += (GUEST_BUILDS if name == "build" else GUEST_WORKLOADS)[matrix]
        metafunc.parametrize(name, values, indirect=True, scope="session", ids=id_of)


def id_of(parameter):
    parts = parameter if isinstance(parameter, Variant) else (*parameter[0], parameter[1])
    return "-".join(str(part) for part in parts if part)


def features_of(parameter):
    variant = parameter if isinstance(parameter, (Variant, Jvm)) else parameter[0]
    return variant.features


def applies(item):
    needed = {feature for mark in item.iter_markers("needs") for feature in mark.args}
    parameters = item.callspec.params if needed else {}
    return all(
        needed <= features_of(value)
        for name, value in parameters.items()
        if name in ("planted", "build", "workload", "program", "variant", "dotnet")
    )


def pytest_collection_modifyitems(config, items):
    items[:] = filter(applies, items)
    if config.getoption("matrix") != "full":
        items[:] = [item for item in items if not item.get_closest_marker("exhaustive")]
    if config.getoption("matrix") == "quick":
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    report = (yield).get_result()
    if call.excinfo and call.excinfo.errisinstance(Unavailable) and not os.environ.get("CI"):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, f"Skipped: {call.excinfo.value}")


@pytest.fixture
def tmp_path(tmp_path):
    """Dumps are large, so they do not outlive their test."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """Makes folders that last as long as the run."""
    made = []

    def make():
        made.append(tmp_path_factory.mktemp("shared"))
        return made[-1]

    yield make
    for folder in made:
        shutil.rmtree(folder)


@pytest.fixture(scope="session")
def build(request):
    """The test program, in one variant."""
    return publish("App", *request.param)


@pytest.fixture(scope="session")
def workload(request):
    """The live target, in one variant."""
    return publish("Workload", *request.param)


def plant(variant, dumper, folder):
    is_java = variant.runtime == "hotspot"
    with JavaProcess(variant, folder) if is_java else Process(
        publish("App", *variant), folder
    ) as process:
        assert f"{process.report['version']}.".startswith(f"{variant.version}.")
        assert is_java or process.report["server"] == variant.collector.startswith("server")
        return process.dump(dumper)


def plant_once(variant, dumper):
    """Emulation is slow, so all files and workers share a guest's dump until the run ends."""
    guest = guest_named(variant.processor)
    folder = guest.folder / id_of((variant, dumper))
    record = folder / "dump.pickle"
    with guest.lock(folder.name):
        if not record.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            record.write_bytes(pickle.dumps(plant(variant, dumper, folder)))
        return pickle.loads(record.read_bytes())


@pytest.fixture(scope="session")
def planted(request, tmp_path_factory):
    """A dump of the test program at rest, in one variant and from one dumper."""
    variant, dumper = request.param
    folder = tmp_path_factory.mktemp("planted")
    yield plant_once(variant, dumper) if variant.processor else plant(variant, dumper, folder)
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def app(shared_folder):
    """One such dump, for tests that do not depend on the runtime's version."""
    with Process(publish("App"), shared_folder()) as process:
        return process.dump("gcore")
