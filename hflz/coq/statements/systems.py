"""A system of equations as definitions of Coq: the body of each equation, and what the system makes it mean."""

from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from operator import attrgetter
from re import findall
from typing import NamedTuple, cast

from hflz.coq.statements.reading import Reader
from hflz.coq.statements.values import Function, Lambda, Partial, Prop, Symbol, Value, applied
from hflz.coq.statements.writing import Writer, indented, names_of
from hflz.logic.system import Equation, System
from hflz.logic.types import predicate_type
from hflz_chc.coq.statements.document import Document, comment

_FILES = [files("hflz.coq.statements") / "meaning.v", *(files("hflz.coq") / "library").iterdir()]
_LIBRARY = {each.name.removesuffix(".v"): each.read_text() for each in _FILES}
_DEFINED = r"(?:Definition|Fixpoint|Inductive|Lemma) (\w+)"
_CONSTRUCTORS = ("on_nothing", "on_data", "on_predicate", "zeros", "digit")
_FRAGILE = r"\|([\w ]*)=>|\b(IH\w+|le_n\w*)"
"""What a global name would capture: the variables of patterns, and names that Coq has chosen or defined."""


def new_document() -> Document:
    document = Document()
    document.reserve([*_CONSTRUCTORS, *findall(_DEFINED, "".join(_LIBRARY.values()))])
    after_the_statement = "".join(text for name, text in _LIBRARY.items() if name != "meaning")
    for each in " ".join(map("".join, findall(_FRAGILE, after_the_statement))).split():
        document.local(each)
    return document


def include(document: Document, *parts: str) -> None:
    """Files of `library`, each once."""
    for each in parts:
        document.need(_LIBRARY[each])


def define(document: Document, name: str, function: Function) -> Symbol:
    """`name` has to be fresh."""
    _, declared, body = Writer(document).opened(function)
    document.add(f"Definition {' '.join([name, declared]).strip()} : Prop :=\n{indented(body)}.")
    return Symbol(name, function.type, function)


def levels_of(system: System) -> dict[str, int]:
    runs = [list(run) for _, run in groupby(system.equations, attrgetter("greatest"))]
    return {each.name: level for level, run in enumerate(reversed(runs)) for each in run}


class Frame(NamedTuple):
    """What a system and its dual share: the Coq names of the equations, and of the tables over them."""

    tags: Mapping[str, str]
    name: str
    shape_of: str
    level: str
    is_nu: str
    levels: int

    def table(self, entries: Mapping[str, str]) -> str:
        """The cases of a function from a name `n'`."""
        return "\n".join(
            ["  match n' with", *[f"  | {self.tags[x]} => {each}" for x, each in entries.items()], "  end"]
        )


class Stated(NamedTuple):
    """`bodies` take the equations that they call first. `body` is all of them at once, and `kinds` says which are ν."""

    system: System
    frame: Frame
    calls: Mapping[str, Sequence[str]]
    bodies: Mapping[str, Symbol]
    body: str
    kinds: str
    meanings: Mapping[str, Symbol]

    @property
    def arguments(self) -> str:
        """The first ones of `meaning`, and of the lemmas about it."""
        return f"{self.frame.shape_of} {self.frame.level} {self.kinds} {self.body}"

    def body_over(self, name: str, equations: Mapping[str, Function]) -> Function:
        callees = [equations[each] for each in self.calls[name]]
        return Partial(self.bodies[name], callees) if callees else self.bodies[name]

    def goal(self, document: Document) -> Prop:
        return Reader(document, self.meanings).prop(self.system.goal, {})


def state(document: Document, system: System) -> Stated:
    """Defines `statement`."""
    names = {each.name: document.fresh(each.name) for each in system.equations}
    include(document, "meaning")
    bodies = {each.name: _body(document, system, each, names) for each in system.equations}
    stated = _solved(document, system, _frame(document, system, names), names, bodies, is_dual=False)
    document.add(f"Definition statement : Prop :=\n{indented(Writer(document).prop(stated.goal(document)))}.")
    return stated


def state_dual(document: Document, dual: System, frame: Frame) -> Stated:
    names = {each.name: document.fresh(f"not_{each.name}") for each in dual.equations}
    bodies = {each.name: _body(document, dual, each, names) for each in dual.equations}
    return _solved(document, dual, frame, names, bodies, is_dual=True)


def _body(document: Document, system: System, equation: Equation, names: Mapping[str, str]) -> Symbol:
    types = {each.name: each.ref.type for each in system.equations}
    callees = System(equation.body, (equation,)).calls()[equation.name]

    def own(functions: Sequence[Value]) -> Function:
        equations = dict(zip(callees, cast(Sequence[Function], functions), strict=False))
        return Reader(document, equations).function(equation.definition)

    writer, name = Writer(document), document.fresh(f"{names[equation.name]}_body")
    written = own([Symbol(names[each], types[each]) for each in callees])
    _, declared, text = writer.opened(written)
    binders = [*[f"({names[each]} : {writer.type(types[each])})" for each in callees], declared]
    note = comment(f"The body of {equation.name}, a {'greatest' if equation.greatest else 'least'} fixpoint.")
    document.add(f"{note}\nDefinition {' '.join([name, *binders]).strip()} : Prop :=\n{indented(text)}.")
    type = predicate_type([*[types[each] for each in callees], *written.type.params])
    function = Lambda(type, lambda args: applied(own(args), args[len(callees) :]), [*callees, *names_of(written)])
    return Symbol(name, type, function)


def _frame(document: Document, system: System, names: Mapping[str, str]) -> Frame:
    levels, writer = levels_of(system), Writer(document)
    tags = {name: document.fresh(f"{each}_name") for name, each in names.items()}
    tables = [document.fresh(each) for each in ("equation", "shape_of", "level_of", "level_is_nu")]
    frame = Frame(tags, tables[0], tables[1], tables[2], tables[3], len(set(levels.values())))
    if not tags:
        return frame
    shapes = frame.table({each.name: writer.shape(each.ref.type) for each in system.equations})
    kinds = {levels[each.name]: str(each.greatest).lower() for each in system.equations}
    cases = " ".join(f"| {level or '_'} => {kind}" for level, kind in kinds.items())
    document.add(
        f"Inductive {frame.name} : Set := {' | '.join(tags.values())}.\n"
        f"Definition {frame.shape_of} (n' : {frame.name}) : shape :=\n{shapes}.\n"
        f"Definition {frame.level} (n' : {frame.name}) : nat :=\n"
        f"{frame.table({name: f'{levels[name]}%nat' for name in tags})}.\n"
        f"Definition {frame.is_nu} (k' : nat) : bool := (match k' with {cases} end)%nat."
    )
    return frame


def _solved(
    document: Document,
    system: System,
    frame: Frame,
    names: Mapping[str, str],
    bodies: Mapping[str, Symbol],
    is_dual: bool,
) -> Stated:
    meanings = {each.name: Symbol(names[each.name], each.ref.type) for each in system.equations}
    kinds = f"(fun k' => negb ({frame.is_nu} k'))" if is_dual else frame.is_nu
    stated = Stated(system, frame, system.calls(), bodies, document.fresh("all_bodies"), kinds, meanings)
    if not names:
        return stated
    cases = {
        name: " ".join([bodies[name].text, *[f"(X' {frame.tags[each]})" for each in callees]])
        for name, callees in stated.calls.items()
    }
    valuation, writer = f"valuation {frame.shape_of}", Writer(document)
    lines = [f"Definition {stated.body} (X' : {valuation}) : {valuation} := fun n' =>\n{frame.table(cases)}."]
    for name, each in meanings.items():
        meaning = f"meaning {stated.arguments} {frame.levels} {frame.tags[name]}"
        lines.append(f"Definition {each.text} : {writer.type(each.type)} := {meaning}.")
    document.add("\n".join([*lines, f"Opaque {' '.join(names.values())}."]))
    return stated
