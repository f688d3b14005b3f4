"""Loading programs from text, and running their formulas."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from hflz.logic.formulas import App, Argument, Atom, Junction, Lambda, Quantifier, Ref, Var, Variable, free_in
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml import FRONTEND
from hflz_ocaml.goals.programs import ProgramGoal
from hflz_ocaml.running.machine import PLATFORM
from hflz_ocaml.running.runs import FULL_FUEL, Run, Runner


def load(text: str, **options: str) -> ProgramGoal:
    """By default with the embedded reader. `test_readers.py` holds the other one to the same formulas."""
    with unlimited():
        goal = FRONTEND.load(Source("p.ml", text), {"reader": "embedded", **options})
    assert isinstance(goal, ProgramGoal)
    return goal


def formula(text: str, **options: str) -> System:
    with unlimited():
        system = load(text, **options).views()[0].system
    assert not system.goal.free
    assert all(each.greatest and each.body.free <= set(each.params) for each in system.equations)
    return system


def on_bytecode(runner: Runner, values: Sequence[int]) -> tuple[Run, list[int]]:
    """The run on the first platform, and the values of the formula's ∀s along it."""
    taken, given = list[int](), runner.following(values)

    def choose(choice, bound):
        if choice is PLATFORM:
            return 0
        taken.append(given(choice, bound))
        return taken[-1]

    runner.interpreter.on_question = lambda: taken.append(0)
    with unlimited():
        return Run(runner.interpreter, choose, FULL_FUEL), taken


def constant(value: int) -> terms.Term:
    return terms.boolean(value) if isinstance(value, bool) else terms.num(value)


def holds_on(system: System, values: Sequence[int]) -> bool:
    """The truth of a translated program when its ∀s take `values` in turn, and then zeros."""
    definitions = {each.name: each.definition for each in system.equations}
    rest = iter(values)

    def delay(argument: Argument, scope: Mapping[Variable, Any]) -> terms.Term | Callable[[list[Any]], bool]:
        if isinstance(argument, terms.Term):
            return terms.substitute(argument, {each: scope[each] for each in free_in(argument)})
        return lambda args: run(argument, scope, args)

    def run(part: Argument, scope: Mapping[Variable, Any], args: list[Any]) -> bool:
        match part:
            case Atom(term):
                value = delay(term, scope)
                assert value in (terms.TRUE, terms.FALSE)
                return value is terms.TRUE
            case Var():
                return scope[part](args)
            case Ref(name):
                return run(definitions[name], {}, args)
            case Junction(conjunctive, operands):
                return (all if conjunctive else any)(run(operand, scope, []) for operand in operands)
            case Quantifier(True, bound, body):
                given = next(rest, 0)
                value = constant(False if bound.sort is terms.BOOL and given == 0 else given)
                assert value.sort is bound.sort
                return run(body, {**scope, bound: value}, [])
            case Lambda(params, body):
                return run(body, {**scope, **dict(zip(params, args, strict=False))}, args[len(params) :])
            case App(head, given):
                return run(head, scope, [*[delay(arg, scope) for arg in given], *args])
        raise AssertionError(part)

    with unlimited():
        return run(system.goal, {}, [])
