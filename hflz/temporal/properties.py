"""Temporal formulas in negation normal form. They are hash-consed, so compare them with `is`.

| `op` | `args` | `data` |
|---|---|---|
| `atom` | | a term over a state and the step that leaves it |
| `and` `or` | two or more, of which only the first can be an atom | |
| `next`; `until` `release` | one; two | |
| `all` `some` | a `next`, `until` or `release`: the path quantifiers of CTL | |
| `box` `diamond` | one | the term that says which steps count |
| `mu` `nu`; `name` | the body; none | the name, which negation marks with `~` |
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from hflz_chc import terms
from hflz_chc.terms import Term
from hflz_chc.terms.interning import Interned

_PAIRS = {"and": "or", "next": "next", "until": "release", "all": "some", "box": "diamond", "mu": "nu", "name": "name"}
_DUALS = _PAIRS | {dual: op for op, dual in _PAIRS.items()}
_LOGICS = {"LTL": ("next", "until", "release"), "CTL": ("all", "some"), "μ-calculus": ("box", "diamond", "mu", "nu")}


class Property(Interned):
    """`free` holds the names that no fixpoint inside binds, and `logics` those whose operators occur."""

    __slots__ = ("args", "data", "free", "logics", "negation", "op")
    op: str
    args: tuple["Property", ...]
    data: Any
    free: frozenset[str]
    logics: frozenset[str]
    negation: "Property | None"

    def _fill(self, op: str, args: tuple["Property", ...], data: Any) -> None:
        self.op, self.args, self.data, self.negation = op, args, data, None
        self.free = frozenset([data] if op == "name" else [name for arg in args for name in arg.free if name != data])
        inner = args[0].args if op in _LOGICS["CTL"] else args
        own = [logic for logic, ops in _LOGICS.items() if op in ops]
        self.logics = frozenset(own).union(*[each.logics for each in inner])

    @property
    def is_linear(self) -> bool:
        return self.logics <= {"LTL"}


def make(op: str, *args: Property, data: Any = None) -> Property:
    return Property.intern(op, args, data)


def atom(term: Term) -> Property:
    return make("atom", data=term)


TRUE, FALSE = atom(terms.TRUE), atom(terms.FALSE)


def junction(op: str, operands: Iterable[Property]) -> Property:
    flat = [part for operand in operands for part in (operand.args if operand.op == op else (operand,))]
    first = atom((terms.and_ if op == "and" else terms.or_)([part.data for part in flat if part.op == "atom"]))
    unit, zero = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    parts = ([first] if first is not unit else []) + list(dict.fromkeys(part for part in flat if part.op != "atom"))
    return first if first is zero or not parts else parts[0] if len(parts) == 1 else make(op, *parts)


def both(*operands: Property) -> Property:
    return junction("and", operands)


def either(*operands: Property) -> Property:
    return junction("or", operands)


def always(body: Property) -> Property:
    return make("release", FALSE, body)


def eventually(body: Property) -> Property:
    return make("until", TRUE, body)


def conjuncts(formula: Property) -> tuple[Property, ...]:
    return formula.args if formula.op == "and" else () if formula is TRUE else (formula,)


def is_always(formula: Property) -> bool:
    return formula.op == "release" and formula.args[0] is FALSE


def is_eventually(formula: Property) -> bool:
    return formula.op == "until" and formula.args[0] is TRUE


def negated_name(name: str) -> str:
    return name[1:] if name.startswith("~") else f"~{name}"


def negate(formula: Property) -> Property:
    if formula.negation is None:
        if formula.op == "atom":
            formula.negation = atom(terms.not_(formula.data))
        else:
            data = negated_name(formula.data) if isinstance(formula.data, str) else formula.data
            formula.negation = Property.intern(_DUALS[formula.op], tuple([negate(arg) for arg in formula.args]), data)
    return formula.negation


def subformulas(root: Property) -> list[Property]:
    """Each after its parts, in an order that is the same in every process."""
    done: dict[Property, None] = {}

    def visit(formula: Property) -> None:
        if formula not in done:
            for arg in formula.args:
                visit(arg)
            done[formula] = None

    visit(root)
    return list(done)


def rewritten(root: Property, change: Callable[[Property, Sequence[Property]], Property | None]) -> Property:
    """`change` gets each part with its rewritten arguments, and gives what stands in its place, if anything does."""
    done: dict[Property, Property] = {}
    for each in subformulas(root):
        args = [done[arg] for arg in each.args]
        if (new := change(each, args)) is None:
            new = junction(each.op, args) if each.op in ("and", "or") else make(each.op, *args, data=each.data)
        done[each] = new
    return done[root]


def binders(root: Property) -> dict[str, Property]:
    return {each.data: each for each in subformulas(root) if each.op in ("mu", "nu")}
