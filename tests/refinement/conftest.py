import pytest

from hflz_chc.engines import spacer
from hflz_chc.engines.spacer import parts
from hflz_chc.smt.searches.fixedpoint import run_spacer


@pytest.fixture(autouse=True)
def bounded_spacer(monkeypatch):
    """Spacer gives up instead of diverging."""
    for module in spacer, parts:
        monkeypatch.setattr(
            module, "run_spacer", lambda problem, settings: run_spacer(problem, {"rlimit": 3_000_000, **settings})
        )
