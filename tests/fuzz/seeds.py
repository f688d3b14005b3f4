"""The texts that fuzzing starts from."""

import ast
import json
import re
from pathlib import Path

import hflz

ROOT = Path(__file__).parent.parent.parent
STORED = ROOT / "tests/certificate/version-1"
_LONGEST = 4000

CNF = 'c 1 is "a duck"\nc var 2 flock\np cnf 3 3\n-2 1 0\n2 0 -3\n0\n%\n'
TASK = "input_files: 'mult.smt2'\nproperties:\n  - property_file: a.prp\n    expected_verdict: true\n"
HINTS = [
    "examples/mult.ml\nsafe\nmult : (x:int * y:int) -> {r:int | x <= 0 || r >= y}\nmain : x:int -> y:int -> unit\n",
    "examples/mult.ml\n# guesses\nmult : predicates r >= y; x mod 2 = 0\n(* none *) main : int -> {int | true} -> unit",
    "examples/refinement.hes\nAtZero : (x:int -> o[x >= 0]) -> o[true]\nNonNegative : x:{v:int | v > -1} -> o[x >= 0]",
    "examples/mult.hes\nNotMult : x:int -> y:int -> r:int -> o[if x > 0 then r < y else let z = 1 in z / 2 <> x]\n",
    "examples/stock.ml\nview sizes\napply : predicates stock >= 0\n",
]
"""The first line names the problem."""


def files(*patterns):
    paths = [path for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    return [text for path in paths if len(text := path.read_text("utf-8")) <= _LONGEST]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs/manual" / page).read_text("utf-8"), re.DOTALL)


def first_lines(path, count):
    return "".join((ROOT / path).read_text("utf-8").splitlines(keepends=True)[:count])


def programs():
    """A first comment may name an option."""
    pieces = re.split(r"(?m)^# .*\n", (ROOT / "tests/ocaml/language.txt").read_text("utf-8"))[1:]
    texts = files("examples/*.ml", "benchmarks/everyday/*.ml", "tests/certificate/version-1/*.ml")
    texts += [f"let say = print_int and see = abs and tell = print_string\n{piece}" for piece in pieces]
    return [["", "", "(*termination*)", "", "(*overflow*)"][i % 5] + text for i, text in enumerate(texts)]


def _with_problem(path, certificate):
    """The statement of the problem is only compared, so changes to it would be wasted."""
    return f"{path.relative_to(ROOT)}\n{re.sub(_STATEMENT, _NO_STATEMENT, json.dumps(certificate))}"


_STATEMENT, _NO_STATEMENT = r'"problem": "(?:[^"\\]|\\.)*"', '"problem": ""'


def stored_certificates():
    return [
        _with_problem(path.with_suffix(""), json.loads(path.read_bytes())) for path in sorted(STORED.glob("*.json"))
    ]


def model_certificates():
    paths = [ROOT / f"examples/systems/{name}.model" for name in ("breaker", "heater", "lift", "vending")]
    return [_with_problem(path, hflz.verify(path, no_warnings=True, jobs=1).certificate) for path in paths]


def strings_in(*patterns):
    """Those that the tests spell out. They cover rare syntax, and each kind of mistake."""
    trees = [ast.parse(path.read_bytes()) for pattern in patterns for path in sorted(ROOT.glob(pattern))]
    values = [node.value for tree in trees for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    return [each.replace("‸", "") for each in values if isinstance(each, str) and 12 < len(each) <= _LONGEST]
