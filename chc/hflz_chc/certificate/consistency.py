"""The check that no unfolding of recursive definitions is a contradiction, which `sat` needs besides a counterexample.

A group that terminates everywhere has a solution. So has one whose recursive calls are all tail calls, perhaps under
`and` and `or`: give it one fixed value where it loops. In any other group each call must lower a measure, if without
end. Then no call leads back to itself, so finitely many equations can always be met, from the lowest call upwards.
"""

from collections.abc import Collection, Mapping

from hflz_chc.certificate.descent import falls, recursive_calls
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.proofs import Admission, Proof
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.support.graphs import cycles
from hflz_chc.terms import TRUE, Function, Term, not_, substitute_all, subterms
from hflz_chc.terms.conjectures import Conjecture, Definitions, call_graph, called


def check_consistency(definitions: Definitions, proof: Proof, satisfiable: Oracle = ask_z3) -> None:
    """The `proof` has no goal, but admits the functions that are `in_doubt`. Raises `Rejected` or `Undecided`."""
    check_proof(Conjecture(definitions, (), TRUE), proof, satisfiable, ())
    for group in in_doubt(definitions):
        if not all(each in proof.admissions for each in group):
            raise Rejected(f"{group[0].name} may not terminate, and then may not exist")
        if any(proof.admissions[each].domain is not TRUE for each in group):
            for function in group:
                _require_no_cycle(function, group, definitions, proof.admissions, satisfiable)


def in_doubt(definitions: Definitions) -> list[list[Function]]:
    """The groups with a recursive call that is not a tail call."""
    groups = cycles(call_graph(definitions))
    return [group for group in groups if not all(_has_only_tail_calls(definitions[each].body, group) for each in group)]


def _has_only_tail_calls(body: Term, group: Collection[Function]) -> bool:
    tails = {body}
    others: list[Term] = []
    for part in reversed(subterms([body])):
        if part in tails:
            first_tail = {"ite": 1, "and": 0, "or": 0}.get(part.op, len(part.args))
            others += part.args[:first_tail]
            tails.update(part.args[first_tail:])
    return set(group).isdisjoint(called(others))


def _require_no_cycle(
    function: Function,
    group: Collection[Function],
    definitions: Definitions,
    admissions: Mapping[Function, Admission],
    satisfiable: Oracle,
) -> None:
    for inner, reached in recursive_calls(definitions[function].body, group).items():
        values = dict(zip(definitions[inner.function].parameters, inner.args, strict=True))
        measure = tuple(substitute_all(admissions[inner.function].measure, values))
        if satisfiable([reached, not_(falls(measure, admissions[function].measure, is_bounded=False))]):
            raise Rejected(f"{function.name} may call itself on the same arguments, and then may not exist")
