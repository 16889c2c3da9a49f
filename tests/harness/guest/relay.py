"""Stands on the host for a command in a guest: it has that command's input, output and status.

Usage: relay.py FOLDER [NAME=VALUE...] -- COMMAND...
The command runs in the relay's own working folder. If $GUEST_CONTROL is the descriptor of a socket,
the relay writes the process's id to it, and sends the process each byte that it reads as a signal.
"""

import contextlib
import os
import re
import resource
import signal
import socket
import sys
import tempfile
import threading

from frames import HEADER, Kind, pack

CHUNK = 1 << 16


def folders_named(words):
    """Those at the top of the host's temporary folder."""
    top = tempfile.gettempdir()
    names = {name for word in words for name in re.findall(rf"{re.escape(top)}/([^/\s;]+)", word)}
    return [name for name in names if os.path.isdir(f"{top}/{name}")]


def start_frame(variables, words):
    shared = folders_named([os.getcwd(), *variables, *words])
    lists = [os.getcwd(), os.getuid()], shared, variables, words
    strings = (os.fsencode(str(each)) for items in lists for each in (len(items), *items))
    return pack(Kind.START, b"".join(each + b"\0" for each in strings))


def in_background(work):
    threading.Thread(target=work, daemon=True).start()


def end_as(status):
    if os.WIFSIGNALED(status):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if os.WTERMSIG(status) != signal.SIGKILL:
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        signal.raise_signal(os.WTERMSIG(status))
    os._exit(os.WEXITSTATUS(status))


def relay(guest, control, start):
    sending = threading.Lock()

    def send(frame):
        with sending:
            guest.sendall(frame)

    def pass_input():
        while data := os.read(0, CHUNK):
            send(pack(Kind.INPUT, data))
        send(pack(Kind.INPUT))

    def pass_signals():
        while number := os.read(control, 1):
            send(pack(Kind.SIGNAL, number))

    send(start)
    in_background(pass_input)
    frames = guest.makefile("rb")
    while header := frames.read(HEADER.size):
        _, kind, size = HEADER.unpack(header)
        data = frames.read(size)
        if kind == Kind.ENDED:
            end_as(int.from_bytes(data, "little"))
        elif kind != Kind.STARTED:
            stream = (sys.stdout if kind == Kind.OUTPUT else sys.stderr).buffer
            stream.write(data)
            stream.flush()
        elif control:
            os.write(control, data)
            in_background(pass_signals)


def main(folder, *words):
    divide = words.index("--")
    start = start_frame(words[:divide], words[divide + 1 :])
    guest = socket.socket(socket.AF_UNIX)
    with contextlib.suppress(ConnectionError):
        guest.connect(f"{folder}/socket")
        relay(guest, int(os.environ.get("GUEST_CONTROL", 0)), start)
    with open(f"{folder}/log", errors="replace") as log:
        sys.exit(f"the guest has died:\n{log.read()[-4000:]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
