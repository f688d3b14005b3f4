"""Refinement typing with bounded effort, helped by claims that it has to establish before it relies on them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress

from hflz.certificate.checker import TRANSLATIONS, Evidence, about_formula
from hflz.certificate.refinement import disjunctive_typing_clauses
from hflz.explanation.frames import predicates_of
from hflz.explanation.hints import Claim
from hflz.logic.system import System
from hflz.passes.steps import Reduced
from hflz.tactics.precision import copied
from hflz_chc import codec
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.clauses.expansion import Expansion
from hflz_chc.disjunctive import DisjunctiveClause, outline
from hflz_chc.engines import solving
from hflz_chc.engines.engine import Session
from hflz_chc.engines.spacer import GLOBAL, spacer
from hflz_chc.evidence import ClauseEvidence, Derivation, Inference, Model, Undecided, instance
from hflz_chc.smt.solver import Solver
from hflz_chc.support.graphs import components, cycles
from hflz_chc.terms import FALSE, TRUE, Predicate, Term, and_, not_

EFFORT = 1_500_000
"""In Z3's units, of which a second has a few million."""

Solve = Callable[[ClauseSet], ClauseEvidence]


def possible(facts: Sequence[Term]) -> bool:
    """False only if Z3 soon finds the facts contradictory."""
    solver = Solver({"rlimit": EFFORT // 3})
    solver.add(facts)
    with suppress(Undecided):
        return solver.satisfiable()
    return True


def bounded(clauses: ClauseSet, effort: int = EFFORT) -> ClauseEvidence:
    """Without inlining every predicate gets a definition of Spacer's own, which reads best."""
    for engine, settings in ("spacer-uninlined", GLOBAL), ("spacer", GLOBAL), ("spacer", {}):
        reduction = solving.prepare(clauses, engine)
        with suppress(Undecided):
            return reduction.back(spacer(reduction.problem, Session(), {**settings, "rlimit": effort}))
    raise Undecided("no typing was found with a bounded effort")


def thorough(clauses: ClauseSet) -> ClauseEvidence:
    with suppress(Undecided):
        return bounded(clauses)
    return solving.solve(clauses, "guess", Session())


def typable_forms(reduced: Reduced, kept: set[str]) -> Iterator[Reduced]:
    """The formula as written; then with the equations that are not `kept` inlined or copied, for a type at each use."""
    yield (reduced := reduced.then("tidy"))
    calls = reduced.system.calls()
    staying = kept.union(*cycles(calls))
    if names := [name for (name,) in components({name: calls[name] for name in calls if name not in staying})]:
        yield (reduced := reduced.then("inline", names=names).then("tidy"))
    if all(each.greatest for each in reduced.system.equations):
        copies = copied(reduced, calls.keys() - kept)
        yield from [copies] if copies is not reduced else []


class Typing:
    """The typing constraints of a formula, and the `claims` that still stand. `dropped` says why the others fell."""

    def __init__(self, reduced: Reduced, claims: Sequence[Claim]) -> None:
        self._reduced, self._predicates = reduced, predicates_of(reduced.system)
        self.claims = [claim for claim in claims if claim.place in self._predicates]
        self.dropped: dict[Claim, str] = {}
        self._clauses, self._choices = _constraints(reduced.system)
        self._by_head = self._clauses.by_head()

    def audit(self) -> None:
        """Drop the claims that cannot be established."""
        inductive = self._inductive(self.claims)
        self._drop([each for each in self.claims if each.guess and each not in inductive], "does not hold")
        while len(inductive) < len(self.claims) and not self._choices:
            obligations = self._obligations(self.claims)
            try:
                answer = bounded(self._assuming([query for query, _ in obligations]))
            except Undecided:
                self._drop([each for each in self.claims if each not in inductive], "could not be confirmed")
                return
            if not isinstance(answer, Derivation) or not isinstance(last := answer.inferences[-1], Inference):
                return
            self._drop([obligations[last.clause][1]], "does not hold")

    def prove(self, solve: Solve) -> Evidence:
        """Evidence, not yet checked, that does not refer to the claims. Raises `Undecided`."""
        if self._choices:
            return self._prove_with_choices()
        known, model = self._definitions(self.claims), self._closed(self.claims)
        queries = [query for query, _ in self._obligations(self.claims)]
        queries += [self._clauses.clauses[i] for i in self._by_head[None] if not self._follows(i, FALSE, model)]
        if queries:
            found = solve(self._assuming(queries))
            if not isinstance(found, Model):
                raise Undecided("the formula has no refinement typing")
            model = {each: and_([known.get(each, TRUE), body]) for each, body in found.definitions.items()}
        return typing_evidence(self._reduced, "refinement", model)

    def _prove_with_choices(self) -> Evidence:
        from hflz_chc.engines.ice.labels import NoModel
        from hflz_chc.engines.ice.learning import ice_disjunctive

        known = self._definitions(self.claims)
        horn = self._assuming([query for query, _ in self._obligations(self.claims)]).clauses
        queries = [self._clauses.clauses[i] for i in self._by_head[None]]
        clauses = [DisjunctiveClause.of(each) for each in (*horn, *[_assume(query, known) for query in queries])]
        clauses += [each._replace(constraint=_premise(each.body, each.constraint, known)) for each in self._choices]
        try:
            found = ice_disjunctive(clauses, 0).definitions
        except NoModel:
            raise Undecided("the formula has no refinement typing") from None
        model = {each: and_([known.get(each, TRUE), body]) for each, body in found.items()}
        return typing_evidence(self._reduced, "disjunctive", model)

    def _drop(self, claims: Sequence[Claim], reason: str) -> None:
        self.dropped.update(dict.fromkeys(claims, reason))
        self.claims = [each for each in self.claims if each not in self.dropped]

    def _definitions(self, claims: Sequence[Claim]) -> dict[Predicate, Term]:
        known: dict[Predicate, Term] = {}
        for claim in claims:
            predicate = self._predicates[claim.place]
            known[predicate] = and_([known.get(predicate, TRUE), claim.term])
        return known

    def _closed(self, claims: Sequence[Claim]) -> dict[Predicate, Term]:
        """The claims as a model: whatever is recursive or chosen, and has none, is `true`."""
        known = self._definitions(claims)
        known.update({head.predicate: TRUE for each in self._choices for head in each.heads})
        rest = {head: body for head, body in self._clauses.dependencies().items() if head not in known}
        known.update({each: TRUE for group in cycles(rest) for each in group if each is not None})
        return {each: known[each] for each in self._clauses.predicates if each in known}

    def _follows(self, position: int, refinement: Term, model: Mapping[Predicate, Term]) -> bool:
        expansion = Expansion(
            self._clauses, lambda each: each not in model, lambda atom: instance(model[atom.predicate], atom)
        )
        root = expansion.root(position)
        expansion.finish()
        conclusion = refinement if root.head is None else instance(refinement, root.head)
        return not possible([root.chosen, not_(conclusion), *expansion.take_constraints()])

    def _obligations(self, claims: Sequence[Claim]) -> list[tuple[Clause, Claim]]:
        """A query for each clause that does not plainly preserve a claim."""
        model, found = self._closed(claims), []
        for claim in claims:
            for position in self._by_head.get(self._predicates[claim.place], ()):
                body, constraint, head = self._clauses.clauses[position]
                if head is not None and not self._follows(position, claim.term, model):
                    found.append((Clause(body, and_([constraint, not_(instance(claim.term, head))]), None), claim))
        return found

    def _inductive(self, claims: Sequence[Claim]) -> set[Claim]:
        """The largest subset that supports itself, as in Houdini."""
        while failing := {claim for _, claim in self._obligations(claims)}:
            claims = [each for each in claims if each not in failing]
        return set(claims)

    def _assuming(self, queries: Sequence[Clause]) -> ClauseSet:
        """These queries, and then the rules, with the claims assumed in every body."""
        known = self._definitions(self.claims)
        rules = [each for each in self._clauses.clauses if each.head is not None]
        return self._clauses._replace(clauses=tuple(_assume(each, known) for each in (*queries, *rules)))


def _constraints(system: System) -> tuple[ClauseSet, list[DisjunctiveClause]]:
    """The Horn clauses, and the others."""
    with suppress(Undecided):
        return TRANSLATIONS["refinement"].clauses(system), []
    clauses = disjunctive_typing_clauses(system)
    horn = [Clause(each.body, each.constraint, next(iter(each.heads), None)) for each in clauses if len(each.heads) < 2]
    return ClauseSet(outline(clauses).predicates, tuple(horn)), [each for each in clauses if len(each.heads) > 1]


def _premise(body: Sequence[Term], constraint: Term, known: Mapping[Predicate, Term]) -> Term:
    return and_([constraint, *[instance(known.get(atom.predicate, TRUE), atom) for atom in body]])


def _assume(clause: Clause, known: Mapping[Predicate, Term]) -> Clause:
    return clause._replace(constraint=_premise(clause.body, clause.constraint, known))


def typing_evidence(reduced: Reduced, by: str, model: Mapping[Predicate, Term]) -> Evidence:
    return about_formula(reduced, by, codec.encode(ClauseSet(tuple(model), ()), Model(model)))


def prove_with_hints(
    reduced: Reduced, claims: Sequence[Claim], solve: Solve, warn: Callable[[list[str]], None]
) -> Evidence:
    """Raises `Undecided`. `warn` gets the complaints about the hints, again whenever they change."""
    failure = Undecided()
    for typing in _audited(reduced, claims, warn):
        try:
            return typing.prove(solve)
        except Undecided as error:
            failure = error
    raise failure


def audit_hints(reduced: Reduced, claims: Sequence[Claim], warn: Callable[[list[str]], None]) -> None:
    with suppress(Undecided):
        next(_audited(reduced, claims, warn))


def _audited(reduced: Reduced, claims: Sequence[Claim], warn: Callable[[list[str]], None]) -> Iterator[Typing]:
    """A hint may need a more precise form, so the forms in which one fails come last."""
    failed, confirmed = [], False
    for form in typable_forms(reduced, {claim.place[0] for claim in claims}):
        try:
            typing = Typing(form, claims)
        except Undecided as error:
            warn(list(dict.fromkeys(f"{claim.origin} was not used: {error}" for claim in claims)))
            raise
        typing.audit()
        useful = {claim.origin for claim in typing.claims if claim.guess}
        if not confirmed:
            warn(list({f"{c.origin} {why}": None for c, why in typing.dropped.items() if c.origin not in useful}))
        if all(claim.guess for claim in typing.dropped):
            confirmed = True
            yield typing
        else:
            failed.append(typing)
    yield from failed
