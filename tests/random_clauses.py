"""Small random Horn clauses over 0..3, and their answer by brute force."""

from itertools import product

from hflz_chc import terms as t
from hflz_chc.clauses import Clause, ClauseSet

DOMAIN = [t.num(value) for value in range(4)]
INTEGERS = [t.var(name) for name in "xyz"]
FLAG = t.var("b", t.BOOL)


def random_clauses(rng, linear=False):
    sorts = [
        [t.BOOL if rng.random() < 0.15 else t.INT for _ in range(rng.randint(0, 3))] for _ in range(rng.randint(1, 4))
    ]
    predicates = [t.Predicate(f"P{i}", tuple(each)) for i, each in enumerate(sorts)]

    def integer():
        x, y = rng.sample(INTEGERS, 2)
        return rng.choice([x, x, x, x, rng.choice(DOMAIN), t.add([x, t.num(1)]), t.sub(x, y), t.mod(x, t.num(2))])

    def test():
        compared = rng.choice([t.eq, t.eq, t.le, t.lt])(integer(), integer())
        return rng.choice([compared, compared, t.not_(compared), t.eq(FLAG, compared), t.or_([FLAG, compared])])

    def atom(predicate):
        return t.apply(
            predicate, [integer() if sort is t.INT else rng.choice([FLAG, test()]) for sort in predicate.sorts]
        )

    def clause(head, premises):
        ranges = [t.and_([t.le(DOMAIN[0], x), t.le(x, DOMAIN[-1])]) for x in INTEGERS]
        constraint = t.and_([*ranges, *[test() for _ in range(rng.randint(1, 2))]])
        return Clause(tuple(atom(rng.choice(predicates)) for _ in range(premises)), constraint, head and atom(head))

    widths = [1] if linear else [1, 1, 2]
    rules = [clause(rng.choice(predicates), rng.choice(widths)) for _ in range(rng.randint(2, 5))]
    facts = [clause(each, 0) for each in predicates[: rng.randint(1, 2)]]
    return ClauseSet(tuple(predicates), (*facts, *rules, clause(None, rng.choice(widths))))


def satisfiable_by_enumeration(problem):
    points = product(DOMAIN, DOMAIN, DOMAIN, [t.TRUE, t.FALSE])
    mappings = [dict(zip([*INTEGERS, FLAG], point, strict=True)) for point in points]
    ground = {clause.substitute(mapping) for clause in problem.clauses for mapping in mappings}
    rules = [clause for clause in ground if clause.constraint is t.TRUE]
    known = set()
    while new := {clause.head for clause in rules if known.issuperset(clause.body)} - known:
        known |= new
    return None not in known
