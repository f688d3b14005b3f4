"""Three judges of a program without inputs: the real `ocaml`, the interpreter, and the truth of its formulas.

Programs show values through the functions of `OBSERVERS`. A run's transcript lists them, and then the outcome.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import count
from random import Random
from typing import Any, NamedTuple

import pytest

from hflz.frontend.options import FLAG
from hflz.logic import formulas as f
from hflz.logic.machine import Closure, head_form
from hflz.logic.system import System
from hflz_chc import terms
from hflz_chc.evidence import Undecided
from hflz_chc.smt.solver import Solver
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.ir import core, traversal
from hflz_ocaml.ir.platforms import PLATFORMS, Platform
from hflz_ocaml.ir.predefined import FAILURE, INVALID_ARGUMENT
from hflz_ocaml.program import Program
from hflz_ocaml.readers.choice import begin
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import Run, Runner
from ocaml.compilers import OCAML, OCaml
from ocaml.support import load

needs_ocaml = pytest.mark.needs("ocaml")

OBSERVERS = {"see": "(v : int) = {} v; v", "say": "(v : int) = {} v", "tell": "v = {} (if v then 1 else 0)"}
_OBSERVER = re.compile(rf"\b({'|'.join(OBSERVERS)})\b")

REJECTED = "rejected"
_FUEL = 3_000_000

# Draws are the one effect that the interpreter shows, so their bounds carry the observations.
_DRAWING = "let note site v = ignore (Random.int site); ignore (Random.int (if v >= 0 then 2 * v + 1 else -2 * v))\n"

_HARNESS = """
module Random = struct let int n = Printf.printf "%d " n; 0 end
let run number body =
  Printf.printf "\\n@%d " number;
  print_endline (match body () with
    | () -> "ok"
    | exception Failure text -> Printf.sprintf "Failure %S" text
    | exception Invalid_argument text -> Printf.sprintf "Invalid_argument %S" text
    | exception e -> Obj.Extension_constructor.(name (of_val e)) |> String.split_on_char '.' |> List.rev |> List.hd)
;;
"""
_RUN = re.compile(r"^@(\d+) ((?:\d+ )*)(.*)", re.MULTILINE)


class Transcript(NamedTuple):
    """`seen` holds the number of an observer in the text, from 1, and a value."""

    seen: list[tuple[int, int]]
    outcome: str


def _transcript(bounds: Sequence[int], outcome: str) -> Transcript:
    values = [code // 2 if code % 2 else -code // 2 for code in bounds[1::2]]
    return Transcript(list(zip(bounds[::2], values, strict=True)), outcome)


def _observers(note: str, suffix: str = "", params: str = "") -> str:
    return "".join(f"let {name}{suffix} {params} {body.format(note)}\n" for name, body in OBSERVERS.items())


def _traced(text: str) -> str:
    sites = count(1)
    numbered = _OBSERVER.sub(lambda found: f"({found[0]} {next(sites)})", text)
    return _DRAWING + _observers("note site", params="site") + numbered + "\nlet main () = ()"


def run_in_ocaml(texts: Sequence[str], ocaml: OCaml = OCAML) -> list[Transcript]:
    runs = [
        f"let () = run {i} (fun () -> let open struct\n{_traced(text)}\nend in ());;\n" for i, text in enumerate(texts)
    ]
    output = ocaml.toplevel(_HARNESS + "".join(runs))
    if ocaml.native:
        # The compiler stops at its first error, so it gets only what the toplevel has accepted.
        ending = ocaml.run(_HARNESS + "".join(runs[int(number)] for number, _, _ in _RUN.findall(output)))
        assert ending.status == 0, ending.errors
        output = ending.output
    found = [Transcript([], REJECTED)] * len(texts)
    for number, bounds, outcome in _RUN.findall(output):
        found[int(number)] = _transcript([int(bound) for bound in bounds.split()], outcome)
    return found


def checked(text: str, platforms: Sequence[Platform] = PLATFORMS, reader: str = "embedded") -> Program:
    with unlimited():
        source = Source.decode("p.ml", Source("", text).encode())
        return Program(source, platforms=platforms, reader=begin(source, reader))


def _run(text: str, platform: Platform | None = None, reader: str = "embedded") -> tuple[list[int], str | None]:
    """The bounds of the draws, and the outcome unless the run takes too long."""
    bounds: list[int] = []
    with unlimited():
        runner = Runner(checked(text, [platform or PLATFORMS[0]], reader), real=platform is not None)
        run = Run(runner.interpreter, lambda _, bound: bounds.append(bound) or 0, _FUEL)
    if run.failed is None:
        return bounds, "ok" if run.finished else None
    exception = run.failed.exception
    return bounds, Printer().show(exception) if exception[0] in (FAILURE, INVALID_ARGUMENT) else exception[0].name


def interpret(text: str, like: OCaml | Platform | None = None, reader: str = "embedded") -> Transcript | None:
    """With `like`, the run is on the real machine and on that platform."""
    bounds, outcome = _run(_traced(text), like and Platform(like.version, like.native), reader)
    return None if outcome is None else _transcript(bounds, outcome)


def truth(system: System, steps: int = 4000) -> bool | None:
    """By symbolic execution, or None if that takes more steps. A finite unfolding decides μ and ν alike."""
    equations = {each.name: each for each in system.equations}
    random, numbers, solver = Random(0), count(), Solver({"rlimit": 300_000, "arith.solver": 2, "arith.nl": False})
    answer: bool | None = True
    # A path has the disjuncts that are yet to be falsified, as a linked list, and what that has taken so far.
    paths: list[tuple[Any, tuple[terms.Term, ...]]] = [((Closure(system.goal, {}), None), ())]
    while paths:
        pending, constraints = paths.pop()
        while pending is not None:
            if (steps := steps - 1) < 0:
                return None
            (closure, unfolded), pending = head_form(pending[0], equations), pending[1]
            match None if unfolded else closure.formula:
                case None:
                    pending = closure, pending
                case f.Atom(term):
                    if (false := terms.not_(closure.term(term))) is terms.FALSE:
                        break
                    if false is not terms.TRUE:
                        constraints, steps = (*constraints, false), steps - 10
                        try:
                            if not solver.satisfiable(constraints):
                                break
                        except Undecided:
                            answer, steps = None, steps - 1000
                            break
                case f.Junction(False, operands):
                    for operand in sorted(operands, key=lambda operand: isinstance(operand, f.Atom)):
                        pending = closure.at(operand), pending
                case f.Junction(True, operands):
                    shuffled = random.sample(operands, len(operands))
                    paths += [((closure.at(operand), pending), constraints) for operand in shuffled]
                    break
                case f.Quantifier(True, variable) as quantifier:
                    pending = closure.opened(quantifier, terms.var(f"x{next(numbers)}", variable.sort)), pending
                case other:
                    raise AssertionError(other)
        else:
            return False
    return answer


def _watching(text: str, site: int, note: str) -> str:
    """Only the observer at `site` does anything."""
    sites = count(1)
    marked = _OBSERVER.sub(lambda found: found[0] + "'" * (next(sites) == site), text)
    return f"{_observers('ignore')}{note}\n{_observers('note', suffix=chr(39))}{marked}"


def variants(text: str, transcript: Transcript, random: Random, limit: int, trap: str) -> Iterator[str]:
    """Programs that evaluate `trap` if an observation has some value, which it mostly has, or if all come in order."""
    distinct = sorted(set(transcript.seen))
    for site, value in random.sample(distinct, min(limit, len(distinct))):
        yield _watching(text, site, f"let note v = if v = ({value + (random.random() < 0.2)}) then {trap}")
    if seen := transcript.seen[:40]:
        digest = sum(i * value for i, (_, value) in enumerate(seen, 1))
        note = "incr seen_; digest_ := !digest_ + !seen_ * v"
        note = f"let note v = {note}; if !seen_ = {len(seen)} && !digest_ = ({digest}) then {trap}"
        yield f"let seen_ = ref 0 and digest_ = ref 0\n{note}\n{_observers('note')}{text}"


def _truths(text: str, **options: str) -> list[tuple[bool, bool, bool | None]]:
    """For each view: whether it proves, whether it claims to be exact, and its truth."""
    goal = load(text, **options)
    with unlimited():
        closed = not any(isinstance(part, core.Argument) for part in traversal.walk(goal.program.whole))
        return [
            (view.proves, view.refutes or (view.exact and closed), truth(view.system)) for view in goal.every_view()
        ]


def has_no_valid_formula(text: str) -> bool:
    """Whether a failing path is found in each view that could prove the program safe."""
    return {valid for proves, _, valid in _truths(text) if proves} == {False}


def judge_safety(text: str, call: str = "()", reader: str = "embedded") -> list[tuple[bool, bool | None]]:
    """Checks the views of `text` followed by `call`. Returns, for each, the safety of the run and the view's truth.

    If `text` has a `main`, then `call` calls it, and a failure must also show in the views for all arguments.
    """
    closed = f"{text}\nlet main () = {call}"
    if (outcome := _run(closed, reader=reader)[1]) is None:
        return []
    safe, found = outcome == "ok", []
    for proves, refutes, valid in _truths(closed, reader=reader):
        assert not (proves and valid and not safe), f"a valid formula for a run that ends in {outcome}:\n{closed}"
        assert not (refutes and valid is False and safe), f"an exact, invalid formula for a safe program:\n{closed}"
        found.append((safe, valid))
    for proves, _, valid in _truths(text, reader=reader) if call != "()" and not safe else ():
        assert not (proves and valid), f"a valid formula, although {call} ends in {outcome}:\n{text}"
    return found


def judge_termination(text: str, call: str = "()", reader: str = "embedded") -> list[tuple[bool, bool | None]]:
    """Likewise, for a program whose only endless loop is `spin_ ()`."""
    closed = f"{text}\nlet main () = {call}"
    bounds, outcome = _run(f"let spin_ () = ignore (Random.int 1); exit 0\n{closed}", reader=reader)
    if outcome is None:
        return []
    closed, ends, found = f"let rec spin_ () = spin_ ()\n{closed}", not bounds, []
    for proves, refutes, valid in _truths(closed, termination=FLAG, reader=reader):
        assert not (proves and valid and not ends), f"a valid formula for an endless run:\n{closed}"
        assert not (refutes and valid is False and ends), f"an exact, invalid formula for a run that ends:\n{closed}"
        found.append((ends, valid))
    return found
