"""The collector's state, against the program's own report and gdb."""

import re

import pytest

from ..harness.programs import Process, Variant, publish, with_debug_file
from ..harness.tools import by, column, coredig, failure, gdb_numbers, row, rows
from ..harness.windows import windbg, windows_path


def check_counts(dump):
    report = dump.report
    histogram = by("type", rows(dump, "histogram"))
    assert {name: histogram[name]["count"] for name in report["counts"]} == report["counts"]
    assert rows(dump, "verify") == []


def check_against_report(dump):
    report = dump.report
    collection = row(dump, "gc")
    assert collection["index"] == report["index"]
    assert collection["generation"] == f"gen{report['generation']}"
    assert collection["compacting"] == report["compacted"]
    assert collection["background"] == report["concurrent"]
    assert collection["pause_mode"] == report["latency_mode"].lower()
    assert collection["in_progress"] is False

    machine = row(dump, "machine")
    assert machine["memory_limit"] == report["available_memory"]
    assert machine["cpu_count"] == report["cpu_count"]
    assert machine["page_size"] == report["page_size"]

    generations = by("generation", rows(dump, "generations"))
    for name, reported in zip(("gen0", "gen1", "gen2", "loh"), report["generations"]):
        assert generations[name]["collections"] == reported["collections"]
        # The program has allocated since it collected, but only into gen0.
        if name != "gen0":
            assert (generations[name]["size"], generations[name]["free"]) == (
                reported["size"],
                reported["free"],
            )
    assert generations["poh"]["size"] >= report["generations"][4]["size"]
    check_counts(dump)


def test_agrees_with_the_program(planted):
    if "records" in planted.variant.features:
        check_against_report(planted)
        assert row(planted, "gc")["reason"] == "induced"
    else:
        assert "debug file of" in failure(planted, "-e", "gc")
        check_counts(planted)
    info = row(planted, "info")
    assert (info["runtime"], info["version"], info["pid"], info["executable"]) == (
        planted.variant.runtime,
        planted.report["version"],
        planted.report["pid"],
        (windows_path if planted.variant.system == "windows" else str)(planted.executable),
    )
    collector = "server" if planted.report["server"] else "workstation"
    segments = " with segments" if "segments" in planted.variant.features else ""
    assert info["collector"] == collector + segments
    if planted.variant.plain_form == "stripped":
        (lack,) = info["lacks"]
        assert lack.startswith("names of fields") and "debug file" in lack
    else:
        assert info["lacks"] is None


@pytest.mark.needs("settings")
def test_settings_agree_with_the_program(planted):
    settings = by("name", rows(planted, "settings"))
    reported = {
        name: value.lower()
        for name, value in planted.report["settings"].items()
        if name in settings
    }
    assert {"ServerGC", "ConcurrentGC", "HeapCount", "GCHeapHardLimit"} <= set(reported)
    shown = {name: settings[name]["value"] for name in reported}
    if "segments" in planted.variant.collector:
        # createdump --withheap leaves out the initialised data of a collector that is a library.
        shown = {name: value for name, value in shown.items() if value is not None}
    assert shown.items() <= reported.items() and "ServerGC" in shown


def heaps_for_gdb(dump):
    if not dump.report["server"]:
        return ["'WKS::gc_heap::dynamic_data_table'"]
    (count,) = gdb_numbers(dump, "*(int *)&'SVR::gc_heap::n_heaps'")
    heaps = "(*(class SVR::gc_heap ***)&'SVR::gc_heap::g_heaps')"
    return [f"{heaps}[{heap}]->dynamic_data_table" for heap in range(count)]


BUDGETS = {
    "budget": "desired_allocation",
    "budget_left": "new_allocation",
    "min_budget": "sdata->min_size",
}


def shown_budgets(dump):
    return [each[name] for each in rows(dump, "generations")[:5] for name in BUDGETS]


@pytest.mark.needs("nativeaot", "windows")
def test_budgets_agree_with_windbg(planted):
    def numbers(*expressions):
        symbols = with_debug_file(planted.executable).parent
        answers = windbg(planted.core, symbols, *(f"?? (int64)({each})" for each in expressions))
        return [int(re.search(r"int64 0n(-?\d+)", answer)[1]) for answer in answers]

    tables = ["App!WKS::gc_heap::dynamic_data_table"]
    if planted.report["server"]:
        (count,) = numbers("App!SVR::gc_heap::n_heaps")
        tables = [f"App!SVR::gc_heap::g_heaps[{heap}]->dynamic_data_table" for heap in range(count)]
    sums = [
        " + ".join(f"{table}[{generation}].{member}" for table in tables)
        for generation in range(5)
        for member in BUDGETS.values()
    ]
    assert shown_budgets(planted) == numbers(*sums)


@pytest.mark.needs("nativeaot", "linux")
def test_budgets_agree_with_gdb(planted):
    tables = [
        table if "SVR" in table else f"((class WKS::dynamic_data *)&{table})"
        for table in heaps_for_gdb(planted)
    ]
    sums = [
        " + ".join(f"{table}[{generation}].{member}" for table in tables)
        for generation in range(5)
        for member in BUDGETS.values()
    ]
    assert shown_budgets(planted) == gdb_numbers(planted, *sums)


@pytest.mark.any_runtime
def test_regions_add_up_to_generations(planted):
    regions = by("key", rows(planted, "regions | group generation"))
    for generation in rows(planted, "generations"):
        summed = regions.get(generation["generation"], {"size": 0, "committed": 0})
        assert (summed["size"], summed["committed"]) == (
            generation["size"],
            generation["committed"],
        )


@pytest.mark.needs("dwarf", "linux")
def test_layout_gives_a_source_for_what_it_uses(planted):
    layout = by("name", rows(planted, "layout"))
    assert {each["source"] for each in layout.values()} >= {
        "runtime",
        "symbols",
        "dwarf",
        "table",
        # From .NET 11 on the version needs no disassembly, and the collector needs a search.
        "disassembly" if planted.variant.major < 11 else "search",
    }
    export = "DebugHeader" if planted.variant.major < 11 else "ContractDescriptor"
    assert [layout[f"DotNetRuntime{export}"]["number"]] == gdb_numbers(
        planted, f"&DotNetRuntime{export}"
    )


def test_processor_count_and_heap_limit(build, tmp_path):
    limit = 200 << 20
    environment = {"DOTNET_PROCESSOR_COUNT": "7", "DOTNET_GCHeapHardLimit": f"{limit:x}"}
    # Under a limit, .NET 6's server collector crashes with more heaps than real processors.
    if Variant.of(build).major == 6:
        environment["DOTNET_GCHeapCount"] = "2"
    with Process(build, tmp_path, environment=environment) as process:
        dump = process.dump("createdump")
    assert (dump.report["cpu_count"], dump.report["available_memory"]) == (7, limit)
    check_against_report(dump)
    assert row(dump, "machine")["physical_memory"] > limit


@pytest.mark.exhaustive
@pytest.mark.parametrize("adapts", ["0", "1"])
def test_server_with_fixed_and_changing_heap_counts(build, adapts, tmp_path):
    server = publish("App", *Variant.of(build)._replace(collector="server"))
    with Process(
        server, tmp_path, environment={"DOTNET_GCDynamicAdaptationMode": adapts}
    ) as process:
        dumps = [process.dump("createdump", "before")]
        process.ask("churn")
        dumps.append(process.dump("createdump", "after"))
    for dump in dumps:
        check_against_report(dump)
        if dump.variant.runtime == "nativeaot":
            heaps = set(column("heap", rows(dump, "regions")))
            assert heaps == set(range(len(heaps_for_gdb(dump))))


@pytest.mark.slow
def test_server_build_running_the_workstation_collector(tmp_path):
    with Process(
        publish("App", 10, "server"), tmp_path, environment={"DOTNET_gcServer": "0"}
    ) as process:
        dump = process.dump("createdump")
    assert not dump.report["server"]
    assert row(dump, "info")["collector"] == "workstation"
    check_against_report(dump)


def dump_during(build, folder, phase, command):
    with Process(build, folder) as process:
        scope = "SVR" if process.report["server"] else "WKS"
        return process.dump_at(f"{scope}::gc_heap::{phase}", command)


@pytest.mark.parametrize(
    "phase, command", [("mark_phase", "collect"), ("background_sweep", "background")]
)
@pytest.mark.slow
@pytest.mark.needs("nativeaot")
def test_a_dump_taken_while_marking_or_sweeping_is_exact(build, phase, command, tmp_path):
    dump = dump_during(build, tmp_path, phase, command)
    collection = row(dump, "gc")
    assert (collection["in_progress"], collection["index"] > dump.report["index"]) == (True, True)
    result = coredig(dump, "--json", "-e", "histogram")
    assert (
        by("type", result.rows("histogram"))["Shop.Order"]["count"]
        == dump.report["counts"]["Shop.Order"]
    )


@pytest.mark.slow
@pytest.mark.needs("nativeaot")
def test_a_dump_taken_while_references_change_is_only_counted(build, tmp_path):
    dump = dump_during(build, tmp_path, "compact_phase", "collect")
    result = coredig(dump, "--json", "-e", "histogram --type Shop.Order; verify", status=3)
    assert column("count", result.rows("histogram")) == [dump.report["counts"]["Shop.Order"]]
    assert result.rows("verify") == []
    for command in ("histogram --live", "leaks", "roots", "strings", "exceptions"):
        assert "no reference can be followed" in failure(dump, "-e", command)


@pytest.mark.slow
@pytest.mark.needs("nativeaot")
def test_a_dump_taken_while_old_objects_move_is_refused(build, tmp_path):
    dump = dump_during(build, tmp_path, "thread_final_regions", "collect")
    collection = row(dump, "gc")
    assert (
        collection["in_progress"],
        collection["generation"],
        collection["reason"],
        collection["index"],
    ) == (True, "gen2", "induced_compacting", dump.report["index"] + 1)
    assert "middle of a collection" in row(dump, "info")["lacks"][-1]
    for command in ("histogram", "objects", "verify"):
        (error,) = coredig(dump, "--json", "-e", command, status=1).rows()
        assert (error["table"], error["command"], error["code"]) == ("error", command, "refused")
    functions = column("function", rows(dump, "stack --all"))
    wanted = "gc_heap::plan_phase" if "dwarf" in dump.variant.features else "Program.Main"
    assert any(name and name.endswith(wanted) for name in functions)
