import pytest
import z3

from hflz_chc import terms
from hflz_chc.clauses import Clause, ClauseSet
from hflz_chc.smtlib.printer import print_clauses, print_definition, print_term, symbol
from hflz_chc.smtlib.spelling import Spelling
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.terms import BOOL, INT, TRUE, Constructor, Predicate, and_, apply, construct, eq, num, quantifier, var
from smtlib.oracle import LIST, equivalent, script, term

AWKWARD = [
    *[
        "",
        "a b",
        "@a",
        "a|b",
        "a#x7c;b",
        "a\\",
        "|",
        "1",
        "-1",
        "1.5",
        "#b1",
        ":k",
        '"',
        ";",
        "(",
        "x) (y",
        "μ",
        "\udce9",
    ],
    *[
        "let",
        "_",
        "as",
        "assert",
        "true",
        "'true",
        "and",
        "+",
        "div",
        "nil",
        "'nil",
        "cons",
        "hd",
        "is-nil",
        "a!1",
        "\n",
    ],
]
NIL = construct(LIST, "nil", [])


@pytest.mark.parametrize(
    "text",
    [
        "(>= x y)",
        "(< x y)",
        "(<= (+ x (* 2 y)) (- z 3))",
        "(= x (- 1))",
        "(- x y 1)",
        "(- x)",
        "(> r (/ 1.0 3.0))",
        "(forall ((k Int)) (> k y))",
        "((_ is nil) (tl l))",
    ],
)
def test_terms_are_written_as_people_write_them(text):
    assert print_term(term(text)) == text


def test_symbols_are_distinct_and_quoted_only_where_needed():
    assert len({symbol(name).strip("|") for name in AWKWARD}) == len(AWKWARD)
    assert [symbol(name) for name in ("inv.1", "a b", "let", "#mem")] == ["inv.1", "|a b|", "|let|", "|#mem|"]


@pytest.mark.parametrize("name", AWKWARD)
def test_variables_may_have_any_name(name):
    number, flag, items = variables = [var(name, sort) for sort in (INT, BOOL, LIST)]
    parts = [terms.lt(terms.div(number, num(2)), num(-1)), eq(flag, terms.is_("nil", terms.field("cons", 1, NIL)))]
    parts += [eq(items, NIL), terms.ite(flag, eq(construct(LIST, "cons", [number, NIL]), items), parts[0])]
    for part in *parts, and_(parts), flag:
        assert read_term(print_term(part), terms.free_variables(part), [LIST]) is part
        assert read_term(print_term(part, variables=variables), variables, []) is part
    closed = print_term(quantifier("forall", variables, and_(parts)))
    assert not terms.free_variables(read_term(closed, [], [LIST]))
    assert equivalent(closed, "false")


def test_a_binder_hides_no_free_variable_of_another_sort():
    text = print_term(quantifier("exists", [var("x", BOOL)], eq(var("x", BOOL), term("(> x 0)"))))
    assert equivalent(text, "true")


@pytest.mark.parametrize(
    "step",
    [
        "(let ((x (ite (> x 0) (div x 2) (* x x)))) ",
        "(let ((x (+ x y 1))) (let ((x (ite (<= x 0) (div x 2) z))) ",
        "(let ((p (and (forall ((y Int)) (or p (> y 0))) (exists ((z Int)) (= p (> z 0)))))) ",
    ],
)
def test_shared_subterms_are_written_once(step):
    shared = term(step * 60 + "(= p (> x 0))" + ")" * (60 * step.count("let")))
    text = print_term(shared)
    assert len(text) < 20_000
    assert len(terms.subterms([term(text)])) <= 2 * len(terms.subterms([shared]))


def test_rename_spells_every_name():
    def rename(name):
        return f"user_{name}"

    assert print_term(term("(= (hd l) 0)"), rename) == "(= (user_hd user_l) 0)"
    assert Spelling(rename).datatypes([LIST]) == (
        "(declare-datatypes ((user_L 0)) (((user_nil) (user_cons (user_hd Int) (user_tl user_L)))))"
    )


def test_a_parameter_does_not_hide_a_constructor():
    sort = terms.datatype("D", (("D", (Constructor("x0", ()), Constructor("other", ()))),))
    definition = print_definition(Predicate("P", (sort,)), eq(var("x0", sort), construct(sort, "x0", [])))
    assert equivalent("(P other)", "false", Spelling().datatypes([sort]) + definition)


@pytest.mark.parametrize("name", [*AWKWARD, "Int", "List"])
def test_clauses_may_use_one_name_for_everything(name):
    first, second = (terms.datatype(name, ((name, (Constructor(name, ((name, s), (name, s))),)),)) for s in (INT, BOOL))
    variables = [var(name, sort) for sort in (INT, BOOL, first, second)]
    predicate = Predicate(name, (INT, BOOL, first, second))
    constraint = eq(variables[2], construct(first, name, [variables[0], terms.field(name, 1, variables[2])]))
    text = print_clauses(ClauseSet.of([Clause((), constraint, apply(predicate, variables))]))
    [clause] = script(text).clauses.clauses
    assert len(clause.variables()) == 4
    assert len(z3.parse_smt2_string(text)) == 1


def test_degenerate_clauses_read_back():
    predicate, unused = Predicate("P", (INT,)), Predicate("Q", ())
    atom = apply(predicate, [var("x")])
    for clauses in (), (Clause((atom, atom), terms.FALSE, atom), Clause((), TRUE, None), Clause((), term("p"), atom)):
        clause_set = ClauseSet((predicate, unused), clauses)
        assert script(print_clauses(clause_set)).clauses == clause_set
