"""Faults in managed code, dumps with few pages, and the JVM's kinds of exhaustion."""

import pytest

from ..harness.diagnosis import check_first
from ..harness.guest import GUEST_TIMEOUT
from ..harness.java import JavaProcess, Jvm
from ..harness.programs import ROOT, TIMEOUT, Process, publish, require_kernel_dumps
from ..harness.sources import variants
from ..harness.tools import column, row, rows

SOURCE = (ROOT / "tests/programs/Sources/Program.cs").read_text().splitlines()
TRIAGE = "3"


def pytest_generate_tests(metafunc):
    variants(metafunc, "sources", quick=[(10,)], pairwise=[(8,)], full=[(9,), (10, "arm64")])
    variants(
        metafunc, "jvm", quick=[], pairwise=[(17, "G1"), (25, "Serial")], full=[(21, "Parallel")]
    )


@pytest.fixture(scope="module")
def sources(request):
    version, *guest = request.param
    return publish("Sources", version, "workstation", "coreclr", *guest)


@pytest.fixture(scope="module")
def jvm(request):
    return Jvm(*request.param, ("-XX:+CrashOnOutOfMemoryError", "-Xms24m", "-Xmx24m"))


def line_with(text):
    (number,) = (number for number, line in enumerate(SOURCE, 1) if text in line)
    return number


def dump_on_crash(executable, folder, command, kind):
    settings = {
        "DOTNET_DbgEnableMiniDump": "1",
        "DOTNET_DbgMiniDumpType": kind,
        "DOTNET_DbgMiniDumpName": str(folder / "dump"),
    }
    no_core = ["sh", "-c", 'ulimit -c 0 && exec "$@"', "sh"]
    with Process(executable, folder, environment=settings, prefix=no_core) as process:
        process.send(command)
        process.child.wait(GUEST_TIMEOUT if process.guest else TIMEOUT)
        return process.as_dump(folder / "dump")


def check_violation(crash):
    assert (crash["exception"], crash["signal"]) == ("System.AccessViolationException", "SIGSEGV")
    assert (crash["fault_address"], crash["lies_in"]) == ("0x12345678000", "unmapped")
    assert (crash["function"], crash["line"]) == ("Program.Poke", line_with("void Poke"))
    assert crash["instruction"].startswith(("mov dword ptr [", "str w"))
    assert crash["registers"].endswith("= 0x12345678000")
    assert crash["stack"][0].startswith("Program.Poke ")


def test_an_access_violation_has_its_address_and_instruction(sources, tmp_path):
    check_violation(row(dump_on_crash(sources, tmp_path, "poke", "2"), "crash"))


def test_an_access_violation_in_a_core_of_the_kernels(sources, tmp_path):
    require_kernel_dumps()
    with Process(sources, tmp_path) as process:
        process.send("poke")
        check_violation(row(process.wait_for_core(), "crash"))


@pytest.mark.slow
def test_native_aot_keeps_the_instruction_of_a_violation_but_not_its_address(tmp_path):
    require_kernel_dumps()
    with Process(publish("Sources", form="stripped"), tmp_path) as process:
        process.send("poke")
        crash = row(process.wait_for_core(), "crash")
    assert crash["message"].startswith("Access Violation") and crash["fault_address"] is None
    assert crash["instruction"].startswith("mov dword ptr [")
    assert crash["stack"][0].startswith("Program.Poke ")


def test_a_triage_dump_has_the_chain_and_its_stacks(sources, tmp_path):
    dump = dump_on_crash(sources, tmp_path, "pay", TRIAGE)
    chain = rows(dump, "crash")
    assert column("exception", chain) == ["PaymentException", "System.FormatException"]
    assert column("line", chain) == [
        line_with("throw new PaymentException"),
        line_with("throw new FormatException"),
    ]
    assert column("stack", rows(dump, f"pe {chain[0]['address']}")) == column("stack", chain)
    assert "Program.Refuse < Program.Pay" in row(dump, "source crash-signature")["signature"]
    check_first(dump, "crash", "PaymentException")


@pytest.mark.slow
def test_the_jvms_exhaustion_is_told_by_kind_and_site(jvm, tmp_path_factory):
    require_kernel_dumps()
    crashes, signatures, blamed = {}, {}, {}
    for command in ("upload", "cache", "overflow"):
        with JavaProcess(jvm, tmp_path_factory.mktemp(command), "Faults") as process:
            process.send(command)
            dump = process.wait_for_core()
        crashes[command] = row(dump, "crash")
        blamed[command] = check_first(dump, "out_of_memory", f"Faults.{command}")["holder"]
        signatures[command] = row(dump, "source crash-signature")["signature"]
        dump.core.unlink()
    start = "out of memory java.lang.OutOfMemoryError"
    assert signatures["upload"].startswith(
        f"{start} (Java heap space): Faults.upload < Faults.main"
    )
    assert signatures["cache"].startswith(f"{start} (Java heap space): Faults.cache < Faults.main")
    assert signatures["overflow"].startswith(
        f"{start} (Requested array size exceeds VM limit): Faults.overflow < "
    )
    assert blamed == {"upload": None, "cache": "Faults.KEPT", "overflow": None}
    # An array has a header of 16 bytes.
    assert crashes["upload"]["requested"] == 900_000_016
    assert "byte[]" in crashes["upload"]["detail"]
    assert crashes["cache"]["requested"] == 80_016
    assert crashes["overflow"]["requested"] is None
