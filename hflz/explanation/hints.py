"""The reader of a hints file. The expected shape of each type guides it. See docs/manual/explanations.md."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hflz.explanation.frames import Frame, Place, frame_of
from hflz.explanation.printing import positional, print_type, sort_word
from hflz.frontend import Goal, View
from hflz.frontend.programs import signatures_of
from hflz.frontend.signatures import Group, Shape, Signature
from hflz.logic.formulas import Atom
from hflz.syntax.names import spell, unquote
from hflz.syntax.reader import read_system
from hflz_chc import terms
from hflz_chc.support.source import InputError, Source
from hflz_chc.terms import Term

_NAME = r"""[A-Za-z_][\w']*|"[^"\n]*\""""
_LABEL = re.compile(rf"(?:{_NAME}|\( [^\s)]+ \))(?:/\d+)?")
_BINDER = re.compile(rf"({_NAME})\s*:")
_COMMENT = re.compile(r'"[^"\n]*"|\( [^\s)]+ \)|(#[^\n]*|\(\*.*?\*\)|/\*.*?\*/)', re.DOTALL)
_WORD = re.compile(rf"@\w+|\d[\w.]*|{_NAME}")
_VIEW = re.compile(r"\s*view +(\w+)")
_KEYWORDS = ("true", "false", "not", "if", "then", "else", "let", "in", "mod")


class Claim(NamedTuple):
    """One conjunct of a refinement, over the parameters of its predicate.

    `origin` says where it was written. A `guess` is kept only where it is inductive, and need not hold everywhere.
    """

    place: Place
    term: Term
    origin: str = ""
    guess: bool = False
    view: str = ""


def read_claims(source: Source, goal: Goal) -> list[Claim]:
    """Raises `InputError`."""
    # What precedes the types in the output of `--explain` may be pasted with them.
    pasted = {goal.verdicts[0], *goal.report(True, None)}
    text = "\n".join(" " * len(line) if line.strip() in pasted else line for line in source.text.split("\n"))
    text = _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]) if found[1] else found[0], text)
    view = goal.views()[0]
    if named := _VIEW.match(text):
        views = {each.name: each for each in goal.every_view()}
        if named[1] not in views:
            raise source.error(named.start(1), f"there is no view `{named[1]}`; there are: {', '.join(views)}")
        view = views[named[1]]
        text = re.sub(r"[^\n]", " ", named[0]) + text[named.end() :]
    signatures = {each.label: each for each in signatures_of(goal, view)}
    claims = _Reader(source, re.sub(r"[^\S\n]", " ", text)).run(signatures)
    return [claim._replace(view=view.name) for claim in claims]


def hinted_view(goal: Goal, hints: Sequence[Claim]) -> View:
    return next(view for view in goal.every_view() if view.name == hints[0].view)


class _Reader:
    def __init__(self, source: Source, text: str) -> None:
        self._source, self._text, self._at = source, text, 0
        self._names: dict[Place, dict[str, int]] = {}
        self._conditions: list[tuple[Frame, int, int]] = []

    def run(self, signatures: Mapping[str, Signature]) -> list[Claim]:
        claims: list[Claim] = []
        while self._skip() < len(self._text):
            label = _LABEL.match(self._text, self._at)
            if label is None:
                raise self._source.error(self._at, "expected a hint, as in `name : type`")
            if label[0] not in signatures:
                known = ", ".join(list(signatures)[:12]) + (", ..." if len(signatures) > 12 else "") or "none"
                raise self._source.error(self._at, f"`{label[0]}` is not defined, or is never used; there are: {known}")
            self._signature, self._at = signatures[label[0]], label.end()
            self._expect(":")
            top = frame_of(self._signature)
            claims += self._guesses(top) if self._take("predicates") else self._type(top)
        return claims

    def _skip(self) -> int:
        while self._text[self._at : self._at + 1].isspace():
            self._at += 1
        return self._at

    def _take(self, token: str) -> bool:
        ending = r"(?![\w']|\s*:)" if token[-1].isalnum() else ""
        found = re.compile(re.escape(token) + ending).match(self._text, self._skip())
        self._at = found.end() if found else self._at
        return found is not None

    def _expect(self, token: str) -> None:
        if not self._take(token):
            raise self._misfit(f"expected `{token}`")

    def _misfit(self, message: str) -> InputError:
        at = min(self._at, len(self._text.rstrip()))
        return self._source.error(at, f"{message}; the shape is `{print_type(self._signature, {})}`")

    def _type(self, top: Frame) -> list[Claim]:
        self._names, self._conditions = {}, []
        self._function(top, len(self._signature.captured))
        if self._take("->") or self._take("*"):
            raise self._misfit("the type is too long")
        claims = []
        for frame, start, end in self._conditions:
            (equation, path), params = frame.place, positional(frame.scope)
            scope = {each.name: i for i, each in enumerate(frame.scope)}
            for length in range(len(path) + 1):
                scope.update(self._names.get((equation, path[:length]), {}))
            term = self._condition(start, end, {name: params[i] for name, i in scope.items()})
            claims += [Claim(frame.place, each, self._origin(start, end)) for each in terms.conjuncts(term)]
        return claims

    def _function(self, frame: Frame, captured: int = 0) -> None:
        slots = iter(frame.slots)
        if captured and self._take("["):
            for i, shape in enumerate(frame.shapes[:captured]):
                self._item(shape, frame, slots)
                self._expect("," if i < captured - 1 else "]")
        else:
            slots = iter(frame.slots[captured:])
        for shape in frame.shapes[captured:]:
            self._item(shape, frame, slots)
            self._expect("->")
        if frame.result is not None:
            self._item(frame.result.shapes[0], frame.result, iter(frame.result.slots))
            return
        self._expect("o")
        if self._take("["):
            self._refinement(frame, "[", "]")

    def _item(self, shape: Shape, frame: Frame, slots: Iterator[Term | Frame], names: Sequence[str] = ()) -> None:
        if binder := _BINDER.match(self._text, self._skip()):
            self._at, names = binder.end(), [*names, unquote(binder[1])]
        if self._take("{"):
            self._item(shape, frame, slots, names)
            self._expect("|")
            self._refinement(frame, "{", "}")
        elif isinstance(shape, Group) and not shape.items:
            self._expect(shape.word)
        elif not isinstance(shape, Group) and isinstance(slot := next(slots), Term):
            self._expect(sort_word(slot.sort))
            self._names.setdefault(frame.place, {}).update(dict.fromkeys(names, frame.scope.index(slot)))
        else:
            bracketed = self._take("(")
            if isinstance(shape, Group):
                for i, item in enumerate(shape.items):
                    if i:
                        self._expect("*")
                    self._item(item, frame, slots)
            elif isinstance(slot, Frame):
                self._function(slot)
            if bracketed:
                self._expect(")")

    def _refinement(self, frame: Frame, opening: str, closing: str) -> None:
        """It may mention later parameters, so it is read when the whole type has been."""
        start, end = self._skip(), self._text.find(closing, self._at)
        if end < 0 or opening in self._text[start:end]:
            raise self._source.error(min(start, len(self._text.rstrip())), f"this refinement lacks its `{closing}`")
        self._conditions.append((frame, start, end))
        self._at = end + 1

    def _guesses(self, top: Frame) -> list[Claim]:
        """Each predicate, and its negation, is tried in every refinement that has its variables in scope."""
        frames, claims = list(top.walk()), []
        scope = {each.name: each for frame in frames for each in frame.scope}
        for piece in self._text[self._at :].partition("\n")[0].rstrip("; ").split(";"):
            start, end = self._at + len(piece) - len(piece.lstrip()), self._at + len(piece)
            term, self._at = self._condition(start, end, scope), end + 1
            for frame in frames:
                if set(terms.free_variables(term)) <= set(frame.scope):
                    here = terms.substitute(term, dict(zip(frame.scope, positional(frame.scope), strict=True)))
                    claims += [Claim(frame.place, x, self._origin(start, end), True) for x in (here, terms.not_(here))]
        return claims

    def _origin(self, start: int, end: int) -> str:
        line, column = self._source.position(start)
        written = " ".join(self._text[start:end].split())
        return f"{self._source.name}:{line}:{column}: warning: the hint `{written}` for {self._signature.label}"

    def _condition(self, start: int, end: int, scope: Mapping[str, Term]) -> Term:
        """The reader of formulas does the work, on an equation whose body is the condition."""
        text = self._text[start:end].replace("\n", " ")
        if not text.strip():
            raise self._source.error(start, "expected a condition")
        local, used = re.findall(r"\blet (\w+)", text), {}
        for word in _WORD.finditer(text):
            if unquote(word[0]) in scope:
                used[unquote(word[0])] = scope[unquote(word[0])]
            elif word[0] not in (*_KEYWORDS, *local) and word[0][0] not in "@0123456789":
                known = ", ".join(scope) or "nothing"
                raise self._source.error(start + word.start(), f"`{word[0]}` is not in scope here, but only: {known}")
        params = " ".join(f"({spell(name)} : {sort_word(each.sort)})" for name, each in used.items())
        text = text if "mod" in scope else re.sub(r"(?<![\w@'])mod(?![\w'])", " % ", text)
        try:
            system = read_system(Source("", f'%HES\n"the goal" =v true. "the hint" {params} =v (\n {text}).'), "hes")
        except InputError as error:
            offset = min(max(error.column - 2, 0), len(text)) if error.line == 3 else 0
            raise self._source.error(start + offset, error.message) from None
        read = system.equations[-1]
        if read.name != "the hint" or not isinstance(read.body, Atom) or len(read.params) != len(used):
            raise self._source.error(start, "a refinement is a condition on data, without quantifiers or calls")
        pairs = zip(read.params, used.values(), strict=True)
        return terms.substitute(read.body.term, {old: new for old, new in pairs if isinstance(old, Term)})
