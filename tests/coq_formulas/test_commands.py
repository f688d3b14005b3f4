import io
import json
import re
from pathlib import Path

import pytest

import hflz
from coq_files import assert_closed, needs_coq
from hflz.certificate.checker import check
from hflz.cli import main
from hflz.coq.open_goals import export_open, parts_of
from hflz.coq.statements.systems import include, new_document, state
from hflz.frontend.loading import FormulaGoal, frontend_for, load
from hflz.race import caller
from hflz.race.exporting import _Export
from hflz.race.request import Request
from hflz_chc.coq.statements.document import Exported

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"


def run(*words):
    out, err = io.StringIO(), io.StringIO()
    return main([str(each) for each in words], out, err), out.getvalue(), err.getvalue()


@needs_coq
def test_the_proof_in_the_manual_finishes_its_file(tmp_path):
    shown, lines = re.findall(r"```coq\n(.*?)```", (ROOT / "docs/manual/coq.md").read_text("utf-8"), re.DOTALL)
    system = hflz.parse((EXAMPLES / "euclid.hes").read_text("utf-8"))
    part = parts_of(system)[1]
    proved = check(FormulaGoal(part), hflz.solve(part, backend="chc:guess").certificate["evidence"])
    draft = export_open(system, {1: proved}, ())
    assert (draft.goals_left, shown in draft.text) == (1, True)
    assert_closed(tmp_path, [draft.text.replace("Admitted.\n", lines)])


@needs_coq
def test_a_failing_program_and_a_file_name_that_would_end_a_comment(tmp_path):
    (source := tmp_path / 'a*) "b.ml').write_text("let main x = if x > 3 then assert (x > 4)")
    assert run("export", source, "--to", "coq", "-o", tmp_path / "A.v")[:2] == (0, "unsafe\nproved\n")
    header, start, rest = (tmp_path / "A.v").read_text().partition("From Coq")
    assert "Theorem verdict : ~ statement." in rest
    assert_closed(tmp_path, [f"{start}{rest}\n{header}"])


@needs_coq
def test_coq_checks_a_certificate(tmp_path):
    certificate = hflz.solve(EXAMPLES / "mult.hes", backend="refinement:guess").certificate
    result = hflz.check(EXAMPLES / "mult.hes", certificate, solver="coq")
    assert (result.verdict, result.report[0]) == ("accepted", "verdict: valid")
    assert result.report[-1].endswith("with no axiom")
    assert hflz.check(EXAMPLES / "mult.hes", {**certificate, "verdict": "invalid"}, solver="coq").verdict == "rejected"


@pytest.mark.parametrize("output", ["echo 'Error: no' >&2; exit 1", "echo 'Axioms:'"])
def test_only_a_closed_theorem_is_accepted(tmp_path, monkeypatch, output):
    certificate = hflz.solve(EXAMPLES / "mult.smt2").certificate
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(hflz.InputError, match="Coq is not installed"):
        hflz.check(EXAMPLES / "mult.smt2", certificate, solver="coq")
    (tmp_path / "coqc").write_text(f"#!/bin/sh\n{output}\n")
    (tmp_path / "coqc").chmod(0o755)
    assert hflz.check(EXAMPLES / "mult.smt2", certificate, solver="coq").verdict == "unknown"


def test_a_certificate_gives_the_question_and_has_to_fit(tmp_path):
    (stored := tmp_path / "c.json").write_text(json.dumps(hflz.verify(EXAMPLES / "mult.ml", ideal=True).certificate))
    words = ["--to", "coq", "-o", tmp_path / "A.v", "--certificate", stored, "-v"]
    assert run("export", EXAMPLES / "mult.ml", *words)[:2] == (0, "safe\nproved\n")
    assert "ideal" in (text := (tmp_path / "A.v").read_text()).partition("From Coq")[0]
    status, _, error = run("export", EXAMPLES / "dice.ml", *words)
    assert (status, "for another problem" in error, (tmp_path / "A.v").read_text()) == (2, True, text)


def test_the_input_is_never_overwritten(tmp_path):
    (source := tmp_path / "a.hes").write_text("%HES S =v true.")
    assert run("export", source, "--to", "coq", "-o", source)[0] == 2
    assert source.read_text() == "%HES S =v true."


def test_refuting_a_formula_that_forgets_data_confirms_nothing(tmp_path, monkeypatch):
    (source := tmp_path / "a.ml").write_text("let main l = ignore (List.fold_left (+) 0 l / List.length l)")
    status, out, error = run("export", source, "--to", "coq", "-o", tmp_path / "A.v")
    assert (status, out, "does not confirm" in error) == (0, "unsafe\nproved\n", True)
    monkeypatch.setattr("shutil.which", lambda name: name if name == "coqc" else None)
    result = hflz.check(source, hflz.verify(source).certificate, solver="coq")
    assert (result.verdict, "does not confirm" in result.reason) == ("unknown", True)


def test_a_file_is_written_however_short_the_time():
    result = hflz.export(EXAMPLES / "euclid.hes", timeout=0.001)
    assert (result.verdict, result.details["goals_left"]) == ("unknown", 2)


@pytest.mark.parametrize(
    ("script", "question", "verdict"),
    [
        ("(declare-rel P (Int)) (declare-rel Q ()) (rule (P 0)) (rule (=> (P 1) Q))", "(query Q)", "unsat"),
        ("(define-fun-rec f ((x Int)) Int (ite (<= x 0) 0 (f (- x 1)))) (assert (> (f 1) 0))", "(check-sat)", "unsat"),
    ],
)
def test_a_repeated_question_keeps_its_verdict(tmp_path, script, question, verdict):
    (source := tmp_path / "a.smt2").write_text(script + question * 2)
    result = hflz.export(source)
    assert result.verdict == verdict
    assert f"If the statement holds, the verdict is {verdict}." in result.details["text"]
    assert "Theorem verdict : statement." in result.details["text"]


@needs_coq
def test_no_name_disturbs_the_library_and_a_draft_needs_no_principle(tmp_path):
    document = new_document()
    include(document, "meaning")
    words = re.findall(r"[A-Za-z][\w']*", "".join(each.read_text() for each in (ROOT / "hflz/coq").rglob("*.v")))
    document.add(f"Inductive user := {' | '.join(map(document.fresh, sorted(set(words))))}.")
    include(document, "order", "progress", "duality", "unfolding")
    document.add("Definition verdict := I.")
    system = hflz.parse("%HES S =v ∀x. F (-x). F x =v {∃y. 2 * y = x \\/ 2 * y + 1 = x} /\\ F (-x).")
    draft = export_open(system, {}, ())
    assert draft.goals_left == 1
    assert_closed(tmp_path, [document.text(), f"{draft.text.replace('verdict', 'open')}Definition verdict := I."])


def test_a_quantifier_in_a_condition_captures_no_argument():
    document = new_document()
    state(document, hflz.parse("%HES S =v ∀n. F (\\z. (\\x y. {∃n. n > x + y + z}) (-n)). F k =v k 1 2."))
    assert "exists (n_1 : Z), (-n) + x + z < n_1" in document.text()


MODEL = """
var x: int = 0
action up do x += 1
assume grows: eventually x > 2
spec positive: always x >= 0
spec small: always x < 2
spec tiny: always x < 1
"""


@needs_coq
def test_the_theorem_about_a_model_says_nothing_of_one_spec(tmp_path):
    (source := tmp_path / "a.model").write_text(MODEL)
    report = hflz.check(source, hflz.verify(source).certificate, solver="coq").report
    assert (report[0], report[-1].endswith("with no axiom")) == ("verdict: fails", True)
    assert not any("small" in each for each in report)


def test_a_complete_draft_of_a_model_names_its_question():
    options = {"spec": "positive"}
    request = Request("export", "a.model", MODEL, options=options)
    export = _Export(request, load(frontend_for(request.source, None, None), request.source, options), None, print)
    file = export._draft_file(Exported("", 0), None)
    assert ("verdict" in file, "Asked with spec positive." in file["details"]["text"]) == (False, True)


def test_a_complete_draft_gives_no_verdict():
    text = """(set-logic HORN) (declare-fun p (Int) Bool) (assert (p 0))
    (assert (forall ((x Int)) (=> (p x) (p (+ x 1))))) (assert (forall ((x Int)) (=> (and (p x) (< x 0)) false)))"""
    result = caller.run(Request("export", "a.smt2", text), 60)
    assert (result.verdict, result.holds, result.details["goals_left"]) == ("unknown", None, 0)
    assert "checked no certificate" in result.warnings[0]
