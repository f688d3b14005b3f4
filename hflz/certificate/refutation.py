"""The checker for a finite refuting unfolding.

The evidence lists the refuter's moves in the order in which they are needed: the position of a false conjunct, the
text of a value for a ∀, and the name of each equation that is unfolded. All disjuncts must be refuted, first to last.
A fixpoint equals its unfolding, so this is sound for μ and ν alike.
"""

from collections.abc import Sequence
from typing import NamedTuple

from hflz.logic import formulas as f
from hflz.logic.machine import Closure, head_form
from hflz.logic.system import System
from hflz_chc.evidence import Rejected
from hflz_chc.queries import Oracle, ask_z3
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import Term, or_

Move = int | str


class Event(NamedTuple):
    """A variable and its value, or an equation and its data arguments."""

    is_call: bool
    name: str
    values: Sequence[Term | None]


def check_refutation(system: System, moves: Sequence[Move], satisfiable: Oracle = ask_z3) -> list[Event]:
    """What happens on the way, if the moves refute the system. Raises `Rejected` if not."""
    equations = {each.name: each for each in system.equations}
    remaining = list(moves)[::-1]
    pending = [Closure(system.goal, {})]
    atoms: list[Term] = []
    events: list[Event] = []
    while pending:
        closure, unfolded = head_form(pending.pop(), equations)
        formula = closure.formula
        if unfolded is not None:
            if not remaining or remaining.pop() != unfolded.name:
                raise Rejected(f"the refutation does not expect a call of {unfolded.name}")
            args = [closure.term(param) if isinstance(param, Term) else None for param in unfolded.params]
            events.append(Event(True, unfolded.name, args))
            pending.append(closure)
            continue
        match formula, remaining[-1:]:
            case f.Atom(term), _:
                atoms.append(closure.term(term))
            case f.Junction(False, operands), _:
                pending += [closure.at(operand) for operand in reversed(operands)]
            case f.Junction(True, operands), [int(position)] if 0 <= position < len(operands):
                remaining.pop()
                pending.append(closure.at(operands[position]))
            case f.Quantifier(True, variable) as quantifier, [str(text)]:
                remaining.pop()
                value = read_term(text, [], [variable.sort])
                if value.sort is not variable.sort:
                    raise Rejected(f"the value of {variable.name} has another sort")
                events.append(Event(False, variable.name, [value]))
                pending.append(closure.opened(quantifier, value))
            case _:
                raise Rejected("a move of the refutation does not fit the formula")
    if remaining or satisfiable([or_(atoms)]):
        raise Rejected("the unfolding is not false")
    return events
