"""Ordinary leaks in real frameworks under load: `leaks` must name what a programmer would empty,
and emptying that must free what it says."""

import json
import re
import shutil
from dataclasses import dataclass, replace

import pytest

from ..harness.diagnosis import check_healthy, findings
from ..harness.incidents import VARIANTS, leaks_of, stage_leaks
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig, row, rows

pytestmark = pytest.mark.slow


@dataclass
class Examined:
    variant: object
    falls: dict
    suspects: list
    changes: list
    findings: list
    findings_since: list
    in_heap_dumps: list  # the suspects of jcmd's heap dump, and those of an export

    def suspect(self, leak):
        """Any of its marks will do, so that one wrong column fails only the test of that column."""

        def marks(each):
            holder = re.fullmatch(holder_pattern(leak, named=True), each["holder"])
            return (bool(holder), each["type"] == leak.type, each["count"] == leak.count)

        candidates = [each for each in self.suspects if any(marks(each))]
        assert candidates, f"{leak.name} is not among the suspects"
        return max(candidates, key=lambda each: (sum(marks(each)), marks(each)))


def holder_pattern(leak, named):
    holder = re.escape(leak.holder)
    if leak.kind == "library":
        return holder + r"\b.*" + (re.escape(f"({leak.callback})") if leak.callback else "")
    if leak.kind == "local":
        return rf".*\b{holder}\b.*"
    if named:
        return holder
    return {
        "field": re.escape(leak.holder.rpartition(".")[0]) + r"\.\+0x[0-9a-f]+",
        "static": r"\(static at 0x[0-9a-f]+\)",
        "thread static": r"\((thread static .*|static at 0x[0-9a-f]+)\)",
    }[leak.kind]


def examine(name, tmp_path_factory):
    folder = tmp_path_factory.mktemp("incident")
    try:
        incident = stage_leaks(VARIANTS[name], folder)
        commands = f"leaks; diff {incident.earlier.core} --by holder"
        result = coredig(incident.later, "--json", "-e", commands)
        check_healthy(incident.earlier)
        found = [
            findings(incident.later, each) for each in ("", f"--since {incident.earlier.core}")
        ]
        files = []
        if incident.heap_dump:
            files = [incident.heap_dump, row(incident.later, f"export {folder}/export")["file"]]
        found.append([rows(each, "leaks") for each in files])
    finally:
        shutil.rmtree(folder)
    return Examined(
        VARIANTS[name], incident.falls, result.rows("leaks"), result.rows("diff"), *found
    )


def fixtures_for(*names):
    """The incident on each of these variants, and each leak that it has."""

    @pytest.fixture(scope="class", params=names)
    def incident(self, request, tmp_path_factory):
        return examine(request.param, tmp_path_factory)

    @pytest.fixture(params=leaks_of(VARIANTS[names[0]]), ids=lambda leak: leak.name)
    def leak(self, request):
        return request.param

    return incident, leak


class Checks:
    def test_the_holder_is_what_a_programmer_would_open(self, incident, leak):
        pattern = holder_pattern(leak, named="names" in incident.variant.features)
        assert re.fullmatch(pattern, incident.suspect(leak)["holder"])

    def test_what_piles_up(self, incident, leak):
        suspect = incident.suspect(leak)
        assert (suspect["type"], suspect["count"]) == (leak.type, leak.count)
        assert suspect["callback"] == leak.callback
        if leak.instances:
            assert suspect["instances"] == leak.instances
        if leak.loaders:
            assert suspect["loaders"] == leak.loaders and suspect["type_data"] > 0

    def test_the_cure_frees_what_is_retained(self, incident, leak):
        retained = incident.suspect(leak)["retained"]
        assert incident.falls[leak.name] == pytest.approx(retained, rel=0.05)

    def test_diff_names_the_same_holder(self, incident, leak):
        change = by("holder", incident.changes)[incident.suspect(leak)["holder"]]
        assert change["bytes_delta"] > incident.falls[leak.name] / 2
        assert change["type"] == leak.type

    def test_each_leak_has_one_holder_of_its_own(self, incident):
        leaks = leaks_of(incident.variant)
        assert len({incident.suspect(leak)["holder"] for leak in leaks}) == len(leaks)
        types = [leak.type for leak in leaks]
        listed = [each["type"] for each in incident.suspects if each["type"] in types]
        assert sorted(listed) == sorted(types)

    def test_the_diagnosis_begins_with_a_planted_leak(self, incident):
        planted = {incident.suspect(leak)["holder"] for leak in leaks_of(incident.variant)}

        def is_planted(finding):
            # The JVM's queue of mail grows because the one worker of its pool never returns.
            is_mailer = finding["summary"].startswith("Incidents.Mailer.pool is starved")
            return is_mailer or finding["holder"] in planted

        assert is_planted(incident.findings[0])
        serious = [each for each in incident.findings_since if each["severity"] != "note"]
        assert "leak" in column("finding", serious) and all(map(is_planted, serious))

    def test_the_unrelated_semaphore_is_not_blamed(self, incident):
        assert incident.suspects
        for suspect in incident.suspects:
            blamed = json.dumps([suspect[name] for name in ("holder", "root", "path")])
            assert not re.search(r"Bystander\.Gate|Semaphore", blamed, re.I)


class TestCoreClr(Checks):
    incident, leak = fixtures_for("coreclr", *exhaustive("coreclr11"))


class TestNativeAot(Checks):
    incident, leak = fixtures_for("stripped11", *exhaustive("stripped", "aot"))


class TestTomcat(Checks):
    incident, leak = fixtures_for(
        "java25", *exhaustive("java11", "java17", "java21", "java27", "zgc", "shenandoah")
    )

    def test_heap_dumps_have_the_same_suspects(self, incident, leak):
        """A heap dump does not say which method a lambda calls."""
        suspect = incident.suspect(leak)
        assert len(incident.in_heap_dumps) == 2
        for suspects in incident.in_heap_dumps:
            same = replace(incident, suspects=suspects).suspect(leak)
            assert (same["type"], same["count"]) == (leak.type, leak.count)
            assert re.fullmatch(holder_pattern(leak._replace(callback=None), True), same["holder"])
            assert same["retained"] == pytest.approx(suspect["retained"], rel=0.05)
