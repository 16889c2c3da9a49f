"""CoreCLR, against ClrMD and dotnet-dump."""

import os
import subprocess
import time

import pytest

from ..harness.programs import TIMEOUT, Process, use_the_sdks_runtime
from ..harness.reference import EVERY_HEAP_IN_USE, check_against_clrmd, sos_histogram
from ..harness.tools import rows
from .test_web import Web

pytestmark = pytest.mark.slow


def check_against_both(dump):
    check_against_clrmd(dump)
    assert {each["type_id"]: each["count"] for each in rows(dump, "histogram")} == sos_histogram(
        dump
    )
    assert rows(dump, "verify") == []
    assert rows(dump, 'statics | where matches(value, "*no readable object*")') == []


@pytest.mark.needs("dac")
def test_the_test_program(build, tmp_path):
    with Process(build, tmp_path, environment=EVERY_HEAP_IN_USE) as process:
        dump = process.dump("withheap")
    assert check_against_clrmd(dump) == set()


def test_an_aspnet_core_app_after_requests(tmp_path):
    with Web(tmp_path, form="shared", **EVERY_HEAP_IN_USE) as web:
        for _ in range(100):
            web.get("/todos")
        time.sleep(0.5)
        check_against_both(web.dump("collect"))


@pytest.mark.exhaustive
def test_the_sdks_compiler_server_after_a_build(tmp_path):
    dotnet = use_the_sdks_runtime()
    compiler = sorted(dotnet.parent.glob("sdk/*/Roslyn/bincore/VBCSCompiler.dll"))[-1]
    pipe = f"coredig-test-{os.getpid()}"
    project = tmp_path / "Hello"

    def run(*words):
        environment = {**os.environ, "UseSharedCompilation": "true"}
        return subprocess.check_output(
            [dotnet, *words], text=True, timeout=2 * TIMEOUT, env=environment
        )

    with Process(
        dotnet,
        tmp_path,
        compiler,
        f"-pipename:{pipe}",
        reports=False,
        environment=EVERY_HEAP_IN_USE,
    ) as server:
        run("new", "console", "--no-restore", "--output", project)
        # A build compiles by itself if the server takes over a second to answer.
        build = ["build", project, "--no-incremental", "--verbosity", "normal", "-nodeReuse:false"]
        logs = (run(*build, f"-p:SharedCompilationId={pipe}") for _ in range(5))
        assert any("server processed compilation" in log for log in logs)
        dump = server.dump("collect")
    assert rows(dump, "histogram --type Microsoft.CodeAnalysis.CSharp.Symbols.*")
    check_against_both(dump)
