"""What no inlining and no template reaches: summaries of results, and the race of the engines."""

import pytest

from hflz_chc.evidence import Rejected
from hflz_chc.queries import ask_z3
from hflz_ocaml.audit.summaries.conditions.checker import ProofChecker
from hflz_ocaml.audit.summaries.search import horn, race, templates
from tests.audit.test_summaries import Run, pytestmark  # noqa: F401
from tests.audit.test_summaries_libraries import CompiledRun, left_open
from tests.audit.test_summaries_unsafe import fails

STEPS = " ".join([f"let h{i + 1} n x = if x > {i} then h{i} n (x + 0) else h{i} n x" for i in range(12)])
LAYERS = f"open struct let h0 n x = %s {STEPS} end let f a x = if a <> [||] then a.(h12 (Array.length a) x) <- 0"
CLIP = "if x < 0 || x %s n then 0 else x"
PHASES = """let f () = let x = ref 0 and y = ref 50 in
  while !x < 100 do incr x; if !x > 50 then incr y done; assert (!y = %d)"""


def test_a_summary_builds_on_those_below_it(tmp_path):
    run = Run(tmp_path, LAYERS % (CLIP % ">="))
    assert not left_open(run, (0, 1, 2))
    checker = ProofChecker(run.subject, run.exposures)
    evidence, facts = [each for each in run.steps if "result" in each[0]][-1]
    checker.check(evidence, facts, ask_z3)
    with pytest.raises(Rejected):
        checker.check(evidence, {}, ask_z3)


@pytest.mark.parametrize(
    "code",
    [CLIP % ">", "if n > 0 then raise Exit else x", "(object method m = x end)#m"],
    ids=["bound", "raise", "unread"],
)
def test_a_summary_hides_no_failure(tmp_path, code):
    assert fails(tmp_path, LAYERS % code, "f [| 0 |] 1")
    standing = CompiledRun(tmp_path, LAYERS % code).standings(efforts=(0, 1, 2, 6))["f"]
    assert ("Exit" if "Exit" in code else "Invalid_argument") in [site.exception for site in standing.open]


def test_a_claim_about_a_missing_field_proves_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(templates, "where_defined", lambda claims, survey: list(claims))
    text = """let rec g k n = if k > 0 then (let r = g (k - 1) n in ignore k; r)
        else if n < 0 then None else Some (Bytes.create n)
      let f k n = match g k n with None -> assert false | Some b -> Bytes.length b"""
    assert fails(tmp_path, text, "f 0 (-1)")
    assert "f" in left_open(Run(tmp_path, text))


def test_the_race_finds_an_invariant_with_two_phases(tmp_path, monkeypatch):
    monkeypatch.setattr(horn, "_MOST_TERMS", 0)
    monkeypatch.setattr(race, "limit_cpu", lambda *_: None)
    monkeypatch.setattr(race, "ENGINES", race.ENGINES[:1])
    assert not left_open(Run(tmp_path, PHASES % 100), (6,))


def test_the_race_proves_no_false_assertion(tmp_path):
    assert fails(tmp_path, text := PHASES.replace("50", "5").replace("100", "10") % 11, "f ()")
    assert left_open(Run(tmp_path, text), (6,))
