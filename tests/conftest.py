import os
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from zhice.cli import main


def unavailable(reason):
    """Skip a test that lacks something, except in CI, which must provide everything."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.fixture(scope="session")
def need():
    """`need(found, reason)` gives back what was found, such as a program's path, or skips."""
    return lambda found, reason: found or unavailable(reason)


@pytest.fixture(scope="session")
def peer():
    """`peer(name)` imports another library to compare with."""

    def imported(name):
        try:
            return import_module(name)
        except ModuleNotFoundError:
            return unavailable(f"{name} is not installed; it is in the [peers] extra")

    return imported


@pytest.fixture(scope="session")
def public_data(need):
    return Path(need(os.environ.get("ZHICE_DATA"), "ZHICE_DATA does not name the public data"))


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capfd):
    """Runs the `zhice` command in this process."""

    def run(*words):
        status = main([str(word) for word in words])
        return Run(status, *capfd.readouterr())

    return run


@pytest.fixture
def write(tmp_path):
    """`write(name, content)` makes a file, and gives its path."""

    def written(name, content):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return written
