"""Reading straight from the tokens gives what reading expressions gives: the same clauses, or the same error."""

import random
import re

import pytest

from hflz_chc.smtlib import reader
from hflz_chc.smtlib.expressions import expressions
from hflz_chc.smtlib.skimming import Skimmed, commands
from hflz_chc.support.source import InputError, Source

DECLARATIONS = """
(declare-datatypes ((|a pair| 0) (Cell 0)) (((pair (|first(of)| Int) (rest Cell))) ((none) (some (value Real)))))
(declare-fun P (Int Real |a pair|) Bool) (declare-fun |Q;| ((Array Int Int) (_ BitVec 8)) Bool)
(define-fun twice ((x Int)) Int (+ x x)) (declare-var z Int)
"""
PLAIN = [
    "(assert (forall ((x Int) (r Real) (p |a pair|)) (=> (and (P x r p) (and (< x (twice 3)) (= (rest p) none)))"
    " (P (- x 1 (+ x 2)) (+ r 1 (- 2)) (pair (|first(of)| p) (some r))))))",
    "(assert (forall ((a (Array Int Int)) (|w| (_ BitVec 8))) ; a comment ) with a |\n"
    " (let ((b (store a 0 1)) (a ((as const (Array Int Int)) 0))) (=> (|Q;| a w) (=> (let ((w (bvadd w (_ bv1 8))))"
    " (or (= a b) (or (= ((_ extract 0 0) w) #b1) false))) (|Q;| b w))))))",
    "(assert (forall ((c Cell) (|é| Int)) (not (and ((_ is some) c) (P |é| (value c) (pair 1 (as none Cell)))))))",
    "(rule (=> (and (P z 0.5 (pair z none)) (distinct z 1 2)) (P (ite (> z 0) z (* 2 z)) 1 (pair 0 none))) step)",
    "(assert (! (forall ((x Int)) (=> (P x 0 (pair x none)) (P 1 1 (pair x none)))) :named |the step|))",
]
UNUSUAL = [
    "(assert (! (=> true (P 0 0 (pair 0 none))) :named first)) (assert (not first))",
    "(assert (forall ((x Int) (r Real)) (P x (+ (+ x x) r) (pair x none))))",
    "(assert (forall ((x Int)) (=> (> x 0) (forall ((x Int)) (P x 0 (pair x none))))))",
    "(assert (forall ((|)| Int)) (P |)| 0 (pair 0 none))))",
    "(assert (forall ((x\x1cy Int) (a\xa0b Int)) (P x\x1cy a\xa0b (pair 0 none))))",
    "(rule (forall ((z Int)) (P z 0 (pair z none))))",
    "(assert (forall ((x Int)) (=> (= (as nil (List Int)) (insert x nil)) (> x 0) false)))",
]


def outcome(text):
    try:
        return reader.read_script(Source("script", DECLARATIONS + text))
    except InputError as error:
        return str(error)


def both_ways(text, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(reader, "commands", expressions)
        expected = outcome(text)
    assert outcome(text) == expected, text
    return expected


@pytest.mark.parametrize("text", PLAIN + UNUSUAL)
def test_both_ways_agree(text, monkeypatch):
    assert both_ways(text, monkeypatch).clauses.clauses


def test_plain_commands_get_no_items(monkeypatch):
    monkeypatch.setattr(Skimmed, "__getattr__", None)
    assert len(outcome("\n".join(PLAIN)).clauses.clauses) == len(PLAIN)


def test_both_ways_agree_on_damaged_commands(monkeypatch):
    choices, refused = random.Random(0), []
    for _ in range(600):
        tokens = re.findall(r"\|[^|\n]*\||;.*\n|[()]|[^\s()]+", choices.choice(PLAIN))
        i, j = choices.randrange(2, len(tokens)), choices.randrange(len(tokens))
        tokens[i], tokens[j] = choices.choice(
            [(tokens[j], tokens[i]), (tokens[j],) * 2, ("", tokens[j]), ("()", tokens[j])]
        )
        refused.append(isinstance(both_ways(" ".join(tokens), monkeypatch), str))
    assert min(refused.count(True), refused.count(False)) >= 20


def test_a_command_longer_than_a_window_keeps_its_tokens():
    words = [f"x{i}" for i in range(30_000)]
    [command] = commands("(assert (and " + "".join(f"(not {each})" for each in words) + "))")
    assert [each for each in command.tokens() if each[0] == "x"] == words
