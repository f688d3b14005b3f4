"""Prints the table of docs/manual/certificates.md: the lines that a verdict trusts, for each input language.

It counts lines that are not blank, with comments, in Python, OCaml and Coq. Z3, the parsers' libraries and the user's
compiler come on top.
"""

from pathlib import Path

ROOT = Path(__file__).parents[1]

TERMS = ["chc/hflz_chc/terms", "chc/hflz_chc/{clauses,graphs,source}.py"]
SMTLIB = ["chc/hflz_chc/smtlib"]
CHECKS = [
    *TERMS,
    *SMTLIB,
    "chc/hflz_chc/certificate",
    "chc/hflz_chc/smt/{library,context,solver,readback,conversions,parsing,restarts}.py",
    "chc/hflz_chc/{codec,conjectures,disjunctive,evidence,expansion,proof_codec,queries,term_codec,transitions}.py",
    "hflz/certificate/{checker,file}.py",
]
LOGIC = ["hflz/logic/{types,formulas,system}.py"]
FORMULAS = [
    *CHECKS,
    *LOGIC,
    "hflz/logic/{dual,machine,reduction}.py",
    "hflz/passes",
    "hflz/certificate/{abstraction,pure,cases.py,first_order.py,refinement.py,refutation.py}",
]
OCAML = ["frontends/hflz_ocaml/{readers,ir,library,lowering,contracts,encoding,program.py}"]
RUNS = ["frontends/hflz_ocaml/running/{*.py,checkers}", "frontends/hflz_ocaml/induction/translation"]
TEMPORAL = ["hflz/temporal"]
COQ_TERMS = [*TERMS, "chc/hflz_chc/coq/{document,names,printing,datatypes,preamble}.py"]
COQ_FORMULAS = [*COQ_TERMS, *LOGIC, "hflz/coq/{library/meaning.v,values.py,reading.py,writing.py,statement.py}"]

LANGUAGES = {
    "Clauses and recursive definitions": (CHECKS, [*COQ_TERMS, *SMTLIB, "chc/hflz_chc/coq/statement.py"]),
    "Formulas": ([*FORMULAS, "hflz/syntax"], [*COQ_FORMULAS, "hflz/syntax"]),
    "Transition systems": ([*FORMULAS, "frontends/hflz_its"], [*COQ_FORMULAS, *SMTLIB, "frontends/hflz_its"]),
    "System models": (
        [*FORMULAS, *TEMPORAL, "hflz/certificate/models", "frontends/hflz_systems/{language,sizes/checker}"],
        [*COQ_FORMULAS, *TEMPORAL, "frontends/hflz_systems/language"],
    ),
    "OCaml": ([*FORMULAS, *OCAML, *RUNS], [*COQ_FORMULAS, *OCAML]),
}


def files_of(pattern: str) -> list[Path]:
    """The pattern may end in `{a,b}`, and may name folders."""
    start, _, choices = pattern.removesuffix(".py").partition("{")
    names = choices.rstrip("}").split(",")
    ending = ".py" if pattern.endswith(".py") else ""
    found = [path for name in names for path in ROOT.glob(f"{start}{name}{ending}")]
    if missing := [name for name in names if not any(ROOT.glob(f"{start}{name}{ending}"))]:
        raise SystemExit(f"nothing matches {start}{missing[0]}{ending}")
    return [file for path in found for file in (path.rglob("*") if path.is_dir() else [path])]


def lines(patterns: list[str]) -> int:
    files = {file for each in patterns for file in files_of(each) if file.suffix in (".py", ".ml", ".v", ".lark")}
    return sum(bool(line.strip()) for file in files for line in file.read_text("utf-8").splitlines())


if __name__ == "__main__":
    print("| Input | With `hflz check` | With Coq |\n|---|---|---|")
    for language, groups in LANGUAGES.items():
        print(f"| {language} | " + " | ".join(f"{round(lines(each), -2):,}" for each in groups) + " |")
