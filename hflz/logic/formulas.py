"""Hash-consed, typed formulas in negation normal form. Fixpoints live in the equations of a `System`.

Take formulas apart with `match`, and build them with the lower-case functions below. Those fold constants and
merge atoms, but neither β-reduce nor drop a quantifier whose variable is unused.
"""

from collections.abc import Iterable, Sequence
from typing import assert_never

from hflz.logic.types import PROP, PredicateType, Type, predicate_type
from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_chc.terms.interning import Interned

_NOTHING: frozenset["Variable"] = frozenset()


class _Node(Interned):
    """`free` holds the free variables, without equation names. `size` counts nodes as a tree."""

    __slots__ = ("free", "size", "type")
    type: PredicateType
    free: frozenset["Variable"]
    size: int

    def _summarise(self, type: PredicateType, parts: Sequence["Argument"], bound: Sequence["Variable"] = ()) -> None:
        free = _NOTHING
        for part in parts:
            inner = free_in(part)
            free = inner if free <= inner else free if inner <= free else free | inner
        self.type, self.free = type, free.difference(bound) if bound else free
        self.size = 1 + sum([1 if isinstance(part, Term) else part.size for part in parts])


class Atom(_Node):
    """A Boolean term without predicates."""

    __slots__ = __match_args__ = ("term",)
    term: Term

    def _fill(self, term: Term) -> None:
        self.term = term
        self._summarise(PROP, [term])


class Var(_Node):
    """A parameter of predicate type. A parameter of a data sort is a `Term`."""

    __slots__ = __match_args__ = ("name",)
    name: str

    def _fill(self, name: str, type: PredicateType) -> None:
        self.name, self.type, self.free, self.size = name, type, frozenset([self]), 1


class Ref(_Node):
    """The name of an equation."""

    __slots__ = __match_args__ = ("name",)
    name: str

    def _fill(self, name: str, type: PredicateType) -> None:
        self.name = name
        self._summarise(type, [])


class Junction(_Node):
    """A conjunction or disjunction of at least two operands, none of its own kind. Only the first can be an atom."""

    __slots__ = __match_args__ = ("conjunctive", "operands")
    conjunctive: bool
    operands: tuple["Formula", ...]

    def _fill(self, conjunctive: bool, operands: tuple["Formula", ...]) -> None:
        self.conjunctive, self.operands = conjunctive, operands
        self._summarise(PROP, operands)


class Quantifier(_Node):
    __slots__ = __match_args__ = ("universal", "variable", "body")
    universal: bool
    variable: Term
    body: "Formula"

    def _fill(self, universal: bool, variable: Term, body: "Formula") -> None:
        self.universal, self.variable, self.body = universal, variable, body
        self._summarise(PROP, [body], [variable])


class Modal(_Node):
    """`[action]body` if universal, else `<action>body`."""

    __slots__ = __match_args__ = ("universal", "action", "body")
    universal: bool
    action: str
    body: "Formula"

    def _fill(self, universal: bool, action: str, body: "Formula") -> None:
        self.universal, self.action, self.body = universal, action, body
        self._summarise(PROP, [body])


class Lambda(_Node):
    """The body is not a lambda. If a variable is listed twice, the later one hides the earlier."""

    __slots__ = __match_args__ = ("params", "body")
    params: tuple["Variable", ...]
    body: "Formula"

    def _fill(self, params: tuple["Variable", ...], body: "Formula") -> None:
        self.params, self.body = params, body
        self._summarise(predicate_type([*map(type_of, params), *body.type.params]), [body], params)


class App(_Node):
    """The head is a `Var`, a `Ref` or a `Lambda`. Applying a lambda is how formulas write `let`."""

    __slots__ = __match_args__ = ("head", "args")
    head: "Formula"
    args: tuple["Argument", ...]

    def _fill(self, head: "Formula", args: tuple["Argument", ...]) -> None:
        if tuple(map(type_of, args)) != head.type.params[: len(args)]:
            raise TypeError(f"{head.type} applied to {[type_of(arg) for arg in args]}")
        self.head, self.args = head, args
        self._summarise(predicate_type(head.type.params[len(args) :]), [head, *args])


Formula = Atom | Var | Ref | Junction | Quantifier | Modal | Lambda | App
Argument = Formula | Term
Variable = Var | Term


def type_of(argument: Argument) -> Type:
    return argument.sort if isinstance(argument, Term) else argument.type


def free_in(argument: Argument) -> frozenset[Variable]:
    return frozenset(terms.free_variables(argument)) if isinstance(argument, Term) else argument.free


def atom(term: Term) -> Atom:
    return Atom.intern(term)


TRUE = atom(terms.TRUE)
FALSE = atom(terms.FALSE)


def variable(name: str, type: Type) -> Variable:
    return Var.intern(name, type) if isinstance(type, PredicateType) else terms.var(name, type)


def ref(name: str, type: PredicateType) -> Ref:
    return Ref.intern(name, type)


def junction(conjunctive: bool, operands: Iterable[Formula]) -> Formula:
    constraints: list[Term] = []
    others: dict[Formula, None] = {}
    for operand in operands:
        flat = operand.operands if isinstance(operand, Junction) and operand.conjunctive == conjunctive else (operand,)
        for part in flat:
            if isinstance(part, Atom):
                constraints.append(part.term)
            else:
                others[part] = None
    constraint = terms.and_(constraints) if conjunctive else terms.or_(constraints)
    if not others or constraint is terms.boolean(not conjunctive):
        return atom(constraint)
    listed = (*others,) if constraint is terms.boolean(conjunctive) else (atom(constraint), *others)
    return listed[0] if len(listed) == 1 else Junction.intern(conjunctive, listed)


def conj(operands: Iterable[Formula]) -> Formula:
    return junction(True, operands)


def disj(operands: Iterable[Formula]) -> Formula:
    return junction(False, operands)


def guarded(condition: Term, body: Formula) -> Formula:
    """`condition ⇒ body`."""
    return disj([atom(terms.not_(condition)), body])


def quantify(universal: bool, variables: Sequence[Term], body: Formula) -> Formula:
    if body is not (TRUE if universal else FALSE):
        for bound in reversed(variables):
            body = Quantifier.intern(universal, bound, body)
    return body


def forall(variables: Sequence[Term], body: Formula) -> Formula:
    return quantify(True, variables, body)


def exists(variables: Sequence[Term], body: Formula) -> Formula:
    return quantify(False, variables, body)


def modal(universal: bool, action: str, body: Formula) -> Formula:
    return Modal.intern(universal, action, body)


def lam(params: Sequence[Variable], body: Formula) -> Formula:
    if isinstance(body, Lambda):
        params, body = [*params, *body.params], body.body
    return Lambda.intern(tuple(params), body) if params else body


def app(head: Formula, args: Sequence[Argument]) -> Formula:
    if isinstance(head, App):
        return App.intern(head.head, (*head.args, *args))
    return App.intern(head, tuple(args)) if args else head


def spine(formula: Formula) -> tuple[Formula, tuple[Argument, ...]]:
    """The head and the arguments, of which there may be none."""
    return (formula.head, formula.args) if isinstance(formula, App) else (formula, ())


def parts(formula: Formula) -> Sequence[Formula]:
    """The direct subformulas."""
    match formula:
        case App(head, args):
            return [head, *[arg for arg in args if not isinstance(arg, Term)]]
        case Junction():
            return formula.operands
        case Atom() | Var() | Ref():
            return ()
        case Quantifier() | Modal() | Lambda():
            return (formula.body,)
    assert_never(formula)


def with_parts(formula: Formula, new: Sequence[Formula]) -> Formula:
    """`formula` with other `parts`."""
    match formula:
        case App(_, args):
            rest = iter(new[1:])
            return app(new[0], [arg if isinstance(arg, Term) else next(rest) for arg in args])
        case Junction(conjunctive):
            return junction(conjunctive, new)
        case Atom() | Var() | Ref():
            return formula
        case Quantifier(universal, bound):
            return quantify(universal, [bound], new[0])
        case Modal(universal, action):
            return modal(universal, action, new[0])
        case Lambda(params):
            return lam(params, new[0])
    assert_never(formula)


def subformulas(*roots: Formula) -> list[Formula]:
    """Each distinct subformula, after its parts."""
    done: dict[Formula, None] = {}
    stack = [(root, False) for root in reversed(roots)]
    while stack:
        formula, expanded = stack.pop()
        if expanded:
            done[formula] = None
        elif formula not in done:
            stack.append((formula, True))
            stack += [(part, False) for part in reversed(parts(formula))]
    return list(done)
