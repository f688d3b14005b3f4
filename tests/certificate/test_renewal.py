"""Certificates of format version 1 whose question or translation is no longer the default."""

import json
import shutil
from pathlib import Path

import pytest

import hflz
from hflz.annotations.ghosts import add_ghosts
from hflz.logic.tuning import Tuning, tuned

STORED = Path(__file__).parent / "version-1"


@pytest.fixture
def stale(tmp_path):
    def copy(name):
        return [Path(shutil.copy(STORED / "stale" / each, tmp_path)) for each in (name, f"{name}.json")]

    return copy


@pytest.mark.parametrize(
    ("name", "report"),
    [
        ("ideal.ml", ["verdict: safe", "asked with: --ideal"]),
        ("no-entry.ml", ["verdict: safe", "asked with: --no-entry --ideal"]),
        ("main-again.ml", ["verdict: unsafe, entry main", "asked with: --ideal"]),
    ],
)
def test_a_stored_question_keeps_its_meaning(name, report):
    assert hflz.check(STORED / name, STORED / f"{name}.json").report == report


def test_a_stored_question_about_termination_has_no_fairness(file):
    text = (STORED / "lasso.ml").read_text() + "\n(*{SPEC} fairness: (Always, Never) {SPEC}*)\n"
    result = hflz.check(file(text, "lasso.ml"), STORED / "lasso.ml.json")
    assert (result.verdict, "--no-spec" in result.report[-1]) == ("accepted", True)


def test_a_stale_certificate_opens_and_is_renewed_in_place(stale, hflz_command):
    program, certificate = stale("piped.ml")
    before = hflz_command("check", program, certificate)
    assert before.returncode == 3 and "stored: safe" in before.stdout and "--renew" in before.stdout
    renewed = hflz_command("check", program, certificate, "--renew")
    assert renewed.returncode == 0 and renewed.stdout.split()[0] == "accepted"
    content = json.loads(certificate.read_text())
    assert (content["version"], content["question"]) == (2, {"ideal": "true"})
    assert hflz.check(program, certificate).verdict == "accepted"


@pytest.mark.parametrize(("name", "reason"), [("formula.model", "differently"), ("no-run.model", "has a run")])
def test_a_stale_certificate_of_a_model_is_renewed(name, reason, stale):
    model, certificate = stale(name)
    before = hflz.check(model, certificate)
    assert before.verdict == "unknown" and reason in before.reason
    assert hflz.check(model, certificate, renew=True).verdict == "accepted"
    assert hflz.check(model, certificate).verdict == "accepted"


def test_old_evidence_that_fails_on_the_same_formula_is_renewed():
    certificate = json.loads((STORED / "witness.ml.json").read_text())
    certificate["evidence"]["data"]["draws"].append(0)
    assert hflz.check(STORED / "witness.ml", certificate).verdict == "rejected"
    assert hflz.check(STORED / "witness.ml", certificate, renew=True).verdict == "accepted"


def test_the_api_renews_a_file_and_a_mapping(stale):
    program, certificate = stale("piped.ml")
    fresh = hflz.check(program, json.loads(certificate.read_text()), renew=True).certificate
    assert hflz.check(program, fresh).verdict == "accepted"
    assert hflz.check(program, certificate, renew=True).verdict == "accepted"
    assert hflz.check(program, certificate).verdict == "accepted"


@pytest.mark.parametrize(
    ("name", "problem", "settings", "verdict"),
    [
        ("untrue.ml", None, {}, "rejected"),
        ("piped.ml", STORED / "ideal.ml", {}, "rejected"),
        ("piped.ml", None, {"timeout": 1e-3}, "unknown"),
        ("../ideal.ml", None, {}, "accepted"),
    ],
)
def test_otherwise_the_file_stays_as_it_is(name, problem, settings, verdict, stale):
    program, certificate = stale(name)
    before = certificate.read_bytes()
    assert hflz.check(problem or program, certificate, renew=True, **settings).verdict == verdict
    assert certificate.read_bytes() == before


def test_a_certificate_needs_a_well_formed_tuning(examples):
    program = examples / "mult.ml"
    certificate = hflz.verify(program).certificate
    assert hflz.check(program, certificate).verdict == "accepted"
    for tuning in {**certificate["tuning"], "context_atoms": 0}, {}, None:
        assert hflz.check(program, {**certificate, "tuning": tuning}).verdict == "rejected"


def test_the_tuning_reaches_the_trusted_steps():
    system = hflz.parse("%HES Main =v F (\\x. x > 0). F g =v g 1 /\\ F g.")
    with tuned(Tuning(ghost_seeds=1)):
        narrow = add_ghosts(system, {"F": [0]})
    wide = add_ghosts(system, {"F": [0]})
    assert [len(each.equations[-1].params) for each in (narrow, wide)] == [4, 6]
