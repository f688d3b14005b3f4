"""A model as a program whose events are its steps. Its product with a spec's monitor is the spec's formula.

    Run s =ν ∀ steps to s'. Step s (Run s')

Fairness is left to the program, since a counter and some flags there do the work of many states of a monitor.
"""

from collections.abc import Callable, Sequence

from hflz.logic import formulas as f
from hflz.logic.formulas import Formula
from hflz.logic.system import Equation, System
from hflz.logic.types import predicate_type
from hflz.temporal import properties as p
from hflz.temporal.models.model import STEP, Fairness, Model
from hflz.temporal.monitors import FINAL, Monitor, endless_monitor
from hflz.temporal.product import Emitter, product
from hflz.temporal.properties import Property
from hflz_chc import terms
from hflz_chc.terms import BOOL, Term

_ROUND, _TURN = terms.var("#round", BOOL), terms.var("#turn")
"""Whether a step completes a round through all conditions of fairness, and how many this round has met before it."""


def linear_system(model: Model, formula: Property, prefix: str) -> System:
    """Valid exactly if every run satisfies the formula of LTL. `prefix` starts the name of each equation."""
    assumed = p.both(model.assumed, *[p.always(p.eventually(p.atom(each))) for each in model.recurrences])
    monitor = _monitor(model, p.either(p.negate(assumed), formula), _ROUND if model.fairness else terms.TRUE)
    is_fair = any(_ROUND in move.free for state in monitor.states for move in state.moves)
    program = _Program(model, model.fairness if is_fair else ())
    system = product(program.emitter(program.start), monitor, (), prefix)
    # A monitor that rejects at once never looks at the program, but only a model with an initial state has a run.
    return System(f.forall(model.state, f.guarded(model.initial, f.FALSE)), ()) if system.goal is f.FALSE else system


def fixpoint_system(model: Model, formula: Property, prefix: str) -> System:
    """Valid exactly if every initial state satisfies the formula of the μ-calculus.

    A monitor knows of a state only by the event that leads to it. So an idle step leads to the first.
    """
    after = dict(zip(model.state, model.following, strict=True))
    entered = p.rewritten(
        formula, lambda each, _: p.atom(terms.substitute(each.data, after)) if each.op == "atom" else None
    )
    program = _Program(model, ())
    start = program.event(model.idle, terms.FALSE, program.start)
    return product(program.emitter(start), _monitor(model, p.make("box", entered, data=terms.TRUE)), (), prefix)


def _monitor(model: Model, formula: Property, fair: Term = terms.TRUE) -> Monitor:
    letters = [
        {STEP: terms.num(i), **dict(zip(model.following, model.after(i), strict=True))}
        for i in range(len(model.transitions))
    ]
    return endless_monitor(formula, letters, fair)


def _call(name: str, args: Sequence[Term]) -> Formula:
    return f.app(f.ref(name, predicate_type([each.sort for each in args])), args)


class _Program:
    """Strong fairness can also be met by a request that stops for good.

    So a run stays in `Wait` until it knows which do, and a flag for each then forbids the request.
    """

    def __init__(self, model: Model, fairness: Sequence[Fairness]) -> None:
        self._model, self._fairness = model, fairness
        strong = [each for each in fairness if each.request is not terms.TRUE]
        self._flags = {each: terms.var(f"#stopped{i}", BOOL) for i, each in enumerate(strong)}
        self.start = _call("Wait", model.state) if strong else self._run(model.state, terms.num(0))

    def emitter(self, start: Formula) -> Emitter:
        model, flags = self._model, list(self._flags.values())
        quiet = terms.and_([terms.implies(flag, terms.not_(each.request)) for each, flag in self._flags.items()])
        equations = [Equation("Run", True, tuple(self._memory(model.state, _TURN)), self._steps(quiet, self._counted))]
        if flags:
            waiting = self._steps(terms.TRUE, lambda i: self.event(i, terms.FALSE, _call("Wait", model.after(i))))
            settled = f.forall(flags, self._run(model.state, terms.num(0)))
            equations.append(Equation("Wait", True, tuple(model.state), f.conj([waiting, settled])))
        numbers = range(len(model.transitions))
        system = System(f.forall(model.state, f.guarded(model.initial, start)), tuple(equations))
        alphabet = [*[() for _ in FINAL], *[self._values(i, _ROUND) for i in numbers]]
        return Emitter(system, {f"Step{i}": len(FINAL) + i for i in numbers}, (), alphabet)

    def event(self, number: int, completes: Term, rest: Formula) -> Formula:
        values = self._values(number, completes)
        step = f.ref(f"Step{number}", predicate_type([*[each.sort for each in values], rest.type]))
        return f.app(step, [*values, rest])

    def _values(self, number: int, completes: Term) -> list[Term]:
        return [*self._model.state, *[each.term for each in self._model.transitions[number].choices], completes]

    def _memory(self, state: Sequence[Term], turn: Term) -> list[Term]:
        return [*state, *self._flags.values(), *([turn] if len(self._fairness) > 1 else [])]

    def _run(self, state: Sequence[Term], turn: Term) -> Formula:
        return _call("Run", self._memory(state, turn))

    def _steps(self, condition: Term, then: Callable[[int], Formula]) -> Formula:
        return f.conj(
            [
                f.forall([each.term for each in choices], f.guarded(terms.and_([condition, guard]), then(i)))
                for i, (_, _, choices, guard, *_) in enumerate(self._model.transitions)
            ]
        )

    def _counted(self, number: int) -> Formula:
        wanted = [terms.or_([self._flags.get(each, terms.FALSE), each.response]) for each in self._fairness]
        met = [self._model.at(number, each) for each in wanted]
        passed = [terms.or_([terms.gt(_TURN, terms.num(k)), each]) for k, each in enumerate(met[:-1])] + met[-1:]
        turn = terms.num(0)
        for k in reversed(range(len(passed))):
            turn = terms.ite(passed[k], turn, terms.num(k))
        return self.event(number, terms.and_(passed), self._run(self._model.after(number), turn))
