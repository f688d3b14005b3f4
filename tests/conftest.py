import subprocess
import sys
from pathlib import Path

import pytest

from hflz_chc.support.limits import unlimited

EXAMPLES = Path(__file__).parent.parent / "examples"


@pytest.fixture
def examples():
    return EXAMPLES


@pytest.fixture
def deep():
    with unlimited():
        yield


@pytest.fixture
def file(tmp_path):
    def write(text, name="problem"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    return write


@pytest.fixture
def hflz_command():
    def run(*words, **options):
        command = [sys.executable, "-m", "hflz", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True, check=False, **options)

    return run
