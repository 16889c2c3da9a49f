"""Hangs in ASP.NET Core and Tomcat under load, against what the services were built to do."""

import re
import time

import pytest

from ..harness.diagnosis import check_first, findings
from ..harness.java import Jvm
from ..harness.live import wait_until
from ..harness.programs import Variant
from ..harness.screen import check_every_command_fits
from ..harness.sources import variants
from ..harness.stalls import await_rest, dump_whole_stacks, hangs_of, json_tables, start_stalls
from ..harness.tools import by, column, coredig, failure, row, rows

QUICK = [Variant(10, "workstation", "coreclr"), Jvm(21, "G1")]
PAIRWISE = [Variant(11, "workstation", "stripped"), Variant(8, "workstation"), Jvm(25, "Serial")]
FULL = [
    Variant(10, "workstation"),
    Variant(10, "workstation", "stripped"),
    Variant(11, "workstation"),
    Variant(11, "workstation", "coreclr"),
    Variant(9, "workstation", "coreclr"),
    Variant(9, "workstation", "stripped"),
    Variant(8, "workstation", "coreclr"),
    Variant(8, "workstation", "stripped"),
    Variant(9, "workstation", "windows_aot"),
    Variant(9, "workstation", "windows_stripped"),
    Variant(10, "workstation", "windows_coreclr"),
    Jvm(11, "G1"),
    Jvm(17, "Parallel"),
    Jvm(27, "G1"),
]


def pytest_generate_tests(metafunc):
    variants(metafunc, "variant", QUICK, PAIRWISE, FULL)


@pytest.fixture(scope="module")
def variant(request):
    return request.param


@pytest.fixture(scope="module")
def hung(variant, tmp_path_factory):
    hangs = hangs_of(variant)
    stranger = "unknown" if variant.runtime == "hotspot" else "native"
    with start_stalls(variant, tmp_path_factory.mktemp("hung")) as service:
        service.ask(f"hang {' '.join(hangs)} {stranger}")
        service.ask("await")
        await_rest(service, [name for hang in hangs.values() for name in hang.waits])
        await_rest(service, ["stranger", "sleeper"])
        return dump_whole_stacks(service)


def own(variant, name):
    return f"{'Incidents' if variant.runtime == 'hotspot' else 'Stalls'}.{name}"


def test_each_hang_is_named_with_its_threads_and_its_lock(variant, hung):
    tables = json_tables(hung, "locks")
    awaited = {name: lock for lock in tables["locks"] for name in lock["waiter_names"] or []}
    for hang in hangs_of(variant).values():
        for waiter, wait in hang.waits.items():
            lock = awaited[waiter]
            holders = [lock["thread_name"], *(lock["reader_names"] or [])]
            assert lock["kind"] == wait.kind, waiter
            assert wait.holder in holders if wait.holder else not any(holders), waiter
            assert (lock["deadlock"] is not None) == hang.is_deadlock, waiter
            assert str(hung.report[waiter][0]) in lock["waiters"].split()
            if wait.lock and ("names" in variant.features or wait.kind.startswith("class")):
                assert re.match(rf"{own(variant, wait.lock)}\b", lock["name"]), waiter
    cycles = [sorted(each["thread_names"]) for each in tables["locks.deadlock"]]
    planted = [sorted(hang.waits) for hang in hangs_of(variant).values() if hang.is_deadlock]
    assert sorted(cycles) == sorted(planted)


def test_the_diagnosis_has_each_hang_and_nothing_else(variant, hung):
    check_first(hung, "deadlock", severity="critical")
    serious = [each for each in findings(hung) if each["severity"] != "note"]
    hangs = hangs_of(variant)
    deadlocks = sum(hang.is_deadlock for hang in hangs.values())
    # The semaphore was never released either.
    abandoned = len(hangs["abandoned"].waits) + 1
    assert column("finding", serious) == ["deadlock"] * deadlocks + ["abandoned_lock"] * abandoned
    assert "semaphore" in serious[-1]["summary"]


def test_what_is_abandoned_or_unexplained_is_said_to_be(variant, hung):
    tables = json_tables(hung, "locks")
    waiters = hangs_of(variant)["abandoned"].waits
    assert column("thread_name", tables["locks.abandoned"]) == ["importer"] * len(waiters)
    assert column("thread_name", tables["locks.unexplained"]) == ["stranger"]
    if variant.runtime != "hotspot":
        (semaphore,) = [lock for lock in tables["locks"] if lock["async_waiting"]]
        assert (semaphore["waiting"], semaphore["async_waiting"]) == (2, 5)


def test_threads_have_names_ids_roles_and_places(variant, hung):
    threads = by("name", rows(hung, "threads"))
    for name in ("payer", "flusher", "query", "sleeper"):
        assert [threads[name]["thread"], threads[name]["managed_id"]] == hung.report[name]
        assert threads[name]["own_function"].startswith(own(variant, "Hangs"))
    assert [threads[name]["role"] for name in ("payer", "flusher")] == ["pool worker", None]
    assert [threads[name]["waits_for"].split()[0] for name in ("payer", "query", "sleeper")] == [
        "monitor",
        "semaphore",
        "sleep",
    ]
    assert row(hung, "thread payer")["thread"] == hung.report["payer"][0]
    assert "payr" in failure(hung, "-e", "thread payr")


def own_chains(tables):
    chains = {}
    for each in tables["tasks"]:
        if each["async"] and not each["idle"]:
            name = each["function"].rsplit(".", 1)[1]
            chains.setdefault((each["chain"], each["count"]), []).append(name)
    return {tuple(names): key for key, names in chains.items() if "Repeat" not in names}


def test_chains_go_through_every_kind_of_awaitable(variant, hung):
    tables = json_tables(hung, "tasks")
    chains = own_chains(tables)
    if variant.runtime == "hotspot":
        longest = ("parse", "store")
        expected = {longest: 4, ("lambda$joinInside$",): 1}
    else:
        longest = ("Pages", "Items", "Export")
        expected = {
            longest: 4,
            ("ReadRow", "Parse", "Load"): 3,
            ("Consume",): 2,
            ("QueryLater",): 5,
        }
    assert {
        tuple(name.rstrip("0123456789") for name in names): count
        for names, (_, count) in chains.items()
    } == expected
    idle = column("idle", tables["tasks"])
    assert idle == sorted(idle)
    members = rows(hung, f"tasks --chain {chains[longest][0]} | where async")
    assert len(set(column("address", members))) == 4 * len(longest)


@pytest.mark.needs("linux")
def test_the_same_service_without_the_faults_is_cleared(variant, tmp_path):
    with start_stalls(variant, tmp_path) as service:
        served = service.ask(f"sound {' '.join(hangs_of(variant))}")["rounds"]
        for _ in range(5):
            # A thread that is caught on its way into a lock may leave the result partial.
            result = coredig("-p", service.pid, "--json", "-e", "locks; tasks", status=(0, 3))
            assert result.rows("locks.deadlock") == result.rows("locks.abandoned") == []
            assert result.rows("tasks.pool") and True not in column(
                "starved", result.rows("tasks.pool")
            )
            time.sleep(0.1)
        wait_until(lambda: service.ask("count")["rounds"] > served, "more requests")


def has_full_pool(service):
    pools = coredig("-p", service.pid, "--json", "-e", "tasks", status=(0, 3)).rows("tasks.pool")
    return any(each["busy"] >= 8 and each["blocked"] >= 7 for each in pools)


@pytest.mark.needs("linux")
def test_one_busy_worker_does_not_hide_starvation(variant, tmp_path):
    with start_stalls(variant, tmp_path) as service:
        service.ask("starve")
        # The service knows that its workers have begun, but not that they have stopped spinning.
        wait_until(lambda: has_full_pool(service), "the workers to block")
        queued = service.ask("count")["queued"]
        dump = dump_whole_stacks(service)
    check_first(dump, "starvation", "7 of its workers", severity="critical")
    (pool,) = [each for each in json_tables(dump, "tasks")["tasks.pool"] if each["starved"]]
    assert (pool["busy"], pool["blocked"]) == (8, 7)
    # The timers of the load may each have queued an item since.
    assert 990 <= queued <= pool["queued"] <= queued + 4
    assert pool["function"] in ("Incidents.Backlog.price", "Stalls.Starvation.Price")
    assert re.search(
        r"CompletableFuture\.join|\.Task.*\.(get_Result|\w*Wait\w*|GetResultCore)", pool["call"]
    )


def test_no_row_of_a_service_wraps_at_120_columns(hung, tmp_path):
    check_every_command_fits(hung, tmp_path)


def test_verdicts_survive_head(hung):
    for command in ("locks", "tasks", "stack --all"):
        whole = coredig(hung, "-e", command, status=(0, 3)).out.splitlines()
        first = coredig(hung, "-e", f"{command} | head 1", status=(0, 3)).out.splitlines()
        sentences = [line for line in whole if re.search(r"^ *Deadlock \d+:$|\w\.$", line)]
        assert set(sentences) <= set(first) and len(first) < len(whole)
        assert sentences or command == "stack --all"


def test_managed_stacks_do_not_show_the_interpreters_addresses(variant, hung):
    """This thread has run each of its own methods once, so a JVM has compiled none of them."""
    command = "stack --managed --thread payer"
    own_frames = f'{command} | where matches(function, "{own(variant, "Hangs.*")}")'
    header = coredig(hung, "-e", own_frames, status=(0, 3)).out.splitlines()[1]
    assert all(column("address", rows(hung, command)))
    assert ("address" in header) == (variant.runtime != "hotspot")
