"""Read each function's documentation for the exceptions that it names, or a caveat that names none."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hflz_ocaml.audit.verdicts.comments import RAISING, SENTENCE_END, Commented
from hflz_ocaml.audit.verdicts.sites import exception_name
from hflz_ocaml.ir.places import Places
from hflz_ocaml.ir.units import Export, Reading

UNSAFE, INTERNAL, BORROWED, RAISES = "unsafe", "internal", "borrowed", "raises"
"""The caveats of docs/manual/audit.md."""

_STANDARD = """
    Invalid_argument Failure Not_found Exit End_of_file Division_by_zero Assert_failure Match_failure Sys_error
    Out_of_memory Stack_overflow Queue.Empty Stack.Empty Lazy.Undefined Fun.Finally_raised Scanf.Scan_failure
    Stream.Failure Stream.Error Parsing.Parse_error Arg.Bad Arg.Help
""".split()  # noqa: SIM905
_MISSPELT = {"Invalid_arg": "Invalid_argument", "Invalid_Argument": "Invalid_argument", "Not_Found": "Not_found"}

_PATH = r"(?:[A-Z][\w']*\.)*[A-Z][\w']*"
_TAGGED = re.compile(rf"@raises?\s+[\[{{!]*({_PATH})")
_DENIED = re.compile(r"(?i)\b(?:never|not|cannot|no|without|instead (?:of|to)|rather than|\w+n't)\s+(?:\w+\s+){0,2}$")
_LIKENESS = re.compile(
    r"(?i:\b(?:same as|like|alias (?:for|of|to)|synonym (?:for|of)|identical to|equivalent to|similar to|see|as for"
    r"|(?:acts|behaves) as|version of))\s+(?:\{!|\[)(?:val[-:])?(?:(?P<module>[A-Z][\w']*)\.)*"
    r"(?:(?P<name>[a-z_][\w']*)|\(\s*(?P<operator>[^\s)]+)\s*\))"
)
_UNLIKE = re.compile(
    r"(?i)\bNone\b|\bError\b|\bunsafe|\bnever\b|\bnot raise|\bwithout rais"
    r"|\binstead (?:of|to) (?:rais|\w+ an exception)|\breturns? (?:an? option|a result|\[?true)"
)
_ANNOUNCING = re.compile(r"(?i)\b(?:raise|throw)s?\b|\bexception (?:is|will be|may be) (?:raised|thrown)\b(?! by)")
_OF_CALLBACK = re.compile(r"(?i)\b(?:if|when|unless|should|that|which)\s+(?:\S+\s+){0,3}$|re-$|[\[!.]$")
_UNSAFE = re.compile(r"(?:^|[._])(?:unsafe|unchecked)(?:$|[_'])|\b(?:Unsafe|Unchecked)\.")
_INTERNAL = re.compile(r"\b(?:Private|Internals?|Camlinternal\w+)\.")
_MOST_REFERENCES = 3


class Documented(NamedTuple):
    exceptions: set[str]
    caveat: str


class _Item(NamedTuple):
    file: Commented
    number: int


def _named(text: str) -> Iterator[tuple[str, bool]]:
    """What may be the names of exceptions that are raised, and whether each surely is one."""
    for sentence in SENTENCE_END.split(text):
        if tagged := _TAGGED.search(sentence):
            yield tagged[1], True
        elif (verb := RAISING.search(sentence)) and not _DENIED.search(sentence, 0, verb.start()):
            yield from [(each, False) for each in re.findall(rf"\b{_PATH}", sentence)]


def _says_that_it_raises(comment: str) -> bool:
    """Not that a callback may, as in "if [f] raises"."""
    sentences = SENTENCE_END.split(comment) if comment.startswith("(**") else ()
    starts = [sentence[: verb.start()] for sentence in sentences if (verb := _ANNOUNCING.search(sentence))]
    return any(not _DENIED.search(start) and not _OF_CALLBACK.search(start) for start in starts)


class Documentation:
    def __init__(self, reading: Reading, places: Places) -> None:
        self._places = places
        self._exceptions = [*map(exception_name, reading.exceptions), *_STANDARD]
        self._folders = list(dict.fromkeys([os.path.dirname(name) for _, name in places.files()]))
        if reading.standard_folder:
            self._folders.append(reading.standard_folder)
        self._files: dict[tuple[str, str], list[Commented]] = {}
        self._commented: dict[str, Commented] = {}

    def of(self, name: str, export: Export) -> Documented:
        own = self._places.name(export.binder.at)
        recorded, line = export.declared or (own, self._places.position(export.binder.at)[0])
        item = self._declaration(name, os.path.basename(recorded), line, own)
        comments, general = self._texts(item, own) if item else ([], [])
        found = [each for text in (*comments, *general) for each in _named(text)]
        exceptions = {each for written, sure in found if (each := self._resolved(written, name) or sure * written)}
        # The module before a name may be an alias, or the parameter of a functor.
        strays = {each.rpartition(".")[2] for each in exceptions if each not in self._exceptions}
        exceptions |= {known for written in strays if (known := self._resolved(written, name))}
        if _UNSAFE.search(name):
            return Documented(exceptions, UNSAFE)
        if _INTERNAL.search(name) or (item and item.file.is_hidden(item.number)):
            return Documented(exceptions, INTERNAL)
        if item and recorded.endswith(".ml") and item.file.is_lent(item.number):
            return Documented(exceptions, BORROWED)
        is_announced = name.rstrip("'").endswith("_exn") or any(map(_says_that_it_raises, comments))
        return Documented(exceptions, RAISES if is_announced and not exceptions else "")

    def _declaration(self, name: str, base: str, line: int, own: str) -> _Item | None:
        """Several folders may have a file of that name."""
        items = [_Item(file, number) for file in self._called(base, own) if (number := file.item_at(line)) is not None]
        last = name.partition("( ")[2].removesuffix(" )") or name.rpartition(".")[2]
        return min(items, key=lambda each: each.file.name(each.number) != last, default=None)

    def _texts(self, item: _Item, own: str) -> tuple[list[str], list[str]]:
        """Its comments and those of what it is said to be like, and what is said of their sections."""
        comments, general, seen = list[str](), list[str](), list[_Item]()
        current: _Item | None = item
        while current and current not in seen and len(seen) <= _MOST_REFERENCES:
            seen.append(current)
            comments += (texts := current.file.comments(current.number))
            general += current.file.general(current.number)
            like = _LIKENESS.search(text := " ".join(texts))
            current = self._referred(current, like, own) if like and not _UNLIKE.search(text) else None
        return comments, general

    def _referred(self, item: _Item, like: re.Match[str], own: str) -> _Item | None:
        """A module is one in the same file, or else a file."""
        name, module, file = like["name"] or like["operator"], like["module"], item.file
        if module and (start := file.start_of_module(module)) is not None:
            places = [(file, start)]
        else:
            base = f"{module[0].lower()}{module[1:]}.mli" if module else ""
            places = [(each, 0) for each in self._called(base, own) if each is not file]
        found = [_Item(each, number) for each, at in places if (number := each.first_after(name, at)) is not None]
        if not found and (number := file.nearest(name, item.number)) is not None:
            return _Item(file, number)
        return found[0] if found else None

    def _resolved(self, written: str, function: str) -> str | None:
        """Of the exceptions whose names end so, the one in the function's scope, or else the nearest to it."""
        written = _MISSPELT.get(written, written).removeprefix("Stdlib.").removeprefix("Caml.")
        fitting = [each for each in self._exceptions if f".{each}".endswith(f".{written}")]
        fitting = [
            each for each in fitting if each == written or each not in _STANDARD or _shared_modules(each, function)
        ]
        in_scope = [each for each in fitting if function.startswith(each.removesuffix(written))]
        return max(in_scope or fitting, key=lambda each: (_shared_modules(each, function), -len(each)), default=None)

    def _called(self, base: str, own: str) -> list[Commented]:
        """The files with this name, first those beside the implementation."""
        key = base, own
        if key not in self._files:
            paths = [os.path.join(folder, base) for folder in (os.path.dirname(own), *self._folders)]
            paths = [own] if base == os.path.basename(own) else list(filter(os.path.isfile, dict.fromkeys(paths)))
            self._files[key] = list(map(self._file, paths))
        return self._files[key]

    def _file(self, name: str) -> Commented:
        if name not in self._commented:
            source = self._places.source
            self._commented[name] = Commented(source.text if name == source.name else _read(name))
        return self._commented[name]


def _shared_modules(one: str, other: str) -> int:
    return len(set(one.split(".")[:-1]) & set(other.split(".")[:-1]))


def _read(name: str) -> str:
    try:
        with open(name, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""
