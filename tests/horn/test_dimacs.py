from itertools import product
from random import Random

import pytest

import hflz
from hflz.certificate.checker import about_witness, check
from hflz.frontend import Witness
from hflz_chc.evidence import Rejected
from hflz_chc.support.source import Source
from hflz_horn import DIMACS

NAMED = 'c 1 is "a duck"\nc 2 flock\np cnf 3 3\nc var 3 = spare\n-2 1 0\n2\n0 -3 0\n'


def test_the_assignment_has_the_names_of_the_comments(hflz_command, file):
    run = hflz_command("solve", file("\ufeffc café\n".encode() + NAMED.replace("\n", "\r\n").rstrip().encode()))
    assert (run.stdout, run.returncode) == ("sat\nc a duck\nc flock\nv 1 2 -3 0\n", 0)


@pytest.mark.parametrize(
    ("text", "words", "printed", "status"),
    [
        ("p cnf 2 2\n1 0 -2 0\n", [], "s SATISFIABLE\nv 1 -2 0\n", 10),
        ("p cnf 0 0\n", [], "s SATISFIABLE\nv 0\n", 10),
        ("p cnf 1 2\n1 0 -1 0\n", [], "s UNSATISFIABLE\n", 20),
        ("p cnf 1 1\n1 0\n", ["--timeout", "0.001"], "s UNKNOWN\n", 0),
        ("p cnf 1 2\n1 0\n", [], "", 2),
        ("(assert true)", [], "", 2),
    ],
)
def test_the_output_of_the_competitions(text, words, printed, status, hflz_command, file):
    run = hflz_command("solve", file(text), "--competition", *words)
    assert (run.stdout, run.returncode) == (printed, status)


def test_counting_agrees_with_a_truth_table(file):
    random, verdicts = Random(1), set()
    for size in 1, 4, 12, 40:
        clauses = [
            [random.choice([-1, 1]) * random.randint(1, 7) for _ in range(random.randint(2, 3))] for _ in range(size)
        ]
        rows = [
            list(row)
            for row in product(*[(-i, i) for i in range(1, 8)])
            if all(set(row) & set(each) for each in clauses)
        ]
        path = file(f"p cnf 7 {size}\n" + "".join(" ".join(map(str, each)) + " 0\n" for each in clauses), "p.cnf")
        result = hflz.solve(path, count=200)
        assert (result.holds, sorted(result.details["assignments"]), result.details["complete"]) == (
            bool(rows),
            rows,
            True,
        )
        assert hflz.check(path, result.certificate).holds
        verdicts.add(result.verdict)
    assert verdicts == {"sat", "unsat"}


@pytest.mark.parametrize(
    "witness",
    [
        Witness(None),
        Witness({"solutions": [[0, 0]], "complete": False}, holds=True),
        Witness({"solutions": [[0, 1]], "complete": True}, holds=True),
        Witness({"solutions": [[0, 1], [0, 1]], "complete": False}, holds=True),
        Witness({"solutions": [], "complete": False}, holds=True),
    ],
)
def test_forged_evidence_is_rejected(witness):
    with pytest.raises(Rejected):
        check(DIMACS.load(Source("p.cnf", "p cnf 2 1\n1 2 0\n"), {}).whole(), about_witness(witness))


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("1 2 0\n", (1, 1), "expected the header"),
        ("p cnf 2 1\n1 x 0\n", (2, 3), "expected a literal"),
        ("p cnf 2 1\n1 -3 0\n", (2, 3), "only 2 variables"),
        ("p cnf 2 1\n1 2\n", (2, 4), "does not end with 0"),
        ("c\np cnf 2 2\n1 2 0\n", (2, 1), "declares 2 clauses, but the file has 1"),
        ("p cnf 99999999999 0\n", (1, 1), "more than"),
    ],
)
def test_bad_input_is_located(text, place, message):
    with pytest.raises(hflz.InputError, match=message) as error:
        DIMACS.load(Source("p.cnf", text), {})
    assert (error.value.line, error.value.column) == place
