"""Breakpoints on managed methods by name, and tracing threads that cannot report hits."""

import pytest

from ..harness.java import JavaProcess, Jvm
from ..harness.live import Beside
from ..harness.programs import Process, publish
from ..harness.sources import CODE, variants
from ..harness.tools import column, coredig, failure, rows

COMPILE_ADD = (
    "-Xcomp",
    "-XX:-TieredCompilation",
    "-XX:CompileCommand=quiet",
    "-XX:CompileCommand=compileonly,Faults.add",
)


def pytest_generate_tests(metafunc):
    variants(
        metafunc,
        "dotnet",
        quick=[(10, "coreclr", "first")],
        pairwise=[(8, "coreclr", "ready"), (10, "stripped", "ready")],
        full=[(9, "coreclr", "optimised"), (10, "aot", "ready")],
    )
    variants(metafunc, "jvm", quick=[], pairwise=[(17, "G1"), (25, "G1")], full=[(21, "G1")])


@pytest.fixture(scope="module")
def dotnet(request):
    version, form, code = request.param
    return publish("Sources", version, form=form), CODE[code]


@pytest.fixture(scope="module")
def jvm(request):
    return Jvm(*request.param, COMPILE_ADD)


def check_both_overloads_are_hit(process, name):
    process.ask("add")
    with Beside(process.pid, f"break {name} --log 1", "continue --count 2") as tool:
        tool.next_row("break")
        tool.wait_until_continued()
        process.ask("add")
        result = tool.finish()
    assert len(set(column("address", result.rows("break")))) == 2
    assert sorted(column("id", result.rows("continue"))) == [1, 2]
    assert all(each.startswith(name) for each in column("function", result.rows("continue")))
    assert "it will miss" in result.err and "overload" not in result.err


def test_every_overload_is_hit_on_dotnet(dotnet, tmp_path):
    executable, settings = dotnet
    with Process(executable, tmp_path, environment=settings) as process:
        check_both_overloads_are_hit(process, "Program.Add")


def test_every_overload_is_hit_on_the_jvm(jvm, tmp_path):
    with JavaProcess(jvm, tmp_path, "Faults") as process:
        check_both_overloads_are_hit(process, "Faults.add")
        target = ("-p", process.pid)
        code = rows(None, "disassemble Faults.add", *target)
        assert set(column("function", code)) == {"Faults.add"}
        assert "ret" in column("instruction", code)
        for command in ("break", "disassemble"):
            assert "it is interpreted" in failure(*target, "-e", f"{command} Faults.pay")
        # The JVM has a symbol of this name.
        assert "is called Inline.main" in failure(*target, "-e", "break Inline.main")


def test_what_does_not_fit_or_has_not_run_is_said(tmp_path):
    with Process(
        publish("Sources", form="coreclr"), tmp_path, environment=CODE["first"]
    ) as process:
        process.ask("add")
        script = "break Program.Pay; break Program.Refuse; break Program.Wrap; break Program.Add"
        result = coredig("-p", process.pid, "--json", "-e", script, status=3)
        assert len(result.rows("break")) == 4
        assert "Program.Add has 2 bodies" in result.err and "only 1" in result.err
        result = coredig("-p", process.pid, "-e", "break System.Console.WriteLine")
        assert "overloads that have not run yet" in result.err


@pytest.mark.parametrize("version", [8, 9, 10])
def test_a_method_whose_loop_was_replaced_is_hit_once_with_its_arguments(version, tmp_path):
    executable = publish("Sources", version, form="coreclr")
    commands = ("break Program.Spin --log rounds step", "continue --count 2")
    with Process(executable, tmp_path, environment=CODE["first"]) as process:
        process.ask("spin")
        with Beside(process.pid, *commands) as tool:
            tool.next_row("break")
            tool.wait_until_continued()
            process.ask("spin")
            process.ask("spin")
            result = tool.finish()
    assert len(result.rows("break")) == 1
    assert column("value", result.rows("continue")) == ["rounds = 1000000, step = 0.5"] * 2


def test_gctrace_polls_a_process_whose_threads_block_its_signal(tmp_path):
    masking = ["env", "--block-signal=URG"]
    with Process(publish("Workload", 8, form="coreclr"), tmp_path, prefix=masking) as process:
        with Beside(process.pid, "gctrace --count 1") as tool:
            tool.next_row("gctrace.start")
            process.ask("induce 2")
            result = tool.finish()
    assert "every thread blocks SIGURG" in result.err
    assert column("reason", result.rows("gctrace")) == ["induced"]
