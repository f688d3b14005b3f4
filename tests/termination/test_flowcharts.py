"""Random flowcharts with few states, against a search of those states."""

import json
from contextlib import suppress
from functools import cache
from itertools import product
from random import Random

import pytest

from hflz_chc import terms as t
from hflz_chc.certificate.flowcharts import flowchart
from hflz_chc.certificate.termination import check_termination
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided
from hflz_chc.queries import ORACLES, ask_z3
from hflz_chc.support.graphs import cycles, reachable
from hflz_chc.support.source import InputError
from hflz_chc.termination.proving import prove
from hflz_chc.termination.refuting import refute

VALUES = [t.num(each) for each in range(4)]
VARIABLES = [t.var(name) for name in ("x1", "y0", "z")]
"""Two are named as the flowchart's own."""


def random_system(random):
    places = [t.Predicate(f"l{i}", (t.INT,) * random.choice([1, 2, 2])) for i in range(3)]

    def value():
        x, y = random.sample(VARIABLES, 2)
        return random.choice([x, x, t.add([x, t.num(1)]), t.sub(x, t.num(1)), t.sub(x, y), random.choice(VALUES)])

    def test():
        compared = random.choice([t.eq, t.le, t.lt, t.lt])(value(), value())
        return random.choice([compared, compared, t.not_(compared), t.or_([compared, t.eq(value(), value())])])

    def step(source, target):
        body = source and t.apply(source, VARIABLES[: len(source.sorts)])
        head = t.apply(target, [value() for _ in target.sorts])
        bounds = [t.and_([t.le(VALUES[0], x), t.le(x, VALUES[-1])]) for x in VARIABLES]
        return Clause((body,) if body else (), t.and_([*bounds, test(), test()]), head)

    return ClauseSet.of([step(None, places[0]), *[step(*random.choices(places, k=2)) for _ in range(5)]])


def terminates(problem):
    successors = {None: []}
    for point, clause in product(product(VALUES, repeat=3), problem.clauses):
        body, constraint, head = clause.substitute(dict(zip(VARIABLES, point, strict=True)))
        if constraint is t.TRUE:
            successors.setdefault(body[0] if body else None, []).append(head)
    return not cycles({each: successors.get(each, []) for each in reachable(successors, [None])})


@cache
def decided():
    """Each chart with its verdict, and the evidence that is found for that."""
    random, found = Random(0), []
    for problem in [random_system(random) for _ in range(40)]:
        chart, expected, evidence = flowchart(problem), terminates(problem), []
        with suppress(Undecided):
            evidence.append(json.loads(json.dumps(prove(chart) if expected else refute(chart, Session()))))
        found.append((chart, expected, evidence))
    return found


def test_verdicts_agree_with_a_search_of_the_states(deep):
    verdicts = [
        (check_termination(chart, each, oracle), expected)
        for chart, expected, evidence in decided()
        for each, oracle in product(evidence, ORACLES.values())
    ]
    assert all(found == expected for found, expected in verdicts)
    assert min(verdicts.count((True, True)), verdicts.count((False, False))) >= 16


def damaged(data, random):
    if isinstance(data, dict):
        key = random.choice(list(data) or [None])
        return {name: damaged(each, random) if name == key else each for name, each in data.items()}
    if isinstance(data, list) and data:
        at = random.randrange(len(data))
        return [*data[:at], *[damaged(data[at], random)] * random.choice([0, 1, 1, 1, 2]), *data[at + 1 :]]
    return random.randrange(-1, 6) if isinstance(data, int) else random.choice(["true", "false", "0", "x0", "(- x1)"])


def test_no_evidence_shows_the_wrong_verdict(deep):
    random, rejected = Random(1), 0
    pool = [each for _, _, evidence in decided() for each in evidence]
    for chart, expected, evidence in decided():
        for each in [*pool, *[damaged(one, random) for one in evidence * 10]]:
            try:
                assert check_termination(chart, each, ask_z3) == expected
            except (Rejected, InputError, LookupError, TypeError, ValueError):
                rejected += 1
    assert rejected > 500


X = t.var("x")
LOOP = t.Predicate("loop", (t.INT,))


def counting(step):
    body, head = t.apply(LOOP, [X]), t.apply(LOOP, [t.add([X, t.num(step)])])
    return flowchart(ClauseSet.of([Clause((), t.TRUE, body), Clause((body,), t.lt(t.num(0), X), head)]))


@pytest.mark.parametrize(
    "steps",
    [
        [],
        [{"chain": [2]}],
        [{"ranking": [[2, ["(- x0)"]]], "lowering": [1]}],
        [{"ranking": [[2, []]], "lowering": [1]}],
        [{"ranking": [], "lowering": [1]}],
        [{"places": [[0, "true"]], "edges": []}],
        [{"places": [[0, "false"]], "edges": []}],
        [{"places": [[0, "true"], [2, "(<= x0 0)"]], "edges": [[0, 0, [1]]]}],
        [{"places": [[0, "true"], [2, "true"], [1, "true"]], "edges": [[0, 0, [1]], [1, 1, [2]]]}],
    ],
)
def test_counting_up_has_no_proof(steps):
    assert check_termination(counting(-1), {"steps": [{"ranking": [[2, ["x0"]]], "lowering": [1]}]}, ask_z3)
    with pytest.raises(Rejected):
        check_termination(counting(1), {"steps": steps}, ask_z3)
