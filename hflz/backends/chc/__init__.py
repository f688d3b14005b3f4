"""The back end `chc`: a first-order formula is valid exactly if its Horn clauses have a model."""

from hflz.backends.backend import Backend, Refutation
from hflz.backends.backend import Insufficient as Insufficient
from hflz.backends.clausal import Untypable as Untypable
from hflz.backends.clausal import by_clauses
from hflz.backends.clausal import has_disjunction_of_calls as has_disjunction_of_calls
from hflz.backends.clausal import typable_shape as typable_shape
from hflz.certificate.checker import TRANSLATIONS as TRANSLATIONS
from hflz.certificate.checker import Evidence
from hflz.certificate.checker import about_formula as about_formula
from hflz.certificate.first_order import is_first_order
from hflz.certificate.refinement import disjunctive_typing_clauses as disjunctive_typing_clauses
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify as simplify
from hflz_chc import codec as codec
from hflz_chc.clauses import ClauseSet as ClauseSet
from hflz_chc.disjunctive import outline as outline
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Derivation as Derivation
from hflz_chc.evidence import Undecided


def _first_order(reduced: Reduced) -> Reduced:
    reduced = specialised(reduced)
    if not is_first_order(reduced.system):
        raise Undecided("the formula is not first-order")
    return reduced


def _chc(reduced: Reduced, engine: str, session: Session) -> Evidence:
    return by_clauses(_first_order(reduced), "chc", engine, session)


def refute_by_derivation(system: System, seed: int) -> Refutation:
    from hflz.backends.unfolding.derivations import refute

    return refute(system, seed)


CHC = Backend("chc", _chc, tuple(solving.ENGINES), refute=refute_by_derivation)
