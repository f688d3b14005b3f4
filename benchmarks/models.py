"""Measure the share of `sat` answers whose model z3 or cvc5 validates against the original text.

    python benchmarks/models.py suites --suite lia,lia-lin --every 3
    python benchmarks/models.py some.smt2 --keep queries

The query is that of CHC-COMP's model track: each `declare-fun` gives way to the `define-fun` of that name, and the
conjunction of the assertions is negated. Any other command of the model is dropped, so a model that needs recursive
helpers does not pass. No reader of hflz is involved. The exit status is 1 if a solver refutes a model.
"""

import argparse
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from hflz.bench.problems import collect

_TOKEN = re.compile(r'[()]|\|[^|]*\||"[^"]*"|;.*|[^\s()|";]+')
_CVC5 = """
import sys, cvc5
solver = cvc5.Solver(cvc5.TermManager())
solver.setOption("arrays-exp", "true")
parser = cvc5.InputParser(solver)
parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, sys.stdin.read(), "query")
while not (command := parser.nextCommand()).isNull():
    print(command.invoke(solver, parser.getSymbolManager()), end="", flush=True)
"""
_VALIDATORS = {"z3": [str(Path(sys.executable).with_name("z3")), "-in"], "cvc5": [sys.executable, "-c", _CVC5]}


def commands(text: str, level: int = 0) -> Iterator[list[str]]:
    """The tokens of each list that lies inside `level` others."""
    depth, tokens = 0, []
    for token in _TOKEN.findall(text):
        depth += token == "("
        if depth > level and token[0] != ";":
            tokens.append(token)
        depth -= token == ")"
        if token == ")" and depth == level:
            yield tokens
            tokens = []


def validation_query(script: str, model: str) -> str:
    """It is unsatisfiable if the model is right. Raises `KeyError` for a predicate without a definition."""
    definitions = {each[2].strip("|"): each for each in commands(model, 1) if each[1] == "define-fun"}
    lines, clauses = ["(set-logic ALL)"], ["true"]
    for tokens in commands(script):
        if tokens[1] == "assert":
            clauses.append(" ".join(tokens[2:-1]))
        elif tokens[1] == "declare-fun":
            lines.append(" ".join(definitions[tokens[2].strip("|")]))
        elif tokens[1].startswith(("declare-", "define-")):
            lines.append(" ".join(tokens))
    return "\n".join([*lines, "(assert (not (and", *clauses, ")))", "(check-sat)", ""])


def _output(command: list[str], seconds: float, text: str = "") -> str:
    try:
        return subprocess.run(command, input=text, capture_output=True, text=True, timeout=seconds).stdout
    except subprocess.TimeoutExpired:
        return "timeout"


def judge(path: Path, model: str, options: argparse.Namespace) -> tuple[str, str]:
    """The outcome, and what each validator said."""
    try:
        query = validation_query(path.read_text(encoding="utf-8-sig"), model)
    except KeyError:
        return "no model", model[:80].strip()
    if options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        (options.keep / path.name).write_text(query)
    answers = {}
    for name, command in _VALIDATORS.items():
        answers[name] = _output(command, options.validation, query).partition("\n")[0][:80]
        if answers[name] in ("sat", "unsat"):
            break
    outcome = {"unsat": "validated", "sat": "refuted"}.get(answers[name], "not validated")
    return outcome, ", ".join(f"{name}: {answer}" for name, answer in answers.items())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", help="files, or folders with or without a manifest")
    parser.add_argument("--suite", help="only these suites, between commas")
    parser.add_argument("--every", type=int, default=1, help="only every Nth problem that is not labelled unsat")
    parser.add_argument("--timeout", type=float, default=10, help="seconds for hflz")
    parser.add_argument("--validation", type=float, default=90, help="seconds for each validator")
    parser.add_argument("--keep", type=Path, help="a folder for the queries")
    options = parser.parse_args()
    problems = [
        each
        for each in collect(options.paths)
        if each.path.endswith(".smt2") and each.expected in ("sat", None)
        if not options.suite or each.suite in options.suite.split(",")
    ]
    counts: Counter[str] = Counter()
    for problem in problems[:: options.every]:
        start = time.monotonic()
        command = [sys.executable, "-m", "hflz", "solve", problem.path, "--model", "--timeout", str(options.timeout)]
        verdict, _, model = _output(command, options.timeout + 5).partition("\n")
        if verdict == "sat":
            solved = time.monotonic()
            outcome, remarks = judge(Path(problem.path), model, options)
            is_quantified = bool(re.search(r"\((forall|exists) ", model))
            counts.update(["sat", outcome, *(["quantified"] if is_quantified else [])])
            times = f"{solved - start:.1f} s + {time.monotonic() - solved:.1f} s"
            size = f"{len(model)} characters" + (", quantified" if is_quantified else "")
            print(problem.key, outcome, times, size, remarks, sep="\t", flush=True)
    share = counts["validated"] / max(counts["sat"], 1)
    print(f"{share:.1%} validated;", ", ".join(f"{count} {what}" for what, count in counts.most_common()))
    return int(counts["refuted"] > 0)


if __name__ == "__main__":
    sys.exit(main())
