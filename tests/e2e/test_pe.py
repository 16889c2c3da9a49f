"""PE images: unwinding from any instruction, names from exports, and finding images and PDBs."""

import http.server
import os
import shutil
import signal
import struct
import subprocess
import threading
from contextlib import contextmanager

import pytest

from ..harness import steps
from ..harness.programs import COREDIG, TIMEOUT, Process
from ..harness.tools import column, coredig, failure, row, rows

pytestmark = pytest.mark.slow

# The functions of windows_frames.s, with how many instructions run in each, in that order.
COURSE = [
    ("pushes", 9),
    ("leaf", 2),
    ("saves", 9),
    ("framed", 10),
    ("pieces", 11),
    ("listed", 6),
    (None, 6),
    ("interrupted", 4),
]
PLANTED = {"rbx": 0x1111, "rsi": 0x2222, "r12": 0x3333}


@pytest.fixture(scope="module")
def program(shared_folder):
    return steps.build(shared_folder())


@pytest.fixture(scope="module")
def other_build(shared_folder):
    return steps.build(shared_folder(), "/export:start", "/timestamp:1")


@pytest.fixture(scope="module")
def dumps(program, shared_folder):
    """Neither has the program's files beside it."""
    with Process(program, shared_folder()) as process:
        made = {kind: process.dump(kind, kind) for kind in ("full", "mini")}
    (made["full"].core.parent / "Steps.pdb").unlink()
    return made


def stacks(dump, *options):
    found = {}
    for frame in rows(dump, "stack --all", *options):
        found.setdefault(frame["thread"], []).append(frame)
    return found


def position_of(function, frames):
    return column("function", frames).index(function)


def test_a_stack_goes_on_from_any_instruction(dumps):
    dump = dumps["full"]
    found = stacks(dump)
    names = [name for name, count in COURSE for _ in range(count)]
    assert len(names) == len(dump.report["places"])
    for name, (thread, address) in zip(names, dump.report["places"]):
        frames = found[thread][position_of("KiUserExceptionDispatcher", found[thread]) + 1 :]
        # Without the PDB, a function that is not exported must not take its neighbour's name.
        assert (frames[0]["function"], int(frames[0]["address"], 16)) == (name, address)
        callers = column("function", frames[1:])
        outer = ["traced", None, "BaseThreadInitThunk", "RtlUserThreadStart"]
        assert callers == outer or (name is None and callers == [None, *outer])


def test_saved_registers_come_back_from_any_instruction(dumps):
    dump = dumps["full"]
    found = stacks(dump)
    places = dump.report["places"]
    script = "; ".join(
        f"thread {thread}; frame {position_of('traced', found[thread])}; registers"
        for thread, _ in places
    )
    shown = coredig(dump, "--json", "-e", script).rows("registers")
    for name, value in PLANTED.items():
        assert [each["number"] for each in shown if each["name"] == name] == [value] * len(places)


def module_of(dump, *options, symbol_path=None):
    environment = {**os.environ, "_NT_SYMBOL_PATH": symbol_path or "", "no_proxy": "*"}
    environment["XDG_CACHE_HOME"] = str(dump.core.parent / "caches")
    (module,) = coredig(dump, "--json", "-e", "modules Steps", *options, env=environment).rows()
    return module


def copy(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copy(source, path)


@pytest.mark.parametrize(
    "place", ["{name}", "{name}/{key}/{name}", "St/{name}/{key}/{name}"], ids=["flat", "one", "two"]
)
@pytest.mark.parametrize("spell", [str, str.swapcase])
def test_files_in_a_folder_or_a_store(dumps, program, tmp_path, place, spell):
    image, pdb = (
        copy(file, tmp_path / spell(place.format(name=file.name, key=key)))
        for file, key in zip((program, program.with_suffix(".pdb")), steps.store_keys(program))
    )
    for found in (
        module_of(dumps["mini"], "--debug-dir", tmp_path),
        module_of(dumps["mini"], symbol_path=f"/nowhere;{tmp_path}"),
        module_of(dumps["mini"], symbol_path=f"SRV*{tmp_path}"),
    ):
        assert (found["binary"], found["debug_file"]) == (str(image), str(pdb))


def test_the_executable_or_its_pdb_may_be_named(dumps, program):
    pdb = program.with_suffix(".pdb")
    for given in (program, pdb):
        found = module_of(dumps["mini"], given)
        assert (found["binary"], found["debug_file"]) == (str(program), str(pdb))
    assert module_of(dumps["mini"], "--sysroot", "/")["binary"] == str(program)


def test_files_of_another_build_are_not_used(dumps, program, other_build):
    image_key, pdb_key = steps.store_keys(program)
    found = module_of(dumps["mini"], "--debug-dir", other_build.parent)
    assert (found["binary"], found["debug_file"]) == (None, None)
    assert image_key in found["problem"]
    assert f"{other_build} is from another build" in found["problem"]
    command = ("-e", "print steps_left", "--debug-dir", other_build.parent)
    message = coredig(dumps["full"], *command, status=1).err
    assert pdb_key in message and "Steps.pdb is from another build" in message
    for given in (other_build, other_build.with_suffix(".pdb")):
        assert "not the build" in coredig(dumps["full"], given, "-e", "info", status=(1, 2)).err


def test_a_small_dump_gets_constants_from_the_file_as_they_were_loaded(dumps, program, tmp_path):
    """The copy asks to be loaded 64 KiB lower, and its pointers say so."""
    dump = dumps["mini"]
    data = program.read_bytes()
    base, pointer = int(module_of(dump)["address"], 16), dump.report["greeting"]
    for value in (base, pointer):
        assert struct.pack("<Q", value) in data
        data = data.replace(struct.pack("<Q", value), struct.pack("<Q", value - 0x10000), 1)
    (tmp_path / program.name).write_bytes(data)
    shown = row(dump, "print poi(&greeting_pointer) + 0", "--debug-dir", tmp_path)
    assert int(shown["value"], 0) == pointer
    assert "Steps.exe" in failure(dump, "-e", f"print *(char *){pointer:#x}")


@contextmanager
def serving(answer):
    """Yields the URL of a server that calls `answer` for each request, and the paths asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            answer(self)

        def send(self, body, length=None):
            self.send_response(200)
            self.send_header("Content-Length", str(length or len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/symbols", asked
        finally:
            server.shutdown()


def files_in(folder):
    return sorted(str(each.relative_to(folder)) for each in folder.rglob("*") if each.is_file())


@pytest.mark.parametrize(
    "form", ["srv*{cache}*{url}", "cache*{cache};srv*{url}/", "srv*C:\\s*{url}"]
)
def test_a_symbol_server(dumps, program, tmp_path, form):
    image_key, pdb_key = steps.store_keys(program)
    stored = [f"Steps.exe/{image_key}/Steps.exe", f"Steps.pdb/{pdb_key}/Steps.pdb"]
    cache = tmp_path if "cache" in form else dumps["mini"].core.parent / "caches/coredig/symbols"

    def answer(request):
        if "Steps" not in request.path:
            return request.send_error(404)
        if request.path.startswith("/moved/"):
            return request.send((program.parent / request.path.rpartition("/")[2]).read_bytes())
        request.send_response(302)
        request.send_header("Location", f"/moved{request.path}")
        request.end_headers()

    with serving(answer) as (url, asked):
        for _ in range(2):
            found = module_of(dumps["mini"], symbol_path=form.format(cache=cache, url=url))
            assert [found["binary"], found["debug_file"]] == [f"{cache}/{each}" for each in stored]
    asked = [path for path in asked if "Steps" in path]
    assert asked == [f"{first}/symbols/{each}" for each in stored for first in ("", "/moved")]
    assert files_in(cache) == stored


@pytest.mark.parametrize("fault", ["missing", "cut off", "another build", "a page"])
def test_a_bad_answer_leaves_nothing_in_the_cache(dumps, program, other_build, tmp_path, fault):
    right = program.with_suffix(".pdb").read_bytes()
    answer = {
        "missing": lambda request: request.send_error(404),
        "cut off": lambda request: request.send(right[:-100], len(right)),
        "another build": lambda request: request.send(other_build.with_suffix(".pdb").read_bytes()),
        "a page": lambda request: request.send(b"<html>Please sign in</html>"),
    }[fault]
    with serving(answer) as (url, asked):
        found = module_of(dumps["full"], symbol_path=f"srv*{tmp_path}*{url}")
    assert len(asked) == 1 and found["debug_file"] is None and files_in(tmp_path) == []


def test_a_download_can_be_interrupted(dumps, tmp_path):
    has_begun, may_end = threading.Event(), threading.Event()

    def answer(request):
        request.send(b"x" * 1000, 1 << 20)
        has_begun.set()
        may_end.wait(TIMEOUT)

    with serving(answer) as (url, _):
        environment = {**os.environ, "_NT_SYMBOL_PATH": f"srv*{tmp_path}*{url}", "no_proxy": "*"}
        command = [COREDIG, dumps["full"].core, "-e", "print steps_left"]
        with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE) as child:
            assert has_begun.wait(TIMEOUT)
            child.send_signal(signal.SIGINT)
            # This is sooner than a stalled download is given up.
            child.communicate(timeout=25)
        may_end.set()
    assert child.returncode in (130, -signal.SIGINT) and files_in(tmp_path) == []
