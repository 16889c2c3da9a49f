"""Headless Chromium, for pages that are files."""

import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.support.wait import WebDriverWait

from .programs import TIMEOUT, Unavailable

ROW = 18


def start_browser(*flags):
    if not shutil.which("chromedriver"):
        raise Unavailable("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ("--headless", "--no-sandbox", "--window-size=1400,900", *quiet, *flags):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Page:
    def __init__(self, browser):
        self.browser = browser

    def open(self, path):
        self.browser.get(path.as_uri())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def text(self, selector):
        return self.all(selector)[0].text

    def texts(self, selector):
        """Folded elements count too."""
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.browser.execute_script(script, selector)

    def status(self):
        return self.texts(".status")[0]

    def wait_for_status(self, start):
        WebDriverWait(self.browser, TIMEOUT, 0.02).until(lambda _: self.status().startswith(start))

    def is_in_view(self, element):
        """It is on the screen, and nothing covers the middle of its first line."""
        script = """const {left, top, width} = arguments[0].getBoundingClientRect();
                    const seen = document.elementFromPoint(left + width / 2, top + 8);
                    return arguments[0].contains(seen)"""
        return self.browser.execute_script(script, element)

    def click(self, element):
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        element.click()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(40):
            self.press(Keys.TAB)
            if self.all(f"{selector}:focus"):
                return
        raise AssertionError(f"Tab does not reach {selector}")

    def click_frame(self, depth, share):
        """At that share of the graph's width. Gives what the page says of the frame."""
        (canvas,) = self.all("canvas")
        self.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
        x = int((share - 0.5) * canvas.size["width"])
        y = depth * ROW + ROW // 2 - canvas.size["height"] // 2
        ActionChains(self.browser, duration=0).move_to_element_with_offset(
            canvas, x, y
        ).click().perform()
        return self.status()

    def use_scheme(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


@contextmanager
def checked_page(browser):
    """The page must log nothing, and fetch nothing."""
    yield Page(browser)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []
