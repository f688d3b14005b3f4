"""The methods of an audit, their checkers, and the rounds in which they run."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hflz_ocaml.audit.verdicts.sites import Exposure
from hflz_ocaml.audit.verdicts.subject import Subject
from hflz_ocaml.audit.verdicts.tasks import Method

WITNESSES, SUMMARIES = "witnesses", "summaries"


def _witnesses(subject: Subject, exposures: Mapping[str, Exposure]) -> Method:
    from hflz_ocaml.audit.witnesses.method import Witnesses

    return Witnesses(subject, exposures)


def _summaries(subject: Subject, exposures: Mapping[str, Exposure]) -> Method:
    from hflz_ocaml.audit.summaries.search.method import Summaries

    return Summaries(subject, exposures)


METHODS: dict[str, Callable[[Subject, Mapping[str, Exposure]], Method]] = {
    WITNESSES: _witnesses,
    SUMMARIES: _summaries,
}


class Round(NamedTuple):
    """The effort of each method. One that `is_quick` takes only cheap tasks that need no other."""

    efforts: Mapping[str, int]
    is_quick: bool = False


ROUNDS: Sequence[Round] = (
    Round({SUMMARIES: 0}, is_quick=True),
    Round({WITNESSES: 0}),
    Round({SUMMARIES: 0}),
    Round({SUMMARIES: 5}, is_quick=True),
    *[Round({WITNESSES: effort, SUMMARIES: effort}) for effort in (1, 2, 3)],
    Round({SUMMARIES: 4}),
    *[Round({WITNESSES: effort - 1, SUMMARIES: effort}) for effort in (5, 6, 7)],
    Round({WITNESSES: 7}),
)
"""A small proof costs far less than the search for a witness that it spares, with or without overflow.

After those, short searches for a witness pay best, and long ones worst.
"""
