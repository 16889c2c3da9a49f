"""Headless Firefox ESR, driven through its own Marionette protocol: Debian has no geckodriver."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

from .live import wait_until
from .programs import TIMEOUT, Unavailable

PREFERENCES = {
    "marionette.port": 0,
    # The browser reaches no other machine.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}

# This uses every control of a page once. An error in a handler goes to the console.
USE_EVERYTHING = """
const all = (selector) => [...document.querySelectorAll(selector)];
const press = (target, key) =>
  target.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
for (const input of all("input")) {
  input.value = "a ";
  input.dispatchEvent(new Event("input"));
  press(input, "Enter");
}
for (const chart of all("canvas, .bars")) {
  chart.dispatchEvent(new MouseEvent("mousemove", { clientX: 200, clientY: 200 }));
  ["ArrowDown", "ArrowRight", "Enter", "Escape"].forEach((key) => press(chart, key));
}
all("summary, button").forEach((control) => control.click());
return all("section").length;
"""

READ_CONSOLE = """
return Services.console.getMessageArray()
  .filter((each) => each instanceof Ci.nsIScriptError && each.sourceName.startsWith("file:"))
  .map((each) => each.errorMessage);
"""

LAST_WORDS = "the end of the test"


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.ask("WebDriver:NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))

    def ask(self, command, **parameters):
        message = json.dumps([0, 1, command, parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self.receive()
        assert error is None, error
        return result

    def run(self, script, context="content"):
        self.ask("Marionette:SetContext", value=context)
        return self.ask("WebDriver:ExecuteScript", script=script, args=[])["value"]

    def errors_of(self, path):
        """Opens the page, uses all of it, and gives the errors and warnings that it caused."""
        self.run("Services.console.reset()", "chrome")
        self.ask("Marionette:SetContext", value="content")
        self.ask("WebDriver:Navigate", url=path.as_uri())
        assert self.run(USE_EVERYTHING) > 0
        # Messages arrive late but in order, so an error of the test's own shows that all have come.
        self.run(
            f"""const script = document.createElement("script");
                script.textContent = 'throw new Error("{LAST_WORDS}")';
                document.body.append(script)"""
        )
        wait_until(lambda: LAST_WORDS in str(self.run(READ_CONSOLE, "chrome")), "the console")
        return [each for each in self.run(READ_CONSOLE, "chrome") if LAST_WORDS not in each]


@contextmanager
def start_firefox(folder):
    if not shutil.which("firefox-esr"):
        raise Unavailable("firefox-esr is not installed")
    profile = folder / "firefox"
    profile.mkdir()
    (profile / "user.js").write_text(
        "".join(
            f'user_pref("{name}", {json.dumps(value)});\n' for name, value in PREFERENCES.items()
        )
    )
    command = ["firefox-esr", "--headless", "--marionette", "--no-remote", "--profile", profile]
    environment = {**os.environ, "HOME": str(profile), "MOZ_REMOTE_ALLOW_SYSTEM_ACCESS": "1"}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        try:
            port = profile / "MarionetteActivePort"
            wait_until(lambda: port.exists() and port.read_text(), "Firefox")
            with socket.create_connection(("127.0.0.1", int(port.read_text())), TIMEOUT) as link:
                yield Firefox(link.makefile("rwb"))
        finally:
            process.terminate()
