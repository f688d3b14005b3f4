"""Candidates for the pre- and postconditions of a problem, over what its code and its obligations look at."""

from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.terms import INT, Term, linear, subterms
from hflz_ocaml.audit.summaries.conditions.claims import (
    ANY,
    LENGTH,
    ORDINARY,
    Atom,
    Claim,
    Feature,
    chain_of,
    features_of,
)
from hflz_ocaml.audit.summaries.conditions.heaps import Layer
from hflz_ocaml.audit.summaries.conditions.problems import Invariants, Problem
from hflz_ocaml.audit.summaries.conditions.recursion import POST, PRE
from hflz_ocaml.audit.summaries.conditions.states import Point
from hflz_ocaml.audit.summaries.conditions.values import Object, Slot, Thing, Unknown
from hflz_ocaml.audit.summaries.conditions.views import link_of
from hflz_ocaml.audit.summaries.search import templates
from hflz_ocaml.ir.types import Constructor

_DEEPEST, _MOST_ROUNDS = 6, 4
_MOST_OWN, _MOST_CONTEXT, _MOST_MINED = (8, 12), (5, 9), (14, 30)
"""At first, and for a rich search."""
_LARGEST_BOUND, _MODERATE = 1 << 40, 1 << 36


class _Predicate:
    """`features` has what each variable of a point at which it is assumed stands for."""

    def __init__(self, name: str) -> None:
        self.kind, _, start = name.partition(" ")
        self.start = int(start)
        self.own: dict[Feature, None] = {}
        self.features: dict[Term, Feature] = {}
        self.strides: dict[Feature, dict[int, None]] = {}
        """The constants that a call adds to a feature."""
        self.borrowed: dict[Claim, None] = {}


class Candidates:
    """`goals` are the formulas that are to be refuted. `data` has the claims about records, established or not."""

    def __init__(
        self, problem: Problem, goals: Sequence[Term], data: Invariants, is_rich: bool, minds_top_level: bool = True
    ) -> None:
        self._data = data
        atoms = [claim[0] for claims in data.values() for claim in claims if len(claim) == len(claim[0][0]) == 1]
        bounds = {bound * form[0][1] for form, bound in atoms if ANY in form[0][0]}
        self._element_bounds = sorted({255, *bounds}, key=abs, reverse=True)[:6]
        self._problem, self._is_rich, self._survey = problem, is_rich, problem.machine.survey
        points = [each for each in problem.log.assumed if each.predicate.startswith((f"{PRE} ", f"{POST} "))]
        points = _relevant(
            points, problem, [*goals, *[each.guard for each in problem.log.required if each.predicate in data]]
        )
        own = [each for each in points if minds_top_level or not each.predicate.partition(" ")[2].startswith("-")]
        self.leave_out_loops, points = len(own) < len(points), own
        """Whether they ignore some loop of the top level. Those fill tables, whose contents seldom matter."""
        self._predicates = {each.predicate: _Predicate(each.predicate) for each in points}
        self._needed: dict[Term, None] = {}
        if not points:
            return
        self._demand({name: features_of(claims) for name, claims in data.items()})
        for point in points:
            self._borrow(point)
        for _ in range(_MOST_ROUNDS):
            count = sum([len(each.own) for each in self._predicates.values()])
            for point in points:
                self._gather(point)
            if count == sum([len(each.own) for each in self._predicates.values()]):
                break
            self._demand(
                {
                    name: [*each.own][: _MOST_OWN[is_rich]] + features_of(each.borrowed)
                    for name, each in self._predicates.items()
                }
            )
        parts = subterms([*goals, *[each.guard for each in problem.log.required]])
        sums = [part.args for part in parts if part.op in ("<=", "=") and part.args[0].sort is INT]
        self._atoms = [(linear((1, total))[0], bound.data) for total, bound in sums if abs(bound.data) < _LARGEST_BOUND]

    def _demand(self, wanted: Mapping[str, Sequence[Feature]]) -> None:
        """Looking at the features where they are required shows what else matters."""
        for point in self._problem.log.required:
            for feature in wanted.get(point.predicate, ()):
                for _, values in self._problem.meanings.instances(point, [feature], False):
                    coefficients, constant = linear((1, values[feature]))
                    self._needed.update(dict.fromkeys(coefficients))
                    predicate = self._predicates.get(point.predicate)
                    if predicate and [(predicate.features.get(x), k) for x, k in coefficients.items()] == [
                        (feature, 1)
                    ]:
                        predicate.strides.setdefault(feature, {}).update({int(constant): None} if constant else {})

    def _borrow(self, point: Point) -> None:
        """A record that a loop changes often keeps its invariant."""
        predicate, machine = self._predicates[point.predicate], self._problem.machine
        layer = point.heaps[name := "in" if predicate.kind == PRE else "out"]
        assert isinstance(layer, Layer)
        for thing, constructor in dict.fromkeys(
            [key for place in layer.effects.exact for key in machine.openers(*place)]
        ):
            if constructor not in layer.closed and thing.born < predicate.start:
                claims = self._data.get(machine.predicate(constructor), ())
                moved = {each: _moved(each, thing.name, name) for each in features_of(claims)}
                for claim in claims:
                    predicate.borrowed[
                        tuple([(tuple([(moved[f], k) for f, k in form]), bound) for form, bound in claim])
                    ] = None

    def _gather(self, point: Point) -> None:
        predicate = self._predicates[point.predicate]
        name = "in" if predicate.kind == PRE else "out"
        layer, cells = point.heaps[name], dict[Thing, list[tuple[str, Unknown]]]()
        assert isinstance(layer, Layer)
        for (thing, slot), value in layer.cells.items():
            if isinstance(value, Unknown) and value.name == f"{thing.name}/{layer.born} {slot.name}":
                cells.setdefault(thing, []).append((f"{name} {slot.name}", value))
        for root, value in point.values.items():
            if root[0] == ("a" if predicate.kind == PRE else "r") and isinstance(value, Unknown):
                self._walk(predicate, value, (root,), cells)
            elif root[0] == "a" and isinstance(value, Unknown | Object):
                for step, cell in cells.get(value, ()):
                    self._walk(predicate, cell, (root, step), cells)
        for thing, steps in cells.items():
            if thing.born < predicate.start and thing.name in self._problem.meanings.older:
                for step, value in steps:
                    self._walk(predicate, value, (thing.name, step), cells)

    def _walk(
        self, predicate: _Predicate, value: Unknown, path: Feature, cells: Mapping[Thing, Sequence[tuple[str, Unknown]]]
    ) -> None:
        if len(path) > _DEEPEST:
            return
        for key, part in list(value.parts.items()):
            if key in ("number", "length"):
                feature = predicate.features[part] = path if key == "number" else (*path, LENGTH)
                predicate.own[feature] = None
            elif isinstance(key, Constructor) and key.declaration.constructors and not _is_of_list(key):
                self._survey.slots_of(key)
                predicate.own[*path, f"is {self._survey.names[key]}"] = None
            elif isinstance(key, Slot) and isinstance(part, Unknown) and not _is_of_list(key.constructor):
                self._walk(predicate, part, (*path, f". {key.name}"), cells)
        for _, member in list(value.members.values()):
            self._walk(predicate, member, (*path, ANY), {})
        for step, cell in cells.get(value, ()):
            self._walk(predicate, cell, (*path, step), cells)

    def borrowed(self) -> dict[str, list[Claim]]:
        return {name: list(each.borrowed) for name, each in self._predicates.items()}

    @property
    def have_tests(self) -> bool:
        """Whether claims about constructors multiply the others."""
        return any(templates.is_test(feature) for each in self._predicates.values() for feature in each.own)

    def claims(self, is_lean: bool = False) -> dict[str, list[Claim]]:
        """A lean claim speaks either of numbers or of one constructor."""
        found = {name: self._claims(each, is_lean) for name, each in self._predicates.items() if each.own}
        return {
            name: [*templates.where_defined(found.get(name, ()), self._survey), *each.borrowed]
            for name, each in self._predicates.items()
        }

    def _claims(self, predicate: _Predicate, is_lean: bool) -> list[Claim]:
        def chosen(features: Iterable[Feature]) -> list[Feature]:
            found = [each for each in features if not (is_lean and templates.is_test(each))]
            return sorted(found, key=len)[: _MOST_OWN[is_rich]]

        is_rich = self._is_rich
        own = chosen(predicate.own)
        before = self._predicates[f"{PRE} {predicate.start}"]
        inputs = chosen(before.own) if predicate.kind == POST else []
        known = {term: each for term, each in {**before.features, **predicate.features}.items() if each in own + inputs}
        mined, related = self._mined(predicate, known, own)
        others = [*self._needed, *[base for atom, _ in self._atoms[::-1] for base in atom]]
        older = [feature for term in dict.fromkeys([*related, *others]) if (feature := self._older(term, predicate))]
        context = [*[each for each in inputs if ANY not in each], *older[: _MOST_CONTEXT[is_rich]]]
        starts = {each: start for each in own if ANY not in each and (start := _start_of(each, predicate.kind))}
        claims = templates.for_recursion(own, context, starts, mined, is_rich)
        claims += templates.in_step({each: predicate.strides.get(each, ()) for each in starts}, starts)
        if is_rich and self._problem.args:  # A capacity that doubles stays far below the limits of the machine.
            claims += templates.unless([((((ORDINARY,), 1),), 0)], [((((each, 1),), _MODERATE),) for each in own])
        if is_lean:
            tests = sorted(filter(templates.is_test, predicate.own), key=len)[: _MOST_OWN[is_rich]]
            claims += [(atom,) for each in tests for atom in templates.either_way(each)]
        for each in [each for each in own if ANY in each]:
            claims += templates.around(((each, 1),), self._element_bounds)
        if predicate.kind == POST:  # Functions on lists often keep their total length.
            sizes = [(each, sign) for group, sign in ((own, 1), (inputs, -1)) for each in group if each[-1] == LENGTH]
            claims += templates.around(templates.form(*[each for each in sizes if ANY not in each[0]]), [0])
        for each in own if predicate.kind == POST else ():
            for position, a in enumerate(inputs):
                for b in inputs[position + 1 :]:
                    claims += templates.around(templates.form((each, 1), (a, -1), (b, -1)), [0])
                    claims += templates.around(templates.form((each, 1), (a, 1), (b, -1)), [0])
                    claims += templates.around(templates.form((each, 1), (a, -1), (b, 1)), [0])
                for b in older[:2]:
                    claims += templates.around(templates.form((each, 1), (a, 1), (b, -1)), [0])
        return claims

    def _older(self, term: Term, predicate: _Predicate) -> Feature | None:
        meanings = self._problem.meanings
        is_older = term.op == "var" and term.name in meanings.older and meanings.birth(term.name) < predicate.start
        return (term.name,) if is_older else None

    def _mined(
        self, predicate: _Predicate, known: dict[Term, Feature], own: Sequence[Feature]
    ) -> tuple[list[Atom], list[Term]]:
        """The comparisons of the code that can be said with features, and the variables that occur beside those."""
        for left, right, product in self._problem.machine.arithmetic.products:
            factors = [known.get(each) or self._older(each, predicate) for each in (left, right)]
            if all(factors) and (left in known or right in known):
                known[product] = ("*", *factors)
        mined: dict[Atom, None] = {}
        related: dict[Term, None] = {}
        for coefficients, bound in self._atoms:
            if any(base in known and (known[base] in own or known[base][0] == "*") for base in coefficients):
                related.update(dict.fromkeys(coefficients))
                pairs = [(known.get(base) or self._older(base, predicate), int(k)) for base, k in coefficients.items()]
                usable = [(feature, k) for feature, k in pairs if feature]
                if len(usable) == len(pairs) and chain_of([feature for feature, _ in usable]) is not None:
                    mined[templates.form(*usable), bound] = None
        return list(mined)[: _MOST_MINED[self._is_rich]], list(related)


def _is_of_list(constructor: Constructor | None) -> bool:
    return constructor is not None and link_of(constructor.declaration) is not None


def _relevant(points: Sequence[Point], problem: Problem, goals: Sequence[Term]) -> list[Point]:
    """Those of the predicates that are assumed on the way to a goal, or to what is required for such a one."""
    names, seen = set[str](), set[Term]()
    while goals:
        problem.machine.symbols.facts_for(goals, seen)
        new = {each.predicate for each in points if each.guard in seen} - names
        names |= (new := new | {f"{PRE} {name.partition(' ')[2]}" for name in new})
        goals = [each.guard for each in problem.log.required if each.predicate in new]
    return [each for each in points if each.predicate in names]


def _moved(feature: Feature, root: str, heap: str) -> Feature:
    """A feature of a record's invariant, for the record of this name in this heap."""
    if feature[0] == "*":
        return "*", _moved(feature[1], root, heap), _moved(feature[2], root, heap)
    return root, *[f"{heap} {step[3:]}" if step.startswith("in ") else step for step in feature[1:]]


def _start_of(feature: Feature, kind: str) -> Feature | None:
    """What it was at the call from outside or, for a postcondition, at this call."""
    root, *steps = feature
    if root == "r":
        return None
    now, then = ("in ", "old ") if kind == PRE else ("out ", "in ")
    return (
        f"i{root[1:]}" if root[0] == "a" and kind == PRE else root,
        *[then + step.removeprefix(now) if step.startswith(now) else step for step in steps],
    )
