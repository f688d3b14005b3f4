"""A derivation that passes through a division by zero, made to hold whatever that yields.

A solver picks some value for `(div 5 0)`, on which nothing may rest. So the term itself takes the place of that value,
in the variable that an equality defines by it and in every fact that it then reaches.

    x = 5 div 0 ⇒ P x          P 7          becomes          P (5 div 0)
    P x ⇒ false                false                         false
"""

from collections.abc import Sequence

from hflz_chc.certificate.derivations import check_derivation
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import Derivation, Inference, Loop, Rejected
from hflz_chc.passes.equalities import solutions
from hflz_chc.queries import ask_z3
from hflz_chc.terms import QUANTIFIERS, Term, substitute, subterms
from hflz_chc.terms.arithmetic import is_partial


def with_open_quotients(problem: ClauseSet, derivation: Derivation) -> Derivation:
    """One that holds as it is stays as it is."""
    try:
        check_derivation(problem, derivation, ask_z3)
    except Rejected:
        return _opened(problem, derivation)
    return derivation


def _opened(problem: ClauseSet, derivation: Derivation) -> Derivation:
    inferences: list[Inference | Loop] = []
    heads: list[Term | None] = []
    for each in derivation.inferences:
        head = None
        if isinstance(each, Inference):
            clause = problem.clauses[each.clause]
            each = each._replace(values=_values(clause, each, [heads[premise] for premise in each.premises]))
            head = clause.head and substitute(clause.head, each.values)
        inferences.append(each)
        heads.append(head)
    return Derivation(inferences)


def _values(clause: Clause, inference: Inference, premises: Sequence[Term | None]) -> dict[Term, Term]:
    values = dict(inference.values)
    fixed = set()
    for atom, fact in zip(clause.body, premises, strict=True):
        for arg, value in zip(atom.args, fact.args if fact else (), strict=False):
            if arg.op == "var":
                fixed.add(arg)
                values[arg] = value if _is_open(value) else values.get(arg, value)
    equalities = [part for part in subterms([clause.constraint], opaque=QUANTIFIERS) if part.op == "="]
    definitions = [each for part in equalities for each in solutions(part)]
    while True:
        candidates = ((variable, substitute(term, values)) for variable, term in definitions if variable not in fixed)
        if (found := next((each for each in candidates if _is_open(each[1])), None)) is None:
            return values
        fixed.add(found[0])
        values[found[0]] = found[1]


def _is_open(value: Term) -> bool:
    return any(map(is_partial, subterms([value])))
