"""Print the start-up table of docs/manual/benchmarks.md, for the hflz that this Python has installed.

    python benchmarks/speed.py [start-up] [growth] [--runs N] [--only LANGUAGE ...]

`start-up` takes half a minute, and needs idle cores and cached bytecode, as after `pip install .`. `growth` takes ten
minutes, and shows what each command costs on an input and on one ten times its size. CPU time counts every process.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from scaling import chain

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
HFLZ = [str(Path(sys.executable).with_name("hflz"))]
PATIENT = ["--timeout", "600"]
PYTHON = [sys.executable, "-P", "-c"]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def measure(command: Sequence[object], runs: int, expected: str = "") -> Cost:
    """The best of each figure. The output must start with `expected`."""
    costs = []
    for _ in range(runs):
        started = time.monotonic()
        with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
            assert process.stdout is not None
            output = process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 1) or not output.startswith(expected):
            sys.exit(f"{' '.join(map(str, command))} printed {output[:200]!r}, not {expected!r}")
        peak = usage.ru_maxrss / (1 << (20 if sys.platform == "darwin" else 10))
        costs.append(Cost(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak))
    return Cost(*map(min, zip(*costs, strict=True)))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def command_for(path: Path) -> str:
    return "verify" if path.suffix in (".ml", ".model", ".ari") else "solve"


class Easy(NamedTuple):
    kind: str
    path: Path
    verdict: str
    reader: str | None = None


def easy_problems() -> list[Easy]:
    Path("small.cnf").write_text("p cnf 3 3\n1 2 0\n-1 3 0\n-2 -3 0\n")
    Path("append.smt2").write_text(_CONJECTURE)
    return [
        Easy("Horn clauses", EXAMPLES / "mult.smt2", "sat"),
        Easy("A conjecture", Path("append.smt2"), "unsat"),
        Easy("A formula", EXAMPLES / "mult.hes", "valid"),
        Easy("DIMACS", Path("small.cnf"), "sat"),
        Easy("A transition system", EXAMPLES / "euclid.ari", "terminating"),
        Easy("A model", EXAMPLES / "systems/lift.model", "holds"),
        Easy("OCaml, by the compiler", EXAMPLES / "mult.ml", "safe", "compiler"),
        Easy("OCaml, by the embedded reader", EXAMPLES / "mult.ml", "safe", "embedded"),
        Easy("A temporal spec", EXAMPLES / "temporal/lock.ml", "holds"),
    ]


_CONJECTURE = """
(declare-datatype Ints ((nil) (cons (head Int) (tail Ints))))
(define-fun-rec append ((xs Ints) (ys Ints)) Ints (match xs ((nil ys) ((cons x rest) (cons x (append rest ys))))))
(assert (not (forall ((xs Ints)) (= (append xs nil) xs))))
(check-sat)
"""

_CALLS = """
import sys, time, hflz
runs, verdict, command, path, *reader = sys.argv[1:]
times = []
for _ in range(int(runs) + 1):
    started = time.monotonic()
    assert getattr(hflz, command)(path, **({"reader": reader[0]} if reader else {})).verdict == verdict
    times.append(time.monotonic() - started)
print(min(times[1:]))
"""

_THREADS = """
import sys, hflz
from concurrent.futures import ThreadPoolExecutor
print(*{result.verdict for result in ThreadPoolExecutor(16).map(hflz.verify, sys.argv[1:] * 16)}, end=".")
"""


def through_the_api(easy: Easy, runs: int) -> float:
    """The best of some calls after the first."""
    words = [str(runs), easy.verdict, command_for(easy.path), str(easy.path), *filter(None, [easy.reader])]
    return float(subprocess.run([*PYTHON, _CALLS, *words], stdout=subprocess.PIPE, check=True).stdout)


def through_a_pipe(easy: Easy, runs: int) -> float:
    """The best of some questions after the first, each a whole script and `(reset)`."""
    times = []
    with subprocess.Popen([*HFLZ, "-in"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        assert process.stdin and process.stdout
        for _ in range(runs + 1):
            started = time.monotonic()
            process.stdin.write(easy.path.read_bytes() + b"(reset)\n")
            if (answer := process.stdout.readline().decode().strip()) != easy.verdict:
                sys.exit(f"{easy.path} got {answer!r} through a pipe")
            times.append(time.monotonic() - started)
    return min(times[1:])


def start_up(options: argparse.Namespace) -> None:
    """The commands take turns, so that a slow spell of the machine hits them all."""
    problems = [each for each in easy_problems() if not options.only or each.path.suffix[1:] in options.only]
    commands = [([*PYTHON, "import z3"], "")]
    for each in problems:
        reader = ["--reader", each.reader] if each.reader else []
        commands.append(([*HFLZ, command_for(each.path), str(each.path), *reader], each.verdict))
    rounds = [[measure(words, 1, expected) for words, expected in commands] for _ in range(2 * options.runs + 1)]
    base, *costs = [Cost(*map(min, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]
    heading("Input", "File", "Command, ms", "× `import z3`", "CPU, ms", "API, ms", "Open pipe, ms")
    row('`python -c "import z3"`', "", round(1000 * base.wall), 1, round(1000 * base.cpu), "", "")
    for each, (wall, cpu, _) in zip(problems, costs, strict=True):
        api = round(1000 * through_the_api(each, 2 * options.runs))
        pipe = round(1000 * through_a_pipe(each, 2 * options.runs)) if each.path.suffix == ".smt2" else ""
        times = round(1000 * wall), f"{wall / base.wall:.1f}", round(1000 * cpu)
        row(each.kind, f"`{each.path.name}`", *times, api, pipe)
    with tempfile.TemporaryDirectory() as cache, patch.dict(os.environ, XDG_CACHE_HOME=cache, TMPDIR=cache):
        cold = measure([*PYTHON, _THREADS, EXAMPLES / "mult.ml"], 1, "safe.")
    print(f"\n16 threads that each verify `mult.ml`, with an empty cache, take {cold.wall:.1f} s in all.")


def with_data(size: int) -> list[str]:
    """Each function uses a reference, a list and the library, and calls the one before it. Its one run fails."""
    functions = [
        f"let f{i} l = let s = ref {i} in List.iter (fun x -> s := !s + x) l; incr calls;"
        f" assert (!calls > 0); f{i - 1} (if !s > 0 then List.rev l else List.map abs l)"
        for i in range(1, size)
    ]
    return ["let calls = ref 0", "let f0 l = List.length l", *functions, f"let main () = assert (f{size - 1} [1] = 0)"]


def equations(size: int) -> list[str]:
    steps = [rf"F{i} x k =v x >= 0 /\ F{i + 1} (x + 1) k." for i in range(size)]
    return ["%HES", r"S =v ∀x. x < 0 \/ F0 x (\r. r >= x).", *steps, f"F{size} x k =v k x."]


def calls(size: int) -> list[str]:
    """Its refutation makes that many calls, each of which wraps the continuation."""
    return [
        "%HES",
        rf"S =v F {size} (\r. r != {size}).",
        r"F n k =v (n > 0 \/ k 0) /\ (n <= 0 \/ F (n - 1) (\r. k (r + 1))).",
    ]


def clauses(size: int) -> list[str]:
    rules = ["(=> (>= x 0) (p0 x))", *[f"(=> (p{i} x) (p{i + 1} (+ x 1)))" for i in range(size)]]
    rules.append(f"(=> (p{size} x) (>= x 0))")
    declarations = [f"(declare-fun p{i} (Int) Bool)" for i in range(size + 1)]
    return [
        "(set-logic HORN)",
        *declarations,
        *[f"(assert (forall ((x Int)) {each}))" for each in rules],
        "(check-sat)",
    ]


def implications(size: int) -> list[str]:
    return [f"p cnf {size + 2} {size}", *[f"-{i} {i + 1} -{i + 2} 0" for i in range(1, size + 1)]]


def actions(size: int) -> list[str]:
    steps = [f"action a{i} when x = {i} do x := {(i + 1) % size}" for i in range(size)]
    return [f"var x: 0..{size} = 0", *steps, f"spec below: always x < {size}"]


class Family(NamedTuple):
    lines: Callable[[int], list[str]]
    extension: str
    size: int
    unit: str
    verdict: str
    words: Sequence[str] = ()


FAMILIES = [
    Family(chain, "ml", 100, "functions", "safe"),
    Family(with_data, "ml", 100, "functions with data", "unsafe"),
    Family(equations, "hes", 100, "equations", "valid"),
    Family(calls, "hes", 20_000, "calls in a refutation", "invalid", ["--backend", "unfolding:runs"]),
    Family(clauses, "smt2", 100, "clauses", "sat"),
    Family(implications, "cnf", 1000, "clauses", "sat"),
    Family(actions, "model", 20, "actions", "holds", ["--no-warnings"]),
]

_PARSE = "import sys, hflz; hflz.parse(open(sys.argv[1], encoding='utf-8').read()); print('read')"
_STATES = """
import sys, hflz_systems
state = hflz_systems.load(sys.argv[1]).initial()
for _ in range(100):
    state = state.step(state.enabled[0].name)
print("stepped")
"""


def tasks(family: Family, path: Path) -> dict[str, tuple[list[object], str]]:
    """Each command and the start of its output. `check` reads what `--certificate` wrote."""
    name = command_for(path)
    decide: list[object] = [*HFLZ, name, path, *PATIENT, *family.words]
    found: dict[str, tuple[list[object], str]] = {
        f"`{name}`": (decide, family.verdict),
        "`--explain`": ([*decide, "--explain"], family.verdict),
        "`--certificate`": ([*decide, "--certificate", "proof.json"], family.verdict),
        "`check`": ([*HFLZ, "check", path, "proof.json", *PATIENT], "accepted"),
    }
    if family.lines is not calls:
        found["`info`"] = [*HFLZ, "info", path], "format"
        found["`convert`"] = [*HFLZ, "convert", path, "--to", "hes"], ""
    if family.verdict == "unsafe":
        found["`--replay`"] = [*decide, "--replay", "replay.ml"], family.verdict
    if family.lines is equations:
        found["`hflz.parse`"] = [*PYTHON, _PARSE, path], "read"
    if family.extension == "model":
        found["`example`"] = [*HFLZ, "example", path], "found"
        found["100 steps in Python"] = [*PYTHON, _STATES, path], "stepped"
    return found


def growth(options: argparse.Namespace) -> None:
    heading("Input", "Command", "CPU, s", "at 10 times the size", "Peak memory, MB", "at 10 times the size")
    for family in FAMILIES:
        if not options.only or family.extension in options.only or family.lines.__name__ in options.only:
            costs: dict[str, list[Cost]] = {}
            for size in family.size, 10 * family.size:
                path = Path(f"{size}.{family.extension}")
                path.write_text("\n".join(family.lines(size)) + "\n", encoding="utf-8")
                for name, (command, expected) in tasks(family, path).items():
                    costs.setdefault(name, []).append(measure(command, options.runs, expected))
            label = f".{family.extension}, {family.size:,} {family.unit}"
            for name, pair in costs.items():
                row(label, name, *[f"{each.cpu:.2f}" for each in pair], *[round(each.megabytes) for each in pair])
                label = ""


def main() -> None:
    tables = {"start-up": start_up, "growth": growth}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(tables)} (default: start-up)")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="how often to repeat (default: 3)")
    parser.add_argument("--only", nargs="+", metavar="LANGUAGE", help="extensions, such as ml or smt2")
    options = parser.parse_args()
    if options.runs < 1 or not tables.keys() >= set(options.tables):
        parser.error(f"the tables are {', '.join(tables)}, and there must be at least one run")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in options.tables or ["start-up"]:
            tables[name](options)


if __name__ == "__main__":
    main()
