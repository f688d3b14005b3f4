from itertools import islice

import pytest

from conjectures.scripts import LISTS, lemma, over_lists, posed
from hflz_chc.induction.discovery import Discovery
from hflz_chc.induction.discovery.laws import Laws
from hflz_chc.induction.discovery.relations import dependency
from hflz_chc.induction.discovery.samples import Samples
from hflz_chc.induction.testing import Tester

pytestmark = pytest.mark.usefixtures("deep")

SPLIT = """
(define-fun-rec take ((n Int) (x (list Int))) (list Int)
  (match x ((nil x) ((cons z zs) (ite (<= n 0) (_ nil Int) (cons z (take (- n 1) zs)))))))
(define-fun-rec drop ((n Int) (x (list Int))) (list Int)
  (match x ((nil x) ((cons z zs) (ite (<= n 0) x (drop (- n 1) zs))))))
"""


def is_among(script, text, found):
    laws = Laws(Samples(Tester(script.conjecture)))
    wanted = lemma(script, f"(forall ((k Int) (xs (list Int)) (ys (list Int)) (zs (list Int))) {text})")
    for each in found:
        laws.note(each)
        if laws.follows(wanted):
            return True
    return False


@pytest.mark.parametrize(
    "goal, law",
    [
        ("(= (rev (rev xs)) xs)", "(= (rev (++ xs ys)) (++ (rev ys) (rev xs)))"),
        ("(= (rev (rev xs)) xs)", "(= (++ (++ xs ys) zs) (++ xs (++ ys zs)))"),
        ("(= (len (rev xs)) (len xs))", "(= (len (++ xs ys)) (+ (len xs) (len ys)))"),
        ("(sorted (sort xs))", "(= (sorted (insert k xs)) (sorted xs))"),
        ("(= (sort (rev xs)) (sort xs))", "(= (insert k (insert 1 xs)) (insert 1 (insert k xs)))"),
        ("(<= (len (take k xs)) (len (drop k xs)))", "(= (+ (len (take k xs)) (len (drop k xs))) (len xs))"),
    ],
)
def test_the_lemma_comes_early(goal, law):
    script = posed(over_lists(goal).replace(LISTS, LISTS + SPLIT))
    assert is_among(script, law, islice(Discovery(script.conjecture, Tester(script.conjecture)).laws(), 25))


def test_laws_are_distinct_and_pass_other_tests():
    problem = posed(over_lists("(=> (sorted xs) (= (sort (rev xs)) xs))")).conjecture
    laws = list(islice(Discovery(problem, Tester(problem)).laws(), 15))
    assert len(set(laws)) == 15 and all(Tester(problem, 5).is_plausible(each, 300) for each in laws)


def test_a_linear_equation_is_found():
    ones, counting, squares = [1] * 9, list(range(9)), [each * each for each in range(9)]
    odd = [2 * each + 1 for each in counting]
    assert dependency(list(zip(ones, counting, squares, odd, strict=True))) == [-1, -2, 0, 1]
