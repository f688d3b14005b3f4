"""The parts of a project, and that no state of the cache changes a report."""

import json
import random
import sqlite3
import time

import pytest

import hflz
from hflz.frontend import AuditRequest
from hflz_chc.support.source import Source
from hflz_ocaml.audit import command, rounds
from hflz_ocaml.audit.methods import Round
from hflz_ocaml.audit.verdicts.parts import parts_of
from ocaml.projects.trees import build, needs_dune, write

pytestmark = needs_dune

TEMPLATES = {
    "low.ml": "let limit = {0}\nlet pick a i = if i < 0 || i >= Array.length a + {1} then 0 else a.(i)\n",
    "high.ml": "let share n = n / (Low.limit + {0})\nlet first a = Low.pick a {1}\n",
    "apart.ml": "{2}let ratio n = if n > {0} - {1} then 6 / n else 0\n",
    "apart.mli": "val ratio : int -> int\n(** Six by it. {3} *)\n",
}
CHOICES = [("0", "1"), ("1", "0"), ("", "\n\n"), ("", "@raise Division_by_zero at times")]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setattr(rounds, "ROUNDS", rounds.ROUNDS[:3])
    write({"dune": "(library (name lib) (flags -w -a))"})


def first_version():
    return {name: text.format(*[each[0] for each in CHOICES]) for name, text in TEMPLATES.items()}


def audited(seconds=600, **options):
    """What is said of each function, apart from the text of witnesses, and how many parts there are."""
    log = []
    request = AuditRequest([Source(".", "")], options, time.monotonic(), seconds, 1, False)
    functions = command.audit(request, lambda message: log.append(getattr(message, "text", "")))["details"]["functions"]
    for failure in [each for function in functions for each in function["raises"]]:
        failure["witness"] = bool(failure["witness"])
    return functions, int(log[0].partition("parts: ")[2].split()[0])


def exported():
    return sorted(
        [sorted([each.name for each in subject.functions]) for subject in parts_of(Source(".", ""), None).values()]
    )


@pytest.mark.parametrize(
    ("other", "is_apart"),
    [
        ("let g x = x + 1", True),
        ("let g x = One.f x", False),
        ("module Inner = One let g x = x + 1", False),
        ("module Outer = struct module Inner = One end let g x = x + 1", False),
        ("let g () = at_exit (fun () -> assert false)", False),
        ("let g () = Printexc.register_printer (fun _ -> assert false)", True),
        ("let g x = x + 1\n(*@ r = g x\n ensures r > x *)", False),
    ],
)
def test_modules_are_apart_only_if_nothing_links_them(other, is_apart):
    build({"one.ml": "let f x : int = exit x", "two.ml": other})
    assert exported() == ([["Lib.One.f"], ["Lib.Two.g"]] if is_apart else [["Lib.One.f", "Lib.Two.g"]])


def test_a_registry_joins_only_the_modules_that_use_it(tmp_path):
    files = {"one.ml": "let f () = Printexc.register_printer (fun _ -> assert false)", "two.ml": "let g x = x + 1"}
    for show, count in ("ignore e", 3), ("Printexc.to_string e", 2):
        build({**files, "three.ml": f"let h (e : exn) = {show}"})
        warm, read = audited(cache=str(tmp_path / "cache"))
        assert (warm, read) == (audited(no_cache="")[0], count)
    assert exported() == [["Lib.One.f", "Lib.Three.h"], ["Lib.Two.g"]]


def test_a_warm_audit_equals_a_cold_one_after_any_edit(tmp_path):
    chance, files, verdicts = random.Random(3), first_version(), set()
    build(files)
    cache = str(tmp_path / "cache")
    assert audited(cache=cache)[1] == 2
    for name in chance.sample([*TEMPLATES] * 2, 2 * len(TEMPLATES)):
        files[name] = TEMPLATES[name].format(*map(chance.choice, CHOICES))
        build(files)
        warm, _ = audited(cache=cache)
        assert warm == audited(no_cache="")[0]
        verdicts.add(json.dumps(warm))
    assert len(verdicts) >= 4


def test_a_new_or_changed_contract_in_an_interface_is_searched(tmp_path):
    for clause, is_broken in ("", False), ("r > x + 1", True), ("r > x", False), ("r < x", True):
        contract = f"(*@ r = f x\n ensures {clause} *)" if clause else ""
        build({"one.ml": "let f x = x + 1", "one.mli": f"val f : int -> int\n{contract}"})
        (function,), _ = audited(cache=str(tmp_path / "cache"))
        assert (function["status"], bool(function.get("broken"))) == ("decided", is_broken)


def test_a_forged_history_proves_nothing(tmp_path):
    build({"one.ml": "let f x = if x > 0 then 1 / x else 0"})
    cache = str(tmp_path / "cache")
    assert audited(cache=cache)[0][0]["raises"] == []
    with sqlite3.connect(f"{cache}/audits.sqlite") as database:
        [(proved,)] = database.execute("SELECT history FROM histories")
    database.close()
    build({"one.ml": "let f x = if x < 1 then 1 / x else 0"})
    cold, _ = audited(cache=cache)
    with sqlite3.connect(f"{cache}/audits.sqlite") as database:
        database.execute("UPDATE histories SET history = ?", [proved])
    database.close()
    assert cold[0]["raises"]
    assert audited(cache=cache)[0] == cold


def test_a_certificate_covers_each_part():
    build({"one.ml": "let f x = 1 / x", "two.ml": "let g x = if x > 0 then 1 / x else 0"})
    certificate = hflz.audit(".").certificate
    assert hflz.check(".", certificate).verdict == "accepted"
    for damage in (lambda parts: parts[:1], lambda parts: [parts[0], {**parts[1], "steps": []}]):
        evidence = {"kind": "audit", "parts": damage(certificate["evidence"]["parts"])}
        assert hflz.check(".", {**certificate, "evidence": evidence}).verdict == "rejected"


def test_an_edit_gets_the_rounds_that_the_time_limit_allowed_from_cold(tmp_path, monkeypatch):
    begun, cache = [], str(tmp_path / "cache")

    def round(self, title, jobs):
        begun.append(title)
        if begun.count("round 6") == 1 and title == "round 6":
            raise command._TimeIsUp

    monkeypatch.setattr(rounds, "ROUNDS", [*rounds.ROUNDS, *[Round({})] * 6])
    monkeypatch.setattr(rounds.Rounds, "_round", round)
    for number, (seconds, last) in enumerate([(600, 6), (600, 6), (1200, 9)]):
        build({"one.ml": f"let f x = {number} / x"})
        audited(seconds, cache=cache)
        assert begun[-1] == f"round {last}"
