"""Prints the lines that a verdict trusts, for each input language.

It counts the lines that are not blank, with comments, in Python, OCaml and Coq, of the folders that the import contract
in `pyproject.toml` calls trusted. Z3, the parsers' libraries and the user's compiler come on top.
"""

import tomllib
from importlib.util import find_spec
from pathlib import Path

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))
[TRUSTED] = [each["trusted"] for each in PROJECT["tool"]["importlinter"]["contracts"] if "trusted" in each]

LOGIC = ("hflz.support", "hflz.logic", "hflz.frontend")
FORMULAS = ("hflz_chc", *LOGIC, "hflz.passes", "hflz.certificate", "hflz.coq")
LANGUAGES = {
    "Clauses and recursive definitions": ("hflz_chc", "hflz_chc.smtlib", "hflz_horn"),
    "Formulas": (*FORMULAS, "hflz.syntax"),
    "Transition systems": (*FORMULAS, "hflz_chc.smtlib", "hflz_its"),
    "System models": (*FORMULAS, "hflz.temporal", "hflz_systems"),
    "OCaml": (*FORMULAS, "hflz.temporal", "hflz_ocaml"),
}
"""The starts of the names of the trusted folders that each language needs."""

CHECKERS = (
    *[f"hflz_chc.{each}" for each in ("certificate", "codec", "disjunctive", "evidence", "queries", "smt", "smtlib")],
    *[f"hflz_ocaml.{each}" for each in ("running", "induction.translation")],
    "hflz.certificate",
    "hflz.passes",
    "hflz_systems.sizes.checker",
)
"""What Coq's kernel replaces."""


def lines(module: str) -> int:
    origin = Path(find_spec(module).origin)
    files = origin.parent.rglob("*") if origin.name == "__init__.py" else [origin]
    sources = [each for each in files if each.suffix in (".py", ".ml", ".v", ".lark") and "searches" not in each.parts]
    return sum(bool(line.strip()) for file in sources for line in file.read_text("utf-8").splitlines())


if __name__ == "__main__":
    print("| Input | With `hflz check` | With Coq |\n|---|---|---|")
    for language, starts in LANGUAGES.items():
        needed = [each for each in TRUSTED if each.startswith(starts)]
        replaced = {*CHECKERS} - ({"hflz_chc.smtlib"} & {*starts})
        own = [each for each in needed if ".coq." not in each]
        with_coq = [each for each in needed if each not in replaced and ".audit." not in each]
        print(
            f"| {language} | " + " | ".join(f"{round(sum(map(lines, each)), -2):,}" for each in (own, with_coq)) + " |"
        )
