"""Small random systems that the reference evaluator can nearly always decide.

Integer arguments mostly stay within 0..2: they are constants, variables, remainders, or steps under a guard.
"""

from collections.abc import Sequence
from random import Random

from hflz.frontend import View
from hflz.logic import formulas
from hflz.logic.formulas import Argument, Formula, Ref, Var, Variable, app, atom, junction, lam, type_of, variable
from hflz.logic.system import TRIVIAL_LTS, Equation, Lts, System, mentioned
from hflz.logic.types import PROP, PredicateType, Type, predicate_type
from hflz.passes.steps import Reduced
from hflz.tactics.simplify import simplify
from hflz_chc import terms
from hflz_chc.support.graphs import reachable
from hflz_chc.terms import BOOL, INT, Sort, Term

Scope = Sequence[Variable]


def needs_an_engine(system: System) -> bool:
    """Simplification alone decides many random formulas, and those tell nothing about the back ends."""
    return bool(simplify(Reduced.of(View("formula", system, proves=True, refutes=True))).system.equations)


def random_system(
    rng: Random, order: int = 2, least: bool = True, modal: bool = False, quantifiers: bool = True
) -> System:
    """A system of at most that `order`. Without `least` it has neither μ nor ∃."""
    depth = rng.choices([0, 1, 2], [1, 5, 4 * least])[0]
    while True:
        system = _Generator(rng, order, least, modal, quantifiers).system()
        live = reachable(system.calls(), mentioned(system.goal))
        if max((nest.depth for nest in system.nests() if nest.leaders[0] in live), default=0) >= depth:
            return system


class _Generator:
    def __init__(self, rng: Random, order: int, least: bool, modal: bool, quantifiers: bool) -> None:
        self.rng, self.order, self.least, self.modal, self.quantifiers = rng, order, least, modal, quantifiers
        orders = [order, *[rng.randint(min(order, 1), order) for _ in range(rng.randint(0, 3))]]
        rng.shuffle(orders)
        self.refs = [formulas.ref(name, self.type(each)) for name, each in zip("FGHK", orders, strict=False)]

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def system(self) -> System:
        equations = []
        for each in self.refs:
            params = self.params(each.type.params)
            greatest = not self.least or self.chance(0.5)
            equations.append(Equation(each.name, greatest, tuple(params), self.body(params)))
        if self.quantifiers and self.order and self.chance(0.5):
            goal = self.quantified([], 2)
        else:
            goal = self.call(self.rng.choice(self.refs), PROP, [], 2)
        return System(goal, tuple(equations), self.lts() if self.modal else TRIVIAL_LTS)

    def lts(self) -> Lts:
        states = [f"q{i}" for i in range(self.rng.randint(1, 3))]
        edges = [(source, action, target) for source in states for action in "ab" for target in states]
        return Lts("q0", tuple(edge for edge in edges if self.chance(0.5)))

    def type(self, order: int, most: int = 3) -> PredicateType:
        """A type of exactly this order."""
        if order == 0:
            return PROP
        params: list[Type] = [INT if order == 1 else self.type(order - 1, 1 + self.chance(0.2))]
        params += self.rng.choices([INT, INT, INT, BOOL, PROP, params[0]], k=self.rng.randrange(most))
        self.rng.shuffle(params)
        return predicate_type(params)

    def params(self, types: Sequence[Type]) -> list[Variable]:
        """Distinct variables from a small stock of names, so that they often hide outer ones."""
        chosen: list[Variable] = []
        for type in types:
            stock = "xyzw" if type is INT else "bcde" if type is BOOL else "pqrs"
            free = [name for name in stock if all(name != each.name for each in chosen)]
            chosen.append(variable(self.rng.choice(free[:2]), type))
        return chosen

    def data(self, sort: Sort, scope: Scope) -> list[Term]:
        return [each for each in scope if isinstance(each, Term) and each.sort is sort]

    def integer(self, scope: Scope) -> Term:
        known = self.data(INT, scope)
        if not known or self.chance(0.2):
            return terms.num(self.rng.randint(0, 2))
        x, y = self.rng.choice(known), self.rng.choice(known)
        if self.chance(0.6):
            return x
        return self.rng.choice(
            [
                terms.mod(terms.add([x, terms.num(1)]), terms.num(3)),
                terms.mod(terms.add([x, y]), terms.num(3)),
                terms.sub(terms.num(2), x),
                terms.ite(terms.gt(x, terms.num(0)), terms.sub(x, terms.num(1)), y),
            ]
        )

    def condition(self, scope: Scope) -> Term:
        flags, numbers = self.data(BOOL, scope), self.data(INT, scope)
        if flags and self.chance(0.4):
            test = self.rng.choice(flags)
        elif numbers:
            left = self.rng.choice(numbers)
            right = self.integer([each for each in scope if each is not left])
            test = self.rng.choice([terms.eq, terms.le, terms.lt])(left, right)
        else:
            test = terms.TRUE
        return terms.not_(test) if self.chance(0.5) else test

    def connective(self) -> bool:
        """Whether to conjoin. Greatest fixpoints alone favour validity, which more conjunctions make up for."""
        return self.chance(0.5 if self.least else 0.65)

    def body(self, scope: Scope) -> Formula:
        """Often a case distinction, as in a translated program, whose recursive case counts up or down."""
        numbers = self.data(INT, scope)
        if not numbers or self.chance(0.4):
            return junction(self.connective(), [self.proposition(scope, 2), self.proposition(scope, 1)])
        x = self.rng.choice(numbers)
        guard, step = self.rng.choice([(terms.gt(x, terms.num(0)), -1), (terms.lt(x, terms.num(2)), 1)])
        head = self.rng.choice(self.refs)
        args = self.arguments(head.type.params, scope, 1)
        if INT in head.type.params:
            args[head.type.params.index(INT)] = terms.add([x, terms.num(step)])
        again = app(head, args)
        if self.chance(0.5):
            again = junction(self.connective(), [again, self.proposition(scope, 1)])
        base = self.proposition(scope, self.rng.randint(0, 1))
        return formulas.conj([formulas.guarded(guard, again), formulas.guarded(terms.not_(guard), base)])

    def proposition(self, scope: Scope, depth: int) -> Formula:
        if depth <= 0:
            usable = [each for each in scope if isinstance(each, Var) and (each.type.order <= 1 or depth == 0)]
            if usable and self.chance(0.6):
                return self.call(self.rng.choice(usable), PROP, scope, depth)
            test = self.condition(scope)
            if depth == 0 and self.chance(0.6 if test.op == "const" and (self.least or self.order) else 0.2):
                return self.call(self.rng.choice(self.refs), PROP, scope, depth)
            return atom(test)
        weights = {"junction": 4, "call": 4, "leaf": 2, "let": bool(self.order)}
        weights |= {"modal": 5 * self.modal, "quantifier": self.quantifiers}
        match self.rng.choices(list(weights), list(weights.values()))[0]:
            case "junction":
                operands = [self.proposition(scope, depth - 1), self.proposition(scope, depth - self.chance(0.7))]
                return junction(self.connective(), operands)
            case "call":
                return self.call(self.rng.choice(self.heads(scope)), PROP, scope, depth)
            case "let":
                function = self.abstraction(self.type(self.rng.randint(1, min(self.order, 2)), 2), scope, depth - 1)
                return app(function, self.arguments(function.type.params, scope, depth - 1))
            case "modal":
                body = self.proposition(scope, depth - self.chance(0.5))
                return formulas.modal(self.chance(0.5), self.rng.choice("ab"), body)
            case "quantifier":
                return self.quantified(scope, depth - 1)
        return self.proposition(scope, 0)

    def quantified(self, scope: Scope, depth: int) -> Formula:
        universal = not self.least or self.chance(0.5)
        bound = terms.var(self.rng.choice("bc"), BOOL) if self.chance(0.15) else terms.var(self.rng.choice("xyz"))
        inner = _extend(scope, [bound])
        body = self.call(self.rng.choice(self.refs), PROP, inner, depth) if depth else self.proposition(inner, 0)
        if bound.sort is INT:
            outside = terms.or_([terms.lt(bound, terms.num(0)), terms.gt(bound, terms.num(2))])
            body = junction(not universal, [atom(outside if universal else terms.not_(outside)), body])
        return formulas.quantify(universal, [bound], body)

    def heads(self, scope: Scope) -> list[Var | Ref]:
        return [*self.refs, *[each for each in scope if isinstance(each, Var)]]

    def call(self, head: Var | Ref, type: PredicateType, scope: Scope, depth: int) -> Formula:
        """`head` applied to as many arguments as leave `type`."""
        return app(head, self.arguments(head.type.params[: len(head.type.params) - len(type.params)], scope, depth - 1))

    def arguments(self, types: Sequence[Type], scope: Scope, depth: int) -> list[Argument]:
        args: list[Argument] = []
        for type in types:
            earlier = [arg for arg in args if type_of(arg) is type]
            if earlier and self.chance(0.3):
                args.append(earlier[-1])
            elif isinstance(type, PredicateType):
                args.append(self.predicate(type, scope, depth))
            else:
                args.append(self.integer(scope) if type is INT else self.condition(scope))
        return args

    def predicate(self, type: PredicateType, scope: Scope, depth: int) -> Formula:
        same = [each for each in scope if isinstance(each, Var) and each.type is type]
        if same and self.chance(0.4):
            return self.rng.choice(same)
        heads = self.heads(scope)
        partial = [head for head in heads if type.params and head.type.params[-len(type.params) :] == type.params]
        if partial and depth >= 0 and self.chance(0.35):
            return self.call(self.rng.choice(partial), type, scope, depth)
        return self.abstraction(type, scope, depth)

    def abstraction(self, type: PredicateType, scope: Scope, depth: int) -> Formula:
        params = self.params(type.params)
        return lam(params, self.proposition(_extend(scope, params), depth))


def _extend(scope: Scope, variables: Scope) -> Scope:
    names = {each.name for each in variables}
    return [*[each for each in scope if each.name not in names], *variables]
