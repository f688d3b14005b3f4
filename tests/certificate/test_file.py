import copy
import json
from pathlib import Path
from random import Random

import pytest

import hflz
from amounts import floor, rounds
from hflz.certificate.file import check_certificate, parse
from hflz.frontend.loading import frontend_for, load
from hflz.support.inputs import read
from hflz_chc.evidence import Rejected, Undecided

STORED = Path(__file__).parent / "version-1"

SUM = "let rec sum n = if n <= 0 then 0 else n + sum (n - 1)\nlet main n = assert (sum n >= n + {})\n"
DOWN = "%HES\nS =v ∀x. x < 0 \\/ F x.\nF x =u x = 0 \\/ F (x - {}).\n"
UP = "%HES\nS =v F 0 (\\r. r != {}).\nF x k =v k x /\\ F (x + 2) (\\r. k (r + 2)).\n"
CLAUSES = (
    "(declare-fun P (Int) Bool) (assert (P 0)) (assert (forall ((x Int)) (=> (P x) (P (+ x 1))))) (assert (not (P {})))"
)

TWINS = {
    "program": ("p.ml", SUM.format(0), SUM.format(1)),
    "liveness": ("f.hes", DOWN.format(1), DOWN.format(2)),
    "higher-order": ("f.hes", UP.format("-4"), UP.format(8)),
    "clauses": ("c.smt2", CLAUSES.format("(- 1)"), CLAUSES.format(3)),
}


def decide(path):
    result = (hflz.verify if path.suffix == ".ml" else hflz.solve)(path)
    assert result.certificate is not None, result
    return result


def checker_for(path):
    source = read(path)
    frontend = frontend_for(source, None, None)
    goal = load(frontend, source, {})
    return lambda certificate: check_certificate(source, frontend.name, goal, parse(json.dumps(certificate)))


def damage(data, rng):
    """Change or remove one value at any depth."""
    keys = list(data) if isinstance(data, dict) else list(range(len(data)))
    key = rng.choice(keys)
    if isinstance(data[key], dict | list) and data[key] and rng.random() < 0.85:
        damage(data[key], rng)
    elif rng.random() < 0.2:
        del data[key]
    else:
        data[key] = rng.choice(
            [None, -1, 0, 1, 7, 2.5, True, "true", "false", "(", "0", "dual", "relax", "chc", [], {}]
        )


@pytest.mark.parametrize("kind", TWINS)
def test_a_certificate_shows_only_what_is_true(kind, file, deep):
    name, *texts = TWINS[kind]
    paths = [file(text, f"{i}{name}") for i, text in enumerate(texts)]
    results = [decide(path) for path in paths]
    assert [result.holds for result in results] == [True, False]
    rng = Random(kind)
    for path, own, other in zip(paths, results, results[::-1], strict=True):
        assert hflz.check(path, own.certificate).verdict == "accepted"
        assert hflz.check(path, other.certificate).verdict == "rejected"
        check = checker_for(path)
        forged = {**own.certificate, "verdict": other.verdict, "evidence": other.certificate["evidence"]}
        for certificate in forged, {**own.certificate, "verdict": other.verdict}:
            with pytest.raises(Rejected):
                check(certificate)
        rejected = 0
        for _ in range(rounds(60)):
            damaged = copy.deepcopy(forged)
            damage(damaged["evidence"], rng)
            with pytest.raises((Rejected, Undecided)):
                check(damaged)
            damaged = copy.deepcopy(own.certificate)
            damage(damaged["evidence"], rng)
            try:
                assert check(damaged).holds == own.holds
            except (Rejected, Undecided):
                rejected += 1
        assert rejected >= floor(20)


@pytest.mark.parametrize(
    "text", ["", "{", "[]", '{"format": "hflz-certificate", "version": 1}', "\udcff", "[" * 200_000], ids=len
)
def test_other_files_are_rejected(text, file, examples):
    result = hflz.check(examples / "mult.smt2", file(text.encode("utf-8", "surrogateescape")))
    assert result.verdict == "rejected"


def test_a_certificate_for_another_language_is_rejected(examples):
    assert hflz.check(examples / "mult.smt2", decide(examples / "mult.ml").certificate).verdict == "rejected"


def test_a_comment_does_not_spoil_a_certificate(file):
    certificate = decide(file(SUM.format(0), "a.ml")).certificate
    assert hflz.check(file("(* é *)\r\n" + SUM.format(0), "b.ml"), certificate).verdict == "accepted"


def test_a_newer_format_or_a_changed_translation_is_unknown(examples):
    path = examples / "mult.ml"
    certificate = hflz.verify(path, backend="refinement").certificate
    assert "newer" in hflz.check(path, {**certificate, "version": 3}).reason
    stale = {**certificate, "problem": "%HES\n", "evidence": {**certificate["evidence"], "model": {"Old": "true"}}}
    result = hflz.check(path, stale)
    assert (result.verdict, "differently" in result.reason) == ("unknown", True)


def test_the_question_is_part_of_the_certificate(file):
    path = file("let good x = assert (x = x)\nlet main x = assert (x > 0)\n", "p.ml")
    certificate = hflz.verify(path, entry="good").certificate
    assert hflz.check(path, certificate).report == ["verdict: safe, entry good"]
    assert hflz.check(path, {**certificate, "question": {}}).verdict != "accepted"


@pytest.mark.parametrize("certificate", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_stored_certificates_still_open(certificate):
    assert hflz.check(certificate.with_suffix(""), certificate).verdict == "accepted"


def test_a_certificate_does_not_choose_how_the_file_is_read(file):
    path = file("/* /* */ true s.t. X: bool =nu true; // */ %HES S =v false.")
    certificate = hflz.solve(path, format="muclp").certificate
    assert (hflz.solve(path).verdict, certificate["verdict"]) == ("invalid", "valid")
    assert hflz.check(path, certificate).verdict == "rejected"
    assert hflz.check(path, certificate, format="muclp").verdict == "accepted"
