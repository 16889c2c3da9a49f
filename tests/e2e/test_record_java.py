"""`record` on JVMs, which goes through their attach sockets."""

import os
import re
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from ..harness import jfr
from ..harness.live import status, wait_until
from ..harness.programs import Process, jdk
from ..harness.tools import coredig, failure, rows

pytestmark = pytest.mark.slow
exhaustive = pytest.mark.exhaustive
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


def record(pid, words):
    (shown,) = coredig("-p", pid, "--json", "-e", f"record {words}").rows("record")
    return shown


def refusal(pid, words):
    return failure("-p", pid, "-e", f"record {words}", status=(1, 2))


def socket_of(process):
    return Path(f"/tmp/.java_pid{process.pid}")


def own_pid(pid):
    return re.search(r"^NSpid:.*\s(\d+)$", Path(f"/proc/{pid}/status").read_text(), re.M)[1]


def check_unharmed(process):
    """A SIGQUIT that asked for nothing would have had it print its threads."""
    process.ask("nothing")
    assert not process.chatter


def check_round(process, pid, folder):
    settings = jfr.write_settings(process.version, folder / "my own.jfc", {"CPULoad#period": "7 s"})
    temporary = Path(f"/proc/{pid}/root/tmp")
    folders = set(temporary.glob(".coredig-*"))
    record(pid, f'start --settings "{settings}" --max-age 10m --max-size 100000000')
    process.ask("order")
    shown = record(pid, "status")
    assert (shown["max_age_seconds"], shown["max_size"]) == (600, 100_000_000)
    assert shown["settings"] == str(settings)
    path = folder / "dump.jfr"
    assert record(pid, f"dump {path}")["size"] == path.stat().st_size
    assert path.stat().st_mode & 0o077 == 0
    assert jfr.summary(process.version, path)["shop.Order"] == 15
    assert "7 s" in {each["value"] for each in rows(path, "events ActiveSetting")}
    active = rows(path, "events ActiveRecording")[0]
    assert (active["maxSize"], active["maxAge_us"]) == (100_000_000, 600e6)
    assert record(pid, "stop")["state"] == "stopped"
    assert "no recording" in refusal(pid, "stop")
    assert set(temporary.glob(".coredig-*")) <= folders
    assert not (temporary / f".attach_pid{own_pid(pid)}").exists()


@pytest.mark.parametrize(
    "version", [21, *(pytest.param(each, marks=exhaustive) for each in (8, 11, 17, 25))]
)
def test_start_status_dump_and_stop(tmp_path, version):
    with jfr.Recorded(version, tmp_path) as process:
        assert "no recording" in refusal(process.pid, "status")
        assert "nonsense" in refusal(process.pid, "start --settings nonsense")
        assert "jdk.Nonsense" in refusal(process.pid, "start --settings jdk.Nonsense#enabled=true")
        assert "filename" in refusal(process.pid, "start --settings filename=elsewhere")
        check_round(process, process.pid, tmp_path)
        check_unharmed(process)
        process.finish()


@exhaustive
def test_the_programs_own_recording_is_left_alone(tmp_path):
    with jfr.Recorded(17, tmp_path, "-XX:StartFlightRecording=name=own") as process:
        assert "no recording" in refusal(process.pid, "stop")
        record(process.pid, "start --settings profile,jdk.ClassLoad#enabled=true")
        assert "already" in refusal(process.pid, "start")
        record(process.pid, "stop")
        listed = process.jcmd("JFR.check")
        assert "name=own" in listed and "coredig" not in listed
        process.finish()


def test_a_jvm_that_would_die_of_sigquit_gets_none(tmp_path):
    with jfr.Recorded(21, tmp_path, "-Xrs") as process:
        wait_until(socket_of(process).exists, "the socket, which -Xrs opens at the start")
        socket_of(process).unlink()
        assert "-Xrs" in refusal(process.pid, "start")
        check_unharmed(process)


def test_a_jvm_that_takes_no_commands_gets_no_signal(tmp_path):
    with jfr.Recorded(21, tmp_path, "-XX:+DisableAttachMechanism") as process:
        # Such a JVM would keep the socket of an earlier process of its id.
        socket_of(process).unlink(missing_ok=True)
        assert "DisableAttachMechanism" in refusal(process.pid, "start")
        with socket.socket(socket.AF_UNIX) as stale:
            stale.bind(str(socket_of(process)))
        assert "DisableAttachMechanism" in refusal(process.pid, "start")
        socket_of(process).unlink()
        check_unharmed(process)


def test_a_stopped_jvm_is_refused_and_a_foreign_socket_is_not_trusted(tmp_path):
    with jfr.Recorded(21, tmp_path) as process, socket.socket(socket.AF_UNIX) as other:
        os.kill(process.pid, signal.SIGSTOP)
        wait_until(lambda: status(process.pid, "State")[0] == "T", "the JVM to stop")
        assert "is stopped" in refusal(process.pid, "start")
        os.kill(process.pid, signal.SIGCONT)
        other.bind(str(socket_of(process)))
        try:
            assert "nothing listens" in refusal(process.pid, "start")
            other.listen()
            assert "another process listens" in refusal(process.pid, "start")
            assert other.accept()[0].recv(1) == b""
            if os.geteuid() == 0:
                os.chown(socket_of(process), 65534, 65534)
                assert "user owns" in refusal(process.pid, "start")
        finally:
            socket_of(process).unlink()
        check_unharmed(process)


@exhaustive
def test_a_jvm_inside_another_program_gets_no_signal(tmp_path):
    home = next(jdk(21).parent.glob("**/lib/server/libjvm.so")).resolve().parents[2]
    source = """
        #include <jni.h>
        #include <signal.h>
        #include <unistd.h>
        int main(void) {
            JavaVM *vm;
            void *env;
            JavaVMInitArgs arguments = {JNI_VERSION_1_8, 1, &(JavaVMOption){"-Xmx32m"}};
            if (JNI_CreateJavaVM(&vm, &env, &arguments))
                return 1;
            signal(SIGQUIT, _exit);
            do
                dprintf(1, "{}\\n");
            while (getchar() != EOF);
        }
    """
    build = [
        "cc",
        "-xc",
        "-",
        "-o",
        tmp_path / "host",
        f"-I{home}/include",
        f"-I{home}/include/linux",
    ]
    build += [f"-L{home}/lib/server", f"-Wl,-rpath,{home}/lib/server", "-ljvm"]
    subprocess.run(build, input=source, text=True, check=True)
    with Process(tmp_path / "host", tmp_path) as process:
        assert "inside a program" in refusal(process.pid, "start")
        process.ask("")


@exhaustive
def test_a_jvm_without_the_module_of_jfr(tmp_path):
    image, source = tmp_path / "image", tmp_path / "Idle.java"
    source.write_text(
        "class Idle { public static void main(String[] words) throws Exception {"
        ' do System.out.println("{}"); while (System.in.read() >= 0); } }'
    )
    subprocess.run([jdk(21) / "javac", source], check=True)
    subprocess.run([jdk(21) / "jlink", "--add-modules=java.base", "--output", image], check=True)
    with Process(image / "bin/java", tmp_path, "-Xmx32m", "-cp", tmp_path, "Idle") as process:
        assert "--add-modules" in refusal(process.pid, "start")
        assert process.ask("") == {}
        socket_of(process).unlink()


@exhaustive
def test_a_jvm_that_is_starting_gets_no_signal(tmp_path):
    """It waits, with no handler yet, for as long as the file is there."""
    pause = tmp_path / "pause"
    options = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup"]
    command = [jdk(17) / "java", *options, f"-XX:PauseAtStartupFile={pause}", "-version"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as child:
        wait_until(pause.exists, "the JVM to pause")
        socket_of(child).unlink(missing_ok=True)  # An earlier JVM of its id may have left one.
        try:
            assert "would die" in refusal(child.pid, "start")
        finally:
            pause.unlink()
    assert child.returncode == 0


@exhaustive
def test_a_jvm_that_does_not_answer_is_given_up_on(tmp_path):
    """Its one listener waits for the rest of another client's request."""
    with jfr.Recorded(21, tmp_path) as process, socket.socket(socket.AF_UNIX) as other:
        record(process.pid, "start")
        other.connect(str(socket_of(process)))
        assert "did not answer" in refusal(process.pid, "status")
        other.close()
        record(process.pid, "stop")
        process.finish()


@exhaustive
@pytest.mark.parametrize("is_other_user", [False, True])
def test_in_namespaces_of_its_own(tmp_path, is_other_user):
    """Its /tmp is its own, so the classes are copied there."""
    if is_other_user and os.geteuid() != 0:
        pytest.skip("only root can be another user")
    script = f'cd "{jfr.compiled().name}" && mount -t tmpfs none /tmp && mkdir "$PWD" && '
    script += 'cp ./*.class "$PWD" && cd /tmp && exec "$0" "$@"'
    prefix = [
        *(NOBODY if is_other_user else []),
        "unshare",
        "-rmpf",
        "--mount-proc",
        "--kill-child",
    ]
    if subprocess.run([*prefix, jdk(17) / "java", "-version"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces, or run the JDK")
    with jfr.Recorded(17, tmp_path, prefix=[*prefix, "sh", "-c", script]) as process:
        pid = int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())
        assert own_pid(pid) == "1"
        check_round(process, pid, tmp_path)
        check_unharmed(process)
