"""Terms that call functions: what the solvers see, and how they are stored."""

import json

import pytest

from hflz_chc.codec.term_codec import Decoder, encode_definitions
from hflz_chc.queries import ORACLES
from hflz_chc.smtlib.printer import print_term
from hflz_chc.terms import (
    INT,
    Constructor,
    Function,
    add,
    call,
    construct,
    datatype,
    eq,
    field,
    ge,
    implies,
    is_,
    ite,
    member,
    not_,
    num,
    quantifier,
    var,
)
from hflz_chc.terms.conjectures import Definition, conjecture, opened

LIST = datatype("L", (("L", (Constructor("nil", ()), Constructor("cons", (("hd", INT), ("tl", member("L")))))),))
XS, YS, X = var("xs", LIST), var("ys", LIST), var("x")
LENGTH = Function("length", (LIST,), INT)
BODY = ite(is_("nil", XS), num(0), add([num(1), call(LENGTH, [field("cons", 1, XS)])]))


@pytest.mark.parametrize("solver", ORACLES)
def test_solvers_know_only_that_a_call_is_a_function(solver):
    ask = ORACLES[solver]
    assert not ask([eq(XS, YS), not_(eq(call(LENGTH, [XS]), call(LENGTH, [YS])))])
    assert ask([eq(call(LENGTH, [construct(LIST, "nil", [])]), num(7)), eq(call(Function("c", (), INT)), X)])


def test_terms_and_definitions_survive_json():
    lookalikes = [call(Function("x", (), INT)), call(Function("div", (INT, INT), INT), [X, X]), X]
    goal = ge(call(LENGTH, [XS]), add(lookalikes))
    problem = conjecture([Definition(LENGTH, (XS,), BODY)], goal)
    assert Decoder.of(problem).text(print_term(goal), [X, XS]) is goal
    definitions = list(problem.definitions.values())
    assert Decoder([LIST]).definitions(json.loads(json.dumps(encode_definitions(definitions)))) == definitions


def test_only_universal_quantifiers_are_opened():
    some = quantifier("exists", [X], ge(X, num(0)))
    assert opened(some) is some
    assert opened(not_(some)) is not_(ge(X, num(0)))
    assert opened(implies(some, eq(X, num(1)))) is implies(ge(var("x_1"), num(0)), eq(X, num(1)))


def test_a_body_has_no_free_variable():
    with pytest.raises(ValueError, match="free variable"):
        conjecture([Definition(LENGTH, (XS,), X)], eq(XS, YS))
