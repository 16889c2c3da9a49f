"""What the relays, the keeper and agent.c say to each other.

A frame has the number of its command, a kind and some bytes. The keeper numbers the commands.
"""

import enum
import struct

HEADER = struct.Struct("<III")
TO_MAIN_THREAD = 0x80


class Kind(enum.IntEnum):
    READY = 0  # The guest has booted.
    START = 1  # Four lists: the folder and the user, the folders to share, variables and words.
    STARTED = 2  # The process's id.
    INPUT = 3  # An empty one ends the input.
    OUTPUT = 4
    ERRORS = 5
    SIGNAL = 6  # Its number, in a byte, with TO_MAIN_THREAD or without.
    ENDED = 7  # The status, as waitpid gives it.
    HANG_UP = 8  # The relay has gone, so the process is killed.


def pack(kind, data=b"", command=0):
    return HEADER.pack(command, kind, len(data)) + data
