"""Microsoft's own Native AOT compiler, as a program that Microsoft's compiler and linker made."""

from . import windows
from .cache import ask_script
from .programs import Process


def dump_compiler(folder):
    compiler = ask_script("windows-kit", "compiler") / "ilc.exe"
    (folder / "input.dll").touch()
    arguments = ["--waitfordebugger", windows.windows_path(folder / "input.dll")]
    with Process(compiler, folder, *arguments, reports=False) as process:
        assert "debugger" in process.child.stdout.readline()
        process.report["pid"] = compiler.name
        return process.dump("full")
