"""Boots a guest, and joins it to the relays that connect, until the run of the tests has ended.

Usage: keeper.py FOLDER OWNER LISTENER QEMU_COMMAND...
OWNER is a process's id, and LISTENER the descriptor of a socket. The folder is removed at the end.
"""

import asyncio
import ctypes
import itertools
import os
import select
import shutil
import signal
import socket
import subprocess
import sys

from frames import HEADER, Kind, pack

PR_SET_PDEATHSIG = 1


async def read_frame(reader):
    command, kind, size = HEADER.unpack(await reader.readexactly(HEADER.size))
    return command, kind, await reader.readexactly(size)


async def switch(port, listener):
    """Output is buffered without bound, so a relay that does not read stalls no other."""
    from_guest, to_guest = await asyncio.open_connection(sock=port)
    relays = {}
    numbers = itertools.count(1)

    async def serve(reader, writer):
        command = next(numbers)
        relays[command] = writer
        try:
            while True:
                _, kind, data = await read_frame(reader)
                to_guest.write(pack(kind, data, command))
        except (EOFError, ConnectionError):
            to_guest.write(pack(Kind.HANG_UP, command=command))
        finally:
            relays.pop(command).close()

    await read_frame(from_guest)
    await asyncio.start_unix_server(serve, sock=listener)
    while True:
        command, kind, data = await read_frame(from_guest)
        if command in relays:
            relays[command].write(pack(kind, data))


async def keep(owner, port, listener):
    """Returns whether the owner has ended before the guest."""
    work = asyncio.create_task(switch(port, listener))
    asyncio.get_running_loop().add_reader(owner, work.cancel)
    await asyncio.wait([work])
    return work.cancelled()


def main(folder, owner, listener, *qemu):
    owner = os.pidfd_open(int(owner))
    port, far_end = socket.socketpair()
    guest = subprocess.Popen(
        [*qemu, "-chardev", f"socket,id=port,fd={far_end.fileno()}"],
        pass_fds=[far_end.fileno()],
        preexec_fn=lambda: ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
    )
    far_end.close()
    with socket.socket(fileno=int(listener)) as listening:
        is_over = asyncio.run(keep(owner, port, listening))
    guest.kill()
    guest.wait()
    # The log of a guest that has died is kept for the tests that then fail.
    if not is_over:
        select.select([owner], [], [])
    shutil.rmtree(folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
