from fractions import Fraction
from random import Random

import pytest

from amounts import rounds
from hflz.logic.dual import dual
from hflz.logic.evaluate import evaluate
from hflz.logic.formulas import Argument, Formula, Var, app, atom, conj, disj, forall, lam, modal, ref
from hflz.logic.system import Equation, Lts, System
from hflz.logic.types import PROP, predicate_type
from hflz.syntax.printer import print_system, print_term
from hflz.syntax.reader import read_system
from hflz_chc import terms
from hflz_chc.support.source import Source
from hflz_chc.terms import BOOL, INT, REAL, Constructor, Sort, Term
from random_formulas import random_system

X, Y = terms.var("x"), terms.var("y")


def read(text: str) -> System:
    return read_system(Source("f", text))


def closed(term: Term) -> System:
    return System(forall(terms.free_variables(term), atom(term)), ())


def reprinted(system: System) -> System:
    text = print_system(system)
    again = read(text)
    assert print_system(again) == text
    return again


@pytest.mark.parametrize("order", range(4))
def test_random_systems_round_trip(order: int) -> None:
    for seed in range(rounds(60)):
        system = random_system(Random(seed), order, modal=seed % 3 == 0)
        for each in system, dual(system):
            assert reprinted(each) == (each if each.is_modal else System(each.goal, each.equations)), seed


@pytest.mark.parametrize(
    "text",
    [
        r"∀x. ∀y. x > y /\ x < 0 \/ x + y >= 3 \/ x != 2 * y - 1",
        r"∀x. ∀y. y = x / 2 \/ x % y > 0 \/ -7 / y = 1 \/ x * y * (x + 1) <= 4",
        r"∃x. not (x > 0 /\ x <= 5)",
        r"(\x. true) 0 /\ (\p. true) false",
    ],
)
def test_plain_text_is_unchanged(text: str) -> None:
    file = f"%HES\nMain =v {text}.\n"
    assert print_system(read(file)) == file


def test_only_undetermined_types_are_annotated() -> None:
    text = "%HES\nMain =v true.\nF (x : int) y p =v G x /\\ H y.\nG x =v true.\nH y =v y > 0.\n"
    assert print_system(read(text)) == text


CONS = Constructor("(::)", (("hd", terms.member("tree")), ("tl", terms.member("list"))))
NODE = Constructor("node", (("", terms.array(INT, terms.member("list"))), ("if", BOOL)))
LIST = terms.datatype("list", (("list", (Constructor("nil", ()), CONS)), ("tree", (NODE,))))
TREE = terms.datatype("tree", LIST.group)
SORTS = [INT, INT, BOOL, REAL, terms.array(INT, REAL), terms.array(BOOL, INT), terms.bitvec(4), LIST, TREE]


def random_term(rng: Random, sort: Sort, depth: int) -> Term:
    def of(inner: Sort = sort) -> Term:
        return random_term(rng, inner, depth - 1)

    if depth <= 0:
        if sort in (INT, REAL) and rng.random() < 0.4:
            return terms.num(Fraction(rng.randint(-4, 4), 1 if sort is INT else rng.randint(1, 3)), sort)
        return terms.var(f"{rng.choice('uv')}{SORTS.index(sort) if sort in SORTS else 'a'}", sort)
    other, number, bits = rng.choice(SORTS), rng.choice([INT, REAL]), terms.bitvec(4)
    choices = [lambda: terms.ite(of(BOOL), of(), of())]
    if sort in (INT, REAL):
        choices += [lambda: terms.sub(of(), of()), lambda: terms.mul(of(), of()), lambda: terms.neg(of())]
    if sort is INT:
        choices += [
            lambda: rng.choice([terms.div, terms.mod, terms.truncated_div, terms.truncated_mod])(of(), of()),
            lambda: terms.to_int(of(REAL)),
            lambda: terms.select(of(terms.array(BOOL, INT)), of(BOOL)),
            lambda: terms.bv("bv2nat", [], [of(bits)]),
        ]
    elif sort is REAL:
        choices += [lambda: terms.real_div(of(), of()), lambda: terms.to_real(of(INT))]
    elif sort is BOOL:
        choices += [
            lambda: terms.not_(of()),
            lambda: rng.choice([terms.and_, terms.or_])([of(), of()]),
            lambda: terms.eq(of(other), of(other)),
            lambda: rng.choice([terms.le, terms.lt])(of(number), of(number)),
            lambda: terms.quantifier(rng.choice(terms.QUANTIFIERS), [X, terms.var("u2", BOOL)], of()),
            lambda: terms.is_("nil", of(LIST)),
            lambda: terms.bv("bvslt", [], [of(bits), terms.bv_const(9, 4)]),
        ]
    elif sort.kind == "Array":
        index, element = sort.args
        choices += [lambda: terms.store(of(), of(index), of(element)), lambda: terms.const_array(sort, of(element))]
    elif sort is bits:
        choices += [lambda: terms.bv("extract", [5, 2], [terms.bv("concat", [], [of(), of()])])]
    else:
        name, fields = rng.choice(sort.constructors)
        choices += [
            lambda: terms.construct(sort, name, [of(field) for _, field in fields]),
            lambda: terms.field("(::)", int(sort is LIST), of(LIST)),
        ]
    return rng.choice(choices)()


def test_every_theory_round_trips() -> None:
    for seed in range(rounds(400)):
        rng = Random(seed)
        sort = rng.choice(SORTS)
        system = closed(terms.eq(random_term(rng, sort, 4), random_term(rng, sort, 2)))
        assert reprinted(system) == system, seed


def test_shared_terms_and_formulas_are_named() -> None:
    term, function = X, ref("F", predicate_type([PROP, PROP]))
    formula: Formula = atom(terms.gt(X, Y))
    for _ in range(60):
        term = terms.ite(terms.gt(term, Y), terms.mul(term, Y), terms.truncated_div(term, terms.num(3)))
        formula = app(function, [formula, formula])
    p = Var.intern("p", PROP)
    inner = terms.quantifier("exists", [X], terms.gt(term, X))
    goal = forall([X, Y], conj([atom(terms.and_([terms.eq(term, Y), inner])), formula]))
    system = System(goal, (Equation("F", True, (Var.intern("q", PROP), p), p),))
    assert len(print_system(system)) < 30_000
    assert reprinted(system) == system


def test_odd_names_are_changed_for_plain_text_and_quoted_otherwise() -> None:
    odd = [terms.var(name) for name in ["x!1", "x_1", "Z", "in", "", 'a "\\\n/*\udcff%LTS']]
    each = Equation("f#", False, tuple(odd), atom(terms.gt(terms.add(odd), terms.num(0))))
    system = System(forall(odd, app(each.ref, odd)), (each,))
    assert '"' not in print_system(system)
    assert reprinted(system).equations[0].name == "F_"
    assert read(print_system(system, keep_names=True)) == system
    extended = System(modal(True, "a b", system.goal), system.equations, Lts("initial", (("0", "a b", "->"),)))
    assert reprinted(extended) == extended


def test_clashing_names_keep_their_meaning() -> None:
    flag, call, named = terms.var("x", BOOL), Var.intern("x", PROP), terms.var("F")
    body = conj([atom(terms.and_([flag, terms.eq(X, terms.num(2)), terms.eq(named, terms.num(3))])), call])
    each = Equation("F", True, (X, X, flag, call, named), disj([body, ref("Main", PROP)]))
    never = Equation("Main", False, (), ref("Main", PROP))
    for second, valid in (2, True), (1, False):
        args: list[Argument] = [terms.num(3 - second), terms.num(second), terms.TRUE, atom(terms.TRUE), named]
        system = System(app(lam([named], app(each.ref, args)), [terms.num(3)]), (each, never))
        assert evaluate(system) == evaluate(reprinted(system)) == valid


def test_datatypes_of_one_name_stay_apart() -> None:
    sorts = [terms.datatype("int", (("int", (Constructor("c", (("f", sort),)),)),)) for sort in (INT, BOOL)]
    first, second = (terms.field("c", 0, terms.var(name, sort)) for name, sort in zip("ab", sorts, strict=True))
    reprinted(closed(terms.and_([terms.gt(first, X), second])))


def test_open_terms() -> None:
    assert print_term(terms.gt(X, Y)) == "x > y"
    assert print_term(terms.sub(Y, terms.scale(2, X))) == "y - 2 * x"
