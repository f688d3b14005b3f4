"""The syntax of dune's files: s-expressions, fields, and the language of ordered sets."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hflz.support.inputs import read

Form = list["str | Form"]

_TOKEN = r';.*|"\\[|>].*|"(?:[^"\\]|\\[\s\S])*"|[()]|[^\s()";]+'


def forms_of(file: Path, locate: Callable[[Path], Path | None], used: list[Path]) -> Form:
    """With each `include` and `:include` in its place. `locate` finds a file, and `used` collects those read."""
    if not (found := locate(file)):
        return []
    return _parsed(file, found, locate, used, ())


def _parsed(
    file: Path, found: Path, locate: Callable[[Path], Path | None], used: list[Path], including: tuple[Path, ...]
) -> Form:
    used.append(found)
    stack: list[Form] = [[]]
    for token in re.findall(_TOKEN, read(found).text):
        if token == "(":
            stack.append([])
        elif token == ")" and len(stack) > 1:
            match form := stack.pop():
                case ["include" | ":include" | "dynamic_include", str(name)]:
                    other = Path(os.path.normpath(file.parent / name))
                    if other not in including and (there := locate(other)):
                        stack[-1] += _parsed(other, there, locate, used, (*including, file))
                case _:
                    stack[-1].append(form)
        elif not token.startswith(";"):
            stack[-1].append(token.strip('"'))
    return stack[0]


def lists(form: Form, *heads: str) -> list[Form]:
    """The parts that start with one of the `heads`, or all that are lists."""
    return [part for part in form if isinstance(part, list) and part and (not heads or part[0] in heads)]


def nested(form: Form) -> Iterator[Form]:
    """The form, and the lists in it at any depth."""
    yield form
    for part in lists(form):
        yield from nested(part)


def atoms(form: Sequence[str | Form]) -> list[str]:
    return [atom for part in form for atom in ([part] if isinstance(part, str) else atoms(part))]


def field(form: Form, *names: str) -> Form:
    """What follows the name in the fields of these names."""
    return [part for each in lists(form, *names) for part in each[1:]]


def values(form: Form, *names: str) -> list[str]:
    return atoms(field(form, *names))


def ordered_set(form: Form, standard: Sequence[str], meaning: Callable[[str], Sequence[str]]) -> list[str]:
    """`standard` is what `:standard` stands for, and `meaning` gives the elements for any other atom."""
    if "\\" in form:
        cut = form.index("\\")
        removed = ordered_set(form[cut + 1 :], standard, meaning)
        return [each for each in ordered_set(form[:cut], standard, meaning) if each not in removed]
    found: list[str] = []
    for part in form:
        if isinstance(part, list):
            found += ordered_set(part, standard, meaning)
        else:
            found += standard if part == ":standard" else meaning(part)
    return found
