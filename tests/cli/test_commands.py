import json
import subprocess
import sys

import pytest

import hflz

UNSAFE = "let main x =\n  assert (x <> 4711)\n"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("mult.ml", "safe"),
        ("mult.smt2", "sat"),
        ("mult.hes", "valid"),
        ("abstraction.hes", "valid"),
        ("refinement.hes", "valid"),
        ("countdown.hes", "valid"),
    ],
)
def test_the_examples(name, verdict, examples, hflz_command, tmp_path):
    command, proof = "verify" if name.endswith(".ml") else "solve", tmp_path / "proof.json"
    run = hflz_command(command, examples / name, "--certificate", proof, "--explain")
    assert (run.stdout.split()[0], run.stderr, run.returncode) == (verdict, "", 0)
    assert "no explanation" not in run.stdout
    checked = hflz_command("check", examples / name, proof)
    assert (checked.stdout, checked.returncode) == (f"accepted\nverdict: {verdict}\n", 0)


@pytest.mark.parametrize("backend", ["chc", "refinement", "chc:spacer-global"])
@pytest.mark.parametrize("name", ["mult.smt2", "mult.hes"])
def test_each_back_end_runs_alone(name, backend, examples):
    result = hflz.solve(examples / name, backend=backend)
    assert result.holds
    assert result.strategy.startswith(backend)


@pytest.mark.parametrize("backend", [None, "unfolding"])
def test_an_unsafe_program(backend, file, hflz_command):
    path = file(UNSAFE, "p.ml")
    run = hflz_command("verify", path, *["--backend", backend] * bool(backend))
    assert (run.stdout.split()[0], run.returncode) == ("unsafe", 1)
    assert all(part in run.stdout for part in ("Assert_failure", f"{path}:2:", "main 4711"))


def test_unknown_says_why(file, hflz_command):
    run = hflz_command("verify", file(UNSAFE, "p.ml"), "--backend", "refinement")
    assert (run.stdout.split()[0], run.returncode) == ("unknown", 3)
    assert "no refinement typing" in run.stdout


@pytest.mark.parametrize("backend", ["chc", "unfolding"])
def test_a_refutation_is_explained(backend, file, hflz_command):
    path = file("%HES\nS =v ∀n. n != 3 \\/ F n.\nF x =v x != 12 /\\ F (2 * x).\n")
    lines = [
        line.strip() for line in hflz_command("solve", path, "--explain", "--backend", backend).stdout.splitlines()
    ]
    assert lines[0] == "invalid"
    assert {"F 3", "F 6", "F 12"} <= set(lines)


def test_standard_input_and_json(hflz_command, examples):
    assert hflz_command("verify", "-", input=UNSAFE).returncode == 1
    result = json.loads(hflz_command("solve", "--json", input=(examples / "mult.smt2").read_text()).stdout)
    assert (result["verdict"], result["reason"]) == ("sat", None)


@pytest.mark.parametrize("name", ["mult.ml", "mult.smt2", "mult.hes"])
def test_a_file_as_windows_saves_it(name, examples, file):
    text = (examples / name).read_text().replace("  ", "\t").replace("\n", "\r\n").rstrip()
    assert (hflz.verify if name.endswith(".ml") else hflz.solve)(file(text.encode("utf-8-sig"), name)).holds


def test_a_modal_formula(file):
    text = "%HES\nS =_\\nu <a>S;\n%LTS\ninitial state: p\ntransitions:\np a -> q.\n"
    assert hflz.solve(file(text)).verdict == "invalid"
    assert hflz.solve(file(text + "q a -> p.")).verdict == "valid"


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        (["solve"], "%HES\nS =v F 1.\nF x =v x /\\ x > 0.", "problem:3:"),
        (["solve"], "", "problem:1:1: error: the input is empty"),
        (["solve"], "\n hello", "problem:2:2: error:"),
        (["verify"], "let x = 1 + true", "problem:1:13: error:"),
        (["verify"], "%HES\nS =v true.", "use `hflz solve`"),
        (["solve", "--backend", "magic"], "%HES\nS =v true.", "no back end 'magic'"),
        (["solve", "--backend", "chc:magic"], "%HES\nS =v true.", "no engine 'magic'"),
        (["solve", "--format", "magic"], "%HES\nS =v true.", "no format 'magic'"),
        (["solve", "--timeout", "0"], "%HES\nS =v true.", "positive"),
        (["solve", "--jobs", "0"], "%HES\nS =v true.", "positive"),
        (["solve", "--certificate", "missing/proof"], "%HES\nS =v true.", "cannot write"),
        (["solve", "--certificate", "problem"], "%HES\nS =v true.", "overwrite"),
        (["convert", "--to", "smt2"], "%HES\nS =v F 9. F x =u x = 0 \\/ F (x - 2).", "least fixpoint"),
    ],
)
def test_bad_input(words, text, message, file, hflz_command):
    run = hflz_command(*words, "problem", cwd=file(text).parent)
    assert (run.stdout, run.returncode) == ("", 2)
    assert message in run.stderr
    assert "Traceback" not in run.stderr


def test_a_missing_file(hflz_command):
    run = hflz_command("info", "missing.hes")
    assert (run.stderr.split(": ")[:2], run.returncode) == (["missing.hes", "error"], 2)


def test_info(file, hflz_command):
    path = file("%HES\nS =v X (\\n. n > 0).\nX p =v Y p 1.\nY p n =u p n \\/ X p \\/ Y p (n + 1).\n")
    lines = hflz_command("info", path).stdout.splitlines()
    assert {"format: hes", "order: 2", "alternation depth: 2", "least fixpoints: 1"} <= set(lines)


@pytest.mark.parametrize(
    ("name", "words", "verdict"),
    [
        ("mult.smt2", ["--to", "hes"], "valid"),
        ("mult.smt2", ["--to", "smt2"], "sat"),
        ("mult.hes", ["--to", "smt2"], "sat"),
        ("mult.ml", ["--to", "hes"], "valid"),
        ("mult.hes", ["--to", "hes", "--dual"], "invalid"),
    ],
)
def test_convert_keeps_the_answer(name, words, verdict, examples, file, hflz_command):
    assert hflz.solve(file(hflz_command("convert", examples / name, *words).stdout)).verdict == verdict


@pytest.mark.parametrize(("command", "name"), [("verify", "mult.ml"), ("solve", "mult.smt2"), ("solve", "mult.hes")])
def test_an_easy_problem_imports_no_heavy_library(command, name, examples, tmp_path, monkeypatch):
    for heavy in "psutil", "yaml", "tabulate", "tqdm", "matplotlib", "cvc5":
        (tmp_path / f"{heavy}.py").write_text(f"open({str(tmp_path / 'imported')!r}, 'w')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    subprocess.run([sys.executable, "-m", "hflz", command, examples / name], check=True, capture_output=True)
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("name", ["mult.ml", "mult.smt2", "countdown.hes", "dice.ml"])
def test_cvc5_checks_a_certificate_with_no_z3(name, examples, hflz_command, tmp_path, monkeypatch):
    proof = tmp_path / "proof.json"
    hflz_command("verify" if name.endswith(".ml") else "solve", examples / name, "--certificate", proof)
    (tmp_path / "z3.py").write_text("raise ImportError('Z3 must not be used')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert hflz_command("check", examples / name, proof, "--solver", "cvc5").stdout.split()[0] == "accepted"


def test_a_witness_with_thousands_of_digits(file, hflz_command, tmp_path):
    path = file(f"let main x = assert (x <> 1{'0' * 5000})", "P.ML")
    assert hflz_command("verify", path, "--ideal", "--certificate", tmp_path / "proof").returncode == 1
    assert hflz_command("check", path, tmp_path / "proof").returncode == 0


def test_standard_input_that_never_ends():
    command = [sys.executable, "-m", "hflz", "solve", "--timeout", "0.3"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout.read() == b"unknown\n"


def test_limits_beyond_any_machine(examples):
    assert hflz.solve(examples / "mult.smt2", memory=10**17, timeout=float("inf"), jobs=10**6).verdict == "sat"
