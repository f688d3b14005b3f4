"""Names, terms and the tactic `arith`, as Coq reads them."""

import subprocess
from pathlib import Path

import pytest

from hflz_chc.coq.statements.document import Document, Untranslatable, comment
from hflz_chc.terms import (
    BOOL,
    INT,
    REAL,
    Constructor,
    add,
    and_,
    construct,
    datatype,
    div,
    eq,
    field,
    free_variables,
    implies,
    is_,
    ite,
    le,
    lt,
    magnitude,
    member,
    mod,
    mul,
    not_,
    num,
    or_,
    var,
)

X, Y, B = var("x"), var("Qed"), var('é *) "', BOOL)
LIST = datatype(
    "list", (("list", (Constructor("nil", ()), Constructor("cons", (("hd", INT), ("tl", member("list")))))),)
)
L, M, NIL = var("l", LIST), var("m", LIST), construct(LIST, "nil", [])


def test_comparisons_read_as_written() -> None:
    document, names = Document(), {X: "x", Y: "y"}
    assert document.prop(le(X, add([Y, num(1)])), names) == "x <= y + 1"
    assert document.prop(lt(num(0), X), names) == "0 < x"
    assert document.value(add([X, num(-2)]), names) == "(x - 2)"
    with pytest.raises(Untranslatable):
        document.sort(REAL)


@pytest.mark.needs("coqc")
def test_arith_proves_valid_terms(tmp_path: Path) -> None:
    document = Document()
    for term in [
        le(num(0), magnitude(X)),
        eq(X, add([mul(num(-3), div(X, num(-3))), mod(X, num(-3))])),
        implies(lt(Y, num(0)), le(num(0), mod(X, Y))),
        le(num(0), mul(X, X)),
        implies(eq(B, lt(X, Y)), le(ite(or_([B, eq(X, Y)]), X, Y), X)),
        implies(and_([is_("cons", L), eq(L, construct(LIST, "cons", [X, M]))]), eq(field("cons", 0, L), X)),
        implies(not_(is_("cons", L)), eq(ite(eq(L, NIL), X, Y), X)),
    ]:
        names = document.bind(free_variables(term))
        start, text = f"forall {document.binders(names)}", document.prop(term, names)
        document.add(comment('(* " *)'))
        document.add(f"Lemma {document.fresh('Qed')} : {start}, {text}. Proof. arith. Qed.")
        document.add(f"Goal {start}, ({text}) \\/ ~ ({text}). Proof. arith. Qed.")
    (tmp_path / "terms.v").write_text(document.text())
    done = subprocess.run(["coqc", "terms.v"], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
