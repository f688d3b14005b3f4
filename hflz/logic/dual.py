"""The De Morgan dual: a system that is valid exactly when the given one is not."""

from hflz.logic.formulas import (
    Atom,
    Formula,
    Junction,
    Modal,
    Quantifier,
    atom,
    junction,
    modal,
    parts,
    quantify,
    with_parts,
)
from hflz.logic.system import System
from hflz_chc.terms import not_


def dual(system: System) -> System:
    """Every name and predicate variable keeps its spelling, and comes to stand for its own dual."""
    new: dict[Formula, Formula] = {}
    for formula in system.subformulas():
        inner = [new[part] for part in parts(formula)]
        match formula:
            case Atom(term):
                new[formula] = atom(not_(term))
            case Junction(conjunctive):
                new[formula] = junction(not conjunctive, inner)
            case Quantifier(universal, bound):
                new[formula] = quantify(not universal, [bound], inner[0])
            case Modal(universal, action):
                new[formula] = modal(not universal, action, inner[0])
            case _:
                new[formula] = with_parts(formula, inner)
    equations = tuple(each._replace(greatest=not each.greatest, body=new[each.body]) for each in system.equations)
    return System(new[system.goal], equations, system.lts)
