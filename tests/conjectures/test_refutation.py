from itertools import islice

import pytest

from conjectures.scripts import LISTS, PLUS, lemma, over_lists, posed
from hflz_chc.certificate.falsity import check_counterexample
from hflz_chc.evidence import Rejected
from hflz_chc.evidence.counterexamples import Counterexample, decode_counterexample, encode_counterexample
from hflz_chc.induction.refutation import by_solving, by_testing
from hflz_chc.queries import ORACLES
from hflz_chc.terms import free_variables, num, var
from hflz_chc.terms.conjectures import Definition

pytestmark = pytest.mark.usefixtures("deep")

FALSE_GOALS = [
    over_lists("(= (++ xs ys) (++ ys xs))"),
    over_lists("(=> (sorted xs) (= (len xs) 4) (= (rev xs) xs))"),
    over_lists("(= (div (len xs) 0) 0)"),
    f"{LISTS}(prove (par (a) (forall ((p (=> a Bool)) (x (list a))) (= (filter p x) x))))",
    f"{LISTS}(declare-fun f ((list Int)) Int)(prove (forall ((x (list Int))) (= (f x) (f (rev x)))))",
    "(declare-sort U 0)(declare-fun f (U) U)(declare-const u U)(assert (distinct (f u) u))",
    "(prove (forall ((x Real)) (not (< 0.0 x 1.0))))",
]


@pytest.mark.parametrize("search", [by_testing, by_solving])
@pytest.mark.parametrize("text", FALSE_GOALS, ids=range(len(FALSE_GOALS)))
def test_counterexamples_survive_their_json_form(text, search):
    problem = posed(text).conjecture
    found = next(filter(None, search(problem)))
    decoded = decode_counterexample(encode_counterexample(problem, found), problem)
    assert decoded == found
    for oracle in ORACLES.values():
        check_counterexample(problem, decoded, oracle)


@pytest.mark.parametrize(
    "formula",
    [
        "(=> (= (len xs) 25) (sorted xs) (distinct (head xs) 123456))",
        "(forall ((b (_ BitVec 16))) (distinct (bvmul b #x0003) #x0001))",
    ],
)
def test_the_solver_finds_what_no_test_would(formula):
    problem = posed(over_lists(formula)).conjecture
    found = next(filter(None, by_solving(problem)), None)
    assert found
    check_counterexample(problem, found)


@pytest.mark.parametrize(
    "text",
    [
        over_lists("(= (rev (rev xs)) xs)"),
        over_lists("(= (head (++ xs xs)) (head xs))"),
        over_lists("(= (div k 0) (div (+ k (len (_ nil Int))) 0))"),
        "(define-fun-rec f ((x Int)) Int (+ 1 (f x)))(prove (= (f 0) 0))",
    ],
    ids=range(4),
)
def test_what_is_true_or_has_no_value_is_not_refuted(text):
    problem = posed(text).conjecture
    assert not any([*islice(by_testing(problem), 2), *islice(by_solving(problem), 2)])


def test_forgeries_are_rejected():
    problem = posed(over_lists("(= (div k 0) (div k (len xs)))")).conjecture
    found = next(filter(None, by_testing(problem)))
    k, xs = sorted(free_variables(problem.goal), key=lambda each: each.name)
    [length] = problem.definitions.values()
    for forged, complaint in [
        (found._replace(values={**found.values, xs: found.values[xs].args[1]}), "the goal is true"),
        (found._replace(values={k: found.values[k]}), "not those of the goal's variables"),
        (found._replace(values={**found.values, k: var("other")}), "not a value"),
        (found._replace(choices={}), "not specified"),
        (found._replace(functions=(Definition(length.function, length.parameters, num(7)),)), "defined twice"),
    ]:
        with pytest.raises(Rejected, match=complaint):
            check_counterexample(problem, forged)


def test_an_endless_evaluation_is_rejected(monkeypatch):
    monkeypatch.setattr("hflz_chc.certificate.falsity._DEEPEST", 100)
    problem = posed("(define-fun-rec f ((x Int)) Int (+ 1 (f x)))(prove (= (f 0) 0))").conjecture
    with pytest.raises(Rejected, match="does not end"):
        check_counterexample(problem, Counterexample({}))


def test_assumptions_and_equations_need_a_proof():
    script = posed(PLUS)
    problem = script.conjecture._replace(goal=lemma(script, "(= (plus zero zero) (succ zero))"), assumptions=())
    check_counterexample(problem, Counterexample({}))
    with pytest.raises(Rejected, match="plus is not shown to terminate"):
        check_counterexample(problem, Counterexample({}), total=list(problem.definitions))
    with pytest.raises(Rejected, match="assumptions are not shown"):
        check_counterexample(problem._replace(assumptions=(problem.goal,)), Counterexample({}))
