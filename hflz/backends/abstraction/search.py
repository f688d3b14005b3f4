"""Counterexample-guided predicate abstraction, after PaHFL (Iwayama, Kobayashi, Suzuki and Tsukada)."""

from typing import Any

from hflz.backends.abstraction.counterexamples import failing_path
from hflz.backends.abstraction.discovery import Discovery
from hflz.backends.abstraction.exploration import Exploration
from hflz.backends.abstraction.implications import Implications
from hflz.backends.abstraction.paths import refutation
from hflz.backends.abstraction.proof import proof
from hflz.backends.backend import Refutation
from hflz.certificate.abstraction.outline import Outline
from hflz_chc.evidence import Undecided


def search(outline: Outline, discovery: Discovery) -> Refutation | dict[str, Any]:
    """A refutation, or the details of a proof."""
    implications = Implications()
    while True:
        before = discovery.predicates
        exploration = Exploration(outline, before, implications)
        path = next(filter(None, (failing_path(exploration) for _ in exploration.failures())), None)
        if path is None:
            return proof(exploration)
        if (found := refutation(path)) is not None:
            return found
        discovery.refine(path)
        if discovery.predicates == before:
            raise Undecided("Z3 cannot confirm that the predicates rule out a spurious counterexample")
