"""A spec of a model as a formula of HFL(Z) over the model's variables."""

from collections.abc import Callable, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System
from hflz.logic.types import predicate_type
from hflz.temporal import properties as p
from hflz.temporal.automaton import Edge
from hflz.temporal.models.model import Model
from hflz.temporal.models.product import Product
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.graphs import cycles
from hflz_chc.terms import BOOL, Term


def _call(name: str, args: Sequence[Term]) -> Formula:
    return f.app(f.ref(name, predicate_type([each.sort for each in args])), args)


def _initially(model: Model, formula: Formula) -> Formula:
    return f.forall(model.state, f.guarded(model.initial, formula))


def _steps(model: Model, universal: bool, condition: Term, then: Callable[[int], Formula]) -> Formula:
    """After all steps that meet the condition, or after some."""
    cases = []
    for i, transition in enumerate(model.transitions):
        if (test := model.at(i, condition)) is not terms.FALSE:
            after, guard = then(i), terms.and_([transition.guard, test])
            if isinstance(after, f.Atom) and after.term.op == "const" and test is terms.TRUE:
                guard, choices = transition.enabled, []
            else:
                choices = [each.term for each in transition.choices]
            body = f.guarded(guard, after) if universal else f.conj([f.atom(guard), after])
            cases.append(f.quantify(universal, choices, body))
    return f.junction(universal, cases)


def fixpoint_system(model: Model, root: Property, prefix: str) -> System:
    """Each fixpoint, and each formula under a modality, gets an equation. Those further out come first."""
    parts, binders = p.subformulas(root), p.binders(root)
    names = {each: f"{prefix}{i}" for i, each in enumerate(parts)}
    bodies: dict[Property, Formula] = {}
    called: set[Property] = set()

    def at(formula: Property, args: Sequence[Term]) -> Formula:
        if formula.op == "atom":
            return f.atom(terms.substitute(formula.data, dict(zip(model.state, args, strict=True))))
        formula = binders[formula.data] if formula.op == "name" else formula
        called.add(formula)
        return _call(names[formula], args)

    def modality(formula: Property) -> Formula:
        return _steps(model, formula.op == "box", formula.data, lambda i: at(formula.args[0], model.after(i)))

    for each in parts:
        if each.op in ("and", "or"):
            bodies[each] = f.junction(each.op == "and", [bodies[arg] for arg in each.args])
        else:
            bodies[each] = modality(each) if each.op in ("box", "diamond") else at(each, model.state)
    equations = [
        Equation(
            names[each], each.op != "mu", tuple(model.state), bodies[each.args[0] if each.op in ("mu", "nu") else each]
        )
        for each in reversed(parts)
        if each in called
    ]
    return System(_initially(model, bodies[root]), tuple(equations))


def emptiness_system(product: Product, prefix: str) -> System:
    """Valid exactly if the product has no fair run."""
    return _Emptiness(product, prefix).system()


class _Emptiness:
    """A fair run ends in one component of the automaton, where it goes through all conditions again and again.

        Round s   =μ  Loop s 0
        Loop s t  =ν  ∀ steps to s'. if the step completes a round then Round s' else Loop s' t'

    `t` counts the conditions that this round has met. Strong fairness can also be met by a request that stops for
    good. So a run waits in the equations `At` until it knows which do, and a flag for each then forbids the request.
    """

    def __init__(self, product: Product, prefix: str) -> None:
        self._model, self._automaton, self._prefix = product.model, product.automaton, prefix
        self._outgoing = [[product.edges[i] for i in each] for each in product.automaton.outgoing]
        strong = [each for each in self._model.conditions if each.request is not terms.TRUE]
        self._flags = {each: terms.var(f"#stopped{i}", BOOL) for i, each in enumerate(strong)}
        self._inner: dict[int, list[Edge]] = {}
        """For each location where a fair run can end, the edges of its component."""
        for group in map(set, cycles({i: [edge.target for edge in edges] for i, edges in enumerate(self._outgoing)})):
            edges = [edge for edge in product.edges if edge.source in group and edge.target in group]
            if not frozenset.intersection(*[edge.postponed for edge in edges]):
                self._inner.update(dict.fromkeys(sorted(group), edges))

    def system(self) -> System:
        locations = [i for i in range(len(self._outgoing)) if not self._is_lost(i)]
        state, flags = self._model.state, list(self._flags.values())
        looping = [i for i in locations if i in self._inner]
        rounds = [Equation(f"{self._prefix}Round{i}", False, (*state, *flags), self._start(i, state)) for i in looping]
        waiting = [self._waiting(i) for i in locations if flags or i not in self._inner]
        return System(_initially(self._model, self._enter(0, state)), (*waiting, *rounds, *map(self._loop, looping)))

    def _is_lost(self, location: int) -> bool:
        """Nothing more is owed, and fairness alone can always be met."""
        return location == self._automaton.done and not self._model.recurrences

    def _enter(self, location: int, state: Sequence[Term]) -> Formula:
        if self._is_lost(location):
            return f.FALSE
        if location in self._inner and not self._flags:
            return self._start(location, state)
        return _call(f"{self._prefix}At{location}", state)

    def _untils(self, location: int) -> list[int]:
        return sorted({until for edge in self._inner[location] for until in edge.postponed})

    def _counts(self, location: int) -> bool:
        return len(self._untils(location)) + len(self._model.conditions) > 1

    def _start(self, location: int, state: Sequence[Term], turn: Term | None = None) -> Formula:
        counter = [turn or terms.num(0)] * self._counts(location)
        return _call(f"{self._prefix}Loop{location}", [*state, *self._flags.values(), *counter])

    def _waiting(self, location: int) -> Equation:
        model = self._model
        moves = [self._leave(edge) for edge in self._outgoing[location]]
        if location in self._inner:
            moves.append(f.forall(list(self._flags.values()), self._start(location, model.state)))
        return Equation(f"{self._prefix}At{location}", True, tuple(model.state), f.conj(moves))

    def _leave(self, edge: Edge) -> Formula:
        return _steps(self._model, True, edge.guard, lambda i: self._enter(edge.target, self._model.after(i)))

    def _loop(self, location: int) -> Equation:
        turn, inner = terms.var("#turn"), self._inner[location]
        moves = [self._stay(edge, turn) for edge in self._outgoing[location] if edge in inner]
        if not self._flags:
            moves += [self._leave(edge) for edge in self._outgoing[location] if edge not in inner]
        quiet = terms.and_([terms.implies(flag, terms.not_(each.request)) for each, flag in self._flags.items()])
        params = (*self._model.state, *self._flags.values(), *[turn] * self._counts(location))
        return Equation(f"{self._prefix}Loop{location}", True, params, f.guarded(quiet, f.conj(moves)))

    def _stay(self, edge: Edge, turn: Term) -> Formula:
        model = self._model
        wanted = [terms.boolean(until not in edge.postponed) for until in self._untils(edge.source)]
        wanted += [terms.or_([self._flags.get(each, terms.FALSE), each.response]) for each in model.conditions]

        def then(i: int) -> Formula:
            met = [model.at(i, each) for each in wanted]
            passed = [terms.or_([terms.gt(turn, terms.num(k)), each]) for k, each in enumerate(met[:-1])] + met[-1:]
            following = terms.num(len(passed) - 1)
            for k in reversed(range(len(passed) - 1)):
                following = terms.ite(passed[k], following, terms.num(k))
            complete, after = terms.and_(passed), model.after(i)
            again = _call(f"{self._prefix}Round{edge.target}", [*after, *self._flags.values()])
            return f.conj(
                [
                    f.guarded(complete, again),
                    f.guarded(terms.not_(complete), self._start(edge.target, after, following)),
                ]
            )

        return _steps(model, True, edge.guard, then)
