"""The `%ENV` section: predicates for the abstraction to start from. A file without one costs no parser.

section  =  { name ":" type "." }
type     =  { (name ":" "int" | result | "(" type ")") "->" } result
result   =  "bool" [ "[" [ predicate { ";" predicate } ] "]" ]
"""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from hflz.logic.formulas import Atom, Quantifier
from hflz.syntax.dialect import dialect_of, sections, without_comments
from hflz.syntax.names import HES_NAME
from hflz_chc.limits import unlimited
from hflz_chc.source import InputError, Mistake, Source
from hflz_chc.terms import INT, Term, free_variables

_TOKEN = re.compile(rf"\s*({HES_NAME}|->|\S|)")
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


def read_hints(source: Source) -> Hints:
    """Raises `InputError` for bad syntax. Whether a hint fits its equation is left to the back end."""
    if "%ENV" not in source.text or dialect_of(source.text) != "hes":
        return Hints()
    code = without_comments(source.text, "hes")
    seen = set()
    for section in sections(code):
        seen.add(section.name)
        if {"HES", "LTS"} <= seen:
            break
        if section.name == "ENV":
            try:
                with unlimited():
                    return _Reader(code[: section.end], section.start).entries()
            except Mistake as mistake:
                raise source.error(mistake.offset, mistake.message) from None
    return Hints()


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
            raise Mistake(self._offset, f"expected `{token}` in this hint")

    def _name(self, what: str) -> str:
        name = self._token
        if not re.fullmatch(HES_NAME, name):
            raise Mistake(self._offset, f"expected {what}")
        self._advance(self._end)
        return name

    def entries(self) -> Hints:
        entries: dict[str, Hint] = {}
        while self._token:
            if self._token in entries:
                raise Mistake(self._offset, f"there is already a hint for {self._token}")
            name = self._name("the name of an equation, to start a hint")
            self._expect(":")
            entries[name] = self._type(())
            self._expect(".")
        return Hints(entries)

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
                for token in ":", "int", "->":
                    self._expect(token)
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
