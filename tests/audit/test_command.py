"""`hflz audit` as people use it: findings, baselines, SARIF, certificates and dune."""

import copy
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import hflz
from amounts import in_time
from ocaml.projects.trees import build, needs_dune, needs_ocaml, shell, write

CLEAN = "let first a = if Array.length a > 0 then a.(0) else 0\n"
INDEX = "let last a = a.(Array.length a - 1)\n"
DIVISION = "let mean total count = total / count\n"
DELIBERATE = 'let root n = if n < 0 then invalid_arg "root" else n\n'
HUGE = "let get s i = if i < 0 || i + 1 > String.length s then ' ' else s.[i]\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def audited(code, **options):
    write({"p.ml": code})
    return hflz.audit("p.ml", no_cache=True, **options)


def failures(result, name):
    (function,) = [each for each in result.details["functions"] if each["name"].split(".")[-1] == name]
    return function["raises"]


@pytest.mark.parametrize(
    ("code", "options", "verdict"),
    [
        (CLEAN, {}, "clean"),
        (CLEAN + INDEX, {}, "findings"),
        (DELIBERATE, {}, "clean"),
        (DELIBERATE, {"strict": True}, "findings"),
        ("(** @raise Invalid_argument if it is empty. *)\n" + INDEX, {"strict": True}, "clean"),
        ("(** @raise Not_found never. *)\n" + DELIBERATE, {}, "findings"),
        (HUGE, {}, "clean"),
        (HUGE, {"overflow": True}, "findings"),
    ],
)
def test_what_counts_as_a_finding(code, options, verdict):
    assert audited(code, **options).verdict == verdict


def test_the_json_has_the_fields_of_the_contract(hflz_command):
    write({"p.ml": CLEAN + DIVISION})
    run = hflz_command("audit", "p.ml", "--json", "--no-cache")
    report = json.loads(run.stdout)
    assert (report["verdict"], report["lines"], run.returncode, run.stderr) == ("findings", 2, 1, "")
    first, mean = report["functions"]
    assert (first["status"], first["checks"], first["raises"], first["assumes"]) == ("decided", 1, [], [])
    assert (mean["file"], mean["line"], mean["status"]) == ("p.ml", 2, "decided")
    (raised,) = mean["raises"]
    expected = {"exception": "Division_by_zero", "line": 2, "documented": False, "deliberate": False, "huge": False}
    assert raised.items() >= expected.items()
    assert re.search(r"mean \S+ 0", raised["witness"])


def test_a_cause_is_reported_once_with_the_functions_that_it_reaches():
    report = audited(DIVISION + "let percent a b = mean (100 * a) b\n").report
    assert len([line for line in report if re.match(r"p\.ml:1:\d+: error: .*Division_by_zero", line)]) == 1
    assert [line for line in report if line.startswith("  also reaches:") and "percent" in line]
    assert "  safe if: count <> 0" in report


def test_a_file_as_windows_saves_it_gives_the_same_report():
    code = CLEAN + "(* déjà vu *)\n" + INDEX
    saved = "\ufeff" + code.replace("\n", "\r\n").rstrip()
    assert audited(saved).report == audited(code).report


def test_only_new_findings_fail_against_a_baseline(hflz_command):
    write({"old.json": json.dumps(audited(INDEX).details)})
    write({"p.ml": CLEAN + INDEX})
    run = hflz_command("audit", "p.ml", "--baseline", "old.json", "--no-cache")
    assert (run.stdout.split()[0], run.returncode) == ("clean", 0)
    assert "1 more in the baseline" in run.stdout
    write({"p.ml": DIVISION + INDEX})
    run = hflz_command("audit", "p.ml", "--baseline", "old.json", "--no-cache", "--sarif", "out.sarif")
    assert (run.stdout.split()[0], run.returncode) == ("findings", 1)
    assert "Division_by_zero" in run.stdout and "Invalid_argument" not in run.stdout
    results = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    lines = {each["baselineState"]: each["locations"][0]["physicalLocation"]["region"]["startLine"] for each in results}
    assert lines == {"new": 1, "unchanged": 2}


@pytest.mark.parametrize("text", ["", "{", "[]", '{"format": "hflz-audit", "version": 1, "functions": [3]}'])
def test_a_baseline_that_is_no_report_is_refused(text):
    write({"old.json": text})
    with pytest.raises(hflz.InputError, match="baseline"):
        audited(INDEX, baseline="old.json")


def test_sarif_keeps_brackets_and_odd_file_names_as_text():
    write({"my dir/p.ml": INDEX})
    hflz.audit("my dir/p.ml", no_cache=True, sarif="out.sarif")
    (result,) = json.loads(Path("out.sarif").read_text())["runs"][0]["results"]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20dir/p.ml"
    assert r"\[||\]" in result["message"]["text"]


@pytest.mark.parametrize("option", ["--sarif", "--certificate"])
def test_no_output_overwrites_an_input(option, hflz_command):
    write({"p.ml": INDEX})
    assert hflz_command("audit", "p.ml", option, "p.ml").returncode == 2
    assert Path("p.ml").read_text() == INDEX


def test_a_file_without_functions_is_not_clean():
    with pytest.raises(hflz.InputError, match="exports a function"):
        audited("let () = assert false\n")


def test_a_certificate_covers_the_whole_audit():
    certificate = audited(CLEAN + INDEX).certificate
    assert hflz.check("p.ml", certificate).verdict == "accepted"
    assert hflz.check("p.ml", certificate, solver="cvc5").verdict == "accepted"
    steps = certificate["evidence"]["parts"][0]["steps"]
    for method in {each["method"] for each in steps}:
        damaged = copy.deepcopy(certificate)
        damaged["evidence"]["parts"][0]["steps"] = [each for each in steps if each["method"] != method]
        assert hflz.check("p.ml", damaged).verdict == "rejected"
    assert hflz.check("p.ml", {**certificate, "verdict": "clean"}).verdict == "rejected"
    write({"p.ml": CLEAN.replace(">", ">=") + INDEX})
    assert hflz.check("p.ml", certificate).verdict == "rejected"


def test_the_cache_never_hides_an_edit():
    for code, verdict in (CLEAN, "clean"), (CLEAN.replace(">", ">="), "findings"), (CLEAN, "clean"):
        write({"p.ml": code})
        assert hflz.audit("p.ml", cache="cache").verdict == verdict


def test_the_cache_keeps_no_huge_failure_that_an_edit_has_removed():
    code = """let page (items : int array) i =
        let n = Array.length items in
        if i < 0 || {} then [||] else Array.sub items (i * 20) (min 20 (n - i * 20))"""
    for guard, huge in ("i * 20 > n", [True]), ("i >= (n + 19) / 20", []):
        write({"p.ml": code.format(guard)})
        assert [each["huge"] for each in failures(hflz.audit("p.ml", cache="cache"), "page")] == huge


@needs_ocaml
def test_a_witness_fails_under_the_real_ocaml():
    (raised,) = failures(audited(INDEX), "last")
    write({"client.ml": f'#mod_use "p.ml";;\nopen P;;\nignore ({raised["witness"]})'})
    assert "Invalid_argument" in shell("ocaml client.ml").stderr


@needs_dune
def test_the_dune_rule_of_the_manual(monkeypatch, examples):
    manual = (examples.parent / "docs/manual/audit.md").read_text()
    (rule,) = re.findall(r"^\(rule\n.*?(?=^```)", manual, re.DOTALL | re.MULTILINE)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    build({"dune": rule, "lib/dune": "(library (name shelf))", "lib/row.ml": INDEX})
    write({"audit.json": shell("hflz audit . --json").stdout})
    assert shell("dune build @audit").returncode == 0
    write({"lib/row.ml": INDEX + DIVISION})
    run = shell("dune build @audit")
    assert run.returncode == 1
    assert re.search(r"^lib/row\.ml:2:\d+: error: Shelf\.Row\.mean raises", run.stdout + run.stderr, re.MULTILINE)


@needs_ocaml
@pytest.mark.parametrize("path", ["stats.ml", "stats.cmt"])
def test_a_compiled_unit_has_the_names_that_a_client_writes(path):
    write({"stats.ml": DIVISION, "stats.mli": "val mean : int -> int -> int\n"})
    subprocess.run(["ocamlc", "-bin-annot", "-c", "stats.mli", "stats.ml"], check=True)
    (function,) = hflz.audit(path, no_cache=True).details["functions"]
    assert function["name"] == "Stats.mean"
    assert function["raises"][0]["witness"].startswith("Stats.mean ")


def test_a_script_has_bare_names():
    assert [each["name"] for each in audited(DIVISION).details["functions"]] == ["mean"]


def test_a_proof_says_that_it_takes_a_contract_to_end():
    code = """let rec spin n = n = 0 || spin (n + 1)
        let same n = n
        (*@ r = same n
            ensures spin r *)"""

    def assumed(seconds):
        functions = audited(code, timeout=seconds).details.get("functions", [])
        return [text for each in functions if each["name"] == "same" for text in each["assumes"]]

    assert in_time(assumed, bool) == ["the recursions in contracts end: `spin`"]
