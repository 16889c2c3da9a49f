"""Ordinary leaks in real frameworks under load: `leaks` must name what a programmer would empty,
and emptying that must free what it says."""

import json
import re
import shutil
from dataclasses import dataclass

import pytest

from ..harness.diagnosis import check_healthy, findings
from ..harness.incidents import VARIANTS, leaks_of, stage_leaks
from ..harness.sources import exhaustive
from ..harness.tools import by, column, coredig

pytestmark = pytest.mark.slow


@dataclass
class Examined:
    variant: object
    falls: dict
    suspects: list
    changes: list
    findings: list
    findings_since: list

    def suspect(self, leak):
        """Any of its marks will do, so that one wrong column fails only the test of that column."""

        def marks(row):
            holder = re.fullmatch(holder_pattern(leak, named=True), row["holder"])
            return (bool(holder), row["type"] == leak.type, row["count"] == leak.count)

        candidates = [row for row in self.suspects if any(marks(row))]
        assert candidates, f"{leak.name} is not among the suspects"
        return max(candidates, key=lambda row: (sum(marks(row)), marks(row)))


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
        listed = [row["type"] for row in incident.suspects if row["type"] in types]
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
