import copy
import json
from random import Random

import pytest

from amounts import floor, rounds
from hflz.backends import abstraction
from hflz.backends.abstraction.counterexamples import failing_path
from hflz.backends.abstraction.exploration import Exploration
from hflz.backends.abstraction.implications import Implications
from hflz.backends.abstraction.proof import proof
from hflz.backends.backend import Insufficient
from hflz.backends.catalog import BUILT_IN
from hflz.backends.clausal import typable_shape
from hflz.backends.pure import decide
from hflz.backends.refinement import REFINEMENT
from hflz.certificate.abstraction import check_abstraction
from hflz.certificate.abstraction.outline import Outline
from hflz.certificate.abstraction.translation import Translation, conclusions
from hflz.certificate.refutation import check_refutation
from hflz.frontend import View
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz.syntax.reader import read_system
from hflz_chc import terms
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Rejected, Undecided, parameters
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.printer import print_term
from hflz_chc.support.source import Source
from random_formulas import random_system

SUM = r"""S =v ∀n. Sum n (\r. r >= n).
Sum n k =v (n > 0 \/ k 0) /\ (n <= 0 \/ Sum (n - 1) (\r. k (r + n)))."""

INTERSECTION = r"""S =v Both (\x. x > 0) (\x. x < 0).
Both p q =v Pass (\k. k 1) p /\ Pass (\k. k (-1)) q.
Pass source k =v source k /\ Pass source k."""


def hes(text):
    return read_system(Source("test", f"%HES\n{text}"))


def start(system, proves=True, refutes=True):
    return Reduced.of(View("formula", system, proves, refutes))


def solved(system, engine="plain"):
    """The formula that the evidence is about, and the evidence as it is stored."""
    reduced = start(system)
    evidence = json.loads(json.dumps(abstraction.solve(reduced, engine, Session())))
    for step in evidence["steps"]:
        reduced = reduced.then(**step)
    return reduced.system, evidence


def verdict(system, engine="plain"):
    system, evidence = solved(system, engine)
    if evidence["by"] == "unfolding":
        check_refutation(system, evidence["moves"])
        return False
    check_abstraction(system, evidence)
    return True


def test_the_overviews_example_needs_one_predicate(examples):
    system, evidence = solved(read_system(Source("example", (examples / "abstraction.hes").read_text())))
    lines = abstraction.describe(system, evidence, check_abstraction(system, evidence))
    assert lines[1] in ("  X y: y > 0", "  X y: y >= 0", "  X y: y >= 1")
    assert lines[3:] == ["  Main =v X true.", r"  X b0 =v b0 /\ X b0."]


def test_a_formula_that_needs_an_intersection_type():
    with pytest.raises(Insufficient):
        REFINEMENT.solve(start(hes(INTERSECTION)), "summaries", Session())
    assert verdict(hes(INTERSECTION))


@pytest.mark.parametrize("engine", BUILT_IN["abstraction"].engines)
@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("S =v true.", True),
        ("S =v false.", False),
        (SUM, True),
        (SUM.replace("r >= n", "r > n"), False),
        (SUM.replace("r >= n", "r != 10"), False),
        (r"S =v ∀x. Up x \/ Down x. Up x =v x >= 0 /\ Up (x + 1). Down x =v x < 0 /\ Down (x - 1).", True),
        (r"S =v ∀x. Up x \/ Down x. Up x =v x > 0 /\ Up (x + 1). Down x =v x < 0 /\ Down (x - 1).", False),
        (r"S =v ∀n. (\t. (n < 0 \/ t n) /\ (n > 0 \/ t (-n))) (\x. x >= 0).", True),
        (r"S =v ∀n. (\t. (n < 0 \/ t n) /\ (n > 0 \/ t (-n))) (\x. x > 0).", False),
        (r"S =v F {true} 0. F (b : bool) x =v (b <=> x = 0) /\ F {not b} (1 - x).", True),
        (r"S =v F 0.5. F (x : real) =v x > 0.0 /\ F (x + 0.25).", True),
    ],
)
def test_verdicts(text, valid, engine):
    assert verdict(hes(text), engine) is valid


def test_a_refutation_gives_the_values_in_order():
    system = hes(r"S =v ∀x. ∀unused. F x \/ G x. F x =v x != 3 /\ F x. G x =v ∀y. y != x + 1.")
    x, _, y = abstraction.refute(system, 0).values
    assert (x.data, y.data) == (3, 4)


def test_a_result_that_does_not_carry_over_is_insufficient():
    for reduced in start(hes("S =v false."), refutes=False), start(hes(SUM), proves=False):
        with pytest.raises(Insufficient):
            abstraction.solve(reduced, "plain", Session())


def random_predicate(rng, variables):
    variable = rng.choice(variables)
    if variable.sort is terms.BOOL:
        test = variable
    else:
        others = [each for each in variables if each.sort is terms.INT]
        test = rng.choice([terms.le, terms.eq])(variable, rng.choice([*others, *map(terms.num, range(3))]))
    return rng.choice([test, terms.not_(test)])


def random_predicates(rng, outline):
    return {
        name: [random_predicate(rng, parameters(each.predicate)) for _ in range(rng.randint(0, 3))]
        for name, each in outline.templates().items()
        if each.predicate.sorts
    }


def decided_random_formulas(count):
    for seed in range(count):
        rng = Random(seed)
        system = random_system(rng, order=rng.randint(1, 3), least=False)
        try:
            valid = evaluate(system, steps=20_000)
        except Undecided:
            continue
        yield rng, system, valid


def test_with_random_predicates_the_abstraction_implies_the_formula():
    proofs = 0
    for rng, original, valid in decided_random_formulas(rounds(120)):
        system = typable_shape(start(original)).system
        outline = Outline(system)
        exploration = Exploration(outline, random_predicates(rng, outline), Implications())
        if not any(failing_path(exploration) for _ in exploration.failures()):
            check_abstraction(system, proof(exploration))
            assert valid
            proofs += 1
    assert proofs > floor(20)


def test_a_valid_pure_formula_does_not_prove_an_invalid_one():
    """The combinations are made up and the strategy is right, so only the implications can give it away."""
    forgeries = 0
    for rng, original, valid in decided_random_formulas(120):
        system = typable_shape(start(original)).system
        outline = Outline(system)
        predicates = random_predicates(rng, outline)
        sites = []
        for site in outline.sites:
            facts = sum(len(predicates.get(block.template.predicate.name, ())) for block in site.place.chain)
            choices = [[], [[]], *[[[i]] for i in range(facts)]]
            sites.append([rng.choice(choices) for _ in conclusions(predicates, site)])
        plausible, strategy = decide(Translation(outline, predicates, sites).system)
        if plausible and not valid:
            texts = {name: [*map(print_term, listed)] for name, listed in predicates.items()}
            with pytest.raises(Rejected, match="implication"):
                check_abstraction(system, {"predicates": texts, "sites": sites, "strategy": strategy})
            forgeries += 1
    assert forgeries > 10


def test_random_formulas_get_the_evaluators_verdict():
    agreed = []
    for _, system, valid in decided_random_formulas(rounds(60)):
        try:
            assert verdict(system) is valid
        except Undecided:
            continue
        agreed.append(valid)
    assert min(agreed.count(True), agreed.count(False)) > floor(10)


@pytest.mark.parametrize("oracle", ORACLES)
def test_either_solver_accepts_the_proof(oracle):
    pytest.importorskip(oracle)
    system, evidence = solved(hes(SUM))
    check_abstraction(system, evidence, ORACLES[oracle])
    assert any(evidence["predicates"].values())


def each_predicate(text):
    def damage(details):
        details["predicates"] = {name: [text for _ in listed] for name, listed in details["predicates"].items()}

    return damage


def each_combination(cubes):
    def damage(details):
        details["sites"] = [[cubes for _ in site] for site in details["sites"]]

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        *map(each_predicate, ["true", "false", "x0", "(> y 0)", "(", 7]),
        *map(each_combination, [[[]], [], [[99]], [["0"]], None]),
        lambda details: details["sites"].pop(),
        lambda details: details["sites"][0].pop(),
        lambda details: details["predicates"].clear(),
        lambda details: details["predicates"].update(goal=["false"]),
        lambda details: details.pop("strategy"),
    ],
)
def test_damaged_evidence_is_rejected(damage):
    system, evidence = solved(hes(SUM))
    damaged = copy.deepcopy(evidence)
    damage(damaged)
    with pytest.raises(Rejected):
        check_abstraction(system, damaged)


@pytest.mark.parametrize("other", [SUM.replace("r >= n", "r > n"), SUM.replace("Sum n k =v", "Sum n k =μ")])
def test_a_proof_does_not_serve_another_formula(other):
    with pytest.raises(Rejected):
        check_abstraction(hes(other), solved(hes(SUM))[1])
