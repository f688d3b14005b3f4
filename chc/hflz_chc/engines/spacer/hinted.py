"""Evidence about clauses from what Spacer found on their text, which is about clauses that Z3 has transformed."""

from hflz_chc.clauses import ClauseSet
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import ClauseEvidence, Derivation, Inference, Model, Undecided, parameters
from hflz_chc.smt.searches.scripts import Hint
from hflz_chc.smtlib.printer import sorts_in
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.support.source import InputError
from hflz_chc.terms import TRUE, Predicate, Term, or_
from hflz_chc.terms.term import BINDERS


def from_hint(problem: ClauseSet, hint: Hint, session: Session) -> ClauseEvidence:
    """A model may be wrong: Z3's transformations sometimes spoil one."""
    if not hint.used:
        return _model(problem, hint.model)
    if hint.assertions != len(problem.clauses):
        raise Undecided("the assertions are not one clause each")
    positions = _with_sources(problem, hint.used)
    part = ClauseSet.of(problem.clauses[i] for i in positions)
    found = solving.solve(part, "execute" if part.is_linear else "spacer", session._replace(board=None))
    if not isinstance(found, Derivation):
        raise Undecided("the clauses that Z3 names have no refutation")

    def renumbered(step: Inference) -> Inference:
        return step._replace(clause=positions[step.clause])

    return Derivation(
        [
            renumbered(each) if isinstance(each, Inference) else each._replace(body=list(map(renumbered, each.body)))
            for each in found.inferences
        ]
    )


def _with_sources(problem: ClauseSet, used: list[int]) -> list[int]:
    """Z3 drops the atoms of a predicate that always holds, and then names none of its clauses."""
    positions, by_head = list(used), problem.by_head()
    derived = {problem.clauses[i].target for i in used}
    for position in positions:
        for atom in problem.clauses[position].body:
            if atom.predicate not in derived:
                derived.add(atom.predicate)
                positions += by_head[atom.predicate]
    return positions


def _model(problem: ClauseSet, texts: dict[str, str]) -> Model:
    """Z3 adds what its inlined clauses derive to a definition, as cases with ∃, which a check would labour over.

    So such a predicate stays undefined. On a cycle it keeps its other cases, which often hold those too.
    If a whole cycle has none, Z3 found no use for it.
    """
    edges, sorts = problem.dependencies(), sorts_in(problem)

    def read(predicate: Predicate) -> Term:
        try:
            return read_term(texts.get(predicate.name, "false"), parameters(predicate), sorts)
        except InputError as error:
            raise Undecided(f"Z3's model cannot be read: {error.message}") from error

    def on_open_cycles() -> list[Predicate]:
        rest: dict[Predicate | None, list[Predicate | None]] = {a: b for a, b in edges.items() if a not in definitions}
        return [each for group in cycles(rest) for each in group if each is not None]

    needed = reachable(edges, [None])
    definitions = {each: TRUE for each in problem.predicates if each not in needed}
    for predicate in problem.predicates:
        if predicate in needed and "(exists " not in texts.get(predicate.name, ""):
            definitions[predicate] = read(predicate)
    for predicate in on_open_cycles():
        body = read(predicate)
        if plain := [each for each in (body.args if body.op == "or" else [body]) if not each.has & BINDERS]:
            definitions[predicate] = or_(plain)
    return Model(definitions | dict.fromkeys(on_open_cycles(), TRUE))
