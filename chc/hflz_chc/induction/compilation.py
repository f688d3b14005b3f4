"""Turns a term into the source of a Python function. No name of the user's reaches that source."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from hflz_chc.induction.values import constructors, tags
from hflz_chc.terms import INT, QUANTIFIERS, Function, Sort, Term, free_variables, subterms
from hflz_chc.terms.arithmetic import is_partial
from hflz_chc.terms.compiling import FORMS
from hflz_chc.terms.conjectures import calls_last

_DEEPEST = 25
"""Python's parser takes only so many nested parentheses, so a deeper part becomes a function of its own."""
_MOST_COPIES = 3
_LARGE = 40
"""So does a large part that many branches share."""


class Linker(Protocol):
    """Gives the Python names of what a function refers to."""

    def function(self, function: Function) -> str: ...

    def part(self, term: Term, variables: Sequence[Term]) -> str: ...

    def constant(self, value: object) -> str: ...


class Cases(dict[Term, set[int]]):
    """The constructors, by position, that some values may still have in a branch."""

    def of(self, term: Term) -> set[int]:
        return self.get(term) or set(range(len(constructors(term.sort))))

    def learn(self, condition: Term, holds: bool) -> None:
        if condition.op == "not":
            self.learn(condition.args[0], not holds)
        elif condition.op == "is":
            subject = condition.args[0]
            tested = {tags(subject.sort)[condition.data]}
            self[subject] = tested if holds else self.of(subject) - tested
        elif condition.op == ("and" if holds else "or"):
            for operand in condition.args:
                self.learn(operand, holds)


class _Scope(NamedTuple):
    """`ready` has the terms that have surely been computed."""

    ready: set[Term]
    cases: Cases

    def branch(self, condition: Term, holds: bool) -> "_Scope":
        scope = _Scope(set(self.ready), Cases(self.cases))
        scope.cases.learn(condition, holds)
        return scope


def source(name: str, variables: Sequence[Term], body: Term, linker: Linker) -> str:
    """Each call of the function costs one unit of the global `fuel`."""
    writer = _Writer(variables, body, linker)
    result = writer.text(body, _Scope(set(variables), Cases()), 0)
    lines = [
        f"def {name}({', '.join(writer.names[each] for each in variables)}):",
        "global fuel",
        "fuel -= 1",
        "if fuel < 0: raise Stuck",
        *[f"{each} = None" for each in writer.unset],
        f"try: return {result}",
        "except Needed as needed: hole = needed.args[0]; return Hole(hole.sort, hole.path)",
    ]
    return "\n ".join(lines)


class _Writer:
    """Writes one expression that evaluates branches lazily, and a shared part once."""

    def __init__(self, variables: Sequence[Term], body: Term, linker: Linker) -> None:
        self._linker, self._constant = linker, linker.constant
        self.names = {each: f"v{position}" for position, each in enumerate(variables)}
        self.unset: dict[str, None] = {}
        self._uses = Counter([arg for part in subterms([body], opaque=QUANTIFIERS) for arg in part.args])
        self._copies: Counter[Term] = Counter()

    def text(self, term: Term, scope: _Scope, depth: int, is_needed_again: bool = False) -> str:
        if term in scope.ready:
            return self.names[term]
        if term.op == "const":
            return repr(term.data) if isinstance(term.data, int) and abs(term.data) < 1e9 else self._constant(term.data)
        if term.op == "construct" and not term.args:
            return f"({tags(term.sort)[term.data]},)"
        self._copies[term] += 1
        if depth > _DEEPEST or (self._copies[term] > _MOST_COPIES and term.size > _LARGE):
            variables = free_variables(term)
            text = f"{self._linker.part(term, variables)}({', '.join([self.names[each] for each in variables])})"
        else:
            text = self._operation(term, scope, depth + 1)
        if self._uses[term] < 2 and not is_needed_again:
            return text
        name = self.names.setdefault(term, f"v{len(self.names)}")
        scope.ready.add(term)
        if self._copies[term] > 1 and term.op == "call":
            self.unset[name] = None
            return f"({name} if {name} is not None else ({name} := {text}))"
        return f"({name} := {text})"

    def _operation(self, term: Term, scope: _Scope, depth: int) -> str:
        if term.op == "ite":
            condition, then, otherwise = term.args
            test = self.text(condition, scope, depth)
            first = self.text(then, scope.branch(condition, True), depth)
            return f"({first} if {test} else {self.text(otherwise, scope.branch(condition, False), depth)})"
        if term.op in ("and", "or"):
            return self._junction(term, scope, depth)
        if term.op == "field":
            return self._field(term, scope, depth)
        if term.op in QUANTIFIERS:
            return self._quantifier(term)
        return self._strict(term, [self.text(arg, scope, depth) for arg in term.args])

    def _junction(self, term: Term, scope: _Scope, depth: int) -> str:
        first, *others = calls_last(term.args)
        texts = [self.text(first, scope, depth)]
        scope = scope.branch(first, term.op == "and")
        for operand in others:
            texts.append(self.text(operand, scope, depth))
            scope.cases.learn(operand, term.op == "and")
        return f"({f' {term.op} '.join(texts)})"

    def _field(self, term: Term, scope: _Scope, depth: int) -> str:
        [subject], (constructor, position) = term.args, term.data
        tag = tags(subject.sort)[constructor]
        if scope.cases.of(subject) == {tag}:
            return f"{self.text(subject, scope, depth)}[{position + 1}]"
        text = self.text(subject, scope, depth, is_needed_again=True)
        name = self.names.get(subject, text)
        return f"({name}[{position + 1}] if {text}[0] == {tag} else unspecified({self._constant(term)}, {name}))"

    def _quantifier(self, term: Term) -> str:
        variables = free_variables(term)
        body = self._linker.part(term.args[0], [*variables, *term.data])
        around: list[Sort] = [each.sort for each in variables]
        args = "".join([f"{self.names[each]}, " for each in variables])
        return f"quantified({self._constant(term)}, {body}, {self._constant(around)}, ({args}))"

    def _strict(self, term: Term, args: Sequence[str]) -> str:
        listed = ", ".join(args)
        match term.op:
            case "call":
                return f"{self._linker.function(term.function)}({listed})"
            case "construct":
                return f"({tags(term.sort)[term.data]}, {listed})"
            case "is":
                return f"({args[0]}[0] == {tags(term.args[0].sort)[term.data]})"
            case "+":
                return f"({' + '.join(args)})" if len(args) < _LARGE else f"sum(({listed}))"
            case "*":
                return f"({args[0]} * {args[1]})" if term.args[0].op == "const" else f"product({listed})"
            case "div" | "mod" if not is_partial(term) and term.sort is INT and term.args[1].data > 0:
                return f"({args[0]} {'//' if term.op == 'div' else '%'} {args[1]})"
            case "div" | "mod" | "/":
                return f"divided({self._constant(term)}, {listed})"
            case "const-array":
                return f"Table({listed})"
        return f"({FORMS[term.op].format(*args)})" if term.op in FORMS else "stuck()"
