"""The automata of the specs and the equations of their product, in the user's names."""

import re
from collections.abc import Iterator, Sequence

from hflz.explanation.frames import origin_of
from hflz.explanation.printing import print_condition
from hflz.frontend.programs import Glossary
from hflz.frontend.signatures import Signature
from hflz.logic import formulas as f
from hflz.logic.system import System
from hflz.temporal.monitors import FINAL, Monitor, targets
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_ocaml.temporal.marking import OTHER, Kind
from hflz_ocaml.temporal.probes import RESULT, Probe

_MOST_STATES = 12
_FINALS = ("exits", "crashes", "diverges")


def glossary(system: System, own: Sequence[Signature], monitors: Sequence[Monitor], kinds: Sequence[Kind]) -> Glossary:
    """`own` has the functions of the program."""
    functions, labels, several = {each.equation: each.label for each in own}, {}, len(monitors) > 1
    for each in system.equations:
        if found := re.fullmatch((r"S(\d+)_" if several else "()") + r"(.+)_(\d+)_\d+", each.name):
            spec, name, state = found.groups()
            origin = origin_of(name, functions)
            labels[each.name] = (
                f"{functions.get(origin, origin_of(name, ()).lower())}@{spec}{'.' if several else ''}{state}"
            )
    lines: list[str] = []
    for number, monitor in enumerate(monitors, 1):
        lines += _Legend(kinds, f"{number}." if several else "").lines(monitor)
    return Glossary([*lines, "`f@1` is the function `f` when it is called in state 1."], labels)


def _probe(probe: Probe) -> str:
    text = "result" if probe.position == RESULT else f"argument{probe.position + 1}"
    text += "".join([f".{each.name or each.position}" for each in probe.steps])
    if probe.test is not None:
        return f"({text} is {probe.test if isinstance(probe.test, str) else repr(probe.test)[1:]})"
    return f"{text}.length" if probe.reading == "length" else text


class _Legend:
    def __init__(self, kinds: Sequence[Kind], prefix: str) -> None:
        self._kinds, self._prefix = kinds, prefix
        probes = [(variable, probe) for each in kinds for probe, (variable, _) in each.probes.items()]
        self._plain = {variable: terms.var(f"A'{i}'", variable.sort) for i, (variable, _) in enumerate(probes)}
        self._texts = {self._plain[variable]: _probe(probe) for variable, probe in probes}

    def lines(self, monitor: Monitor) -> Iterator[str]:
        yield "An automaton follows the events. It may be in several states at once, and has to win in each."
        yield f"  at the start: {self._move(monitor.start)}"
        for number, state in enumerate(monitor.states[:_MOST_STATES]):
            remark = "" if state.universal else ", where one way to go on is enough"
            yield f"  state {self._prefix}{number}{remark}:"
            events: dict[str, list[str]] = {}
            for kind, move in enumerate(state.moves):
                events.setdefault(self._move(move), []).append(self._event(kind))
            yield from (f"    {', '.join(names)}: {move}" for move, names in events.items())
        if len(monitor.states) > _MOST_STATES:
            yield f"  ... {len(monitor.states) - _MOST_STATES} more states"

    def _event(self, number: int) -> str:
        kind = self._kinds[number]
        if number in FINAL or number == OTHER:
            return "another event" if number == OTHER else _FINALS[number]
        return kind.name if kind.verb == "event" else f"{kind.verb} {kind.name}"

    def _condition(self, term: Term) -> str:
        return print_condition(terms.substitute(term, self._plain), shown=self._texts)

    def _move(self, move: f.Formula, is_inner: bool = False) -> str:
        if isinstance(move, f.Atom):
            plain = {terms.TRUE: "wins", terms.FALSE: "loses"}
            return plain.get(move.term) or f"loses if {self._condition(terms.not_(move.term))}"
        if not isinstance(move, f.Junction):
            state, priority = next(targets(move))
            return f"state {self._prefix}{state}{' (not for ever)' * (priority % 2)}"
        first, *rest = move.operands
        if not move.conjunctive and isinstance(first, f.Atom):
            return f"{self._move(f.disj(rest), True)} if {self._condition(terms.not_(first.term))}"
        text = ("; " if move.conjunctive else " or ").join([self._move(each, True) for each in move.operands])
        return f"({text})" if is_inner else text
