"""What coredig makes of a container's cgroup, and of its lack of privilege."""

import contextlib
import os
import subprocess

import pytest

from ..harness import cgroup
from ..harness.programs import COREDIG, TIMEOUT, Process, Unavailable, compile_native
from ..harness.tools import Result

MEBIBYTE = 1 << 20
LIMIT = 100 * MEBIBYTE


@pytest.fixture(scope="module")
def occupy(shared_folder):
    if os.geteuid() != 0:
        raise Unavailable("a container's mounts need root")
    return compile_native("occupy.c", shared_folder() / "occupy", "gcc")


def run_in(prefix, process, command, **options):
    words = [*prefix, COREDIG, "--json", "-p", process.pid, "-e", command]
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, timeout=TIMEOUT, **options
    )
    return Result(done.returncode, done.stdout, done.stderr)


def watch(prefix, process, condition):
    command = f"snapshot {process.folder}/core --duration 0.3 --when '{condition}'"
    return run_in(prefix, process, command)


@pytest.mark.parametrize("namespace", [[], ["unshare", "--cgroup"]], ids=["shared", "private"])
@pytest.mark.parametrize("limited", ["container", "pod"])
def test_a_sidecar_watches_the_group_of_the_process(occupy, tmp_path, limited, namespace):
    with contextlib.ExitStack() as stack:
        pod = stack.enter_context(cgroup.limited_to(LIMIT if limited == "pod" else None))
        if limited == "pod" and not pod.is_first_version:
            pytest.skip("cgroup v2 hides a parent's limit from a container")
        app = stack.enter_context(cgroup.limited_to(LIMIT if limited != "pod" else None, pod))
        sidecar = stack.enter_context(cgroup.limited_to(10 * LIMIT)).container + namespace
        process = stack.enter_context(
            Process(occupy, tmp_path, "90", prefix=app.container + namespace)
        )
        for condition in ("cgroup > 85%", "cgroup > 50MiB", "rss > 85%"):
            (taken,) = watch(sidecar, process, condition).rows("snapshot")
            assert 90 * MEBIBYTE <= taken["reading"] < 95 * MEBIBYTE
            assert taken["buffered"] == 0
        result = watch(sidecar, process, "cgroup > 97%")
        assert (result.status, result.rows()) == (0, [])


def test_a_group_that_is_out_of_view_is_refused(occupy, tmp_path):
    with cgroup.limited_to(LIMIT) as app, cgroup.limited_to(10 * LIMIT) as sidecar:
        # The process has the sidecar's mounts, and is then moved to a group of its own.
        with Process(occupy, tmp_path, "1", prefix=sidecar.container) as process:
            (app.folder / "cgroup.procs").write_text(str(process.pid))
            for condition in ("cgroup > 85%", "cgroup > 50MiB", "rss > 85%"):
                result = watch(sidecar.container, process, condition)
                assert result.status == 1 and f"{app.folder.name}, is not under" in result.err
            assert watch(sidecar.container, process, "rss > 1MiB").rows("snapshot")


def test_reclaimable_slab_is_not_counted_as_used(occupy, tmp_path):
    with cgroup.limited_to(LIMIT) as app:
        with Process(occupy, tmp_path, "20", "120000", prefix=app.prefix) as process:
            usage = "memory.usage_in_bytes" if app.is_first_version else "memory.current"
            if int((app.folder / usage).read_text()) < 0.6 * LIMIT:
                raise Unavailable(f"the kernel does not charge for names missing in {tmp_path}")
            (taken,) = watch([], process, "cgroup > 10%").rows("snapshot")
    assert 20 * MEBIBYTE <= taken["reading"] < 25 * MEBIBYTE


def test_the_rings_of_many_processors_fit_without_the_right_to_lock_memory(occupy, tmp_path):
    library = compile_native("processors.c", tmp_path / "processors.so", "gcc", "-shared", "-fPIC")
    prefix = [
        *("prlimit", f"--memlock={4 * MEBIBYTE}"),
        *("setpriv", "--bounding-set", "-ipc_lock", "--inh-caps", "-ipc_lock"),
        *("env", f"LD_PRELOAD={library}", "ASAN_OPTIONS=exitcode=99:verify_asan_link_order=0"),
    ]
    first_processor = ["taskset", "--cpu-list", "0"]
    with Process(
        "sh", tmp_path, "-c", "echo {}; while :; do :; done", prefix=first_processor
    ) as process:
        result = run_in(prefix, process, "profile cpu --duration 1 --frequency 19")
    assert result.status == 0, result.err
    assert result.rows("profile.summary")[0]["samples"] > 0


@pytest.mark.parametrize("command", ["profile cpu", "break main"])
def test_the_advice_where_a_distribution_forbids_perf(occupy, tmp_path, command):
    """Only coredig sees the higher level, and a filter gives the errno that it would."""
    forbidder = compile_native("without_perf.c", tmp_path / "forbid", "gcc", "-DREFUSAL=EACCES")
    (tmp_path / "level").write_text("3\n")
    script = 'mount --bind "$0" /proc/sys/kernel/perf_event_paranoid && exec "$@"'
    prefix = ["unshare", "--mount", "sh", "-c", script, tmp_path / "level", forbidder]
    with Process(occupy, tmp_path, "1") as process:
        result = run_in(prefix, process, command)
    assert result.status == 1 and "perf_event_paranoid" in result.err
    assert "CAP_SYS_ADMIN" in result.err and "PERFMON" not in result.err
