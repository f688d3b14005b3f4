import subprocess
import sys
from types import SimpleNamespace

import pytest

import hflz
from hflz.backends import abstraction
from hflz.certificate.abstraction import check_abstraction
from hflz.certificate.refutation import check_refutation
from hflz.passes.steps import Reduced
from hflz.syntax.hints import Hint, read_hints
from hflz.syntax.reader import read_system
from hflz_chc import terms
from hflz_chc.engines.engine import Session
from hflz_chc.support.source import Source

COUNT = r"S =v F 9 (\r. r > 0). F n k =v k n /\ F (n + 1) k."


def source(formula, hints):
    return Source("test", f"%HES\n{formula}\n%ENV\n{hints}")


def read(text):
    return read_hints(text, read_system(text))


def solved(formula, hints):
    text = source(formula, hints)
    view = SimpleNamespace(name="formula", system=read_system(text), proves=True, refutes=True, hints=read(text)[0])
    return view.system, abstraction.solve(Reduced.of(view), "plain", Session())


def test_hints_are_read_with_their_scopes():
    n, r = terms.var("n"), terms.var("r")
    hints, warnings = read(
        source(
            COUNT + " G =v G.",
            "F : n:int -> (r:int -> bool[r >= n; /* ; */\n r % 2 = 0 \\/ r < 0;]) -> bool[n>0].\nG : bool.",
        )
    )
    assert not warnings
    inner = hints["F"].params[1]
    assert hints["F"] == Hint(("n", inner), (terms.gt(n, terms.num(0)),))
    assert inner.params == ("r",)
    assert len(inner.predicates) == 2
    assert inner.predicates[0] is terms.ge(r, n)
    assert hints["G"] == Hint((), ())
    assert {hints: 1}[hints]


@pytest.mark.parametrize("tail", ["", "/* %ENV ? */", "%LTS\n%ENV ?", "%ENV"])
def test_a_file_without_hints_has_none(tail):
    assert read(Source("test", f"%HES\nS =v true.\n{tail}")) == ({}, [])


def test_a_file_without_hints_loads_no_parser():
    program = """import sys
from hflz.syntax.hints import Source, read_hints
read_hints(Source("test", "%HES S =v true."), None)
sys.exit("hflz.syntax.lalr" in sys.modules)"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("hints", "column", "words"),
    [
        ("F n:int -> bool.", 3, "expected `:`"),
        ("F : n:real -> bool.", 7, "expected `int`"),
        ("F : n:int -> bool", 18, "expected `.`"),
        ("F : n:int -> bool[n > ? 0].", 23, "?"),
        ("F : n:int -> bool[m > 0].", 19, "m is not an integer parameter"),
        ("F : n:int -> bool[;].", 19, "expected a predicate"),
        ("F : n:int -> bool[∃m. m > n].", 19, "condition on integers"),
        ("F : n:int -> k:(t:int -> bool[]) -> bool[].", 16, "only an integer parameter has a name"),
        ("F : n:int -> (r:int -> bool) -> bool. F : bool.", 39, "already a hint"),
        ("-> bool.", 1, "name of an equation"),
        ("G : bool.", 1, "no equation G"),
        ("F : n:int -> bool.", 1, "does not fit its type `int -> (int -> o) -> o`"),
        ("F : n:int -> bool -> bool.", 1, "does not fit"),
        ("F : n:int -> bool[n > 0", 24, "expected `]`"),
    ],
)
def test_a_bad_hint_gets_a_located_warning(hints, column, words):
    (warning,) = read(source(COUNT, hints))[1]
    assert warning.startswith(f"test:4:{column}: warning: ")
    assert words in warning


def test_the_hints_after_a_bad_one_are_read_and_so_is_a_second_section():
    formula = "S =v F 0 /\\ G 0. F n =v n > z /\\ F n. G n =v G n."
    hints, warnings = read(source(formula, "S : bool. H : ? x. F : n:int -> bool[n > 0].\n%ENV G : n:int -> bool."))
    assert (list(hints), len(warnings)) == (["F", "G"], 1)


def test_a_warning_about_a_hint_comes_with_the_verdict(file):
    result = hflz.solve(file(source(COUNT, "F : n:int -> k:(t:int -> bool[]) -> bool[].").text))
    assert result.verdict == "valid"
    assert [":4:16: warning: " in each for each in result.warnings] == [True]


@pytest.mark.parametrize(
    "hints",
    [
        "F : n:int -> (r:int -> bool[r > 6]) -> bool[n > 7].",
        "F : m:int -> (r:int -> bool[r > 6]) -> bool[m > 7].",
        "F : gone:int -> n:int -> (r:int -> bool[r > 6; r > gone]) -> bool[gone > 0; n > 7].",
    ],
)
def test_hints_that_suffice_are_the_proof(hints):
    system, evidence = solved(COUNT, hints)
    check_abstraction(system, evidence)
    assert evidence["predicates"] == {"F": ["(>= x0 8)"], "F.2": ["(>= x1 7)"]}


@pytest.mark.parametrize(
    "hints",
    ["F : n:int -> (r:int -> bool[false; r < 0]) -> bool[n > 99].", "F : bool -> bool -> bool.", "G : bool[true]."],
)
def test_wrong_hints_change_no_verdict(hints):
    check_abstraction(*solved(COUNT, hints))
    system, evidence = solved(COUNT.replace("r > 0", "r < 11"), hints)
    assert evidence["moves"]
    check_refutation(system, evidence["moves"])
