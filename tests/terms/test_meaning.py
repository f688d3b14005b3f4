"""The simplifying constructors keep the meaning of a term. They are reached through the reader, as users reach them."""

import random

import pytest

from amounts import rounds
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import FALSE, TRUE, free_variables, substitute, var
from smtlib.oracle import NAMES, SORTS, THEORIES, equivalent, random_text, term

SAMPLES = rounds(150)


@pytest.mark.parametrize("theory", THEORIES)
def test_a_term_means_what_its_text_means(theory):
    rng, proved = random.Random(theory), 0
    for _ in range(SAMPLES):
        text = random_text(rng, THEORIES[theory], rng.choice([*THEORIES[theory], "Bool"]), rng.randint(1, 4))
        printed = print_term(term(text))
        verdict = equivalent(text, printed)
        assert verdict is not False, f"{text}\n{printed}"
        assert theory == "quantifiers" or term(printed) is term(text)
        proved += bool(verdict)
    assert proved > 0.8 * SAMPLES


@pytest.mark.parametrize("theory", THEORIES)
def test_substitution_is_let(theory):
    rng, templates, proved = random.Random(theory), THEORIES[theory], 0
    for _ in range(SAMPLES // 2):
        text = random_text(rng, templates, "Bool", 3)
        values = {(rng.choice(NAMES[sort]), sort): random_text(rng, templates, sort, 1) for sort in templates}
        mapping = {var(name, SORTS[sort]): term(value) for (name, sort), value in values.items()}
        bindings = " ".join(f"({name} {value})" for (name, _), value in values.items())
        verdict = equivalent(f"(let ({bindings}) {text})", print_term(substitute(term(text), mapping)))
        assert verdict is not False, f"{bindings}\n{text}"
        proved += bool(verdict)
    assert proved > 0.8 * SAMPLES // 2


@pytest.mark.parametrize("text", ["(div 1 0)", "(mod 0 0)", "(/ 1.0 0.0)", "(hd nil)", "(div 0 x)", "(mod x 0)"])
def test_what_is_unspecified_gets_no_value(text):
    for value in "0", "1", "x":
        assert term(f"(= {text} {value})") not in (TRUE, FALSE)


def test_substitution_does_not_capture():
    assert free_variables(substitute(term("(exists ((y Int)) (< x y))"), {var("x"): var("y")})) == [var("y")]
