"""`record` on .NET, where a detached coredig keeps the events of EventPipe."""

import os
import signal
import stat
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from ..harness import nettrace
from ..harness.live import is_free, wait_until
from ..harness.programs import COREDIG, TIMEOUT, Process, Unavailable, publish
from ..harness.tools import by, column, coredig, failure, row, rows

MIB = 1 << 20
PARTIAL = 3
FOR_GC, TO_PREPARE_GC = 1, 6
slow, exhaustive = pytest.mark.slow, pytest.mark.exhaustive


class Recorder:
    """Each command is a coredig of its own, with a TMPDIR that is the test's."""

    def __init__(self, pid, folder):
        self.pid, self.folder = pid, folder
        self.options = {"env": {**os.environ, "TMPDIR": str(folder)}, "cwd": folder}

    def __call__(self, words, status=0):
        arguments = ("-p", self.pid, "--json", "-e", f"record {words}")
        return coredig(*arguments, status=status, **self.options)

    def ask(self, words):
        (only,) = self(words).rows()
        return only

    def refusal(self, words):
        return failure("-p", self.pid, "-e", f"record {words}", status=(1, 2), **self.options)

    def dump(self, name):
        self(f"dump {name}")
        return self.folder / name

    def sockets(self):
        return [each for each in self.folder.glob("coredig-*/record-*") if each.is_socket()]

    def keepers(self):
        """These are the detached coredig and its guard."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                is_ours = f"TMPDIR={self.folder}\0".encode() in (process / "environ").read_bytes()
                if is_ours and (process / "exe").samefile(COREDIG):
                    found.append(int(process.name))
            except OSError:
                continue
        return found

    def scratch_files(self):
        """A keeper also has files of /proc open, each for a moment."""
        for pid in self.keepers():
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(FileNotFoundError):
                    if link.is_file() and link.readlink().parent == self.folder.resolve():
                        yield link


@contextmanager
def recorded(folder, form="coreclr"):
    """The detached coredig must end with the process."""
    with Process(publish("Recorded", form=form), folder) as process:
        record = Recorder(process.pid, folder)
        yield process, record
    wait_until(lambda: not record.keepers(), "the detached coredig to end")


def is_streaming(pid):
    return Path("/proc/net/unix").read_text().count(f"/dotnet-diagnostic-{pid}-") > 1


def notes(path):
    return column("number", rows(path, "events Note"))


@slow
def test_from_start_to_stop(tmp_path):
    with recorded(tmp_path) as (process, record):
        assert "record start" in record.refusal("status")
        started = record.ask("start --settings profile,Shop-Orders: --max-age 10m")
        assert (started["max_age_seconds"], started["max_size"]) == (600, 250 * MIB)
        assert "already" in record.refusal("start")
        report = process.ask("work")
        path = record.dump("first.nettrace")
        assert "would be lost" in record.refusal("dump first.nettrace")
        process.ask("note 3")
        sampled = started["seconds"] + 1.01
        wait_until(lambda: record.ask("status")["seconds"] > sampled, "a count of the threads")
        later = record.dump("second.nettrace")
        assert record.ask("status")["lost"] == 0 and record.ask("stop")["state"] == "stopped"
        wait_until(lambda: not record.keepers() and not is_streaming(process.pid), "the end")
        assert is_free(process.pid) and not list(tmp_path.glob("coredig-*/*"))
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert nettrace.compare_with_trace_event(later, {"Shop-Orders/Checked"}) > 20_000
    assert notes(later) == [1, 2, 3] and "Shop-Orders/Note" not in by("event", rows(path, "events"))
    thrown = rows(path, 'exceptions | where type == "Shop.Refused"')
    assert column("function", thrown) == ["Shop.Program.Refuse"] * report["refusals"]
    asleep = coredig(path, "--json", "-e", "profile wall --thread 'Night watch'").rows("profile")
    assert "Shop.Program.Guard" in by("function", asleep)
    assert any(each["thread_count"] for each in rows(later, "counters"))
    command = [nettrace.dotnet_trace(), "report", path, "topN", "-n", "30", "--inclusive"]
    assert "Program.Compute()" in subprocess.check_output(command, text=True, timeout=TIMEOUT)


@slow
def test_only_the_latest_events_are_kept(tmp_path):
    with recorded(tmp_path) as (process, record):
        record("start --settings Shop-Orders: --max-size 1MiB")
        total = process.ask("note 20000")["notes"]
        path = record.dump("size.nettrace")
        kept = notes(path)
        assert kept == list(range(kept[0], total + 1))
        assert 0.8 * MIB < record.ask("status")["size"] <= MIB
        (scratch,) = record.scratch_files()
        assert scratch.stat().st_size <= MIB and scratch.stat().st_nlink == 0
        assert nettrace.trace_event(path)[-1] == {"lost": 0}

        record("stop; record start --settings Shop-Orders: --max-age 1")
        process.ask("note 1000")
        aged = record.ask("status")["seconds"] + 1.5
        wait_until(lambda: record.ask("status")["seconds"] > aged, "the notes to age")
        path = record.dump("age.nettrace")
        assert "Shop-Orders/Note" not in by("event", rows(path, "events"))


def suspensions_for_collections(path):
    """Each has the microseconds since all threads had stopped, and since they were asked to."""
    events = rows(
        path, "events GC/SuspendEEStart; events GC/SuspendEEStop; events GC/RestartEEStart"
    )
    asked, under_way = {}, None
    for each in sorted(events, key=lambda each: (each["time"], "Stop" in each["event"])):
        time = nettrace.as_time(each["time"]).timestamp() * 1e6
        if each["event"] == "GC/SuspendEEStart":
            asked[each["thread"]] = time if each["Reason"] in (FOR_GC, TO_PREPARE_GC) else None
        elif each["event"] == "GC/SuspendEEStop":
            under_way = asked.get(each["thread"]) and (time, asked[each["thread"]])
        elif under_way:
            yield tuple(time - since for since in under_way)


@slow
def test_the_default_settings(tmp_path):
    with recorded(tmp_path) as (process, record):
        record("start")
        idle = record.dump("idle.nettrace")
        report = process.ask("work")
        path = record.dump("busy.nettrace")
    assert not rows(idle, "exceptions") and "--settings profile" in failure(
        idle, "-e", "profile cpu"
    )
    found = by("index", coredig(path, "--json", "-e", "gctrace").rows("gctrace"))
    assert set(range(report["first"], report["last"] + 1)) <= set(found)
    # The runtime's own total has another clock, which a busy machine sets apart from its events.
    least_us, most_us = map(sum, zip(*suspensions_for_collections(path)))
    assert least_us - 100 < sum(column("pause_us", found.values())) < most_us + 100
    locked = by("function", coredig(path, "--json", "-e", "profile lock").rows("profile"))
    assert locked["Shop.Program.Pay"]["self"] >= 1000 * report["hold_ms"] * 0.9


@exhaustive
@pytest.mark.parametrize("ending", ["exit", "kill"])
def test_the_recording_outlasts_its_process(ending, tmp_path):
    with recorded(tmp_path) as (process, record):
        path = Path(record.ask("start --settings Shop-Orders:")["file_at_end"])
        process.ask("note 5")
        if ending == "exit":
            process.send("exit")
            assert process.child.wait(TIMEOUT) == 0
        else:
            # A dump waits until the runtime has sent the notes.
            record.dump("earlier.nettrace")
    result = coredig(path, "--json", "-e", "events Note", status=PARTIAL)
    assert ("cut off" if ending == "kill" else "lacks the rundown") in result.err
    coredig(path, "-e", "events", status=PARTIAL if ending == "kill" else 0)
    assert column("number", result.rows("events")) == [1, 2, 3, 4, 5]
    assert stat.S_IMODE(path.stat().st_mode) == 0o600 and not record.sockets()


@exhaustive
def test_the_recording_outlasts_its_keeper(tmp_path):
    with recorded(tmp_path) as (process, record):
        path = Path(record.ask("start --settings Shop-Orders:")["file_at_end"])
        process.ask("note 5")
        for pid in record.keepers():
            os.kill(pid, signal.SIGTERM)
        wait_until(path.exists, "the file")
    assert len(coredig(path, "--json", "-e", "events Note", status=(0, 3)).rows("events")) == 5


@slow
def test_a_recording_that_cannot_be_saved_is_kept_and_told_of(tmp_path):
    with recorded(tmp_path) as (process, record):
        started = record("start --settings Shop-Orders: --max-size 1000000GiB")
        assert "smaller --max-size" in started.err
        path = Path(started.rows("record")[0]["file_at_end"])
        path.mkdir()
        process.ask("note 5")
        process.send("exit")
        assert process.child.wait(TIMEOUT) == 0
        note = path.with_suffix(".failed")
        wait_until(note.exists, "the note")
        (tmp_path / "next").mkdir()
        with Process(process.executable, tmp_path / "next") as successor:
            told = Recorder(successor.pid, tmp_path)("status", status=1).err
        assert note.read_text() in told and f"{path}: Is a directory" in told
        path.rmdir()
    assert not note.exists()
    saved = coredig(path, "--json", "-e", "events Note", status=PARTIAL)
    assert column("number", saved.rows("events")) == [1, 2, 3, 4, 5]


def test_what_is_refused(tmp_path):
    with recorded(tmp_path) as (process, record):
        for words, cause in {
            "start --settings profil": "not `profil`",
            "start --settings Shop:xyz": "keywords in hex",
            "start --max-size 100": "at least 1MiB",
            "dump": "needs the name",
            "dump a.nettrace": "record start",
            "stop --max-age 1": "takes no --max-age",
            "pause": "not `pause`",
        }.items():
            assert cause in record.refusal(words)
        assert not record.sockets() and not is_streaming(process.pid)
        assert not (tmp_path / "a.nettrace").exists()
        example = coredig("-e", "help record").out.partition("Example: record ")[2].strip()
        assert column("state", record(example).rows()) == ["recording", "recording", "stopped"]


def test_native_aot_without_event_pipe(tmp_path):
    with Process(publish("App"), tmp_path) as process:
        assert "EventSourceSupport=true" in Recorder(process.pid, tmp_path).refusal("start")


@exhaustive
@pytest.mark.parametrize("form", ["aot", "stripped"])
def test_native_aot_gives_what_it_has(form, tmp_path):
    with recorded(tmp_path, form) as (process, record):
        record("start --settings profile,survivors,Shop-Orders:")
        report = process.ask("work")
        path = record.dump("aot.nettrace")
    assert nettrace.compare_with_trace_event(path) > 1000
    last = by("index", coredig(path, "--json", "-e", "gctrace").rows("gctrace"))[report["last"]]
    assert last["after"] == sum(report["after"]) and row(path, "events Placed")["small"] == 200
    assert sum(column("count", rows(path, "exceptions"))) == report["refusals"]
    wall = by("function", coredig(path, "--json", "-e", "profile wall").rows("profile"))
    assert wall["Shop.Program.Compute"]["total"] > 0 and wall["[sleep]"]["total"] > 0
    for kind in ("cpu", "alloc --live"):
        assert "Native AOT" in failure(path, "-e", f"profile {kind}")


@exhaustive
def test_a_runtime_that_does_not_answer(tmp_path):
    with recorded(tmp_path) as (process, record):
        record("start --settings Shop-Orders:")
        process.ask("note 5")
        record.dump("first.nettrace")
        os.kill(process.pid, signal.SIGSTOP)
        assert "does not answer" in record("dump stopped.nettrace", status=PARTIAL).err
        record("stop")
        assert "does not answer" in record.refusal("start")
        os.kill(process.pid, signal.SIGCONT)
        wait_until(lambda: process.ask("note 1") and not is_streaming(process.pid), "the end")
    kept = coredig(tmp_path / "stopped.nettrace", "--json", "-e", "events Note", status=PARTIAL)
    assert column("number", kept.rows("events")) == [1, 2, 3, 4, 5] and "rundown" in kept.err


@exhaustive
def test_lost_events_and_a_keeper_that_is_killed(tmp_path):
    with recorded(tmp_path) as (process, record):
        record("start --settings Shop-Orders:")
        keepers = record.keepers()
        for pid in keepers:
            os.kill(pid, signal.SIGSTOP)
        total = process.ask("note 400000")["notes"]
        for pid in keepers:
            os.kill(pid, signal.SIGCONT)
        record("dump lossy.nettrace", status=(0, PARTIAL))
        wait_until(lambda: process.ask("note 1") and record.ask("status")["lost"], "a loss")
        lost = record.ask("status")["lost"]
        assert f"{lost} events were lost" in record("dump later.nettrace", status=PARTIAL).err
        result = coredig(tmp_path / "later.nettrace", "--json", "-e", "events", status=PARTIAL)
        kept = by("event", result.rows("events"))["Shop-Orders/Note"]["count"]
        assert (
            f"dropped {lost} " in result.err and total < kept + lost <= process.report["notes"] + 2
        )
        for pid in keepers:
            os.kill(pid, signal.SIGKILL)
        wait_until(lambda: process.ask("note 1") and not is_streaming(process.pid), "the end")
        assert record.ask("start")["state"] == "recording"


@exhaustive
@pytest.mark.parametrize("apart", ["namespaces", "user"])
def test_a_process_that_is_apart(apart, tmp_path):
    executable = publish("Recorded", form="coreclr")
    # The program's folder is moved to where any user can read it, and /tmp is its own.
    script = f'mount --bind "{executable.parent}" /mnt && mount -t tmpfs none /tmp && cd / && exec'
    if apart == "user":
        prefix = ["unshare", "-mf", "--kill-child"]
        script += " setpriv --reuid 65534 --regid 65534 --clear-groups --pdeathsig KILL"
    else:
        prefix = ["unshare", "-rmpfT", "--monotonic=99999", "--mount-proc", "--kill-child"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode:
        raise Unavailable(f"this user may not run a process apart by {apart}")
    prefix += ["sh", "-c", script + " /mnt/Recorded"]
    with Process(executable, tmp_path, prefix=prefix, environment={"TMPDIR": "/tmp"}) as process:
        own_pid = process.report["pid"]
        pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        record = Recorder(pid, tmp_path)
        record("start --settings Shop-Orders: --max-age 10m")
        process.ask("note 1")
        note = row(record.dump("apart.nettrace"), "events Note")
        record("stop")
    assert (note["thread"], note["thread_name"]) == (own_pid, "Recorded")
