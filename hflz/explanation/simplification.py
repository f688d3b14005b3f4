"""Makes a typing fit to read. The checker confirms the result, so nothing here is trusted."""

from collections.abc import Mapping, Sequence

from hflz.explanation.frames import Place
from hflz.explanation.inference import possible
from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.evidence import instance
from hflz_chc.terms import BOOL, FALSE, INT, TRUE, Predicate, Term, and_, not_, or_

_LARGEST = 400


def simplified(term: Term, context: Sequence[Term] = ()) -> Term:
    """Equivalent where `context` holds, with negations pushed in and no operand that the others make redundant."""
    return term if term.size > _LARGEST else _pruned(pushed(term, False), context)


def pushed(term: Term, negated: bool) -> Term:
    """The term or its negation, with `not` only before atoms."""
    if term.size > _LARGEST:
        return not_(term) if negated else term
    if term.op == "not":
        return pushed(term.args[0], not negated)
    if term.op == "ite" and term.sort is BOOL:
        test, then, otherwise = term.args
        return pushed(or_([and_([test, then]), and_([not_(test), otherwise])]), negated)
    if term.op in ("and", "or"):
        return (and_ if (term.op == "and") != negated else or_)([pushed(arg, negated) for arg in term.args])
    return not_(term) if negated else term


def _pruned(term: Term, context: Sequence[Term]) -> Term:
    if not possible([*context, not_(term)]):
        return TRUE
    if not possible([*context, term]):
        return FALSE
    if term.op not in ("and", "or"):
        return term
    conjunctive, operands = term.op == "and", list(term.args)
    for i in sorted(range(len(operands)), key=lambda i: -operands[i].size):
        others = [each if conjunctive else not_(each) for j, each in enumerate(operands) if j != i]
        operands[i] = _pruned(operands[i], [*context, *others])
    return _joined(operands) if conjunctive else pushed(_joined([not_(each) for each in operands]), True)


def _joined(conjuncts: Sequence[Term]) -> Term:
    """The conjunction, with an equation for two bounds that meet."""
    result = list(conjuncts)
    for i, each in enumerate(result):
        if each.op == "<=" and each.args[0].sort is INT and (other := terms.ge(*each.args)) in result:
            result[i], result[result.index(other)] = terms.eq(*each.args), TRUE
    return and_(result)


def weakened(clauses: ClauseSet, model: Mapping[Predicate, Term]) -> dict[Predicate, Term]:
    """The model without the conjuncts that no clause needs."""
    result = {predicate: simplified(body) for predicate, body in model.items()}
    users: dict[Predicate, list[Clause]] = {predicate: [] for predicate in result}
    for clause in clauses.clauses:
        for predicate in {atom.predicate for atom in clause.body}:
            users[predicate].append(clause)

    def holds(clause: Clause) -> bool:
        head = FALSE if clause.head is None else instance(result[clause.head.predicate], clause.head)
        premises = [instance(result[atom.predicate], atom) for atom in clause.body]
        return head is TRUE or not possible([clause.constraint, *premises, not_(head)])

    pending = dict.fromkeys(result)
    while pending:
        predicate, _ = pending.popitem()
        start = result[predicate]
        for conjunct in sorted(terms.conjuncts(start), key=lambda each: -each.size):
            before = result[predicate]
            result[predicate] = and_([each for each in terms.conjuncts(before) if each is not conjunct])
            if not all(map(holds, users[predicate])):
                result[predicate] = before
        if result[predicate] is not start:
            premises = [atom for each in clauses.clauses if each.target == predicate for atom in each.body]
            pending.update({atom.predicate: None for atom in premises})
    return result


def in_context(predicates: Mapping[Place, Predicate], model: Mapping[Predicate, Term]) -> dict[Predicate, Term]:
    """A refinement need not repeat those of the types around it, whose parameters are a prefix of its own."""
    result = dict(model)
    for (name, path), predicate in predicates.items():
        if predicate in model:
            around = [result.get(predicates[name, path[:length]], TRUE) for length in range(len(path))]
            result[predicate] = simplified(model[predicate], around)
    return result
