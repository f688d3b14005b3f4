"""Build a self-contained `.v` file, declaration by declaration.

Its main theorem is `verdict`, and states either `statement` or `~ statement`.
"""

from collections.abc import Collection, Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from hflz_chc.coq.statements import preamble
from hflz_chc.coq.statements.datatypes import Datatypes
from hflz_chc.coq.statements.errors import Untranslatable
from hflz_chc.coq.statements.names import RESERVED, WORD, comment, identifier
from hflz_chc.coq.statements.printing import Printer
from hflz_chc.terms import BOOL, INT, Function, Predicate, Sort, Term

if TYPE_CHECKING:
    from hflz_chc.coq.scopes import Theorem

__all__ = ["Document", "Exported", "Untranslatable", "comment"]


class Exported(NamedTuple):
    """The text of a file, and how many of its lemmas are admitted."""

    text: str
    goals_left: int


class Document:
    """Printing a sort or a term may `add` the declarations that it needs, so print outside any Coq section."""

    def __init__(self) -> None:
        self._parts = [preamble.PREAMBLE]
        self._globals = {*RESERVED, *preamble.NAMES}
        self._locals: set[str] = set()
        self._needed: set[str] = set()
        self._auxiliaries: dict[str, str] = {}
        self.datatypes = Datatypes(self)
        self.extensionality: dict[Function, Theorem] = {}
        """For a function of arrays, the lemma that two lists of equal arguments give equal results."""
        self.symbols: dict[Predicate | Function, str] = {}
        """The Coq text for each predicate and function that terms may mention."""

    def add(self, text: str) -> None:
        self._parts.append(text.rstrip("\n") + "\n")

    def need(self, text: str) -> None:
        """Adds the text, unless an earlier call did."""
        if text not in self._needed:
            self._needed.add(text)
            self.add(text)

    def auxiliary(self, statement: str, tactic: str) -> str:
        """The name of a lemma with this closed statement. Only the first call adds it."""
        if statement not in self._auxiliaries:
            name = self._auxiliaries[statement] = f"aux'{len(self._auxiliaries) + 1}"
            self.add(f"Lemma {name} : {statement}.\nProof. {tactic}. Qed.")
        return self._auxiliaries[statement]

    def admit_refutation(self) -> Exported:
        """Ends the file for a statement that hflz has refuted in a way that has no translation."""
        name = self.fresh("goal_1")
        note = comment("Open: hflz has refuted the statement, but its proof has no translation to Coq.")
        self.add(f"{note}\nLemma {name} : ~ statement.\nProof.\nAdmitted.")
        self.add(f"Theorem verdict : ~ statement.\nProof. exact {name}. Qed.")
        return Exported(self.text(), 1)

    def text(self) -> str:
        return "\n".join(self._parts)

    def reserve(self, names: Iterable[str]) -> None:
        self._globals.update(names)

    def fresh(self, name: str) -> str:
        """A new global identifier. No binder that `local` has given hides it."""
        found = self._unused(name, self._locals)
        self._globals.add(found)
        return found

    def local(self, name: str, taken: Collection[str] = ()) -> str:
        """A binder that hides no global and none of `taken`."""
        found = self._unused(name, taken)
        self._locals.add(found)
        return found

    def _unused(self, name: str, taken: Collection[str]) -> str:
        base = identifier(name)
        stem = base.rstrip("'")
        candidates = (f"{stem}_{number}{base[len(stem) :]}" if number else base for number in count())
        return next(each for each in candidates if each not in self._globals and each not in taken)

    def bind(self, variables: Iterable[Term], outer: Mapping[Term, str] | None = None) -> dict[Term, str]:
        """A binder for each variable. None hides a name in the texts of `outer`."""
        taken = {word for text in (outer or {}).values() for word in WORD.findall(text)}
        names = {}
        for variable in variables:
            self.sort(variable.sort)
            names[variable] = self.local(variable.name, taken)
            taken.add(names[variable])
        return names

    def binders(self, names: Mapping[Term, str]) -> str:
        """Such as `(x y : Z) (b : bool)`."""
        groups: list[tuple[Sort, list[str]]] = []
        for variable, name in names.items():
            if not groups or groups[-1][0] is not variable.sort:
                groups.append((variable.sort, []))
            groups[-1][1].append(name)
        return " ".join(f"({' '.join(group)} : {self.sort(sort)})" for sort, group in groups)

    def closed(self, names: Mapping[Term, str], claim: str) -> str:
        """The claim for all values of the named variables."""
        return f"forall {self.binders(names)}, {claim}" if names else claim

    def sort(self, sort: Sort) -> str:
        """A type in `Set`, atomic or in parentheses."""
        if sort is INT or sort is BOOL:
            return "Z" if sort is INT else "bool"
        if sort.kind == "datatype":
            return self.datatypes.name(sort)
        if sort.kind == "Array" and sort.args[0] is INT:
            self.need(preamble.ARRAYS)
            return f"(Z -> {self.sort(sort.args[1])})"
        raise Untranslatable(f"the sort {sort} has no translation to Coq")

    def prop(self, term: Term, variables: Mapping[Term, str]) -> str:
        """A Boolean term as a `Prop`. It needs no parentheses beside `->`, and may need them elsewhere."""
        return Printer(self, variables).prop(term)

    def value(self, term: Term, variables: Mapping[Term, str], *, is_bare: bool = False) -> str:
        """Any term as a value: atomic or in parentheses, unless it `is_bare`. A Boolean one is a `bool`."""
        return Printer(self, variables).value(term, is_bare)
