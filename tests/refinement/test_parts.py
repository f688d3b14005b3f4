import pytest

from amounts import rounds
from hflz.certificate.refinement import typing_clauses
from hflz_chc.engines.spacer import parts
from hflz_chc.evidence import Undecided
from ocaml.support import formula
from refinement.strategies import checked


def counters(size, main=True):
    functions = [f"let rec f{i} x = if x <= 0 then {i} else 1 + f{i} (x - 1)" for i in range(size)]
    checks = [f"assert (f{i} x >= {i})" for i in range(size)]
    entries = ["let main x = " + "; ".join(checks)] if main else [f"let g{i} x = {c}" for i, c in enumerate(checks)]
    return "\n".join([*functions, *entries])


@pytest.mark.parametrize("main", [True, False])
def test_no_slice_grows_with_the_program(main, monkeypatch):
    sizes, run = [], parts.run_spacer
    monkeypatch.setattr(parts, "run_spacer", lambda near, how: sizes.append(len(near.clauses)) or run(near, how))
    assert checked(counters(70, main), "refinement", "modular").holds
    assert max(sizes) <= 50


@pytest.mark.parametrize("main", [True, False])
def test_the_clauses_grow_linearly(main, deep):
    def size(functions):
        clauses = typing_clauses(formula(counters(functions, main)), summaries=False).clauses
        return sum(len(clause.body) + clause.constraint.size for clause in clauses)

    assert size(4 * rounds(100)) < 5 * size(rounds(100))


def test_one_wrong_assertion_among_many_is_not_proved():
    with pytest.raises(Undecided, match="no refinement typing"):
        checked(counters(30).replace(">= 3)", ">= 4)"), "refinement", "parts")


def test_a_slice_widens_to_a_distant_precondition():
    calls = [f"let rec f{i} x = assert (x >= 0); if x > 9 then f{i} (x - 1) else f{i - 1} x" for i in range(1, 30)]
    text = "\n".join(["let f0 x = assert (x >= 0)", *calls, "let main x = if x >= 0 then f29 x"])
    assert checked(text, "refinement", "parts").holds
