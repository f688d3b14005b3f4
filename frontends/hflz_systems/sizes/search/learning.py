"""Learns lemmas until the spec is inductive on a few small instances, and then asks whether it is at every size.

Where a step breaks the spec or a lemma, the state before it is ruled out by the shortest lemma that all samples allow.
If there is none, no invariant over these atoms rules out the state after it either. So that becomes a sample, and the
lemmas that it refutes are given up. If it refutes the spec, a larger vocabulary is tried.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from hflz.temporal.models.evaluation import Values
from hflz.temporal.models.model import primed
from hflz_chc import terms
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ask_z3
from hflz_chc.smt.solver import Solver, tuning
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.graphs import breadth_first
from hflz_chc.terms import BOOL, INT, Term
from hflz_chc.terms.compiling import compiled
from hflz_chc.terms.term import CALLS
from hflz_systems.language.families import free_variables
from hflz_systems.sizes.checker.invariants import check_invariant, counted, counting
from hflz_systems.sizes.checker.safety import Safety
from hflz_systems.sizes.search.instances import Instance
from hflz_systems.sizes.search.relations import relations
from hflz_systems.sizes.search.samples import Cube, Literals, Samples
from hflz_systems.sizes.search.vocabulary import Vocabulary
from hflz_systems.sizes.search.walks import Walker, state_of

_VOCABULARIES = ((1, False), (2, False), (2, True), (3, False), (3, True))
_FIRST_SIZES, _LARGEST = 3, 5
_STATES, _IDLE_WALKS = 1000, 12
_START, _BREAKS = terms.var("#start", BOOL), terms.var("#breaks", BOOL)
_SPEC: Cube = ()


class _TooPoor(Undecided):
    """No invariant can be said with this vocabulary."""


class _World:
    """An instance, with states that it reaches."""

    def __init__(self, instance: Instance, random: Random) -> None:
        self.instance, self.walker = instance, Walker(instance, random)
        starts = self.walker.starts()
        self.states, idle = list(starts), 0
        seen = set(starts)
        while starts and idle < _IDLE_WALKS and len(seen) < _STATES:
            new = dict.fromkeys(self.walker.walk(random.choice(random.choice([starts, self.states]))))
            self.states += [each for each in new if each not in seen]
            idle = (idle + 1) * (len(self.states) == len(seen))
            seen.update(new)
        self.following = [primed(each) for each in instance.state]
        self.later = dict(zip(instance.state, self.following, strict=True))

    def relation(self) -> Term:
        """Of two states. The second is initial, or follows the first; or else a step from the first breaks the spec."""
        instance = self.instance
        taken = [terms.var(f"#taken{i}", BOOL) for i in range(len(instance.steps))]
        facts = [terms.implies(_START, terms.substitute(instance.initial, self.later)), terms.or_([_START, *taken])]
        facts += [instance.typed, terms.substitute(instance.typed, self.later)]
        number = terms.var("#number")
        for i, (flag, step) in enumerate(zip(taken, instance.steps, strict=True)):
            changes = [terms.eq(self.later[cell], value) for cell, value in step.updates.items()]
            facts.append(terms.implies(flag, terms.and_([terms.eq(number, terms.num(i)), step.guard, *changes])))
        for cell, after in self.later.items():
            changing = [flag for flag, step in zip(taken, instance.steps, strict=True) if cell in step.updates]
            facts.append(terms.or_([_START, *changing, terms.eq(cell, after)]))
        breaks = terms.and_([instance.typed, terms.not_(_START), terms.or_([each.breaks for each in instance.steps])])
        return terms.ite(_BREAKS, breaks, terms.and_(facts))


class _Prover:
    """Asks about one world. A flag switches each lemma on in the first state, and another breaks it in the second."""

    def __init__(self, world: _World, literals: Literals) -> None:
        self.world, self.literals = world, literals
        relation, claims = world.relation(), terms.and_(world.instance.claims)
        self._solver = Solver(tuning(terms.subterms([relation, claims])))
        broken = terms.or_([_BREAKS, terms.not_(terms.substitute(claims, world.later))])
        self._flags = {_SPEC: (terms.var("#spec", BOOL), terms.var("#broken", BOOL))}
        self._solver.add(
            [relation, terms.or_([_START, claims]), terms.ite(self._flags[_SPEC][1], broken, terms.not_(_BREAKS))]
        )

    def _flag(self, cube: Cube) -> tuple[Term, Term]:
        if cube not in self._flags:
            holds, broken = self._flags[cube] = terms.var(f"#holds{cube}", BOOL), terms.var(f"#broken{cube}", BOOL)
            lemma = self.literals.excluded(cube)
            fails = terms.and_([terms.not_(terms.substitute(lemma, self.world.later)), terms.not_(_BREAKS)])
            self._solver.add([terms.or_([terms.not_(holds), _START, lemma]), terms.implies(broken, fails)])
        return self._flags[cube]

    def support(self, goal: Cube, lemmas: Sequence[Cube]) -> list[Cube] | None:
        """Those of the lemmas that keep the goal. If they do not, `before` and `after` tell why."""
        flags = [self._flag(each)[0] for each in lemmas]
        if self._solver.satisfiable(asked := [self._flag(goal)[1], *flags]):
            return None
        core = set(self._solver.core(asked))
        return [each for each, flag in zip(lemmas, flags, strict=True) if flag in core]

    def before(self) -> Values | None:
        return None if self._solver.holds(_START) else state_of(self._solver, self.world.instance.state)

    def after(self) -> Values:
        return state_of(self._solver, self.world.following)


class _Learner:
    def __init__(self, vocabulary: Vocabulary, atoms: Sequence[Term]) -> None:
        self._vocabulary, self._atoms = vocabulary, atoms
        self._samples = Samples([cost for each in atoms for cost in self._costs(each)])
        self._provers: list[_Prover] = []
        self._lemmas: dict[Cube, None] = {}
        self._support: dict[Cube, set[Cube]] = {}

    def _costs(self, atom: Term) -> tuple[float, float]:
        """Of the atom and its negation in a cube. A lemma that says more, of fewer processes, is the better guess."""
        free = free_variables(atom)
        rank = sum(i + 1 for own in self._vocabulary.variables.values() for i, each in enumerate(own) if each in free)
        cost = 1 + 0.02 * rank + 0.002 * min(atom.size, 30) + 0.9 * bool(atom.has & CALLS)
        return cost + 0.01 * (atom.op == "="), cost

    def include(self, world: _World) -> None:
        literals = Literals(world.instance, self._atoms, self._vocabulary.variables)
        self._provers.append(_Prover(world, literals))
        self._support = {}
        self._learn_from(literals, world.states)

    def _learn_from(self, literals: Literals, states: Sequence[Values]) -> None:
        self._samples.add([row for state in states for row in literals.rows(state)])
        self._lemmas = {each: None for each in self._lemmas if not self._samples.meet(each)}
        kept = {_SPEC, *self._lemmas}
        self._support = {goal: used for goal, used in self._support.items() if goal in kept and used <= kept}

    def _needed(self) -> list[Cube]:
        return list(breadth_first([_SPEC], lambda goal: sorted(self._support.get(goal, ()))))

    def _prove(self, goal: Cube, lemmas: Sequence[Cube]) -> set[Cube] | _Prover:
        """The lemmas that it takes, or the prover that has a step against it."""
        used = set[Cube]()
        for prover in self._provers:
            if (support := prover.support(goal, lemmas)) is None:
                return prover
            used.update(support)
        return used

    def inductive(self) -> list[Term]:
        while (goal := next((x for x in self._needed() if x not in self._support), None)) is not None:
            if isinstance(found := self._prove(goal, list(self._lemmas)), set):
                self._support[goal] = found
            elif (state := found.before()) is not None and (
                cube := self._samples.separating(found.literals.rows(state))
            ):
                self._lemmas[cube] = None
            elif goal == _SPEC:
                raise _TooPoor
            else:
                try:
                    self._learn_from(found.literals, list(found.world.walker.walk(found.after())))
                except Undecided:
                    raise _TooPoor from None
        literals = [each for atom in self._atoms for each in (terms.not_(atom), atom)]
        return [terms.or_([literals[i] for i in cube]) for cube in self._fewest()]

    def _fewest(self) -> list[Cube]:
        """Each lemma is dropped if the others do without it, the longest first."""
        for lemma in sorted(self._needed()[1:], key=len, reverse=True):
            others, changed = [each for each in self._needed()[1:] if each != lemma], {}
            for goal in [each for each in (_SPEC, *others) if lemma in self._support[each]]:
                if not isinstance(found := self._prove(goal, others), set):
                    break
                changed[goal] = found
            else:
                self._support |= changed
        return sorted(self._needed()[1:], key=len)


def find_invariant(problem: Safety, seed: int) -> dict[str, Any]:
    """The data of a proof, which the checker has accepted. Raises `Undecided`."""
    random, worlds = Random(seed), dict[int, _World]()
    for width, is_rich in _VOCABULARIES:
        vocabulary = Vocabulary(problem, width, rich=is_rich)
        typed = problem._replace(family=problem.family._replace(types=vocabulary.types))
        atoms, first = vocabulary.atoms(), max(_FIRST_SIZES, width + 1)
        for size in range(1, first + 1):
            worlds[size] = worlds.get(size) or _World(Instance(typed, size), random)
        if is_rich:
            atoms += [each for each in _equations(vocabulary, list(worlds.values())) if each not in atoms]
        learner, seen = _Learner(vocabulary, atoms or [terms.TRUE]), []
        with suppress(_TooPoor):
            for size in range(1, (_LARGEST if width > 1 else first) + 1):
                world = worlds[size] = worlds.get(size) or _World(Instance(typed, size), random)
                if world.instance.sizes not in seen:
                    seen.append(world.instance.sizes)
                    learner.include(world)
                if size >= first and _is_proof(problem, data := _written(typed, learner.inductive())):
                    return data
    raise Undecided("found no invariant that holds at every size")


def _equations(vocabulary: Vocabulary, worlds: Sequence[_World]) -> Iterator[Term]:
    """Among the integers that belong to no process, and the counts."""
    numbers = [x for x in vocabulary.cells if x.op == "var" and x.sort is INT and not vocabulary.types[x].names]
    numbers += [each for each in vocabulary.counts() if each.sort is INT]
    rows = set[Values]()
    for world in worlds:
        rows.update(map(compiled(world.instance.state, list(map(world.instance.ground, numbers))), world.states))
    yield from relations(numbers, sorted(rows)) if rows else ()


def _written(problem: Safety, lemmas: Sequence[Term]) -> dict[str, Any]:
    counts: dict[Term, Term] = {}

    def named(part: Term) -> Term:
        if part.op != "call":
            return part
        type = problem.family.types[part.args[0]]
        inside = terms.conjuncts(type.admits(part.args[0]))
        condition = terms.and_([each for each in terms.conjuncts(part.args[1]) if each not in inside] or inside)
        if part.function.name == "sum":
            is_whole = set(terms.conjuncts(part.args[1])) == set(inside)
            condition = part.args[2] if is_whole else terms.ite(condition, part.args[2], terms.num(0, part.sort))
        condition = terms.substitute(condition, {part.args[0]: counting(problem.family, type)})
        return counts.setdefault(condition, counted(len(counts), part.sort))

    texts = [print_term(terms.rewrite(each, named)) for each in lemmas]
    return {"lemmas": texts, "counts": list(map(print_term, counts))}


def _is_proof(problem: Safety, data: dict[str, Any]) -> bool:
    try:
        check_invariant(problem, data, ask_z3)
    except (Rejected, Undecided):
        return False
    return True
