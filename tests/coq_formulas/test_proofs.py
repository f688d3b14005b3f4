"""Coq is the oracle: it has to accept each proof, with no assumption."""

from contextlib import suppress
from random import Random

import pytest

import hflz
from coq_files import assert_closed, compiled, needs_coq
from hflz.backends import unfolding
from hflz.backends.catalog import named
from hflz.backends.clausal import by_clauses, typable_shape
from hflz.certificate.checker import check
from hflz.coq.open_goals import export_open
from hflz.coq.proofs import export_formula, export_refutation, stated_system
from hflz.frontend.loading import FormulaGoal
from hflz.logic.evaluate import evaluate
from hflz.passes.steps import Reduced
from hflz.tactics.approximate import sized
from hflz.tactics.closures import specialised
from hflz.tactics.simplify import simplify
from hflz_chc.engines.engine import Session
from hflz_chc.evidence import Undecided
from random_formulas import random_system

pytestmark = needs_coq

SUM = "Sum n k =v (n > 0 \\/ k 0) /\\ (n <= 0 \\/ Sum (n - 1) (\\r. k (r + n)))."
APPLY = "Main =v ∀n. App (\\y. y >= n) n /\\ App (\\y. y <= n) n. App f x =v f x /\\ App f x."
DOWN = "Main =v ∀n. n < 0 \\/ Down n. Down n =u n = 0 \\/ Next n. Next n =u n > 0 /\\ Down (n - 1)."
COUNT = "Main =v ∀n. Count (\\k. k n). Count get =u get (\\x. x <= 0 \\/ Count (\\k. k (x - 1)))."
ALTERNATING = "Main =v ∀n. Again n. Again n =v ∀m. Wait m. Wait m =u (m > 0 \\/ Again m) /\\ (m <= 0 \\/ Wait (m - 1))."


def bounded(reduced, counters=1):
    return simplify(reduced.then("bound", scale=1, offset=2, counters=counters), quantifiers=False)


STEPS = {
    "refinement": (f"Main =v ∀n. Sum n (\\r. r >= n). {SUM}", lambda x: x, "refinement"),
    "specialise": (APPLY, lambda x: specialised(simplify(x)), "chc"),
    "copy": (APPLY, lambda x: x.then("copy", names=["App"], limit=1000), "refinement"),
    "ghosts": (APPLY, lambda x: x.then("ghosts", positions={"App": [0]}), "refinement"),
    "carry": (APPLY, lambda x: x.then("carry", variables={"App": [["", "n"]]}), "refinement"),
    "quantify": (
        "Main =v All 0 (\\x. Up x x). All x p =v p x /\\ All (x + 1) p. Up x y =v y >= 0 /\\ Up x (y + x).",
        simplify,
        "chc",
    ),
    "sequence": (
        "Main =v ∀n. Id n (\\x. x > 0) \\/ Id n (\\x. x <= 0). Id n k =v k n /\\ Id n k.",
        lambda x: typable_shape(x.then("copy", names=["Id"], limit=1000)),
        "refinement",
    ),
    "let": (
        "Main =v ∀n. (\\k. ∀m. k m /\\ k n) (\\r. "
        + " /\\ ".join(f"Id (r + {i}) (\\x. x > r)" for i in range(1, 16))
        + ")."
        " Id n k =v k n /\\ Id n k.",
        specialised,
        "chc",
    ),
    "bound": (DOWN, lambda x: bounded(simplify(x)), "chc"),
    "two counters": (ALTERNATING, lambda x: bounded(simplify(x), 2), "chc"),
    "rank": (DOWN, lambda x: simplify(x).then("rank", rankings=[{"Down": ["n"]}]), "chc"),
    "sizes": (COUNT, lambda x: sized(x).then("rank", rankings=[{"Count": ["get_size"]}]), "refinement"),
    "dual and witness": (
        "Main =v ∀n. Down n. Down n =u n = 0 \\/ Down (n - 1).",
        lambda x: x.then("dual").then("witness", witnesses=[["0", "(- 1)"]]),
        "chc",
    ),
}


def exported(text, steps, by):
    goal = FormulaGoal(hflz.parse(f"%HES\n{text}"))
    reduced = steps(Reduced.of(goal.views()[0]))
    return export_formula(check(goal, by_clauses(reduced, by, "alternate", Session()))).text


def test_each_step_has_a_proof(tmp_path):
    assert_closed(tmp_path, [exported(*each) for each in STEPS.values()])


def test_a_refutation_passes_closures_of_any_order(tmp_path):
    texts = [
        f"Main =v ∀n. n < 3 \\/ Sum n (\\r. r = n). {SUM}",
        "Main =v Twice (\\x k. k (x + 1)) 0 (\\r. r = 1) \\/ No. Twice f x k =u f x (\\y. f y k). No =v false.",
        "Main =v F 0 (\\r. r < 60 \\/ F r (\\s. false)). F n k =v (n < 60 \\/ k n) /\\ (n >= 60 \\/ F (n + 1) k).",
    ]
    systems = [hflz.parse(f"%HES\n{each}") for each in texts]
    assert_closed(tmp_path, [export_refutation(each, unfolding.refute(each, 0).moves).text for each in systems])


def test_random_formulas_are_proved_or_refuted_as_the_evaluator_says(tmp_path):
    texts, depths = [], set()
    for seed in range(12):
        system = random_system(Random(seed), order=seed % 4, modal=seed % 5 == 0, quantifiers=seed % 3 > 0)
        with suppress(Undecided):
            claim = "statement" if evaluate(system) else "~ statement"
            text = hflz.export(system).details["text"]
            assert f"Theorem verdict : {claim}." in text
            texts.append(text[text.index("From Coq") :])
            depths.add((system.order, system.alternation_depth > 1))
    assert {order for order, _ in depths} == {0, 1, 2, 3}
    assert any(alternates for _, alternates in depths)
    assert_closed(tmp_path, texts)


def test_a_strategy_follows_the_order_of_the_equations(tmp_path):
    texts = []
    for first, second, holds in ("v", "u", True), ("u", "v", False):
        goal = FormulaGoal(
            hflz.parse(f"%HES\nS =v F (\\p. p). F f ={first} G f. G f ={second} f (F f) \\/ G f /\\ false.")
        )
        checked = check(goal, named("pure").solve(Reduced.of(goal.views()[0]), "formula", Session()))
        assert checked.holds == holds
        texts.append(export_formula(checked).text)
    assert_closed(tmp_path, texts)


@pytest.mark.parametrize(("old", "new"), [("n <= r", "n < r"), ("=> true", "=> false")])
def test_a_proof_fails_under_another_statement(tmp_path, old, new):
    statement, end, proof = exported(*STEPS["refinement"]).partition("(* Facts about [below]")
    assert old in statement[statement.index("End Meaning") :]
    changed = statement[: statement.index("End Meaning")] + statement[statement.index("End Meaning") :].replace(
        old, new
    )
    assert compiled(tmp_path, [changed + end + proof]).returncode


def test_names_stay_names(tmp_path):
    text = """Main =v ∀nu. ∀mu. Qed nu mu.
    Qed lia zeros =u lia <= 0 \\/ Z (\\fun. Qed fun zeros) lia.
    Z below eq_refl =u below (eq_refl - 1)."""
    system = hflz.parse(f"%HES\n{text}")
    written = hflz.export(system).details
    assert written["goals_left"] == 0
    assert_closed(tmp_path, [written["text"][written["text"].index("From Coq") :]])


def test_drafts_compile_with_one_assumption_for_each_goal(tmp_path):
    systems = [random_system(Random(seed), order=1 + seed % 3, least=seed % 2 == 0) for seed in range(30, 34)]
    drafts = [export_open(stated_system(each), {}, ['a note with *) and "']) for each in systems]
    done = compiled(tmp_path, [each.text for each in drafts])
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("open_goal") == sum(each.goals_left for each in drafts)
