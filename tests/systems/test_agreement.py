"""On random finite models, every way to a verdict agrees with an explicit-state check."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.certificate.checker import check
from hflz.logic import formulas as f
from hflz.temporal.models.branching import sufficient, sufficient_without
from hflz.temporal.properties import TRUE
from hflz.temporal.words import necessary
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_systems.questions.consistency import HAS_RUN
from hflz_systems.questions.goals import BranchingGoal, LinearGoal
from random_formulas import needs_an_engine
from systems.explicit import TESTS, Checker, sample
from systems.support import decide, evidence, goals, load

LOGICS = ["ltl", "ctl", "mu"]


def samples(logic, count, seed):
    random = Random(f"{logic} {seed}")
    found = [
        (each, Checker(each).holds())
        for each in (sample(random, logic) for _ in range(max(rounds(count), min(count, 10))))
    ]
    assert count < 10 or {holds for _, holds in found} == {True, False}
    return found


def valid(system):
    """Evaluates a first-order formula whose quantifiers matter only on 0..2, as a system of Boolean equations."""
    equations, bodies = {each.name: each for each in system.equations}, {}

    def ground(formula, values):
        match formula:
            case f.Atom(term):
                return terms.substitute(term, values) is terms.TRUE, []
            case f.Junction(conjunctive, operands):
                if isinstance(operands[0], f.Atom) and ground(operands[0], values)[0] != conjunctive:
                    return not conjunctive, []
                return conjunctive, [ground(each, values) for each in operands]
            case f.Quantifier(universal, variable, body):
                domain = [terms.FALSE, terms.TRUE] if variable.sort is terms.BOOL else map(terms.num, range(3))
                return universal, [ground(body, {**values, variable: each}) for each in domain]
        head, args = f.spine(formula)
        call = head.name, tuple(terms.substitute_all(args, values))
        if call not in bodies:
            bodies[call] = None
            bodies[call] = ground(
                equations[head.name].body, dict(zip(equations[head.name].params, call[1], strict=True))
            )
        return call

    def true(node, known):
        return (
            known[node]
            if isinstance(node[0], str)
            else (all if node[0] else any)(true(each, known) for each in node[1])
        )

    def solve(nests, known):
        if not nests:
            return known
        greatest, calls = nests[0]
        guess = dict.fromkeys(calls, greatest)
        while True:
            inner = solve(nests[1:], known | guess)
            if (better := {call: true(bodies[call], inner) for call in calls}) == guess:
                return inner
            guess = better

    root, blocks = ground(system.goal, {}), []
    for each in system.equations:
        if not blocks or blocks[-1][0] != each.greatest:
            blocks.append((each.greatest, []))
        blocks[-1][1].extend(call for call in bodies if call[0] == each.name)
    return true(root, solve(blocks, {}))


@pytest.mark.parametrize("logic", LOGICS)
def test_the_states_and_the_formula_give_the_verdict(logic, deep):
    evaluated = set()
    for each, holds in samples(logic, 100, "states"):
        goal = goals(each.text())["it"]
        checked = check(goal, evidence(goal, "states"))
        assert checked.holds == holds, each.text()
        assert bool(goal.report(holds, checked.witness)) != holds
        # Nested iteration takes time exponential in the depth of the fixpoints.
        if sum(not equation.greatest for equation in goal.views()[0].system.equations) < 5:
            assert valid(goal.views()[0].system) == holds, each.text()
            evaluated.add(holds)
    assert evaluated == {True, False}


@pytest.mark.parametrize("logic", LOGICS[1:])
def test_the_game_agrees_where_ltl_would_do(logic):
    verdicts = set()
    for each, holds in samples(logic, 60, "game"):
        document = load(each.text())._document
        if (formula := document.specs[0].formula).op != "atom":
            assert decide(BranchingGoal(document.model, formula, "", {})) == holds, each.text()
            verdicts.add(holds)
    assert verdicts == {True, False}


@pytest.mark.parametrize("logic", LOGICS[:2])
def test_the_symbolic_searches_agree_when_the_variable_is_an_integer(logic):
    decided = 0
    for each, holds in samples(logic, 30, "symbolic"):
        goal, finite = goals(each.text("int"))["it"], goals(each.text())["it"]
        # The search for a run goes on for ever if there is none.
        sought = finite.formula if isinstance(finite, LinearGoal) else necessary(finite.formula)
        ends = not decide(LinearGoal(finite.model, sought)) or (sought is TRUE and isinstance(goal, BranchingGoal))
        for search in ["diagram", "lemmas", *["traces"] * ends]:
            with suppress(Undecided):
                assert decide(goal, search) == holds, each.text()
                decided += 1
    assert decided >= floor({"ltl": 25, "ctl": 5}[logic])


def test_a_formula_that_suffices_does():
    random, proved = Random(0), 0
    for _ in range(rounds(40)):
        a, b = (("test", random.choice(list(TESTS))) for _ in range(2))
        each = sample(random, "ctl")._replace(spec=("AG", ("or", a, ("EF", b))))
        document = load(each.text())._document
        model, formula = document.model, document.specs[0].formula
        for found in sufficient(model, formula), *[sufficient_without(model, formula, i) for i in range(3)]:
            if found is not None and decide(LinearGoal(*found)):
                assert Checker(each).holds(), each.text()
                proved += 1
    assert proved > floor(20)


def test_warnings_are_true():
    seen = set()
    for each, _ in samples("ltl", 40, "warnings"):
        checker, asked = Checker(each), goals(each.text())
        seen |= asked.keys()
        # Nothing is asked if the initial values make a run obvious.
        has_no_run = HAS_RUN in asked and decide(asked[HAS_RUN])
        assert has_no_run == checker.ltl(("not", ("test", "true"))), each.text()
        plain = Checker(each._replace(weak=[], strong=[], recurring=[], assumed=None))
        for name, bad in ("there is a deadlock", ("deadlock", "")), ("`p` can fire", ("enabled", "p")):
            if f"whether {name}" in asked:
                assert decide(asked[f"whether {name}"]) == plain.ltl(("always", ("not", bad))), each.text()
        if "whether `it` is redundant" in asked:
            assert not decide(asked["whether `it` is redundant"]) or checker.holds()
            assert not decide(asked["whether `it` is satisfiable"]) or checker.ltl(("not", each.spec))
    assert seen >= {"whether there is a deadlock", "whether `p` can fire", "whether `it` is redundant"}


@pytest.mark.parametrize("logic", LOGICS)
def test_the_race_of_the_engines_agrees(logic, file):
    """The model's own searches stay out, so the verdict rests on the formula."""
    random, verdicts, wanted = Random(f"{logic} race"), [], max(rounds(2), 2)
    while len(verdicts) < 2 * wanted:
        each = sample(random, logic)._replace(weak=[], strong=[], recurring=[], assumed=None)
        holds = Checker(each).holds()
        if verdicts.count(holds) == wanted or not needs_an_engine(goals(each.text())["it"].views()[0].system):
            continue
        verdicts.append(holds)
        path = file(each.text(), "m.model")
        result = hflz.verify(path, backend="chc,unfolding,flowchart", no_warnings=True)
        assert result.holds == holds, each.text()
        assert result.holds or result.details["specs"][0]["trace"]
        assert hflz.check(path, result.certificate).holds
