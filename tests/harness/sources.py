"""Helps the tests of the Sources and Faults programs."""

from pathlib import PurePath

import pytest

# The runtime's settings for each kind of code that the program's own methods may have.
NOT_READY = {"DOTNET_ReadyToRunExcludeList": "Sources"}
CODE = {
    "ready": {},
    "first": NOT_READY,
    "optimised": {**NOT_READY, "DOTNET_TieredCompilation": "0"},
}


def variants(metafunc, fixture, quick, pairwise, full):
    """Each larger matrix adds its parameters to those of the smaller ones."""
    if fixture not in metafunc.fixturenames:
        return
    chosen = {"quick": quick, "pairwise": quick + pairwise, "full": quick + pairwise + full}
    values = chosen[metafunc.config.getoption("matrix")]
    ids = ["-".join(map(str, each)) for each in values]
    metafunc.parametrize(fixture, values, indirect=True, scope="module", ids=ids)


def places(frames):
    return [f"{PurePath(each['file']).name}:{each['line']}" for each in frames if each["file"]]


def is_within(some, others):
    """Whether the others have them all, in their order."""
    rest = iter(others)
    return len(some) > 0 and all(each in rest for each in some)


def exhaustive(*parameters):
    """Leaves these to the full matrix. A plain tuple has the values of several arguments."""
    return [
        pytest.param(*(each if type(each) is tuple else [each]), marks=pytest.mark.exhaustive)
        for each in parameters
    ]
