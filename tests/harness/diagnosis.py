"""Checks what `diagnose` makes of a dump whose fault, or whose health, a test knows."""

from .tools import coredig


def findings(dump, options=""):
    # A running thread that is halfway into a frame makes the result partial.
    return coredig(dump, "--json", "-e", f"diagnose {options}", status=(0, 3)).rows("diagnose")


def check_first(dump, finding, *named, severity=None, options=""):
    """The first finding must be this one, its summary must name all these, and its command run."""
    found = findings(dump, options)
    assert found and found[0]["finding"] == finding, found
    first = found[0]
    assert all(name in first["summary"] for name in named), first
    assert first["severity"] == severity if severity else first["severity"] != "note", first
    assert coredig(dump, "-e", first["next"], status=(0, 3)).out
    return first


def check_healthy(dump, options=""):
    found = findings(dump, options)
    assert [each for each in found if each["severity"] != "note"] == []
    assert not any("could not examine" in each["summary"] for each in found)
    return found
