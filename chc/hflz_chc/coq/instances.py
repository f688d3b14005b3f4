"""The facts that a supposed solution breaks: of congruence, arrays, products and quantifiers."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice, product
from typing import NamedTuple

from hflz_chc.coq import meanings
from hflz_chc.coq.arithmetic import Arithmetic, is_comparison, unknowns
from hflz_chc.coq.scopes import Fact, Scope, contradiction, instance
from hflz_chc.coq.statements.document import Document
from hflz_chc.coq.statements.printing import Printer
from hflz_chc.coq.statements.shapes import Assumption, below, element, grouped, put, same, ungrouped
from hflz_chc.terms import INT, Sort, Term, add, free_variables, from_linear, linear, num, scale, sub, subterms, var
from hflz_chc.terms.arithmetic import is_partial

_FUNCTIONS = ("select", "construct", "is", "field", "div", "mod", "call", "size")
_MOST_INSTANCES, _MOST_PRODUCT_ROUNDS, _MOST_GENERATIONS = 200, 40, 4


class Choice(NamedTuple):
    """New variables, and their one fact. `opening` gives text that takes a function of these and yields `False`."""

    variables: Sequence[Term]
    hypothesis: str
    opening: Callable[[Scope], str]


def _is_array_equation(atom: Term) -> bool:
    return atom.op in ("=", "same") and atom.args[0].sort.kind == "Array"


class Instances:
    """The `hints` are values to try for bound variables."""

    def __init__(
        self,
        document: Document,
        arithmetic: Arithmetic,
        hints: Mapping[Term, Term],
        unfolding: Callable[[Term], Fact] | None,
    ) -> None:
        self._document, self._arithmetic, self._unfolding = document, arithmetic, unfolding
        self.witnesses: dict[Term, Sequence[Term]] = {}
        self._tried = {variable: [value] for variable, value in hints.items()}
        self._done: set[Hashable] = set()
        self._product_rounds = self._generations = 0
        self._value: Callable[[Term], Hashable] = id
        self.choices: list[Choice] = []

    def _is_new(self, *key: Hashable) -> bool:
        count = len(self._done)
        self._done.add(key)
        return len(self._done) > count

    def broken(
        self, atoms: Sequence[Assumption], terms: Sequence[Term], value: Callable[[Term], Hashable]
    ) -> list[Fact]:
        """The atoms hold, and the `terms` are those that matter to them. Cheaper kinds of fact come first."""
        self._value = value
        return (
            [fact for atom, sign in atoms for fact in self.chosen(atom, sign)]
            or list(self._congruences(terms))
            or list(self._elements(atoms, terms))
            or list(self._extensions(terms))
            or list(self._unfoldings(terms))
            or [
                fact
                for each in terms
                if each.op == "construct" and self._is_new("size", each)
                for fact in meanings.growth(each, self._document)
            ]
            or list(self._products(atoms))
            or list(self._instances(atoms, terms))
        )

    def _variables(self, sorts: Sequence[Sort]) -> list[Term]:
        return [var(f"s'{len(self.choices)}'{i}", sort) for i, sort in enumerate(sorts)]

    def _choose(
        self, variables: Sequence[Term], assumptions: list[Assumption], opening: Callable[[Scope], str]
    ) -> Fact:
        name = f"w'{len(self.choices)}"
        self.choices.append(Choice(variables, name, opening))
        return Fact(tuple(assumptions), lambda _: name)

    def chosen(self, atom: Term, sign: bool) -> Iterator[Fact]:
        """Names the witnesses of an ∃ that holds, and an index at which unequal arrays differ."""
        if atom.op == "exists" and sign and self._is_new(atom):
            variables = self.witnesses[atom] = self._variables([each.sort for each in atom.data])
            for bound, value in zip(atom.data, variables, strict=True):
                self._tried.setdefault(bound, []).append(value)
            body = put(atom.args[0], dict(zip(atom.data, variables, strict=True)))
            yield self._choose(variables, [(atom, True), (body, False)], partial(_witnessed, atom))
        elif _is_array_equation(atom) and not sign and self._is_new(atom):
            variables = self._variables([INT] * _dimensions(atom.args[0].sort))
            yield self._choose(variables, _differing(atom, variables), partial(_distinguished, atom))

    def _congruences(self, terms: Sequence[Term]) -> Iterator[Fact]:
        firsts: dict[Hashable, Term] = {}
        for term in terms:
            if term.op in _FUNCTIONS and term.args:
                key = (term.op, term.data, is_partial(term), term.args[0].sort, *map(self._value, term.args))
                first = firsts.setdefault((term.sort, key), term)
                if self._value(first) != self._value(term) and self._is_new(first, term):
                    yield meanings.congruence(first, term)

    def _indices(self, terms: Sequence[Term]) -> list[Term]:
        """One term for each index that is read or written."""
        stores = [each for each in subterms(terms, opaque=("exists", "forall")) if each.op == "store"]
        found: dict[Hashable, Term] = {}
        for each in [*[each for each in terms if each.op == "select"], *stores]:
            found.setdefault(self._value(each.args[1]), grouped(each.args[1]))
        return list(found.values())

    def _elements(self, atoms: Sequence[Assumption], terms: Sequence[Term]) -> Iterator[Fact]:
        """Equal arrays have equal elements. A constant array shows at an index beyond all that are written."""
        equations = [atom for atom, sign in atoms if sign and _is_array_equation(atom)]
        parts = subterms(equations)
        beyond = []
        if any(each.op == "const-array" for each in parts):
            written = [grouped(each.args[1]) for each in parts if each.op == "store"]
            beyond = [add([max(written, key=self._arithmetic.value, default=num(0)), num(1)])]
        for index in [*self._indices(terms), *beyond] if equations else ():
            for atom in equations:
                if self._is_new(atom, index):
                    yield instance(partial(_agreeing, atom), [*atom.args, index], "exact (h'1 (h'0 v'2))")

    def _extensions(self, terms: Sequence[Term]) -> Iterator[Fact]:
        """Two calls that differ only in their arrays have one result, unless those differ somewhere."""
        alike: dict[Hashable, list[Term]] = {}
        for term in terms:
            if term.op == "call" and (theorem := self._document.extensionality.get(term.function)):
                key = (term.function, *[self._value(each) for each in term.args if each.sort.kind != "Array"])
                for other in alike.setdefault(key, []):
                    if self._value(other) != self._value(term) and self._is_new(frozenset([other, term])):
                        yield theorem.at(dict(zip(theorem.variables, [*other.args, *term.args], strict=True)))
                alike[key].append(term)

    def _unfoldings(self, terms: Sequence[Term]) -> Iterator[Fact]:
        """Of the calls on a value or on one of its fields, but no deeper."""
        for term in terms:
            if self._unfolding and term.op == "call" and self._is_new(term):
                arg = term.args[0]
                if arg.op != "field" or arg.args[0].op != "field":
                    yield self._unfolding(term)

    def _products(self, atoms: Sequence[Assumption]) -> Iterator[Fact]:
        """Multiplies comparisons by a factor; when that is done, bounds each product by its tangent planes."""
        numeric = [(atom, sign) for atom, sign in atoms if is_comparison(atom)]
        wrong = self._arithmetic.wrong_products(atom for atom, _ in numeric)
        self._product_rounds += bool(wrong)
        if not wrong or self._product_rounds > _MOST_PRODUCT_ROUNDS:
            return
        count = len(self._done)
        for atom, sign in numeric:
            left, right = atom.args
            is_linear = self._arithmetic.is_linear(atom)
            for first, second in wrong:
                if not (is_linear or (sign and atom.op == "=" and self._arithmetic.defines(atom, first))):
                    continue
                direction = 1 if self._arithmetic.value(second) >= 0 else -1
                if first not in unknowns(atom.args) or not self._is_new(atom, sign, second, direction):
                    continue
                if atom.op in ("<=", "below"):
                    slack = sub(right, left) if sign else sub(sub(left, right), num(1))
                    yield _signed(slack, scale(direction, second))
                elif sign:
                    yield instance(_multiplied, [left, right, second], "subst; auto")
        if len(self._done) == count:
            for pair in wrong:
                left, right = [sub(each, num(self._arithmetic.value(each))) for each in pair]
                yield from (_signed(scale(a, left), scale(b, right)) for a, b in product((1, -1), repeat=2))

    def _instances(self, atoms: Sequence[Assumption], terms: Sequence[Term]) -> Iterator[Fact]:
        """An ∃ that fails has no witness among the indices, nor among the witnesses of its other copies."""
        denied = [atom for atom, sign in atoms if atom.op == "exists" and not sign]
        self._generations += bool(denied)
        if not denied or self._generations > _MOST_GENERATIONS * len(denied) + 20:
            return
        indices = self._indices(terms)
        for atom in denied:
            pools = [self._candidates(each, atom, indices) for each in atom.data]
            for values in islice(product(*pools), _MOST_INSTANCES):
                yield from self.witnessing(atom, values)

    def _candidates(self, bound: Term, atom: Term, indices: Sequence[Term]) -> list[Term]:
        found = list(self._tried.get(bound, ()))
        for each in subterms(atom.args):
            if each.op == "select" and bound.sort is INT:
                factors, constant = linear((1, ungrouped(each.args[1])))
                sign, rest = factors.pop(bound, 0), from_linear(factors, constant, INT)
                if abs(sign) == 1 and set(free_variables(rest)) <= set(free_variables(atom)):
                    found += [scale(sign, sub(index, rest)) for index in indices]
        if bound.sort is INT:
            found += [x for choice in self.choices for x in choice.variables if x.sort is INT and len(atom.data) < 3]
        distinct: dict[Hashable, Term] = {}
        for each in found:
            distinct.setdefault(self._value(each) if bound.sort is INT else each, each)
        return list(distinct.values())

    def witnessing(self, atom: Term, values: Sequence[Term]) -> Iterator[Fact]:
        def proof(scope: Scope) -> str:
            sorts = [each.sort for each in atom.data]
            relation, binders, names = _relation(scope.document, sorts)
            statement = f"forall {relation} {binders}, ~ (exists {binders}, r'0 {names}) -> r'0 {names} -> False"
            tactic = f"intros r'0 {names} n'0 h'0; apply n'0; exists {names.replace(' ', ', ')}; exact h'0"
            return " ".join(
                [scope.document.auxiliary(statement, tactic), _body(atom, scope), *map(scope.value, values)]
            )

        if self._is_new(atom, *values):
            yield Fact(((atom, False), (put(atom.args[0], dict(zip(atom.data, values, strict=True))), True)), proof)


def _relation(document: Document, sorts: Sequence[Sort]) -> tuple[str, str, str]:
    """A binder for a relation on the sorts, binders for its arguments, and their names."""
    names = {var(f"v'{i}", sort): f"v'{i}" for i, sort in enumerate(sorts)}
    return (
        f"(r'0 : {' -> '.join(map(document.sort, sorts))} -> Prop)",
        document.binders(names),
        " ".join(names.values()),
    )


def _body(atom: Term, scope: Scope) -> str:
    """The body of a quantifier, as a function."""
    free = {each: scope.value(each) for each in free_variables(atom)}
    bound = scope.document.bind(atom.data, free)
    text = Printer(scope.document, free | bound, is_explicit=True).prop(atom.args[0])
    return f"(fun {scope.document.binders(bound)} => {text})"


def _witnessed(atom: Term, scope: Scope) -> str:
    document, sorts = scope.document, [each.sort for each in atom.data]
    relation, binders, names = _relation(document, sorts)
    fact = f"(exists {binders}, r'0 {names}) -> ~ r'0 {names} -> False"
    tactic = (
        f"intros r'0 k'0; apply (k'0 {' '.join(map(document.datatypes.example, sorts))}); "
        f"intros ({names.replace(' ', ' & ')} & h'0) _; exact (k'0 {names} (fun _ n'0 => n'0 h'0))"
    )
    name = document.auxiliary(f"forall {relation}, (forall {binders}, ({fact}) -> False) -> False", tactic)
    return f"{name} {_body(atom, scope)}"


def _dimensions(sort: Sort) -> int:
    return 1 + _dimensions(sort.args[1]) if sort.kind == "Array" else 0


def _differing(equation: Term, indices: Sequence[Term]) -> list[Assumption]:
    left, right = equation.args
    for index in indices:
        left, right = element(left, index), element(right, index)
    return [(equation, False), (same(left, right), True)]


def _distinguished(atom: Term, scope: Scope) -> str:
    document, sort = scope.document, atom.args[0].sort
    left, right = var("u'0", sort), var("u'1", sort)
    indices = {var(f"v'{i}"): f"v'{i}" for i in range(_dimensions(sort))}
    arrays, names = {left: left.name, right: right.name}, " ".join(indices.values())
    assumptions = _differing(same(left, right), list(indices))
    fact = contradiction(document, assumptions, arrays | indices).partition(", ")[2]
    decider = document.datatypes.decider(assumptions[1][0].args[0].sort)
    tactic = (
        f"intros u'0 u'1 k'0; apply (k'0{' 0' * len(indices)}); intros n'0 _; apply n'0; intros {names}; "
        f"destruct ({decider} (u'0 {names}) (u'1 {names})) as [h'0 | h'0]; [exact h'0 |]; "
        f"destruct (k'0 {names} (fun _ => h'0))"
    )
    statement = f"forall {document.binders(arrays)}, (forall {document.binders(indices)}, ({fact}) -> False) -> False"
    return " ".join([document.auxiliary(statement, tactic), *[scope.value(x) for x in atom.args]])


def _agreeing(equation: Term, left: Term, right: Term, index: Term) -> list[Assumption]:
    whole = equation if (left, right) == equation.args else same(left, right)
    return [(whole, True), (same(element(left, index), element(right, index)), False)]


def _multiplied(left: Term, right: Term, factor: Term) -> list[Assumption]:
    return [(same(left, right), True), (same(meanings.product(left, factor), meanings.product(right, factor)), False)]


def _signed(left: Term, right: Term) -> Fact:
    def shape(first: Term, second: Term) -> list[Assumption]:
        zero = num(0)
        return [
            (below(zero, first), True),
            (below(zero, second), True),
            (below(zero, meanings.product(first, second)), False),
        ]

    return instance(shape, [left, right], "apply h'2, Z.mul_nonneg_nonneg; assumption")
