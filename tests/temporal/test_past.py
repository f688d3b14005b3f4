"""A formula with past operators, and what it is rewritten to, agree on random lassos."""

from random import Random

from amounts import rounds
from hflz.temporal import operators
from hflz.temporal import properties as p
from hflz.temporal.past import PREFIXES, Past
from hflz.temporal.syntax import Node
from hflz.temporal.words import on_loop
from hflz_chc import terms

NAMES = [terms.var(each, terms.BOOL) for each in "abc"]
HERE = Node("", [])
DEPTH = 3


def formula(random, depth):
    if not depth:
        return (random.choice(NAMES),)
    op = random.choice([*PREFIXES, "since", "since", "always", "eventually", "next", "not", "until", "unless", "iff"])
    second = [formula(random, random.randrange(depth))] * (op in ("since", "until", "unless", "iff"))
    return op, formula(random, depth - 1), *second


def built(tree, past):
    op, args = tree[0], [built(each, past) for each in tree[1:]]
    if not args:
        return p.atom(op)
    if len(args) == 2:
        return past.since(*args, HERE) if op == "since" else operators.infixed(op, *args)
    return past.prefixed(op, *args, HERE) if op in PREFIXES else operators.prefixed(op, *args)


def truths(tree, word, loop):
    """At each position. The word repeats its loop often enough for the past to have settled."""
    op, args = tree[0], [truths(each, word, loop) for each in tree[1:]]
    if not args:
        return [each[op] is terms.TRUE for each in word]
    left, right = args[0], args[-1]

    def at(i):
        later = [*range(i, len(word)), *range(loop, len(word))]
        until = any(right[j] and all(left[k] for k in later[:n]) for n, j in enumerate(later))
        return {
            "not": not left[i],
            "iff": left[i] == right[i],
            "next": left[later[1]],
            "always": all(left[j] for j in later),
            "eventually": any(left[j] for j in later),
            "until": until,
            "unless": until or all(left[j] for j in later),
            "previous": i > 0 and left[i - 1],
            "once": any(left[: i + 1]),
            "historically": all(left[: i + 1]),
            "since": any(right[j] and all(left[j + 1 : i + 1]) for j in range(i + 1)),
        }[op]

    return [at(i) for i in range(len(word))]


def test_the_past_is_rewritten_to_the_future():
    random, seen = Random(0), set()
    for _ in range(rounds(400)):
        tree, past = formula(random, DEPTH), Past()
        future = past.removed(built(tree, past), HERE)
        letters = [{name: terms.boolean(random.random() < 0.5) for name in NAMES} for _ in range(random.randint(1, 5))]
        holds = truths(tree, letters * (DEPTH + 2), len(letters) * (DEPTH + 1))[0]
        assert on_loop(future, letters) is terms.boolean(holds), (tree, letters)
        seen.add(holds)
    assert seen == {True, False}
