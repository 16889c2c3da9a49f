"""The page of `report`, in a browser."""

import re
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from ..harness import corefile
from ..harness.browser import checked_page, start_browser
from ..harness.java import Jvm
from ..harness.programs import Process, publish
from ..harness.samples import SAMPLES, sample_dump
from ..harness.stalls import await_rest, dump_whole_stacks, hangs_of, start_stalls
from ..harness.tools import column, coredig, rows

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    with checked_page(browser) as checked:
        yield checked


def table_of(page, section):
    names = page.texts(f"{section} th")
    cells = page.texts(f"{section} td")
    return [dict(zip(names, line)) for line in zip(*[iter(cells)] * len(names))]


def size_text(size):
    step = min((size.bit_length() - 1) // 10, 3) if size else 0
    return f"{size / 1024 ** step:.{min(step, 1)}f} {['B', 'KiB', 'MiB', 'GiB'][step]}"


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_report(page, sample, tmp_path):
    dump = sample_dump(sample, tmp_path)
    if sample == "stripped":
        dump = corefile.replaced(dump, tmp_path, b"OrderException", b"</script><b>&x")
        dump = corefile.replaced(dump, tmp_path, b"\x10Customer", b"\x10</script")
    coredig(dump, "-e", f"report {tmp_path}/r.html")
    page.open(tmp_path / "r.html")
    assert not page.all(".warning-note")
    titles = page.texts("h2")
    assert titles == page.texts("nav a") and "Crash" not in titles
    assert titles[:3] == ["Findings", "Heap", "Leak suspects"] and titles[-1] == "Machine"
    assert "(shared)" not in (tmp_path / "r.html").read_text()
    assert page.text(".top-holder a") == rows(dump, "leaks")[0]["holder"]

    page.all("#types input")[0].send_keys(Keys.TAB, Keys.TAB, Keys.TAB, Keys.ENTER)
    most = rows(dump, "histogram --live | sort -count")[0]
    first = table_of(page, "#types")[0]
    assert (first["type"], first["live count"]) == (most["type"], f"{most['count']:,}")
    assert first["live bytes"] == size_text(most["bytes"])
    page.click(page.all("#types th")[4])
    most = max(column("count", rows(dump, "histogram")))
    assert table_of(page, "#types")[0]["count with garbage"] == f"{most:,}"
    if sample == "stripped":
        page.all("#types input")[0].send_keys("</script ")
        assert "Shop.</script" in page.text("#types tbody")
        page.all("#types input")[0].send_keys("z")
        assert page.text("#types .found") == "No match"


def test_a_report_keeps_secrets_unless_asked(page, tmp_path):
    with Process(publish("App"), tmp_path) as process:
        process.send("throw")
        dump = process.wait_for_core()
    for option, has_message in (("", False), ("--strings", True)):
        coredig(dump, "-e", f"report {tmp_path}/r.html {option}")
        text = (tmp_path / "r.html").read_text()
        assert ("card declined" in text) == has_message and "Edsger" not in text
        page.open(tmp_path / "r.html")
        assert "Shop.OrderException" in page.text("#crash")


def test_the_dominator_tree_unfolds(page, app, tmp_path):
    coredig(app, "-e", f"report {tmp_path}/r.html")
    page.open(tmp_path / "r.html")
    top = rows(app, "dominators")
    tree = "#dominator-tree > div > "
    assert page.texts(tree + "* .address")[:5] == column("address", top[:5])
    listed = len(page.all(tree + "*:not(p)")) - 1
    assert page.texts(tree + ":last-child .name") == [f"{len(top) - listed:,} smaller objects"]
    summary = page.all(tree + "details summary")[0]
    beneath = rows(app, f"dominators {page.text(tree + 'details .address')}")[:5]
    summary.send_keys(Keys.ENTER)
    sizes = [each.text for each in page.all(".beneath .retained")]
    assert sizes[:5] == [size_text(each["retained"]) for each in beneath]


JVM = Jvm(21, "G1")


@pytest.fixture(scope="module")
def service(shared_folder):
    """Gives the report of a Tomcat that hangs, its dump, and the names that the kernel had."""
    folder = shared_folder()
    hangs = hangs_of(JVM)
    with start_stalls(JVM, folder) as process:
        process.ask(f"hang {' '.join(hangs)}")
        process.ask("await")
        await_rest(process, [name for hang in hangs.values() for name in hang.waits])
        tasks = Path(f"/proc/{process.pid}/task")
        names = {task.name: (task / "comm").read_text()[:-1] for task in tasks.iterdir()}
        dump = dump_whole_stacks(process)
    coredig(dump, "-e", f"report {folder}/r.html; report {folder}/all.html --strings")
    return folder, dump, names


def test_the_first_screen_says_what_is_wrong(page, service):
    folder, dump, _ = service
    page.open(folder / "r.html")
    assert page.texts(".verdict")[0] == "critical: deadlock"
    assert sorted(page.texts(".finding p")) == sorted(column("summary", rows(dump, "diagnose")))
    assert "critical: abandoned lock" in page.text("#findings").lower(), "beside ten deadlocks"
    assert all(page.is_in_view(page.all(each)[0]) for each in (".finding", ".gauge", ".top-holder"))
    assert " of 96.0 MiB " in page.text(".usage"), "the harness gives -Xmx96m"
    assert "Examined: " in page.text(".examined") and not page.all(".finding pre")
    page.open(folder / "all.html")
    assert '"payer"' in "".join(page.texts(".finding pre"))


def test_a_lock_leads_to_its_holders_stack_and_tasks_are_chained(page, service):
    folder, dump, _ = service
    page.open(folder / "r.html")
    locks = table_of(page, "#locks")
    (index,) = (i for i, each in enumerate(locks) if each["lock"] == "Incidents.Bank.ledger")
    assert locks[index]["holder"].endswith('"auditor"')
    assert locks[index]["waiters"].endswith('"payer"')
    page.all(f"#locks tbody tr:nth-child({index + 1}) a")[0].send_keys(Keys.ENTER)
    (title,) = page.all("details[open] > summary:target")
    assert '"auditor"' in title.text and page.is_in_view(title)
    assert "Incidents.Backlog.parse" in "".join(page.texts("#tasks pre"))
    assert "org.apache.tomcat.util.net.NioEndpoint.executor" in page.texts("#thread-pools td")


def test_a_suspect_opens_into_its_path_and_leads_on(page, service):
    folder, dump, _ = service
    page.open(folder / "all.html")
    suspects = rows(dump, "leaks")
    index, local = next((i, each) for i, each in enumerate(suspects) if each["kind"] == "stack")
    card = f"details:has(> #suspect-{index})"
    page.browser.execute_script(f"document.querySelector('{card}').open = false")
    page.all(f"#suspect-{index}")[0].send_keys(Keys.ENTER)
    assert [each.text for each in page.all(f"{card} li")] == local["steps"]
    page.click(page.all(f"{card} a")[0])
    thread = re.search(r'thread (\d+ ".*")', local["root"])[1]
    assert thread in page.texts("details[open]:has(> summary:target)")[0]

    holder = "org.apache.catalina.mbeans.MBeanUtils.registry"
    index = column("holder", suspects).index(holder)
    page.click(page.all(f"#suspect-{index}")[0])
    page.click(page.all(f"details:has(> #suspect-{index}) .link")[0])
    assert re.match(rf"({holder}|org.apache.tomcat.util.modeler.Registry): ", page.status())
    assert size_text(suspects[index]["retained"]) in page.status()
    assert page.is_in_view(page.all("canvas")[0])


def test_threads_have_the_names_that_ps_shows(page, service):
    folder, _, names = service
    page.open(folder / "r.html")
    shown = dict(re.findall(r'(\d+) "(.*?)"', page.texts("#threads")[0]))
    workers = {thread: name for thread, name in names.items() if name.startswith("http-nio")}
    assert workers and workers.items() <= shown.items()
    assert max(map(len, shown.values())) == 15
    # These name Tomcat's poller, past the 15 characters, and a virtual thread.
    for secret in ("-Poller", "shopper"):
        assert secret not in (folder / "r.html").read_text()
        assert secret in (folder / "all.html").read_text()
