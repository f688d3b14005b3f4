"""Writes terms as text, choosing the names of bound variables and the subterms that `let` shares."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from hflz_chc.smtlib.spelling import Spelling
from hflz_chc.smtlib.symbols import BUILTINS, SOLVER_MARKS, unquoted, variable_name
from hflz_chc.terms import BOOL, INT, QUANTIFIERS, REAL, Number, Sort, Term, linear, subterms
from hflz_chc.terms.infix import Sides

_LARGE = 12
"""A term with more nodes than this is written once."""


class _Scope:
    """The body of a quantifier, or the whole text. `binds` has a bit for each variable bound here."""

    def __init__(self, outer: "_Scope | None", binds: int) -> None:
        self.outer, self.binds = outer, binds
        self.names: dict[Term, str] = {}
        self.lets: list[str] = []

    def around(self, body: str) -> str:
        return "".join(self.lets) + body + ")" * len(self.lets)


class Layout:
    """One piece of text made of `roots`, in which the caller binds `bound`, and `others` are variables in scope.

    Take the `text` of each root, put them together, and `close` the result. See NOTE(depth).
    """

    def __init__(
        self, spelling: Spelling, roots: Sequence[Term], bound: Sequence[Term] = (), others: Iterable[Term] = ()
    ) -> None:
        self._spelling = spelling
        self._top = _Scope(None, 0)
        self._serial = 0
        terms = subterms(roots)
        self._sums = {term: linear((1, _sum_in(term))) for term in terms if _is_linear(term)}
        self._uses = self._count_uses(roots) if any(root.size > _LARGE for root in roots) else {}
        quantified = dict.fromkeys(variable for term in terms if term.op in QUANTIFIERS for variable in term.data)
        self._bits = {variable: 1 << position for position, variable in enumerate(quantified)}
        self._needs = self._find_needs(terms) if quantified else {}

        self._visible: set[str] = set()
        """The names that a binder must not hide at the point being written."""
        self._heads = {term: self._head(term) for term in terms if term.op not in ("var", "const")}
        self._variables: dict[Term, str] = {}
        not_free = {variable for variable, bit in self._bits.items() if not self._is_free(bit, roots)}.union(bound)
        self._name_free([*[term for term in terms if term.op == "var" and term not in not_free], *others])
        self._wanted = {unquoted(spelling.rename(variable.name)) for variable in (*bound, *quantified)}
        self.binders = self._bind(bound)
        """The list of sorted variables that declares `bound`."""

    def text(self, root: Term) -> str:
        return self._text(root, self._top)

    def close(self, text: str) -> str:
        return self._top.around(text)

    def _count_uses(self, roots: Sequence[Term]) -> dict[Term, int]:
        """How often each term is written. Sums are written monomial by monomial, which does not follow `args`."""
        uses: dict[Term, int] = {}
        stack = list(roots)
        while stack:
            term = stack.pop()
            if term.size > _LARGE:
                uses[term] = uses.get(term, 0) + 1
                if uses[term] == 1:
                    stack += self._sums[term][0] if term in self._sums else term.args
        return uses

    def _find_needs(self, terms: Sequence[Term]) -> dict[Term, int]:
        """The bits of the variables that are free in each term."""
        needs: dict[Term, int] = {}
        for term in terms:
            bits = self._bits.get(term, 0)
            for arg in term.args:
                bits |= needs[arg]
            needs[term] = bits & ~self._mask(term) if term.op in QUANTIFIERS else bits
        return needs

    def _mask(self, quantifier: Term) -> int:
        return sum([self._bits[variable] for variable in quantifier.data])

    def _is_free(self, bit: int, roots: Sequence[Term]) -> bool:
        return any(self._needs[root] & bit for root in roots)

    def _head(self, term: Term) -> str:
        spelling = self._spelling
        match term.op:
            case "apply":
                return self._show(spelling.predicate(term.predicate))
            case "call":
                return self._show(spelling.function(term.function))
            case "construct":
                self._show(spelling.constructor(term.sort, term.data))
                return spelling.applied_constructor(term)
            case "is":
                return spelling.tester(term.args[0].sort, term.data, self._show)
            case "field":
                return self._show(spelling.selector(term.args[0].sort, *term.data))
            case "fold":
                return self._show(spelling.rename(term.data.name(term.args[0].sort)))
            case "select":
                return spelling.selection
            case "const-array":
                return f"(as const {spelling.sort(term.sort)})"
            case "bv":
                return f"(_ {' '.join(map(str, term.data))})" if len(term.data) > 1 else str(term.data[0])
        return term.op

    def _show(self, token: str) -> str:
        self._visible.add(unquoted(token))
        return token

    def _name_free(self, variables: Sequence[Term]) -> None:
        tokens = {variable: self._show(self._spelling.rename(variable_name(variable))) for variable in variables}
        owners = Counter(tokens.values())
        for variable, token in tokens.items():
            shared = owners[token] > 1
            self._variables[variable] = f"(as {token} {self._spelling.sort(variable.sort)})" if shared else token

    def _is_taken(self, name: str) -> bool:
        reserved = name in BUILTINS or name.startswith(SOLVER_MARKS)
        return reserved or name in self._visible or name in self._spelling.declared

    def _invent(self, stem: str) -> str:
        while True:
            self._serial += 1
            name = f"{stem}!{self._serial}"
            if not self._is_taken(name) and name not in self._wanted:
                return name

    def _bind(self, variables: Sequence[Term]) -> str:
        declarations = []
        for variable in variables:
            token = self._spelling.rename(variable.name)
            if self._is_taken(unquoted(token)):
                token = self._invent(token if token.isascii() and token.isidentifier() else "v")
            self._variables[variable] = self._show(token)
            declarations.append(f"({token} {self._spelling.sort(variable.sort)})")
        return f"({' '.join(declarations)})"

    def _text(self, term: Term, scope: _Scope) -> str:
        if term.op == "var":
            return self._variables[term]
        if term.size <= _LARGE:
            return self._written(term, scope)
        home = scope
        while home.outer is not None and not home.binds & self._needs[term]:
            home = home.outer
        # A quantifier may be written more than once, so what does not depend on it moves out even if used once.
        if home is scope and self._uses[term] == 1:
            return self._written(term, scope)
        if term not in home.names:
            value = self._written(term, home)
            home.names[term] = self._invent("a")
            home.lets.append(f"(let (({home.names[term]} {value})) ")
        return home.names[term]

    def _written(self, term: Term, scope: _Scope) -> str:
        if term.op == "const":
            return _constant(term.data, term.sort)
        if term in self._sums:
            coefficients, constant = self._sums[term]
            if term.sort is BOOL:
                return self._comparison(term, coefficients, scope)
            return self._difference(coefficients, constant, term.sort, scope)
        if term.op in QUANTIFIERS:
            return self._quantifier(term, scope)
        head = self._heads[term]
        return f"({head} {' '.join([self._text(arg, scope) for arg in term.args])})" if term.args else head

    def _quantifier(self, term: Term, scope: _Scope) -> str:
        hidden = {variable: self._variables[variable] for variable in term.data if variable in self._variables}
        binders = self._bind(term.data)
        inner = _Scope(scope, self._mask(term))
        body = self._text(term.args[0], inner)
        for variable in term.data:
            self._visible.remove(unquoted(self._variables.pop(variable)))
        self._variables.update(hidden)
        return f"({term.op} {binders} {inner.around(body)})"

    def _comparison(self, term: Term, coefficients: Mapping[Term, Number], scope: _Scope) -> str:
        """Positive coefficients on both sides, and the first monomial on the left."""
        sides = Sides.of(coefficients, term.op, term.args[1].data, term.args[1].sort)
        if sides.left[0] and sides.right[0]:
            sides = sides.strict()
        left, op, right, sort = sides if next(iter(coefficients)) in sides.left[0] else sides.mirrored()
        return f"({op} {self._difference(*left, sort, scope)} {self._difference(*right, sort, scope)})"

    def _difference(self, coefficients: Mapping[Term, Number], constant: Number, sort: Sort, scope: _Scope) -> str:
        added: list[str] = []
        subtracted: list[str] = []
        for base, value in coefficients.items():
            text, factor = self._text(base, scope), max(value, -value)
            monomial = text if factor == 1 else f"(* {_constant(factor, sort)} {text})"
            (added if value > 0 else subtracted).append(monomial)
        if constant or not coefficients:
            (added if constant >= 0 else subtracted).append(_constant(max(constant, -constant), sort))
        if not added:
            return f"(- {_total(subtracted)})"
        return f"(- {_total(added)} {' '.join(subtracted)})" if subtracted else _total(added)


def _is_linear(term: Term) -> bool:
    """Whether `term` is a sum, a multiple, or a comparison of numbers."""
    if term.op == "=":
        return term.args[0].sort is INT or term.args[0].sort is REAL
    return term.op in ("+", "<=", "<") or (term.op == "*" and term.args[0].op == "const")


def _sum_in(term: Term) -> Term:
    return term.args[0] if term.sort is BOOL else term


def _total(summands: Sequence[str]) -> str:
    return summands[0] if len(summands) == 1 else f"(+ {' '.join(summands)})"


def _constant(value: Number, sort: Sort) -> str:
    if sort is BOOL:
        return "true" if value else "false"
    if sort.kind == "BitVec":
        return f"(_ bv{value} {sort.width})"
    if value < 0:
        return f"(- {_constant(-value, sort)})"
    if sort is INT:
        return str(value)
    return f"{value}.0" if value.denominator == 1 else f"(/ {value.numerator}.0 {value.denominator}.0)"
