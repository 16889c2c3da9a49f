"""The matrix of runtimes, collectors and dumpers, and the dumps that tests share."""

import itertools
import os
import shutil

import pytest

from .harness.programs import Process, Unavailable, publish

VERSIONS = (8, 9, 10)
COLLECTORS = ("workstation", "server")
DUMPERS = ("kernel", "gcore", "createdump")

EVERY_BUILD = list(itertools.product(VERSIONS, COLLECTORS))

# For each size of matrix: the builds, and the builds with their dumpers.
BUILDS = {
    "quick": [(10, "workstation")],
    "pairwise": [(8, "server"), (9, "workstation"), (10, "workstation"), (10, "server")],
    "full": EVERY_BUILD,
}
DUMPS = {
    "quick": [(10, "workstation", "createdump")],
    "pairwise": [
        (version, COLLECTORS[(row + place) % 2], dumper)
        for row, version in enumerate(VERSIONS)
        for place, dumper in enumerate(DUMPERS)
    ],
    "full": list(itertools.product(VERSIONS, COLLECTORS, DUMPERS)),
}


def pytest_addoption(parser):
    parser.addoption("--matrix", choices=list(DUMPS), default="pairwise")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: left out of the quick matrix")


def pytest_generate_tests(metafunc):
    matrix = metafunc.config.getoption("matrix")
    for name, table in (("planted", DUMPS), ("build", BUILDS), ("workload", BUILDS)):
        if name in metafunc.fixturenames:
            metafunc.parametrize(
                name,
                table[matrix],
                indirect=True,
                scope="session",
                ids=["-".join(map(str, each)) for each in table[matrix]],
            )


def pytest_collection_modifyitems(config, items):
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
    """The test program, for one version and collector."""
    return publish("App", *request.param)


@pytest.fixture(scope="session")
def workload(request):
    """The live target, for one version and collector."""
    return publish("Workload", *request.param)


@pytest.fixture(scope="session")
def planted(request, tmp_path_factory):
    """A dump of the test program at rest, for one version, collector and dumper."""
    version, collector, dumper = request.param
    folder = tmp_path_factory.mktemp("planted")
    with Process(publish("App", version, collector), folder) as process:
        assert process.report["version"].startswith(f"{version}.")
        assert process.report["server"] == (collector == "server")
        dump = process.dump(dumper)
    yield dump
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def app(shared_folder):
    """One such dump, for tests that do not depend on the runtime's version."""
    with Process(publish("App"), shared_folder()) as process:
        return process.dump("gcore")
