"""The HTML pages, in a browser."""

import random
import re

import pytest
from selenium.webdriver import ActionChains

from ..harness import corefile
from ..harness.browser import start_browser
from ..harness.live import Beside
from ..harness.programs import Process, compile_native, publish
from ..harness.samples import SAMPLES, sample_dump
from ..harness.tools import coredig, row, rows

pytestmark = pytest.mark.slow
ROW = 18


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path):
        self.browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return self.all(selector)[0].text

    def click_frame(self, depth, share):
        """At that share of the graph's width. Gives what the page says of the frame."""
        (canvas,) = self.all("canvas")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        x = int((share - 0.5) * canvas.size["width"])
        y = depth * ROW + ROW // 2 - canvas.size["height"] // 2
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x, y
        ).click().perform()
        return self.text(".status")


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def draw(page, folder, before, after):
    (folder / "a.folded").write_text(before)
    (folder / "b.folded").write_text(after)
    coredig("-e", "profile diff a.folded b.folded --output x.html | count", cwd=folder)
    page.open(folder / "x.html")


def test_zoom_search_and_invert(page, tmp_path):
    evil = "</script><img src=x onerror=alert(1)>"
    draw(
        page,
        tmp_path,
        "main;a;x 20\nmain;b 80\n",
        f"main;a;x 40\nmain;a 20\nmain;b;x 30\nmain;{evil} 10\n",
    )
    assert page.click_frame(2, 0.95) == f"{evil}: 10 (10.0%, +10.0 points)"
    page.all(".reset")[0].click()
    assert page.click_frame(2, 0.7) == "b: 30 (30.0%, -50.0 points)"
    assert page.click_frame(3, 0.02).startswith("x: 30 ")
    page.all("input")[0].send_keys("X")
    assert page.text(".found") == "80.0% match"
    page.all(".invert")[0].click()
    assert page.click_frame(1, 0.1).startswith("x: 70 ")
    assert page.click_frame(2, 0.9).startswith("b: 30 ")


def test_a_profile_in_light_and_dark(page, tmp_path):
    with Process(compile_native("split.c", tmp_path / "split", "gcc"), tmp_path) as process:
        command = f"profile cpu --duration 1 --frequency 499 --output {tmp_path}/p.html"
        coredig("-p", process.pid, "-e", command, status=(0, 3))
    inks = {}
    for scheme in ("dark", "light"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        page.open(tmp_path / "p.html")
        ink = page.all("body")[0].value_of_css_property("color")
        inks[scheme] = sum(map(int, re.findall(r"\d+", ink)[:3])) / 3
    assert inks["light"] < 128 < inks["dark"]
    assert "native" in page.text(".legend") and "managed" not in page.text(".legend")
    assert page.click_frame(1, 0.5).startswith("_start: ")


def test_a_hundred_thousand_frames(page, tmp_path):
    chance = random.Random(1)
    lines = "".join(
        ";".join(["main", *(f"f{chance.randrange(10 ** depth)}" for depth in range(1, 7)), "leaf"])
        + " 1\n"
        for _ in range(25_000)
    )
    draw(page, tmp_path, lines, lines)
    assert page.browser.execute_script("return page.sections[1].nodes.length / 4") > 100_000
    page.all("input")[0].send_keys("leaf")
    assert page.text(".found") == "100.0% match"
    page.all(".invert")[0].click()
    assert page.click_frame(1, 0.5).startswith("leaf: 25,000")


@pytest.mark.parametrize("sample", SAMPLES)
def test_a_report(page, sample, tmp_path):
    dump = sample_dump(sample, tmp_path)
    if sample == "stripped":
        dump = corefile.replaced(dump, tmp_path, b"OrderException", b"</script><b>&x")
        dump = corefile.replaced(dump, tmp_path, b"\x10Customer", b"\x10</script")
    coredig(dump, "-e", f"report {tmp_path}/r.html")
    page.open(tmp_path / "r.html")
    assert len(page.all("nav a")) == 10 and page.all(".of-stacks .card")
    assert rows(dump, "leaks")[0]["holder"] in page.text(".of-leaks")
    types = rows(dump, "histogram")
    table = "section:nth-last-of-type(2) "
    assert page.text(table + "td:first-child") == types[0]["type"]
    page.all(table + "th")[1].click()
    assert page.text(table + "td:nth-child(2)") == f"{max(each['count'] for each in types):,}"
    if sample == "stripped":
        page.all(table + "input")[0].send_keys("</script")
        assert "Shop.</script" in page.text(table + "tbody")


def test_a_report_keeps_secrets_unless_asked(page, tmp_path):
    with Process(publish("App"), tmp_path) as process:
        process.send("throw")
        dump = process.wait_for_core()
    for option, has_message in (("", False), ("--strings", True)):
        coredig(dump, "-e", f"report {tmp_path}/r.html {option}")
        text = (tmp_path / "r.html").read_text()
        assert ("card declined" in text) == has_message and "Edsger" not in text
        page.open(tmp_path / "r.html")
        assert "Shop.OrderException" in page.text(".of-records")


def test_retained_memory(page, app, tmp_path):
    orders = row(app, "retained Shop.Store.Orders")
    coredig(app, "-e", f"dominators Shop.Store.Orders --output {tmp_path}/d.html")
    page.open(tmp_path / "d.html")
    assert (
        page.click_frame(1, 0.5)
        == f"{orders['type']}: {orders['retained'] / 1024:.1f} KiB (100.0%)"
    )
    assert page.click_frame(3, 0.1).startswith("Shop.Order: ")


def test_a_timeline_of_collections(page, tmp_path):
    with Process(publish("Workload"), tmp_path) as process:
        with Beside(process.pid, f"gctrace --count 3 --output {tmp_path}/t.html") as tool:
            tool.next_row("gctrace.start")
            for command in ("small", "induce 2", "small"):
                process.ask(command)
            tool.finish()
    page.open(tmp_path / "t.html")
    assert len(page.all("svg rect")) == 3 and page.text(".legend").split() == [
        "alloc_soh",
        "induced",
    ]
