"""Measure the share of solved problems for which Coq accepts a complete proof, and how long `coqc` takes.

    python benchmarks/coq.py suites --suite nu,ml --every 3

Each file gets a `Print Assumptions`, whose time counts. The exit status is 1 if Coq refuses a file.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from hflz.bench.problems import Problem, collect


def outcome(problem: Problem, options: argparse.Namespace, folder: Path) -> tuple[str, float]:
    """With the seconds of `coqc`."""
    file = folder / "Exported.v"
    settings = [*problem.ask.split()[1:], "--timeout", str(options.timeout)]
    command = [sys.executable, "-m", "hflz", "export", problem.path, "--to", "coq", "-o", str(file), *settings]
    lines = subprocess.run(command, capture_output=True, text=True, check=False).stdout.splitlines()
    if lines[1:] != ["proved"]:
        return "not exported" if not lines else "unsolved" if lines[0] == "unknown" else "goals left", 0
    file.write_text(file.read_text("utf-8") + "Print Assumptions verdict.\n", "utf-8")
    start = time.monotonic()
    try:
        done = subprocess.run(["coqc", "-noglob", file], capture_output=True, text=True, timeout=options.patience)
    except subprocess.TimeoutExpired:
        return "too slow", 0
    return "accepted" if done.stdout == "Closed under the global context\n" else "refused", time.monotonic() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", help="files, or folders with or without a manifest")
    parser.add_argument("--suite", help="only these suites, between commas")
    parser.add_argument("--every", type=int, default=1, help="only every Nth problem")
    parser.add_argument("--timeout", type=float, default=15, help="seconds for hflz, of which 2/3 are for the verdict")
    parser.add_argument("--patience", type=float, default=60, help="seconds for coqc")
    options = parser.parse_args()
    problems = [each for each in collect(options.paths) if not options.suite or each.suite in options.suite.split(",")]
    counts, seconds = defaultdict[str, Counter[str]](Counter), defaultdict[str, list[float]](list)
    with tempfile.TemporaryDirectory() as folder:
        for problem in problems[:: options.every]:
            what, taken = outcome(problem, options, Path(folder))
            counts[problem.suite][what] += 1
            if what == "accepted":
                seconds[problem.suite].append(taken)
            print(problem.key, what, f"{taken:.1f} s", sep="\t", flush=True)
    for suite, count in counts.items():
        share = f"{count['accepted']} of {count.total() - count['unsolved']} solved"
        print(f"{suite}: {share}, median {statistics.median(seconds[suite] or [0]):.1f} s;", dict(count))
    return int(any(each["refused"] for each in counts.values()))


if __name__ == "__main__":
    sys.exit(main())
