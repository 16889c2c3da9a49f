"""The flame graphs and the timeline, in a browser."""

import random
import re
import signal
from pathlib import Path

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

from ..harness.browser import checked_page, start_browser
from ..harness.firefox import start_firefox
from ..harness.live import Beside, wait_until
from ..harness.programs import TIMEOUT, Process, compile_native, publish
from ..harness.tools import coredig, row

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    with start_browser() as started:
        yield started


@pytest.fixture
def page(browser):
    with checked_page(browser) as checked:
        yield checked


def draw(page, folder, before, after=None, status=0):
    (folder / "a.folded").write_text(before)
    (folder / "b.folded").write_text(before if after is None else after)
    command = "profile diff a.folded b.folded --output x.html | count"
    coredig("-e", command, cwd=folder, status=status)
    page.open(folder / "x.html")


def test_zoom_search_and_invert(page, tmp_path):
    evil = "</script><img src=x onerror=alert(1)>"
    draw(
        page,
        tmp_path,
        "main;a;x 20\nmain;b 80\n",
        f"main;a;x 40\nmain;a 20\nmain;b;x 30\nmain;{evil} 10\n",
    )
    # b spans 110 of 180, a 60, and the last 10.
    assert page.click_frame(2, 0.97) == f"{evil}: 10 (10.0%, +10.0 points)"
    page.all(".reset")[0].click()
    assert page.click_frame(2, 0.5) == "b: 30 (30.0%, -50.0 points)"
    assert page.click_frame(3, 0.02).startswith("x: 30 ")
    page.all("input")[0].send_keys(" X ")
    assert page.text(".found") == "80.0% match"
    page.all("input")[0].send_keys("z")
    assert page.text(".found") == "No match"
    page.all(".invert")[0].click()
    assert page.click_frame(1, 0.6).startswith("x: 70 ")
    assert page.click_frame(2, 0.9).startswith("b: 30 ")


def test_a_function_that_vanished_is_drawn(page, tmp_path):
    draw(page, tmp_path, "main;kept 60\nmain;gone;inner 40\n", "main;kept 7\n")
    assert page.click_frame(3, 0.9) == "inner: 0 (0.0%, -40.0 points, vanished)"
    page.all(".invert")[0].click()
    assert page.click_frame(1, 0.9).startswith("inner: 0 ")


def test_the_keyboard_reads_and_zooms_and_escape_and_back_undo(page, tmp_path):
    draw(page, tmp_path, "main;a;x 40\nmain;a;y 20\nmain;b;z 30\nmain;c 10\n")
    page.tab_to("canvas")
    page.press(Keys.DOWN, Keys.DOWN, Keys.RIGHT)
    assert page.status() == "b: 30 (30.0%, +0.0 points)"
    page.press(Keys.LEFT, Keys.ENTER, Keys.RIGHT)
    assert page.status().startswith("a: 60 "), "zoomed to a, b is no longer beside it"
    page.press(Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.status().startswith("y: 20 ")
    page.browser.back()
    page.wait_for_status("a: ")
    page.browser.forward()
    page.wait_for_status("y: ")
    page.press(Keys.ESCAPE)
    page.wait_for_status("a: ")
    page.browser.back()
    page.wait_for_status("all: ")
    page.press(Keys.ESCAPE, Keys.DOWN)
    assert page.status().startswith("main: ")


def test_enter_goes_to_each_match_and_the_controls_stay_in_view(page, tmp_path):
    deep = ";".join(f"f{depth}" for depth in range(120))
    draw(page, tmp_path, f"main;hit1 70000\nmain;{deep};hit2 29999\nmain;g;hit3 1\n")
    page.tab_to("input")
    page.press("hit", Keys.ENTER)
    assert page.status().startswith("hit1: ") and page.text(".found") == "100.0% match, 1 of 3"
    page.press(Keys.ENTER)
    assert page.status().startswith("hit2: ")
    assert page.browser.execute_script("return scrollY") > 1000
    assert all(page.is_in_view(page.all(each)[0]) for each in ("input", ".reset", ".status"))
    page.press(Keys.ENTER)
    assert page.status().startswith("hit3: 1 (<0.1%")
    assert page.click_frame(3, 0.5).startswith("hit3: "), "a match too thin to see is zoomed to"
    page.all("input")[0].send_keys(Keys.SHIFT, Keys.ENTER)
    assert page.status().startswith("hit2: ")


def brightness(page):
    """Of the text, of the graph's first row, and of the legend."""
    colours = page.browser.execute_script(
        """const pen = new OffscreenCanvas(301, 6).getContext("2d");
           pen.drawImage(document.querySelector("canvas"), 0, 0);
           return [getComputedStyle(document.body).color,
                   `${pen.getImageData(300, 5, 1, 1).data}`,
                   document.querySelector(".swatch").style.background]"""
    )
    return [sum(map(int, re.findall(r"\d+", each)[:3])) / 3 > 128 for each in colours]


@pytest.fixture
def busy(tmp_path):
    with Process(compile_native("split.c", tmp_path / "split", "gcc"), tmp_path) as process:
        yield process


def test_a_profile_follows_the_system_from_light_to_dark(page, busy, tmp_path):
    command = f"profile cpu --duration 1 --frequency 499 --output {tmp_path}/p.html"
    result = coredig("-p", busy.pid, "-e", command, status=(0, 3))
    page.use_scheme("light")
    page.open(tmp_path / "p.html")
    assert brightness(page) == [False, True, True]
    page.use_scheme("dark")
    WebDriverWait(page.browser, TIMEOUT, 0.05).until(
        lambda _: brightness(page) == [True, False, False]
    )
    page.use_scheme("light")
    assert "native" in page.text(".legend") and "managed" not in page.text(".legend")
    assert page.click_frame(1, 0.5).startswith("_start: ")
    assert bool(page.all(".warning-note")) == (result.status == 3)


def let_compute(pid, ticks):
    def spent():
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11])

    goal = spent() + ticks
    wait_until(lambda: spent() >= goal, "the program's work")


def test_a_partial_profile_has_a_warning(page, busy, tmp_path):
    commands = ["profile start --frequency 5000", "counters --interval 0.1"]
    with Beside(busy.pid, *commands, f"profile stop --output {tmp_path}/p.html") as tool:
        tool.next_row("counters")
        # Nobody empties the buffers, so the kernel drops samples, and says so with the next.
        tool.child.send_signal(signal.SIGSTOP)
        let_compute(busy.pid, 20)
        tool.child.send_signal(signal.SIGCONT)
        let_compute(busy.pid, 10)
        tool.finish(interrupt=True, statuses=(3,))
    page.open(tmp_path / "p.html")
    assert re.match(
        r"This is partial: \d+% is unaccounted for, since \d+ records were lost",
        page.text(".warning-note"),
    )
    draw(page, tmp_path, "main 5\n", "", status=3)
    assert "b.folded has no samples" in page.text(".warning-note")


def test_a_hundred_thousand_frames(page, tmp_path):
    chance = random.Random(1)
    lines = "".join(
        ";".join(["main", *(f"f{chance.randrange(10 ** depth)}" for depth in range(1, 7)), "leaf"])
        + " 1\n"
        for _ in range(25_000)
    )
    draw(page, tmp_path, lines)
    assert page.browser.execute_script("return page.sections[1].nodes.length / 4") > 100_000
    page.all("input")[0].send_keys("leaf")
    assert page.text(".found") == "100.0% match"
    page.all(".invert")[0].click()
    assert page.click_frame(1, 0.5).startswith("leaf: 25,000")


def test_retained_memory(page, app, tmp_path):
    orders = row(app, "retained Shop.Store.Orders")
    coredig(app, "-e", f"dominators Shop.Store.Orders --output {tmp_path}/d.html")
    page.open(tmp_path / "d.html")
    assert (
        page.click_frame(1, 0.5)
        == f"{orders['type']}: {orders['retained'] / 1024:.1f} KiB (100.0%)"
    )
    assert page.click_frame(3, 0.1).startswith("Shop.Order: ")


@pytest.mark.parametrize("tail", ["", "| head 1"])
def test_every_object_of_the_input_is_drawn(page, app, tmp_path, tail):
    objects = "objects --type Shop.Order | head 3"
    retained = row(app, f"{objects} | retained | sum retained")["sum"]
    coredig(app, "-e", f"{objects} | dominators --output {tmp_path}/d.html {tail}")
    page.open(tmp_path / "d.html")
    assert (
        page.browser.execute_script(
            "return page.sections[0].nodes.filter((_, i) => i % 4 === 2).reduce((a, b) => a + b)"
        )
        == retained
    )
    assert page.click_frame(1, 0.5).startswith("Shop.Order: ")


@pytest.fixture(scope="module")
def timeline(shared_folder):
    folder = shared_folder()
    with Process(publish("Workload"), folder) as process:
        with Beside(process.pid, f"gctrace --count 24 --stacks --output {folder}/t.html") as tool:
            tool.next_row("gctrace.start")
            for command in ("small", *["induce 2"] * 22, "small"):
                process.ask(command)
            return folder / "t.html", tool.finish().rows("gctrace")


def test_a_timeline_has_times_and_folds_its_stacks(page, timeline):
    path, collections = timeline
    page.open(path)
    assert len(page.all("svg rect")) == 24
    assert page.text(".legend").split() == ["alloc_soh", "induced"]
    assert page.texts("td:first-child") == [each["time"][11:23] for each in collections[:20]]
    assert max(line.size["height"] for line in page.all("tbody tr")) < 50
    page.click(page.all(".fold")[0])
    assert page.texts(".unfolded") == ["\n".join(collections[0]["stack"])]


def test_a_bar_leads_to_its_row(page, timeline):
    path, collections = timeline
    page.open(path)
    page.tab_to(".bars")
    page.press(Keys.END, Keys.LEFT)
    assert page.status().startswith(collections[22]["time"][11:23]) and "gen2" in page.status()
    page.press(Keys.ENTER)
    assert page.text("tr:focus td:nth-child(2)") == str(collections[22]["index"])
    assert page.is_in_view(page.all("tr:focus")[0])
    page.browser.execute_script("scrollTo(0, 0)")
    ActionChains(page.browser, duration=0).click(page.all("svg rect")[-1]).perform()
    assert page.text("tr:focus td:nth-child(2)") == str(collections[23]["index"])


def test_firefox_finds_no_error(app, timeline, tmp_path):
    (tmp_path / "a.folded").write_text("main;a 5\nmain;gone 2\n")
    (tmp_path / "b.folded").write_text("main;a 9\n")
    commands = "report r.html --strings; profile diff a.folded b.folded --output d.html"
    coredig(app, "-e", commands, cwd=tmp_path)
    with start_firefox(tmp_path) as firefox:
        for path in (tmp_path / "r.html", tmp_path / "d.html", timeline[0]):
            assert firefox.errors_of(path) == [], path.name
