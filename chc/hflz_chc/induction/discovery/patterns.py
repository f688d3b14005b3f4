"""The compositions of functions that a proof will meet, in the order of their distance from the goal.

If the goal applies `count` to `sort`, and `sort` returns a call of `insert`, then unfolding leads to `count` of
`insert`. A law about each such composition is what the induction needs.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from hflz_chc.induction.discovery.samples import Samples
from hflz_chc.support.graphs import breadth_first, depth_first
from hflz_chc.terms import Sort, Term, rebuild, subterms, var
from hflz_chc.terms.conjectures import Definitions

_LONGEST = 3


class Link(NamedTuple):
    """A function or a constructor, applied to placeholders, and the position of the argument that holds the next."""

    head: Term
    position: int

    @property
    def inner(self) -> Sort:
        return self.head.args[self.position].sort


Chain = tuple[Link, ...]
"""From the outside in. The position of the last link means nothing, and is 0."""


def link(term: Term, position: int = 0) -> Link:
    return Link(rebuild(term, [var(f"_{each}", arg.sort) for each, arg in enumerate(term.args)]), position)


def plugged(context: Chain, inner: Term, samples: Samples, taken: list[Term]) -> Term:
    """The links around a term, with new variables for their other arguments."""
    for head, position in reversed(context):
        args = [inner if each == position else samples.fresh(arg.sort, taken) for each, arg in enumerate(head.args)]
        inner = rebuild(head, args)
    return inner


def _results(term: Term) -> list[Term]:
    """The calls and constructions that make up the value of the term."""

    def sources(part: Term) -> Sequence[Term]:
        return part.args[1:] if part.op == "ite" else part.args[::-1] if part.op in ("+", "*", "and", "or") else ()

    return [
        each for each in depth_first([term], sources) if each.op in ("call", "construct") and each.sort is term.sort
    ]


def chains_from(term: Term, longest: int = _LONGEST) -> Iterator[Chain]:
    """Those that start at a call or a construction."""
    yield (link(term),)
    for position, arg in enumerate(term.args if longest > 1 else ()):
        for inner in _results(arg):
            yield from ((link(term, position), *rest) for rest in chains_from(inner, longest - 1))


def chains_in(terms: Iterable[Term]) -> list[Chain]:
    """The shortest first."""
    found = [chain for part in subterms(terms) if part.op == "call" for chain in chains_from(part)]
    return sorted(dict.fromkeys(found), key=len)


def reached(roots: Sequence[Term], definitions: Definitions) -> Iterator[Chain]:
    """The chains in the roots, and then those that unfolding the innermost or the outermost call leads to."""
    return breadth_first(chains_in(roots), lambda chain: _unfolded(chain, definitions))


def _unfolded(chain: Chain, definitions: Definitions) -> Iterator[Chain]:
    *context, (head, _) = chain
    if head.op != "call" or head.function not in definitions:
        return
    body = definitions[head.function].body
    if not context:
        yield from chains_in([body])
        return
    calls = [part for part in subterms([body]) if part.op == "call" and part.sort is head.sort]
    for result in dict.fromkeys([*_results(body), *calls]):
        for rest in chains_from(result, _LONGEST - len(context)):
            # Where a constructor comes out, the call around it unfolds.
            if rest[0].head.op == "call" or len(rest) == 1:
                yield (*context, *rest)
    # What the outermost function passes its argument on to.
    outer = context[0].head
    if outer.function in definitions:
        for part in subterms([definitions[outer.function].body]):
            for position, arg in enumerate(part.args if part.op == "call" else ()):
                if arg.sort is context[0].inner and arg.op in ("var", "field"):
                    yield (link(part, position), *chain[1:])


def pairs(outer: Sequence[Term], inner: Sequence[Term]) -> Iterator[Chain]:
    """Every composition of one of the `outer` with one of the `inner`."""
    for first in outer:
        for position, arg in enumerate(first.args):
            yield from ((link(first, position), link(second)) for second in inner if second.sort is arg.sort)
