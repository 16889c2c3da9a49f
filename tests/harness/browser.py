"""Headless Chromium, for pages that are files."""

import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from .programs import Unavailable


def start_browser(*flags):
    if not shutil.which("chromedriver"):
        raise Unavailable("chromedriver is not installed")
    options = webdriver.ChromeOptions()
    quiet = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    for flag in ("--headless", "--no-sandbox", "--window-size=1400,900", *quiet, *flags):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
