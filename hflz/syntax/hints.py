"""The `%ENV` section: predicates for the abstraction to start from. A file without one costs no parser.

section  =  { name ":" type "." }
type     =  { (name ":" "int" | result | "(" type ")") "->" } result
result   =  "bool" [ "[" [ predicate { ";" predicate } ] "]" ]
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hflz.logic.formulas import Atom, Quantifier
from hflz.logic.system import System
from hflz.logic.types import PredicateType, Type
from hflz.syntax.dialect import dialect_of, read_sections, without_comments
from hflz.syntax.names import HES_NAME
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import InputError, Mistake, Source
from hflz_chc.terms import INT, Term, free_variables

_TOKEN = re.compile(rf"\s*({HES_NAME}|->|\S|)")
_NEXT_ENTRY = re.compile(rf"\.(?=\s*{HES_NAME}\s*:)")
_HEADER = '%HES "" =v '


class Hint(NamedTuple):
    """A parameter is the name of an integer, or the hint for a function. `predicates` are over the names in scope."""

    params: "tuple[str | Hint, ...]"
    predicates: tuple[Term, ...]


class Hints(Mapping[str, Hint]):
    """By the name of the equation. It can be hashed, like the views that hold it."""

    def __init__(self, entries: Mapping[str, Hint] | None = None) -> None:
        self._entries = dict(entries or {})

    def __getitem__(self, name: str) -> Hint:
        return self._entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __hash__(self) -> int:
        return hash(frozenset(self._entries.items()))


def read_hints(source: Source, system: System) -> tuple[Hints, list[str]]:
    """The hints that can be read, and a warning for each one that cannot or that does not fit its equation."""
    if "%ENV" not in source.text or dialect_of(source.text) != "hes":
        return Hints(), []
    code = without_comments(source.text, "hes")
    found = read_sections(code, "hes")
    types = {each.name: each.ref.type for each in system.equations}
    # The first equation has become the goal, unless it is recursive.
    equations = next(each for each in found if each.name == "HES")
    top = _TOKEN.match(code, equations.start)
    entries: dict[str, Hint] = {}
    warnings = []
    for section in [each for each in found if each.name == "ENV"]:
        with unlimited():
            for offset, entry in _Reader(code[: section.end], section.start).entries():
                if isinstance(entry, str):
                    complaint = f"{entry}, so the hint is ignored"
                elif (name := entry[0]) in entries:
                    complaint = f"there is already a hint for {name}, so this one is ignored"
                elif name not in types:
                    complaint = "" if top and top[1] == name else f"there is no equation {name}, so its hint is ignored"
                else:
                    entries[name] = entry[1]
                    complaint = "" if _fits(entry[1], types[name], is_whole=False) else _misfit(name, types[name])
                warnings += [f"{source.place(offset)}: warning: {complaint}"] if complaint else []
    return Hints(entries), warnings


def _fits(hint: Hint, type: Type, *, is_whole: bool = True) -> bool:
    """Unless the type `is_whole`, it may start with further parameters, for the free variables of the file."""
    if not isinstance(type, PredicateType):
        return False
    extra = len(type.params) - len(hint.params)
    if extra < 0 or (is_whole and extra) or any(each is not INT for each in type.params[:extra]):
        return False
    pairs = zip(hint.params, type.params[extra:], strict=True)
    return all(param is INT if isinstance(each, str) else _fits(each, param) for each, param in pairs)


def _misfit(name: str, type: PredicateType) -> str:
    from hflz.syntax.annotations import write_type

    return f"the hint for {name} does not fit its type `{write_type(type, {})}`, so only a part of it may be used"


class _Reader:
    def __init__(self, code: str, start: int) -> None:
        self._code = code
        self._advance(start)

    def _advance(self, position: int) -> None:
        found = _TOKEN.match(self._code, position)
        assert found is not None
        self._token, self._end = found[1], found.end()
        self._offset = found.start(1) if self._token else position

    def _accept(self, token: str) -> bool:
        if accepted := self._token == token:
            self._advance(self._end)
        return accepted

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise Mistake(self._offset, f"expected `{token}`")

    def _name(self, what: str) -> str:
        name = self._token
        if not re.fullmatch(HES_NAME, name):
            raise Mistake(self._offset, f"expected {what}")
        self._advance(self._end)
        return name

    def entries(self) -> Iterator[tuple[int, tuple[str, Hint] | str]]:
        """The offset of each, with its name and hint; or the offset of a mistake, with what is wrong."""
        while self._token:
            start = self._offset
            try:
                name = self._name("the name of an equation")
                self._expect(":")
                hint = self._type(())
                self._expect(".")
                yield start, (name, hint)
            except Mistake as mistake:
                yield mistake.offset, mistake.message
                following = _NEXT_ENTRY.search(self._code, self._offset)
                self._advance(following.end() if following else len(self._code))

    def _type(self, scope: tuple[str, ...]) -> Hint:
        params: list[str | Hint] = []
        while True:
            if self._token in ("(", "bool"):
                hint = self._operand(scope)
                if not self._accept("->"):
                    return Hint((*params, *hint.params), hint.predicates)
                params.append(hint)
            else:
                scope = (*scope, self._name("`bool`, `(` or a parameter such as `n:int`"))
                self._expect(":")
                if self._token in ("(", "bool"):
                    raise Mistake(self._offset, "only an integer parameter has a name")
                self._expect("int")
                self._expect("->")
                params.append(scope[-1])

    def _operand(self, scope: tuple[str, ...]) -> Hint:
        if self._accept("("):
            hint = self._type(scope)
            self._expect(")")
            return hint
        self._expect("bool")
        predicates = []
        if self._accept("["):
            while self._token != "]":
                predicates.append(self._predicate(scope))
                if not self._accept(";"):
                    break
            self._expect("]")
        return Hint((), tuple(predicates))

    def _predicate(self, scope: tuple[str, ...]) -> Term:
        """Read as a top formula, in which the names that nothing binds are integers."""
        from hflz.syntax.reader import read_system

        start = self._offset
        text = re.split(r"[;\]]", self._code[start:], maxsplit=1)[0]
        if not text.strip():
            raise Mistake(start, "expected a predicate")
        self._advance(start + len(text))
        try:
            system = read_system(Source("", _HEADER + re.sub(r"\s", " ", text) + " ."), "hes")
        except InputError as error:
            raise Mistake(start + min(max(error.column - 1 - len(_HEADER), 0), len(text)), error.message) from None
        formula = system.goal
        while isinstance(formula, Quantifier) and formula.universal:
            formula = formula.body
        if system.equations or not isinstance(formula, Atom):
            raise Mistake(start, "a predicate must be a condition on integers")
        for variable in free_variables(formula.term):
            if variable.name not in scope or variable.sort is not INT:
                raise Mistake(start, f"{variable.name} is not an integer parameter to the left of this predicate")
        return formula.term
