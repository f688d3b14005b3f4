"""Conditions on a function's parameters, as formulas and in OCaml's syntax."""

from collections.abc import Sequence

from hflz_chc.terms import INT, TRUE, Term, var
from hflz_chc.terms.infix import OCAML_WORDS, Infix
from hflz_ocaml.audit.summaries.conditions.claims import LENGTH, Atom, Feature, Form, features_of, formula
from hflz_ocaml.audit.summaries.conditions.problems import Problem
from hflz_ocaml.audit.summaries.conditions.states import Point
from hflz_ocaml.ir import core
from hflz_ocaml.ir.types import arrows
from hflz_ocaml.ir.units import Export

Comparison = tuple[Form, int | None]
"""An `Atom`; or, without a bound, that the form is not zero."""

_MODULES = {"string": "String", "bytes": "Bytes", "array": "Array", "list": "List"}


def spellings(problem: Problem, export: Export) -> dict[Feature, str]:
    """The integers and lengths that a client can compute from the parameters which have a name of their own."""
    bindings = problem.machine.survey.unit_of[export.binder].bindings
    code = next((value for name, value in bindings if core.plain_variable(name) is export.binder), None)
    params = [core.plain_variable(each) for each in core.curried(code)[0]] if isinstance(code, core.Function) else []
    names = [each.name if each and not each.internal else "" for each in params]
    found: dict[Feature, str] = {}
    for position, (name, arrow) in enumerate(zip(names, arrows(export.type), strict=False)):
        type = arrow.args[0].resolved()
        if name and names.count(name) == 1 and not (type.declaration and type.declaration.at is not None):
            if type.name == "int":
                found[f"a{position}",] = name
            elif type.name in _MODULES:
                found[f"a{position}", LENGTH] = f"{_MODULES[type.name]}.length {name}"
    return found


def meaning(problem: Problem, atoms: Sequence[Comparison]) -> Term:
    claims = list(map(_claim, atoms))
    point = Point("requires", TRUE, {f"a{position}": arg for position, arg in enumerate(problem.args)}, {})
    ((_, values),) = problem.meanings.instances(point, features_of(claims), True)
    return formula(claims, values)


def _claim(atom: Comparison) -> tuple[Atom, ...]:
    form, bound = atom
    if bound is None:
        return (form, -1), (tuple([(feature, -factor) for feature, factor in form]), -1)
    return ((form, bound),)


def spelled(atoms: Sequence[Comparison], names: dict[Feature, str]) -> str:
    return " && ".join([_atom(atom, names) for atom in atoms])


def _atom(atom: Comparison, names: dict[Feature, str]) -> str:
    form, bound = atom
    coefficients = {var(names[feature]): factor for feature, factor in form}
    printer = Infix(OCAML_WORDS)
    return printer.written(printer.inequality(coefficients, "!=" if bound is None else "<=", int(bound or 0), INT))
