"""Starts the program that crashes and hangs, on any runtime."""

import pytest

from .java import JavaProcess, Jvm
from .programs import Process, Variant, compile_native, publish

QUICK = Variant(10, "workstation", "coreclr")
DOTNET = [
    Variant(8, "server"),
    Variant(10, "workstation"),
    Variant(10, "workstation", "stripped"),
    Variant(8, "workstation", "coreclr"),
    Variant(9, "server", "coreclr"),
    QUICK,
    Variant(11, "workstation"),
    Variant(11, "workstation", "stripped"),
    Variant(11, "server", "coreclr"),
]
OLDER = [Variant(6, "workstation", "coreclr"), Variant(7, "server", "coreclr")]
ONLY_IN_FULL = [
    *OLDER,
    Variant(9, "server", "coreclr"),
    Variant(10, "workstation", "stripped"),
    Variant(11, "workstation"),
]
GUESTS = [Variant(10, "workstation", "aot", "arm64")]
JAVA = [Jvm(17, "G1"), Jvm(21, "Parallel"), Jvm(25, "Serial")]
WINDOWS = [Variant(10, "workstation", form) for form in ("windows_aot", "windows_stripped")]
MUSL = [Variant(10, "workstation", form) for form in ("musl_coreclr", "musl_aot")]


def marks_of(program):
    is_rare = program.features & {"windows", "guest"} or program in (*ONLY_IN_FULL, *MUSL[1:])
    return pytest.mark.exhaustive if is_rare else pytest.mark.slow


def over(*programs):
    """Runs a test for each, as its `program`."""
    return pytest.mark.parametrize(
        "program",
        [
            pytest.param(
                each,
                id="-".join(str(part) for part in each if part),
                marks=[] if each == QUICK else marks_of(each),
            )
            for each in programs
        ],
    )


def start(program, folder, prefix=(), **environment):
    if "windows" in program.features:
        # It must load some library, though these tests call none of its functions.
        return Process(publish("Trouble", *program), folder, "libc.dll", environment=environment)
    compiler = "musl-gcc" if "musl" in program.features else "gcc"
    codec = compile_native(
        "codec.c", folder / "libcodec.so", compiler, "-shared", "-fPIC", processor=program.processor
    )
    if program.runtime == "hotspot":
        return JavaProcess(program, folder, "Trouble", codec, prefix=prefix)
    return Process(
        publish("Trouble", *program), folder, codec, environment=environment, prefix=prefix
    )
