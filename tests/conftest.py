import gc
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path
from shutil import which

import pytest

from amounts import ROUNDS, some
from hflz_chc.support.limits import unlimited

EXAMPLES = Path(__file__).parent.parent / "examples"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs(*programs): skip the test unless these programs are on the PATH")
    config.addinivalue_line("markers", "sampled: a slow table, of which HFLZ_ROUNDS below 1 takes only a share")
    # hflz itself runs without the collector, which would take most of the time of a test with large terms.
    gc.set_threshold(500_000)


def pytest_collection_modifyitems(items):
    _sample(items)
    _skip_what_cannot_run(items)


def _sample(items):
    tables = defaultdict(list)
    for item in items:
        if item.get_closest_marker("sampled"):
            tables[item.function].append(item)
    dropped = {item for table in tables.values() for item in {*table} - {*some(table)}}
    items[:] = [item for item in items if item not in dropped]


def _skip_what_cannot_run(items):
    is_installed = cache(which)
    for item in items:
        programs = [program for mark in item.iter_markers("needs") for program in mark.args]
        if missing := [program for program in programs if not is_installed(program)]:
            item.add_marker(pytest.mark.skip(f"needs {' and '.join(dict.fromkeys(missing))} on the PATH"))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("no_skips") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter, config):
    reasons = Counter(each.longrepr[2].removeprefix("Skipped: ") for each in terminalreporter.stats.get("skipped", ()))
    if reasons:
        terminalreporter.section("skipped, which --no-skips forbids" if config.getoption("no_skips") else "skipped")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:5}  {reason}")
    if ROUNDS < 1:
        terminalreporter.line(f"Seeded tests and slow tables ran {ROUNDS:.0%} of their cases. HFLZ_ROUNDS=1 runs all.")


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
