"""The counters and measures that the steps `bound` and `rank` give to the stated formula.

The certificate bounds or ranks the formula only after it was simplified. So an equation that stayed has the counters
of the certificate, and one that was inlined has copies of its caller's.

At a level of μ, the measure is: the position of the equation's component among all; that among those which stayed; the
counters; and a phase, which falls along inlined calls and on the way back to a leader.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from hflz.coq.measures import Counted
from hflz.coq.stages import Equations, Stage, Wrapper
from hflz.coq.statements import values as v
from hflz.coq.statements.reading import data, fact
from hflz.coq.statements.systems import Stated
from hflz.coq.statements.values import Data, Function, Lambda, Prop, Value, applied
from hflz.coq.wrappers import Move, closed_forms, merged_wrappers, with_closed_forms
from hflz.logic.system import Nest
from hflz.passes import rank
from hflz_chc import terms
from hflz_chc.coq.statements.document import Document, Untranslatable
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.graphs import components, cycles
from hflz_chc.terms import INT, Term


class _Place(NamedTuple):
    """Of an equation at one level. `lingers` is 0 if every call from it lowers the other two, and else 1."""

    component: Term
    counters: Sequence[Term]
    lingers: Term


class Ranked(Counted):
    """`moves` simplify the stated formula. Then `last` is the step `bound` or `rank`, unless no μ is left."""

    def __init__(self, document: Document, stated: Stated, moves: Sequence[Move], last: Move | None) -> None:
        super().__init__(document, stated)
        self._moves, self._last = moves, last
        simplified = moves[-1].after if moves else stated.system
        self._nests = rank.least_nests(simplified)
        self._simplified, self._stayed = simplified, simplified.calls()
        self._wrappers = merged_wrappers(moves, stated.system)
        self._digits = {
            (name, nest): [self.new_counter(name) for _ in range(self._width(nest))]
            for nest in self._nests
            for name in nest.members
        }
        self._places: dict[str, dict[int, _Place]] = {name: {} for name in stated.calls}
        for level in self.least_levels:
            self._measure(level)

    def _width(self, nest: Nest) -> int:
        if self._last is None:
            raise Untranslatable("the proof leaves a least fixpoint")
        step = self._last.step
        return (
            len(step["rankings"][self._nests.index(nest)][nest.members[0]])
            if "rankings" in step
            else int(step.get("counters", 1))
        )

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
        places = {
            name: x._replace(counters=[*x.counters, *[terms.num(0)] * (width - len(x.counters))])
            for name, x in places.items()
        }
        for name in group:
            if name not in self._wrappers:
                places[name] = _Place(
                    self.new_counter(name), [self.new_counter(name) for _ in range(width)], self.new_counter(name)
                )
        return places

    def passed(self, caller: str, own: Sequence[Data], callee: str) -> list[Data] | None:
        """An equation that was inlined gets those of its caller."""
        if callee in self._wrappers:
            return None
        scope, found = dict(zip(self.counters.get(caller, ()), own, strict=True)), dict[Term, Term]()
        for level, place in self._places[callee].items():
            source = self._places.get(caller, {}).get(level)
            if source is None or self.measures[caller][level][0] is not self.measures[callee][level][0]:
                source = _Place(terms.num(len(self._stayed)), [terms.num(0)] * len(place.counters), terms.num(0))
            found.update(
                zip(
                    (place.component, *place.counters, place.lingers),
                    (source.component, *source.counters, source.lingers),
                    strict=True,
                )
            )
        return [data(self.document, found[each], scope) for each in self.counters[callee]]

    def _wrapper(self, name: str, claims: Equations) -> Function:
        def at(own: Sequence[Data]) -> Function:
            return self._wrappers[name](
                {name: self._simplified_claim(name, own, claims[name])} if name in self._stayed else {}
            )

        return self.with_counters(name, at) if self.counters[name] else at(())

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
            return v.Both([fact(self.document, condition, scope), applied(claim, args)])

        return Lambda(claim.type, body)

    def stage(self) -> Stage:
        forms = closed_forms(self.document, self._moves, self.stated.system)
        if any(self.counters[name] for name in forms):
            raise Untranslatable("a quantifier is written as a least fixpoint")
        wrappers: Mapping[str, Wrapper] = {name: partial(self._wrapper, name) for name in self._wrappers}
        stage = Stage(self.formula(), wrappers)
        return with_closed_forms(stage, forms, self._simplified)
