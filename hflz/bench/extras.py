"""The parts of the bench that need more than the base install."""

from collections.abc import Iterator
from contextlib import contextmanager

from hflz_chc.support.source import InputError


@contextmanager
def needs(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports that the `extra` makes possible."""
    try:
        yield
    except ModuleNotFoundError as error:
        advice = f"run `pip install '.[{extra}]'` in the source folder of hflz"
        raise InputError(f"{purpose} needs {error.name}, which is not installed: {advice}") from error
