"""Packs a dump as apport does, or in a zip archive."""

import base64
import gzip
import io
import zipfile


def zipped(method=zipfile.ZIP_DEFLATED, **files):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w", method, compresslevel=1) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return result.getvalue()


def apport(core):
    return report(gzip.compress(core, compresslevel=1))


def report(packed):
    """Each line is encoded by itself: gzip's header, and then blocks of any length."""
    blocks = [packed[:10], *(packed[at : at + 100_003] for at in range(10, len(packed), 100_003))]
    lines = b"".join(b" " + base64.b64encode(block) + b"\n" for block in blocks)
    before = (
        b"ProblemType: Crash\nProcMaps:\n 00400000-00452000 r-xp\n CoreDump: base64\nSignal: 11\n"
    )
    return before + b"CoreDump: base64\n" + lines + b"Title: App crashed\n"
