"""Inputs at and past the limits of docs/manual/limits.md. The readers' own tests have more ways to nest."""

import resource
import subprocess
import sys

import pytest

import hflz
from amounts import DEPTH
from hflz.bench.problems import collect
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import MAX_BYTES, MAX_DEPTH, MAX_DIGITS, InputError, Source

NUMERAL = "7" * 10_000
CLAUSES = "(declare-fun P (Int) Bool) (assert (P 0)) (assert (forall ((x Int)) (=> (and (P x) {}) false)))"
MODEL = "var x: 0..3 = 0 action a when x < 3 do x += 1 spec s: {}"


def nest(opening, core, closing="", depth=DEPTH):
    return opening * depth + core + closing * depth


def decide(path, **settings):
    command = hflz.verify if path.suffix in (".ml", ".model") else hflz.solve
    if path.name in ("type.ml", "deep.ml"):
        settings["reader"] = "embedded"  # The compiler takes minutes over the one, and has no limit for the other.
    return command(path, jobs=1, memory=1024, **settings, **({"no_warnings": True} if path.suffix == ".model" else {}))


LARGE = {
    "list.ml": (f"let main x = assert (List.length [{nest('1; ', 'x')}] > 0)", "safe"),
    "modules.ml": (
        f"{nest('module M = struct ', 'let y = 1', ' end')} let main () = assert ({'M.' * DEPTH}y = 1)",
        "safe",
    ),
    "type.ml": (f"let main () = ignore ([] : int{' list' * DEPTH})", "safe"),
    "pattern.ml": (f"type n = Z | S of n let main () = match Z with {nest('(S ', 'Z', ')')} -> ()", "unsafe"),
    "numeral.ml": (f"let main x = assert (x + {NUMERAL} > x)", "safe"),
    "lets.smt2": (CLAUSES.format(nest("(let ((x (+ x 1))) ", f"(= x {DEPTH})", ")")), "unsat"),
    "numeral.smt2": (CLAUSES.format(f"(= x {NUMERAL})"), "sat"),
    "calls.hes": (f"%HES S =v {nest('F (', 'true', ')')}. F p =v p.", "valid"),
    "numeral.hes": (f"%HES S =v x != {NUMERAL}.", "invalid"),
    "definitions.model": (
        MODEL.format(f"d{DEPTH} def d0 = x < 4 " + " ".join(f"def d{i + 1} = d{i}" for i in range(DEPTH))),
        "holds",
    ),
    "numeral.model": (MODEL.format(f"always x < {NUMERAL}"), "holds"),
}


@pytest.mark.parametrize("name", LARGE)
def test_a_large_input_gets_its_verdict(name, file):
    text, verdict = LARGE[name]
    settings = {"ideal": True} if name == "numeral.ml" else {}
    assert decide(file(text, name), **settings).verdict == verdict


def test_a_long_numeral_is_converted_whole(file, hflz_command):
    assert NUMERAL in hflz_command("convert", file(LARGE["numeral.hes"][0]), "--to", "smt2").stdout


def test_a_formula_over_many_variables_takes_little_memory(file, hflz_command):
    """The header also declares millions of variables that no clause has."""
    path = file(f"p cnf 5000000 1\n{' '.join(map(str, range(1, 10_001)))} 0\n", "wide.cnf")
    run = hflz_command("info", path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29)))
    assert (run.returncode, "variables: 5000000" in run.stdout) == (0, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets the stack grow")
def test_recursion_through_constructors_has_room():
    program = f"""if True:
        from hflz_chc.support.limits import unlimited
        class Nest:
            def __init__(self, depth):
                self.depth = depth and Nest(depth - 1).depth + 1
        with unlimited():
            print(Nest({MAX_DEPTH}).depth)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{MAX_DEPTH}\n"


def test_the_callers_limits_are_restored():
    before = resource.getrlimit(resource.RLIMIT_STACK), sys.getrecursionlimit()
    with unlimited():
        assert sys.getrecursionlimit() > before[1]
    assert (resource.getrlimit(resource.RLIMIT_STACK), sys.getrecursionlimit()) == before


def squares(step):
    return "".join(step.format(old=f"a{i}", new=f"a{i + 1}") for i in range(40))


_TOO_DEEP = nest("(", "true", ")", MAX_DEPTH + 1)
REFUSED = {
    "deep.ml": (f"let x =\n{_TOO_DEEP}", "nested more than 100,000 deep"),
    "deep.smt2": (f"(assert\n{_TOO_DEEP})", "nested more than 100,000 deep"),
    "deep.hes": (f"%HES S =v\n{_TOO_DEEP}.", "nested more than 100,000 deep"),
    "deep.model": (f"spec s:\n{_TOO_DEEP}", "nested more than 100,000 deep"),
    "numeral.ml": (f"(* é *) let x =\n{'1_' * (MAX_DIGITS // 2)}1", "more than 1,048,576 digits"),
    "squares.hes": (f"%HES S =v let a0 = 3 in\n{squares('let {new} = {old} * {old} in ')} a40 > 0.", "1,048,576 bits"),
    "wide.hes": (f"%HES S =v ∀(v : bitvec 1).\n@bv2nat (@repeat {1 << 60} v) > 0.", "1,048,576 bits"),
    "squares.model": (f"param a0: int = 3\n{squares('param {new}: int = {old} * {old} ')}", "1,048,576 bits"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_an_input_past_a_limit_is_refused_with_its_place(name, file):
    text, message = REFUSED[name]
    with pytest.raises(InputError, match=message) as caught:
        decide(file(text, name))
    assert caught.value.line == 2


def test_the_longest_numeral_is_not_refused():
    assert len(Source.decode("input", b" " + b"1" * MAX_DIGITS).text) == MAX_DIGITS + 1


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(InputError, match="input:1:1: error: the input is larger than 256 MB"):
        Source.decode("input", bytes(MAX_BYTES + 1))


def test_an_endless_file_is_refused(hflz_command):
    done = hflz_command("solve", "/dev/zero")
    assert (done.returncode, done.stdout, "256" in done.stderr) == (2, "", True)


def test_a_deeply_nested_task_is_refused(file):
    with pytest.raises(InputError, match="nested too deeply"):
        collect([str(file("input_files:\n" + nest("- ", "x"), "task.yml"))])
