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
    with Process(publish("Sources", form="coreclr"), tmp_path, environment=CODE["first"]) as process:
        process.ask("add")
        script = "break Program.Pay; break Program.Refuse; break Program.Wrap; break Program.Add"
        result = coredig("-p", process.pid, "--json", "-e", script, status=3)
        assert len(result.rows("break")) == 4
        assert "Program.Add has 2 bodies" in result.err and "only 1" in result.err
        result = coredig("-p", process.pid, "-e", "break System.Console.WriteLine")
        assert "overloads that have not run yet" in result.err


def test_arguments_are_known_at_a_breakpoint(tmp_path):
    with Process(publish("Sources", form="coreclr"), tmp_path, environment=CODE["first"]) as process:
        with Beside(process.pid, 'break Program.Refuse if card == "inner"', "continue", "locals") as tool:
            tool.next_row("break")
            tool.wait_until_continued()
            process.send("pay")
            (card,) = tool.finish().rows("locals")
    assert (card["name"], card["value"]) == ("card", '"inner"')


def test_gctrace_polls_a_process_whose_threads_block_its_signal(tmp_path):
    deaf = ["env", "--block-signal=URG"]
    with Process(publish("Workload", 8, form="coreclr"), tmp_path, prefix=deaf) as process:
        with Beside(process.pid, "gctrace --count 1") as tool:
            tool.next_row("gctrace.start")
            process.ask("induce 2")
            result = tool.finish()
    assert "every thread blocks SIGURG" in result.err
    assert column("reason", result.rows("gctrace")) == ["induced"]
