"""Drives coredig's prompt through a pseudo-terminal."""

import os

import pexpect

from .tools import COREDIG


class Terminal:
    COLUMNS = 90
    PROMPT = r"coredig( \(\w+\))?> "

    def __init__(self, home, *arguments, columns=COLUMNS, **variables):
        inputrc = home / "inputrc"
        inputrc.write_text("set enable-bracketed-paste off\n")
        environment = {
            **os.environ,
            "HOME": str(home),
            "XDG_STATE_HOME": "",
            "INPUTRC": str(inputrc),
            "TERM": "xterm",
            "LC_ALL": "C.UTF-8",
            "NO_COLOR": "1",
            "PAGER": "",
            **variables,
        }
        self.child = pexpect.spawn(
            COREDIG,
            list(map(str, arguments)),
            env=environment,
            encoding="utf-8",
            timeout=60,
            dimensions=(40, columns),
        )
        self.child.delaybeforesend = None
        self.banner = self.expect_prompt()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.child.close(force=True)

    def expect_prompt(self):
        self.child.expect(self.PROMPT)
        return self.child.before

    def run(self, line):
        self.child.sendline(line)
        return self.expect_prompt()

    def wait(self):
        self.child.expect(pexpect.EOF)
        return self.child.wait()
