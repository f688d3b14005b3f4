"""Choose the shared parts that get a `let`, so that a graph does not print as an exponentially larger tree."""

from collections.abc import Sequence

from hflz.logic.formulas import App, Argument, Atom, Junction, Modal
from hflz.syntax.operators import as_division
from hflz_chc import terms
from hflz_chc.terms import Term

# Plain %HES has no `let`, so some repetition is worth putting up with.
_TOLERATED_SIZE = 500
_TOLERATED_FACTOR = 8
_SMALLEST_NAMED = 4


def worth_naming(root: Argument) -> list[Argument]:
    """The parts of `root` to name, each after those that it holds. What lies under a binder is left to that binder."""
    sizes: dict[Argument, int] = {}
    uses: dict[Argument, int] = {}
    stack: list[tuple[Argument, list[Argument] | None]] = [(root, None)]
    while stack:
        node, inner = stack.pop()
        if inner is not None:
            sizes[node] = 1 + sum([sizes[part] for part in inner]) if inner else node.size
            continue
        uses[node] = uses.get(node, 0) + 1
        if uses[node] == 1:
            inner = [part.term if isinstance(part, Atom) else part for part in _printed_parts(node)]
            stack += [(node, inner), *[(part, None) for part in reversed(inner)]]
    if sizes[root] <= _TOLERATED_SIZE + _TOLERATED_FACTOR * sum(uses.values()):
        return []
    return [node for node, size in sizes.items() if uses[node] > 1 and size >= _SMALLEST_NAMED]


def _printed_parts(node: Argument) -> Sequence[Argument]:
    match node:
        case Term() if node.op in terms.QUANTIFIERS:
            return ()
        case Term() if node.op in ("+", "<=", "<", "=") and node.args[0].sort in (terms.INT, terms.REAL):
            return list(terms.linear(*[(1, arg) for arg in node.args])[0])
        case Term():
            division = as_division(node)
            return division[1:] if division else node.args
        case Atom():
            return [node.term]
        case App():
            return [node.head, *node.args]
        case Junction():
            return node.operands
        case Modal():
            return [node.body]
    return ()
