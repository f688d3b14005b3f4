"""A formula with μ as a ν-formula with counters, whose calls lower a measure. The lemma `progress` links the two.

The certificate bounds or ranks the formula only after it was simplified. So an equation that stayed has the counters
of the certificate, and one that was inlined has copies of its caller's.

At a level of μ, the measure is: the position of the equation's component among all; that among those which stayed; the
counters; and a phase, which falls along inlined calls and on the way back to a leader.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hflz.coq import values as v
from hflz.coq.reading import data, fact
from hflz.coq.stages import Equations, Formula, Stage, Wrapper
from hflz.coq.statement import Stated, levels_of
from hflz.coq.values import Data, Fact, Function, Lambda, Prop, Value, applied
from hflz.coq.wrappers import Move, closed_forms, merged_wrappers, with_closed_forms
from hflz.coq.writing import names_of
from hflz.coq.reading import Reader
from hflz.logic.system import Nest
from hflz.logic.types import predicate_type
from hflz.passes import rank
from hflz_chc import terms
from hflz_chc.certificate.descent import descends
from hflz_chc.coq.document import Document, Untranslatable
from hflz_chc.graphs import components, cycles
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import INT, Term


class _Place(NamedTuple):
    """Of an equation at one level. `lingers` is 0 if every call from it lowers the other two, and else 1."""

    component: Term
    counters: Sequence[Term]
    lingers: Term


class Counted:
    """`moves` simplify the stated formula. Then `last` is the step `bound` or `rank`, unless no μ is left."""

    def __init__(self, document: Document, stated: Stated, moves: Sequence[Move], last: Move | None) -> None:
        self._document, self.stated, self._moves, self._last = document, stated, moves, last
        simplified = moves[-1].after if moves else stated.system
        self._nests = rank.least_nests(simplified)
        self._simplified, self._stayed = simplified, simplified.calls()
        self._wrappers = merged_wrappers(moves, stated.system)
        self.levels = levels_of(stated.system)
        self.least_levels = sorted({self.levels[x.name] for x in stated.system.equations if not x.greatest}, reverse=True)
        self.counters: dict[str, list[Term]] = {name: [] for name in stated.calls}
        self.measures: dict[str, dict[int, list[Term]]] = {name: {} for name in stated.calls}
        self._digits = {
            (name, nest): [self._counter(name) for _ in range(self._width(nest))] for nest in self._nests for name in nest.members
        }
        self._places: dict[str, dict[int, _Place]] = {name: {} for name in stated.calls}
        for level in self.least_levels:
            self._measure(level)

    def _counter(self, name: str) -> Term:
        self.counters[name].append(terms.var(f"counter{len(self.counters[name])}", INT))
        return self.counters[name][-1]

    def _width(self, nest: Nest) -> int:
        if self._last is None:
            raise Untranslatable("the proof leaves a least fixpoint")
        step = self._last.step
        return len(step["rankings"][self._nests.index(nest)][nest.members[0]]) if "rankings" in step else int(step.get("counters", 1))

    def _measure(self, level: int) -> None:
        inner = {name: callees for name, callees in self.stated.calls.items() if self.levels[name] <= level}
        inlined = {name: callees for name, callees in inner.items() if name not in self._wrappers}
        phases = {name: phase for phase, group in enumerate(components(inlined)) for name in group}
        recursive = {name for group in cycles(inner) if any(self.levels[x] == level for x in group) for name in group}
        for position, group in enumerate(components(inner)):
            places = self._places_in(group) if group[0] in recursive else {}
            for name in group:
                digits = [terms.num(position)]
                if place := places.get(name):
                    self._places[name][level], phase = place, phases.get(name, len(phases))
                    digits += [place.component, *place.counters]
                    digits.append(terms.add([terms.num(phase), terms.scale(len(phases) + 1 - phase, place.lingers)]))
                self.measures[name][level] = digits

    def _places_in(self, group: Sequence[str]) -> dict[str, _Place]:
        stayed = {name: callees for name, callees in self._stayed.items() if name in group}
        recursive = {name for each in cycles(stayed) for name in each}
        places = {}
        for position, part in enumerate(components(stayed)):
            outermost = next(name for name in stayed if name in part)
            nest = next((each for each in self._nests if outermost in each.leaders and outermost in recursive), None)
            for name in part:
                lingers = name in recursive and not (nest and name in nest.leaders)
                places[name] = _Place(terms.num(position), self._digits[name, nest] if nest else [], terms.num(lingers))
        width = max([len(each.counters) for each in places.values()], default=0)
        places = {name: x._replace(counters=[*x.counters, *[terms.num(0)] * (width - len(x.counters))]) for name, x in places.items()}
        for name in group:
            if name not in self._wrappers:
                places[name] = _Place(self._counter(name), [self._counter(name) for _ in range(width)], self._counter(name))
        return places

    def width(self, level: int) -> int:
        return max(len(each[level]) for each in self.measures.values() if level in each)

    def shared_levels(self, caller: str, callee: str) -> list[int]:
        """Those at which the call must not raise the measure, from the highest."""
        return [level for level in self.least_levels if level >= max(self.levels[caller], self.levels[callee])]

    def measure(self, name: str, level: int, values: Sequence[Data]) -> list[Data]:
        digits = self.measures[name][level]
        scope = dict(zip(self.counters[name], values, strict=True))
        return [data(self._document, x, scope) for x in (*digits, *[terms.num(0)] * (self.width(level) - len(digits)))]

    def conditions(self, caller: str, own: Sequence[Data], callee: str, theirs: Sequence[Data]) -> list[Fact]:
        renamed = {each: terms.var(f"{each.name}'", INT) for each in self.counters[callee]}
        scope = dict(zip((*self.counters[caller], *renamed.values()), (*own, *theirs), strict=True))
        found = []
        for level in self.shared_levels(caller, callee) if caller else ():
            old, new = self.measures[caller][level], terms.substitute_all(self.measures[callee][level], renamed)
            zeros = [terms.num(0)] * self.width(level)
            found.append(descends([*old, *zeros][: len(zeros)], [*new, *zeros][: len(zeros)], self.levels[callee] == level))
        return [fact(self._document, each, scope) for each in found if each is not terms.TRUE]

    def passed(self, caller: str, own: Sequence[Data], callee: str) -> list[Data] | None:
        """The counters for an equation that was inlined. Any other chooses its own. The goal is the caller without a name."""
        if callee in self._wrappers:
            return None
        scope, found = dict(zip(self.counters.get(caller, ()), own, strict=True)), {}
        for level, place in self._places[callee].items():
            source = self._places.get(caller, {}).get(level)
            if source is None or self.measures[caller][level][0] is not self.measures[callee][level][0]:
                source = _Place(terms.num(len(self._stayed)), [terms.num(0)] * len(place.counters), terms.num(0))
            found.update(zip((place.component, *place.counters, place.lingers), (source.component, *source.counters, source.lingers), strict=True))
        return [data(self._document, found[each], scope) for each in self.counters[callee]]

    def call(self, caller: str, own: Sequence[Data], callee: str, claim: Function) -> Function:
        """What stands for a mention of the callee."""

        def at(args: Sequence[Value], theirs: Sequence[Data]) -> Prop:
            conditions = self.conditions(caller, own, callee, theirs) if caller else []
            return v.both([*conditions, applied(claim, [*theirs, *args])])

        def body(args: Sequence[Value]) -> Prop:
            if (theirs := self.passed(caller, own, callee)) is not None:
                return at(args, theirs)
            return v.ghosts([("c", INT)] * len(self.counters[callee]), partial(at, args))

        return Lambda(self.stated.meanings[callee].type, body)

    def _with_counters(self, name: str, function: Callable[[Sequence[Data]], Function]) -> Function:
        count, plain = len(self.counters[name]), self.stated.body_over(name, self.stated.meanings)
        return Lambda(
            predicate_type([*[INT] * count, *plain.type.params]),
            lambda args: applied(function(v.data_among(args[:count])), args[count:]),
            [*["c"] * count, *names_of(plain)],
        )

    def _body(self, name: str, claims: Equations) -> Function:
        def over(own: Sequence[Data]) -> Function:
            return self.stated.body_over(name, {x: self.call(name, own, x, claims[x]) for x in self.stated.calls[name]})

        return self._with_counters(name, over)

    def _goal(self, claims: Equations) -> Prop:
        entries = {name: self.call("", (), name, each) for name, each in claims.items()}
        return Reader(self._document, entries).prop(self.stated.system.goal, {})

    def _wrapper(self, name: str, claims: Equations) -> Function:
        def at(own: Sequence[Data]) -> Function:
            return self._wrappers[name]({name: self._simplified_claim(name, own, claims[name])} if name in self._stayed else {})

        return self._with_counters(name, at) if self.counters[name] else at(())

    def _simplified_claim(self, name: str, own: Sequence[Data], claim: Function) -> Function:
        if not own or self._last is None:
            return claim
        if self._last.name == "bound":
            return v.Partial(claim, own)
        params = rank.data(next(each.params for each in self._simplified.equations if each.name == name))
        texts = [text for ranking in self._last.step["rankings"] for text in ranking.get(name, ())]
        counters = [terms.var(f"?{each.name}", INT) for each in self.counters[name]]
        condition = terms.all_equal(counters, [read_term(text, params, []) for text in texts])

        def body(args: Sequence[Value]) -> Prop:
            scope = dict(zip((*counters, *params), (*own, *v.data_among(args)), strict=True))
            return v.Both([fact(self._document, condition, scope), applied(claim, args)])

        return Lambda(claim.type, body)

    def stage(self) -> Stage:
        forms = closed_forms(self._document, self._moves, self.stated.system)
        if any(self.counters[name] for name in forms):
            raise Untranslatable("a quantifier is written as a least fixpoint")
        wrappers: Mapping[str, Wrapper] = {name: partial(self._wrapper, name) for name in self._wrappers}
        stage = Stage(Formula(self.stated.calls, self._body, self._goal), wrappers)
        return with_closed_forms(stage, forms, self._simplified)
