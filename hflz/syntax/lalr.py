"""An LALR(1) lexer and parser that run on tables made ahead of time.

lark makes each table from the `.lark` file of its name, in `tests/parser_tables.py`. To import lark and have it make
the table in every run would take longer than to solve an easy problem.
"""

import json
import os
import re
from collections.abc import Callable, Container, Iterator
from functools import cache
from typing import Any, Self

END = "$END"
_IGNORED = "__IGNORE"


class Token(str):
    """A piece of text, with the terminal that it is and its place."""

    type: str
    start: int
    end: int

    def __new__(cls, text: str, type: str = END, start: int = 0, end: int = 0) -> Self:
        token = super().__new__(cls, text)
        token.type, token.start, token.end = type, start, end
        return token

    def retyped(self, type: str) -> "Token":
        return Token(self, type, self.start, self.end)

    def respelled(self, text: str) -> "Token":
        return Token(text, self.type, self.start, self.end)


class StrayCharacter(Exception):
    """No token starts at the offset that is its argument."""


class Grammar:
    """`spellings` has the text of each terminal that is no regular expression, the longest first."""

    def __init__(self, path: str) -> None:
        with open(path, encoding="utf-8") as file:
            tables = json.load(file)
        self.spellings: dict[str, str] = tables["spellings"]
        self.rules: list[tuple[str, int, str, bool, list[int | list[int] | None]]] = tables["rules"]
        """The symbol that each defines, its length, its node's name, whether it passes a single child on, and the
        children: a position, a position in brackets if its children are spliced in, or `None` for an absent option.
        """
        self._patterns = [(name, re.compile(pattern).match) for name, pattern in tables["patterns"].items()]
        self._keywords = {text: name for name, text in self.spellings.items()}
        self._states: list[str] = tables["states"]
        self.actions = cache(self._actions)

    def _actions(self, state: int) -> dict[str, int]:
        """For each symbol, the state to go to, or `~rule` to reduce. State 0 is the first, and state 1 accepts."""
        groups = [group.split() for group in self._states[state].split(",") if group]
        return {symbol: int(action) for action, *symbols in groups for symbol in symbols}

    def tokens(self, text: str, parser: "Parser | None" = None) -> Iterator[Token]:
        """With a `parser` that is fed each token in turn, the terminals that it expects are tried first."""
        at = 0
        while at < len(text):
            token = (parser and self._token(text, at, parser.expected())) or self._token(text, at, None)
            if token is None:
                raise StrayCharacter(at)
            if not token.type.startswith(_IGNORED):
                yield token
            at = token.end

    def _token(self, text: str, at: int, allowed: Container[str] | None) -> Token | None:
        for name, match in self._patterns:
            if (allowed is None or name in allowed or name.startswith(_IGNORED)) and (found := match(text, at)):
                keyword = self._keywords.get(found[0], name)
                return Token(found[0], keyword if allowed is None or keyword in allowed else name, at, found.end())
        for name, spelling in self.spellings.items():
            if text.startswith(spelling, at) and (allowed is None or name in allowed):
                return Token(spelling, name, at, at + len(spelling))
        return None


@cache
def grammar(module: str, name: str) -> Grammar:
    """The tables of that name, beside the file `module`."""
    return Grammar(os.path.join(os.path.dirname(module), f"{name}.json"))


class Parser:
    """`build` makes a node from its name and its children. It is called on reducing, so nothing recurses."""

    def __init__(self, grammar: Grammar, build: Callable[[str, list[Any]], Any]) -> None:
        self._grammar, self._build = grammar, build
        self._states = [0]
        self.values: list[Any] = []
        """Once `END` has been taken, the one tree."""

    def expected(self) -> dict[str, int]:
        """Its keys include all that the parser `accepts`."""
        return self._grammar.actions(self._states[-1])

    def takes(self, type: str, token: object) -> bool:
        return self._advance(self._states, type, self.values, token)

    def accepts(self) -> set[str]:
        """The terminals that may come next."""
        return {each for each in self.expected() if each.isupper() and self._advance(self._states[:], each, None, None)}

    def _advance(self, states: list[int], type: str, values: list[Any] | None, token: object) -> bool:
        actions, rules = self._grammar.actions, self._grammar.rules
        while (action := actions(states[-1]).get(type)) is not None and action < 0:
            symbol, length, name, passes_on, shape = rules[~action]
            if values is not None:
                children = _children(values[(start := len(values) - length) :], shape)
                if passes_on and len(children) == 1:
                    values[start:] = children
                else:
                    values[start:] = [children if name.startswith("_") else self._build(name, children)]
            del states[len(states) - length :]
            states.append(actions(states[-1])[symbol])
            if states[-1] == 1 and type == END:
                return True
        if action is not None and values is not None:
            states.append(action)
            values.append(token)
        return action is not None


def _children(parts: list[Any], shape: list[int | list[int] | None]) -> list[Any]:
    children: list[Any] = []
    for place in shape:
        if not isinstance(place, list):
            children.append(None if place is None else parts[place])
        elif children:
            children += parts[place[0]]
        else:
            children = parts[place[0]]  # A repetition grows in place.
    return children
