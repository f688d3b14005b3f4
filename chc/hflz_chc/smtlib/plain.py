"""Reads the assertions and rules that tools write, straight from their tokens. See NOTE(depth).

A plain one has quantifiers and `:named` only at its start, and no `match`, `lambda` or function with type parameters.
The `Elaborator` says what each symbol and application means, but is asked only once for each. Anything else, and any
mistake, is `Unusual`. Both ways of reading give the same terms.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from hflz_chc import terms
from hflz_chc.smtlib.elaboration import Elaborator
from hflz_chc.smtlib.expressions import Expression
from hflz_chc.smtlib.operators import Misuse
from hflz_chc.smtlib.signature import Signature
from hflz_chc.smtlib.skimming import Skimmed, Unusual
from hflz_chc.smtlib.symbols import KEYWORDS
from hflz_chc.support.source import Mistake
from hflz_chc.terms import BOOL, INT, REAL, Sort, Term

_Written = str | tuple[str, ...]
"""An atom, or the tokens of a list after its opening parenthesis."""

_JUNCTIONS: dict[_Written, Callable[[Sequence[Term]], Term]] = {"and": terms.and_, "or": terms.or_}
_COMPARISONS: dict[_Written, Callable[[Term, Term], Term]] = {
    "<=": terms.le,
    "<": terms.lt,
    ">=": terms.ge,
    ">": terms.gt,
}
_CHAINED = ("+", "-", "=>")
_LONGEST_CHAIN = 40
"""Nested sums and implications are built one by one here, which takes quadratic time."""

_REMEMBERED = 1 << 15


class PlainReader:
    """It serves until the next declaration."""

    def __init__(self, signature: Signature, free: Mapping[str, Sequence[Term]]) -> None:
        self._signature, self._free, self._elaborator = signature, free, Elaborator(signature, free)
        self._constants: dict[_Written, Term] = {}
        self._variables: dict[_Written, tuple[Sort, dict[str, Term]]] = {}
        self._applications: dict[tuple[object, ...], Term] = {}
        self._scope: dict[str, Term] = {}
        self._tokens: Iterator[str] = iter(())
        self._chain = 0

    def read(self, command: Skimmed) -> tuple[list[Term], Term, str | None]:
        """The premises, the conclusion, and the name of the rule or the assertion."""
        self._scope, self._tokens, self._chain = {}, command.tokens(), 0
        annotated = command.annotated_term()
        name: str | None
        try:
            for _ in range(4 if annotated else 2):
                next(self._tokens)
            premises, conclusion = self._implication()
            match [*self._tokens][:-1]:
                case [":named", written, ")"] if annotated:
                    name = _expression(written).name("a name")
                case [written] if command.head == "rule" and not annotated:
                    name = _expression(written).name("a name")
                case [] if not annotated:
                    name = None
                case _:
                    raise Unusual
        except (Mistake, Misuse):
            raise Unusual from None
        if any(each.sort is not BOOL for each in (*premises, conclusion)):
            raise Unusual
        if annotated:
            self._elaborator.label(written, annotated)
        return premises, conclusion, name

    def _implication(self) -> tuple[list[Term], Term]:
        """Takes off the outer binders and implications, if each of those has one premise."""
        tokens, bound, depth = self._tokens, set[str](), 0
        premises: list[Term] = []
        while (token := next(tokens)) == "(" and (head := next(tokens)) in ("forall", "let", "=>"):
            depth += 1
            if head == "forall":
                self._bind_variables(bound)
            elif head == "let":
                self._scope.update(self._bindings())
            elif (token := next(tokens)) != "(":
                premises.append(self._term(token))
            elif (head := next(tokens)) == "and":
                premises += self._operands(head)
            else:
                premises.append(self._list(head))
        conclusion = self._list(head) if token == "(" else self._term(token)
        for _ in range(depth):
            self._expect(")")
        return premises, conclusion

    def _expect(self, token: str) -> None:
        if next(self._tokens) != token:
            raise Unusual

    def _bind_variables(self, bound: set[str]) -> None:
        """A name that is `bound` already would have to be changed."""
        self._expect("(")
        tokens, scope, names = self._tokens, self._scope, []
        for token in tokens:
            if token != "(":
                break
            name, written = next(tokens), next(tokens)
            key = self._rest() if written == "(" else written
            sort, known = self._variables.get(key) or self._new_sort(key)
            if name not in known:
                if name in self._free:
                    raise Unusual
                known[name] = terms.var(_expression(name).name("a variable"), sort)
            if next(tokens) != ")":
                raise Unusual
            scope[name] = known[name]
            names.append(name)
        expected = len(bound) + len(names)
        bound.update(names)
        if token != ")" or len(bound) != expected:
            raise Unusual

    def _new_sort(self, written: _Written) -> tuple[Sort, dict[str, Term]]:
        return self._variables.setdefault(written, (self._elaborator.sort(_expression(written)), {}))

    def _bindings(self) -> dict[str, Term]:
        self._expect("(")
        values: dict[str, Term] = {}
        while (token := next(self._tokens)) == "(":
            if (name := _expression(next(self._tokens)).symbol("a name")) in values:
                raise Unusual
            values[name] = self._term(next(self._tokens))
            self._expect(")")
        if token != ")":
            raise Unusual
        return values

    def _rest(self) -> tuple[str, ...]:
        """The tokens up to the end of the current list."""
        taken, depth = [], 1
        for token in self._tokens:
            taken.append(token)
            if token == "(":
                depth += 1
            elif token == ")" and not (depth := depth - 1):
                break
        return tuple(taken)

    def _term(self, token: str) -> Term:
        return self._list(next(self._tokens)) if token == "(" else self._scope.get(token) or self._constant(token)

    def _constant(self, written: _Written) -> Term:
        if written not in self._constants:
            self._require_plain(written)
            self._constants[written] = self._elaborator.term(_expression(written))
        return self._constants[written]

    def _require_plain(self, written: _Written) -> None:
        """What these names mean depends on their place in the script."""
        known = self._signature
        if written in known.generic_constructors or written in known.generics or written in known.labels:
            raise Unusual

    def _operands(self, head: _Written) -> list[Term]:
        """Those of a junction include the operands of the like junctions among them."""
        args: list[Term] = []
        tokens, local, depth = self._tokens, self._scope.get, 0
        for token in tokens:
            if term := local(token):
                args.append(term)
            elif token == ")":
                if not depth:
                    break
                depth -= 1
            elif token != "(":
                args.append(self._constants.get(token) or self._constant(token))
            elif (inner := next(tokens)) == head and inner in _JUNCTIONS:
                depth += 1
            else:
                args.append(self._list(inner))
        return args

    def _list(self, first: str) -> Term:
        if first in KEYWORDS:
            return self._special(first)
        head = self._rest() if first == "(" else first
        if first == ")" or first in self._scope:
            raise Unusual
        if first in _CHAINED:
            self._chain += 1
            if self._chain > _LONGEST_CHAIN:
                raise Unusual
            args = self._operands(head)
            self._chain -= 1
        else:
            args = self._operands(head)
        key = (head, *args)
        if (term := self._applications.get(key)) is None:
            if len(self._applications) > _REMEMBERED:
                self._applications.clear()
            term = self._applications[key] = self._applied(head, args)
        return term

    def _applied(self, head: _Written, args: list[Term]) -> Term:
        if len(args) == 2 and (sort := args[0].sort) is args[1].sort:
            if head == "=":
                return terms.eq(args[0], args[1])
            if head in _COMPARISONS and (sort is INT or sort is REAL) and head not in self._signature.functions:
                self._require_plain(head)
                return _COMPARISONS[head](args[0], args[1])
        if head in _JUNCTIONS and all(each.sort is BOOL for each in args):
            return _JUNCTIONS[head](args)
        if head in ("+", "-") and _is_mixed(args):
            raise Unusual
        self._require_plain(head)
        return self._elaborator.applied(_expression(head), args)

    def _special(self, keyword: str) -> Term:
        if keyword == "let":
            scope, values = self._scope, self._bindings()
            hidden = {name: scope[name] for name in values if name in scope}
            scope.update(values)
            term = self._term(next(self._tokens))
            self._expect(")")
            for name in values:
                del scope[name]
            scope.update(hidden)
            return term
        if keyword in ("_", "as") and (rest := self._rest())[0] not in self._scope:
            return self._constant((keyword, *rest))
        raise Unusual


def _is_mixed(summands: Sequence[Term]) -> bool:
    """An inner sum of integers would then become a real as a whole, and not by its parts."""
    return any(each.sort is REAL for each in summands) and any(
        each.sort is INT and each.op != "const" for each in summands
    )


def _expression(written: _Written) -> Expression:
    """It has no place in the text."""
    if written == ")":
        raise Unusual
    if isinstance(written, str):
        return Expression(written, 0, ())
    outer: list[Expression] = []
    lists = [outer]
    for token in written[:-1]:
        if token == ")":
            lists.pop()
            continue
        inner: list[Expression] = []
        lists[-1].append(Expression(token, 0, inner))
        if token == "(":
            lists.append(inner)
    return Expression("(", 0, outer)
