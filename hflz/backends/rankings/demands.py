"""Demands: ground conditions on the holes that every proof of the sketch has to meet."""

from collections import Counter
from collections.abc import Sequence
from random import Random

from hflz.backends.unfolding import disjuncts
from hflz.logic import formulas as f
from hflz.logic.machine import Closure, head_form
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.clauses import ClauseSet
from hflz_chc.evidence import Derivation, Inference, Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.terms import BOOL, INT, Term

_RUNS = 40
_CALLS = 12
_SPREADS = (3, 10, 40)


def from_derivation(clauses: ClauseSet, derivation: Derivation, *, from_goal: bool) -> Term:
    """The condition under which the derivation does not go through in `clauses`, which still have their holes.

    It is a disjunction: where the prover had a choice, the derivation refutes each alternative, and saving one is
    enough. What a ∀ chose stays fixed, but arguments are passed on as terms, so that the demand rules out all the
    witnesses that fail in this way. They flow from the query to its premises if `from_goal`, and else towards it.
    """
    inferences = [each for each in derivation.inferences if isinstance(each, Inference)]
    if len(inferences) < len(derivation.inferences):
        raise Undecided("the counterexample is too long to learn from")
    defaults = Solver()
    defaults.satisfiable()
    passed: dict[int, Term] = {}
    facts = []
    for number, inference in list(enumerate(inferences))[:: -1 if from_goal else 1]:
        clause = clauses.clauses[inference.clause]
        body = list(zip(inference.premises, clause.body, strict=True))
        head = [] if clause.head is None else [(number, clause.head)]
        received = [pair for fact, atom in (*head, *body) if fact in passed for pair in _arguments(atom, passed[fact])]
        values = {each: inference.values.get(each) or defaults.value(each) for each in clause.variables()}
        values.update({own: given for own, given in received if own.op == "var"})
        facts += [terms.eq(terms.substitute(own, values), given) for own, given in received]
        facts.append(terms.substitute(clause.constraint, values))
        for fact, atom in *head, *body:
            ground = terms.substitute(atom, values)
            facts += [terms.eq(*pair) for pair in _arguments(ground, passed.setdefault(fact, ground))]
    return terms.not_(terms.and_(facts))


def _arguments(atom: Term, other: Term) -> list[tuple[Term, Term]]:
    return list(zip(atom.args, other.args, strict=True))


def from_runs(system: System, landmarks: Sequence[int], seed: int) -> list[Term]:
    """What short runs on random values demand. They cost far less than counterexamples, and reach larger numbers."""
    runner = _Runner(system, landmarks, seed)
    return list(dict.fromkeys(part for _ in range(_RUNS) for part in terms.conjuncts(runner.run())))


class _Runner:
    def __init__(self, system: System, landmarks: Sequence[int], seed: int) -> None:
        self._goal, self._equations = system.goal, {each.name: each for each in system.equations}
        self._random, self._landmarks = Random(seed), landmarks
        self._visits: Counter[f.Formula] = Counter()

    def run(self) -> Term:
        self._spread = self._random.choice(_SPREADS)
        return self._needs(Closure(self._goal, {}), _CALLS + len(self._equations))

    def _needs(self, closure: Closure, calls: int) -> Term:
        """A consequence of the proposition, from at most so many unfoldings."""
        closure, unfolded = head_form(closure, self._equations)
        if unfolded is not None:
            return self._needs(closure, calls - 1) if calls else terms.TRUE
        match closure.formula:
            case f.Atom(term):
                return closure.term(term)
            case f.Junction(False, operands) if not self._is_settled(closure):
                share = calls // sum(not isinstance(each, f.Atom) for each in operands)
                return terms.or_([self._needs(closure.at(each), share) for each in operands])
            case f.Junction(True, operands):
                atoms = [each for each in operands if isinstance(each, f.Atom)]
                live = [each for each in operands[len(atoms) :] if not self._is_settled(closure.at(each))]
                # Preferring the conjunct that was taken least spreads the runs over the formula.
                chosen = sorted(live, key=lambda each: self._visits[each] + 2 * self._random.random())[:1]
                self._visits.update(chosen)
                return terms.and_([self._needs(closure.at(each), calls) for each in (*atoms, *chosen)])
            case f.Quantifier(True, variable) as quantifier if variable.sort in (INT, BOOL):
                value = terms.num(self._number()) if variable.sort is INT else terms.boolean(self._number() > 0)
                return self._needs(closure.opened(quantifier, value), calls)
        return terms.TRUE

    def _is_settled(self, closure: Closure) -> bool:
        guard = disjuncts(closure.formula)[0]
        return isinstance(guard, f.Atom) and closure.term(guard.term) is terms.TRUE

    def _number(self) -> int:
        if self._landmarks and self._random.random() < 0.25:
            return self._random.choice(self._landmarks) + self._random.randint(-1, 1)
        return self._random.randint(-self._spread // 2, self._spread)
