"""Programs that need a lemma about the calls that they reach: one for each way of finding it."""

import pytest

from hflz.frontend.options import FLAG
from hflz_chc.certificate.lemmas import check_proof
from hflz_chc.induction.invariants import Invariants
from hflz_chc.support.limits import unlimited
from hflz_chc.terms import FALSE
from hflz_ocaml.induction.translation.conjectures import translate
from hflz_ocaml.induction.translation.questions import Question
from ocaml.support import load

FIBONACCI = """
let rec fib n = if n <= 0 then 0 else if n = 1 then 1 else fib (n - 1) + fib (n - 2)
let main n =
  let a = ref 0 and b = ref 1 and k = ref n in
  while !k > 0 do let c = !a + !b in a := !b; b := c; decr k done;
  assert (!a = fib n)
"""
BALANCED = """
type t = L | N of t * t
let rec size = function L -> 0 | N (l, r) -> size l + size r + 1
let rec grow = function L -> N (L, L) | N (l, r) -> N (grow r, l)
let rec balanced = function L -> true | N (l, r) -> size r <= size l && size l <= size r + 1 && balanced l && balanced r
let main (l : int list) = assert (balanced (List.fold_left (fun t _ -> grow t) L l))
"""
MACHINE = """
type e = N of int | Sub of e * e
type i = Push of int | Minus
let rec eval = function N n -> n | Sub (a, b) -> eval a - eval b
let rec emit e k = match e with N n -> Push n :: k | Sub (a, b) -> emit a (emit b (Minus :: k))
let rec run s c =
  match c, s with Push n :: k, _ -> run (n :: s) k | Minus :: k, b :: a :: s -> run ((a - b) :: s) k | _ -> s
let main e = assert (run [] (emit e []) = [ eval e ])
"""
DIFFERENCES = """
let rec encode last = function [] -> [] | x :: rest -> (x - last) :: encode x rest
let rec decode last = function [] -> [] | d :: rest -> (last + d) :: decode (last + d) rest
let main l = assert (decode 0 (encode 0 l) = l)
"""
CONDITIONALS = """
type e = V | If of e * e * e
let rec norm = function
  | V -> V
  | If (V, a, b) -> If (V, norm a, norm b)
  | If (If (c, d, e), a, b) -> norm (If (c, If (d, a, b), If (e, a, b)))
let main e = norm e
"""


def is_proved(text, efforts=(400, 1600), termination=False):
    with unlimited():
        program = load(text, **({"termination": FLAG} if termination else {})).program
        problem = translate(program, Question(termination)).conjecture
        assert problem.goal is not FALSE
        prover = Invariants(problem)
        if not any(prover.prove(problem.goal, effort) for effort in efforts):
            return False
        check_proof(problem, prover.proof([problem.goal]))
        return True


@pytest.mark.parametrize("text", [FIBONACCI, BALANCED, MACHINE, DIFFERENCES], ids=["loop", "contract", "rest", "start"])
def test_proves(text):
    assert is_proved(text)


def test_a_weight_shows_that_a_normaliser_ends(file, hflz_command):
    """In a process of its own, since how far Z3 gets with products depends on what its context has seen."""
    run = hflz_command("verify", "--termination", file(CONDITIONALS, "p.ml"), "--backend", "induction")
    assert run.stdout.split()[0] == "terminating"


@pytest.mark.parametrize(
    "text",
    [FIBONACCI.replace("decr k", "k := !k - if !k = 123456 then 2 else 1"), MACHINE.replace("(a - b)", "(b - a)")],
    ids=["rarely", "often"],
)
def test_does_not_prove_a_false_twin(text):
    assert not is_proved(text, efforts=[50])
