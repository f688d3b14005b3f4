"""Elaborate the temporal operators of a syntax tree, for every language."""

from hflz.syntax.lalr import Token
from hflz.temporal import properties as p
from hflz.temporal.properties import Property
from hflz.temporal.syntax import Node, mistake

_CTL = {"X": "next", "F": "eventually", "G": "always"}


def prefixed(word: str, body: Property) -> Property:
    if word == "not":
        return p.negate(body)
    kind = _CTL[word[1]] if word.isupper() else word
    path = p.make("next", body) if kind == "next" else p.always(body) if kind == "always" else p.eventually(body)
    return p.make("all" if word[0] == "A" else "some", path) if word.isupper() else path


def infixed(word: str, left: Property, right: Property) -> Property:
    if word == "iff":
        return p.both(p.either(p.negate(left), right), p.either(left, p.negate(right)))
    if word == "implies":
        return p.either(p.negate(left), right)
    if word == "leadsto":
        return p.always(p.either(p.negate(left), p.eventually(right)))
    return p.make("until", left, right) if word == "until" else p.make("release", right, p.either(left, right))


def fixpoint(word: str, written: Token, name: str, body: Property) -> Property:
    """`name` stands in the body for the variable as it is `written`."""
    if p.negated_name(name) in body.free:
        raise mistake(written, f"`{written}` occurs under a negation, so the fixpoint need not exist")
    return p.make(str(word), body, data=name) if name in body.free else body


def refuse_mixture(node: Node, formula: Property) -> None:
    if len(formula.logics) > 1:
        raise mistake(node, f"this mixes operators of {' and '.join(sorted(formula.logics))}; keep to one logic")


def refuse_ambiguity(node: Node) -> None:
    """Readers disagree on what `always a and b` means, and either reading would go unnoticed."""

    def is_temporal(operand: Node) -> bool:
        return operand.kind == "prefix" and operand.items[0] != "not"

    for left, word, right in zip(node.items[::2], node.items[1::2], node.items[2::2], strict=False):
        last = left
        while is_temporal(last):
            last = last.items[1]
        while right.kind in ("conjunction", "disjunction") or (right.kind == "prefix" and not is_temporal(right)):
            right = right.items[right.kind == "prefix"]
        if last is not left and last.kind != "group" and not is_temporal(right) and right.kind != "group":
            operator = left.items[0]
            raise mistake(
                word, f"say how far `{operator}` reaches: `{operator} (a {word} b)` or `({operator} a) {word} b`"
            )
