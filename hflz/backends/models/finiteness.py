"""Tells from the text of a model that it has few enough states for listing them to be worth trying first."""

from collections.abc import Iterable

from hflz.temporal.models.model import Model
from hflz_chc import terms
from hflz_chc.terms import INT, Term

_LARGEST = 2000


def is_plainly_finite(model: Model) -> bool:
    """Each variable has a finite type, or is an integer that stays near a constant or near such a variable."""
    finite = {each.term for each in model.variables if each.type.size is not None}
    while rest := [each for each in model.state if each not in finite]:
        if not (bounded := [each for each in rest if each.sort is INT and _is_bounded(model, each, finite)]):
            return False
        finite.update(bounded)
    return True


def _is_bounded(model: Model, variable: Term, finite: set[Term]) -> bool:
    """On each side: at the start, and after each step that may move it that way."""

    def is_small(term: Term) -> bool:
        return finite.issuperset(terms.free_variables(term)) and -_LARGEST <= terms.linear((1, term))[1] <= _LARGEST

    def is_capped(height: Term, facts: Iterable[Term]) -> bool:
        tests = [each for each in facts if each.op in ("<=", "=") and each.args[0].sort is INT]
        gaps = [terms.sub(*each.args) for each in tests]
        gaps += [terms.neg(gap) for each, gap in zip(tests, gaps, strict=True) if each.op == "="]
        return is_small(height) or any(is_small(terms.sub(height, gap)) for gap in gaps)

    for sign in 1, -1:
        if not is_capped(terms.scale(sign, variable), terms.conjuncts(model.initial)):
            return False
        for each in [each for each in model.transitions if variable in each.updates]:
            height = terms.scale(sign, each.updates[variable])
            rise = terms.sub(height, terms.scale(sign, variable))
            if (rise.op != "const" or rise.data > 0) and not is_capped(height, terms.conjuncts(each.guard)):
                return False
    return True
