"""Renaming before printing. Sums are ordered by name, so a system is rebuilt rather than respelled on the way out."""

import re
from collections.abc import Iterable, Mapping, Sequence

from hflz.logic.formulas import (
    App,
    Atom,
    Formula,
    Lambda,
    Quantifier,
    Ref,
    Var,
    Variable,
    app,
    atom,
    lam,
    parts,
    quantify,
    ref,
    subformulas,
    type_of,
    variable,
    with_parts,
)
from hflz.logic.system import Equation, System
from hflz.syntax.names import is_plain
from hflz_chc import terms
from hflz_chc.terms import Names, Term


class Inventory:
    """Everything in some formulas: `terms` lists each subterm after its arguments."""

    def __init__(self, *roots: Formula) -> None:
        self.formulas = subformulas(*roots)
        direct: list[Term] = []
        for formula in self.formulas:
            if isinstance(formula, Atom):
                direct.append(formula.term)
            elif isinstance(formula, App):
                direct += [arg for arg in formula.args if isinstance(arg, Term)]
        self.terms = terms.subterms(direct)
        variables: list[Variable] = [term for term in self.terms if term.op == "var"]
        variables += [bound for term in self.terms if term.op in terms.QUANTIFIERS for bound in term.data]
        variables += [bound for formula in self.formulas for bound in _bound_by(formula)]
        variables += [formula for formula in self.formulas if isinstance(formula, Var)]
        self.variables = list(dict.fromkeys(variables))
        self.equations = list(dict.fromkeys(formula.name for formula in self.formulas if isinstance(formula, Ref)))

    @staticmethod
    def of(system: System) -> "Inventory":
        return Inventory(system.goal, *[part for each in system.equations for part in (each.ref, each.definition)])

    def names(self) -> Names:
        """A supply of names that are not in use."""
        return Names([*self.equations, *[each.name for each in self.variables]])


def _bound_by(formula: Formula) -> Sequence[Variable]:
    if isinstance(formula, Quantifier):
        return [formula.variable]
    return formula.params if isinstance(formula, Lambda) else ()


def unambiguous(system: System, inventory: Inventory) -> System:
    """Rename each variable that would hide an equation, or be hidden by a variable of another type."""
    equations = set(inventory.equations)
    clashing = {each for each in inventory.variables if each.name in equations}
    if len({each.name for each in inventory.variables}) < len(inventory.variables):
        for formula in inventory.formulas:
            if isinstance(formula, Lambda | Quantifier):
                clashing.update(_hidden(_bound_by(formula), formula.body.free))
        for term in inventory.terms:
            if term.op in terms.QUANTIFIERS:
                clashing.update(_hidden(term.data, terms.free_variables(term.args[0])))
    names = inventory.names()
    return _rename(system, inventory, {x: names.fresh(x.name) for x in inventory.variables if x in clashing}, {})


def _hidden(bound: Sequence[Variable], used: Iterable[Variable]) -> list[Variable]:
    visible = {each.name: each for each in bound}
    return [each for each in used if visible.get(each.name, each) is not each]


def conventional(system: System, inventory: Inventory) -> System:
    """Rename as other tools demand: no odd characters, and a capital for equations but not for variables."""
    names = inventory.names()

    def respell(name: str, capital: bool) -> str:
        if is_plain(name) and name[0].isupper() == capital:
            return name
        base = re.sub(r"[^A-Za-z0-9_]", "_", name)
        base = base if base[:1].isalpha() else f"x{base}"
        base = (base[0].upper() if capital else base[0].lower()) + base[1:]
        return names.fresh(base if is_plain(base) else f"{base}_")

    equations = {name: respell(name, True) for name in inventory.equations}
    return _rename(system, inventory, {each: respell(each.name, False) for each in inventory.variables}, equations)


def _rename(
    system: System, inventory: Inventory, variables: Mapping[Variable, str], equations: Mapping[str, str]
) -> System:
    """The new names are fresh, and binders are renamed too, so nothing is captured."""
    if all(old.name == name for old, name in variables.items()) and all(old == x for old, x in equations.items()):
        return system

    def renamed(old: Variable) -> Variable:
        return variable(variables.get(old, old.name), type_of(old))

    data = {x: terms.var(variables.get(x, x.name), x.sort) for x in inventory.variables if isinstance(x, Term)}
    for term in inventory.terms:
        if term.op in terms.QUANTIFIERS:
            data[term] = terms.quantifier(term.op, [data[bound] for bound in term.data], data[term.args[0]])
        elif term.op != "var":
            data[term] = terms.rebuild(term, [data[arg] for arg in term.args])
    new: dict[Formula, Formula] = {}
    for formula in inventory.formulas:
        match formula:
            case Atom(term):
                new[formula] = atom(data[term])
            case Var(name):
                new[formula] = Var.intern(variables.get(formula, name), formula.type)
            case Ref(name):
                new[formula] = ref(equations.get(name, name), formula.type)
            case Quantifier(universal, bound, body):
                new[formula] = quantify(universal, [data[bound]], new[body])
            case Lambda(params, body):
                new[formula] = lam([renamed(param) for param in params], new[body])
            case App(head, args):
                new[formula] = app(new[head], [data[arg] if isinstance(arg, Term) else new[arg] for arg in args])
            case _:
                new[formula] = with_parts(formula, [new[part] for part in parts(formula)])
    changed = [
        Equation(equations.get(name, name), greatest, tuple(map(renamed, params)), new[body])
        for name, greatest, params, body in system.equations
    ]
    return System(new[system.goal], tuple(changed), system.lts)
