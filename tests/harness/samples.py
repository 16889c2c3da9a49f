"""One dump of the test program for each runtime."""

from .java import JavaProcess, Jvm
from .programs import Process, Variant, publish

SAMPLES = {
    "nativeaot": Variant(10, "workstation"),
    "stripped": Variant(9, "server", "stripped"),
    "coreclr": Variant(10, "workstation", "coreclr"),
    "hotspot": Jvm(21, "G1"),
}
WINDOWS_SAMPLES = {
    "windows_aot": Variant(10, "workstation", "windows_aot"),
    "windows_coreclr": Variant(10, "workstation", "windows_coreclr"),
}


def sample_dump(name, folder, dumper="snapshot"):
    program = {**SAMPLES, **WINDOWS_SAMPLES}[name]
    is_java = program.runtime == "hotspot"
    with JavaProcess(program, folder) if is_java else Process(
        publish("App", *program), folder
    ) as process:
        return process.dump(dumper)
