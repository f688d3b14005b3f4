"""Random SMT-LIB text, and Z3 as the judge of what it means."""

import random

import z3

from hflz_chc.smtlib.commands import Question
from hflz_chc.smtlib.reader import read_script
from hflz_chc.smtlib.term_reader import read_term
from hflz_chc.support.source import Source
from hflz_chc.terms import BOOL, INT, REAL, Constructor, Term, array, bitvec, datatype, member, var

LIST = datatype("L", (("L", (Constructor("nil", ()), Constructor("cons", (("hd", INT), ("tl", member("L")))))),))
BYTE, TABLE = "(_ BitVec 4)", "(Array Int Int)"
SORTS = {"Int": INT, "Bool": BOOL, "Real": REAL, BYTE: bitvec(4), TABLE: array(INT, INT), "L": LIST}
NAMES = {"Int": "xyz", "Bool": "pq", "Real": "rs", BYTE: "uv", TABLE: "ab", "L": "lm"}
VARIABLES = [var(name, SORTS[sort]) for sort, names in NAMES.items() for name in names]
DATATYPE = "(declare-datatypes ((L 0)) (((nil) (cons (hd Int) (tl L)))))"
CONSTANTS = "".join(f"(declare-const {variable.name} {variable.sort})" for variable in VARIABLES)

# In a template, a capital letter after $ is a hole for a term of that sort, and $K is one for a small integer.
HOLES = {"I": "Int", "B": "Bool", "R": "Real", "V": BYTE, "A": TABLE, "L": "L"}
LEAVES = {
    "Int": "$K",
    "Bool": "true;false",
    "Real": "0.0;1.5;(- 2.25);(/ 1 3)",
    BYTE: "#x0;#b1001;(_ bv7 4);#xF",
    TABLE: "((as const (Array Int Int)) $K)",
    "L": "nil;(as nil L)",
}
THEORIES = {
    "integers": {
        "Int": "(+ $I $I $I);(- $I);(- $I $I $I);(* $K $I);(* $I $K $K);(div $I $K);(mod $I $K);(rem $I $K);(abs $I);"
        "(div $K $K);(mod $K $K);(ite $B $I $I);(let ((x $I) (y $I)) $I)",
        "Bool": "(<= $I $I);(< $I $I $I);(>= $I $I $I);(> $I $I);(= $I $I);(= $I $I $I);(distinct $I $I $I);"
        "(<= (* $K $I) $K);(= (* $K $I) $K);(> (+ (* 4 $I) (* (- 6) $I)) $K);(not $B);(and $B $B $B);(or $B $B);"
        "(=> $B $B $B);(=> $B (=> $B $B));(=> (=> $B $B) $B);(xor $B $B $B);(= $B $B);(ite $B $B $B);(let ((p $B)) $B)",
    },
    "products": {"Int": "(* $I $I);(div $I $I);(mod $I $I);(div $I 0);(+ $I $I)", "Bool": "(= $I $I);(< $I $I)"},
    "reals": {
        "Int": "(to_int $R);(+ $I $K)",
        "Real": "(+ $R $R);(- $R $I);(* $K $R);(/ $R $K);(/ $I 4);(/ $R 0.0);(to_real $I);(ite $B $R $R);(* 0.5 $R)",
        "Bool": "(<= $R $R);(< $R $I);(= $R $R);(> $R $R);(not $B);(is_int $R);(or $B $B)",
    },
    "quantifiers": {
        "Int": "(+ $I $I);(* $K $I);(let ((x $I)) $I)",
        "Bool": "(forall ((x Int)) $B);(exists ((y Int) (p Bool)) $B);(let ((y $I) (q $B)) $B);(let ((z x)) $B);"
        "(and $B $B);(or $B $B);(not $B);(<= $I $I);(= $I $I)",
    },
    "arrays": {
        "Int": "(select $A $I);(+ $I $K)",
        TABLE: "(store $A $I $I);(ite $B $A $A)",
        "Bool": "(= $A $A);(= $I $I);(< $I $I)",
    },
    "datatypes": {
        "Int": "(hd $L);(match $L ((nil $I) ((cons x l) $I)));(match $L (((cons y m) $I) (other (hd other))))",
        "L": "(cons $I $L);(tl $L);(ite $B $L $L)",
        "Bool": "((_ is nil) $L);(is-cons $L);(= $L $L);(distinct $L $L);(= $I $I)",
    },
    "bit-vectors": {
        "Int": "(bv2nat $V);(bv2int $V)",
        BYTE: "(bvadd $V $V $V);(bvsub $V $V);(bvmul $V $V);(bvsdiv $V $V);(bvurem $V $V);(bvnot $V);(bvashr $V $V);"
        "((_ extract 5 2) (concat $V $V));((_ rotate_left 1) $V);((_ int2bv 4) $K);((_ repeat 4) (bvcomp $V $V));"
        "((_ sign_extend 2) ((_ extract 1 0) $V))",
        "Bool": "(bvslt $V $V);(bvuge $V $V);(= $V $V);(< $I $K)",
    },
}


def random_text(rng: random.Random, templates: dict[str, str], sort: str, depth: int) -> str:
    if depth <= 0 or sort not in templates or rng.random() < 0.1:
        template = rng.choice(NAMES[sort] if rng.random() < 0.7 else LEAVES[sort].split(";"))
    else:
        template = rng.choice(templates[sort].split(";"))
    text, *rest = template.split("$")
    for piece in rest:
        if piece[0] == "K":
            value = rng.randint(-6, 6)
            text += f"(- {-value})" if value < 0 else str(value)
        else:
            text += random_text(rng, templates, HOLES[piece[0]], depth - 1)
        text += piece[1:]
    return text


def equivalent(left: str, right: str, declarations: str = DATATYPE + CONSTANTS) -> bool | None:
    """None if Z3 cannot tell within a fixed amount of work."""
    solver = z3.SimpleSolver()
    solver.set("rlimit", 100_000)
    solver.from_string(f"{declarations}(assert (not (= {left} {right})))")
    result = solver.check()
    return None if result == z3.unknown else result == z3.unsat


def term(text: str) -> Term:
    return read_term(text, VARIABLES, [])


def script(text: str) -> Question:
    return read_script(Source("input.smt2", text))
