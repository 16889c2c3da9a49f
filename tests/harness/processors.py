"""Where the tests of native programs run."""

import pytest

PROCESSORS = [
    pytest.param("", id="host"),
    pytest.param("arm64", marks=pytest.mark.slow),
    pytest.param("arm64_16k", marks=pytest.mark.exhaustive),
]
