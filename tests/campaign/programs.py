"""OCaml programs, judged by running them on every input."""

import re
from collections.abc import Iterator, Mapping
from random import Random

from campaign import everyday
from campaign.families import Family, Problem
from campaign.formulas import printed
from campaign.loops import computation
from hflz.frontend import View
from hflz.frontend.options import FLAG
from hflz_chc.support.source import InputError
from hflz_ocaml.running.runs import Run, Runner, is_boolean
from ocaml import exotic, operands
from ocaml.generator import PRELUDE, program, program_with_effects
from ocaml.oracles import interpret, variants
from ocaml.support import load
from temporal import finite_programs as finite

WINDOW = range(-1, 4)
_INSIDE = f"{WINDOW[0]} <= n && n <= {WINDOW[-1]}"
_MOST_RUNS, _FUEL = 300, 5000
_TERMINATION, _OVERFLOW = {"termination": FLAG}, {"overflow": FLAG}
_COMPILER = {"reader": "compiler"}
SPIN = "let rec spin_ () = spin_ ()\n"


def by_running(text: str, options: Mapping[str, str], confined: bool) -> bool | None:
    """Tries every draw, and every integer in the window. `confined` says that no other integer input matters."""
    runner = Runner(load(text, **options).program, "termination" in options).judge
    pending: list[list[int]] = [[]]
    for _ in range(_MOST_RUNS):
        if not pending:
            return confined or None
        taken, given = [], pending.pop()

        def choose(choice, bound, taken=taken, given=given):
            values = [False, True] if is_boolean(choice) else range(bound) if bound else WINDOW
            if len(taken) == len(given):
                pending.extend([*taken, each] for each in values[1:])
                given.append(values[0])
            taken.append(given[len(taken)])
            return taken[-1]

        run = Run(runner.detector, choose, _FUEL)
        if runner.refutes(run):
            return False
        confined = confined and run.finished
    return None


def _exact_view(text: str, options: Mapping[str, str]) -> View | None:
    """A formula allows orders of evaluation that no run takes."""
    goal = load(text, **options)
    view = goal.views()[0]
    return view if view.exact and "overflow" not in options and "order" not in goal.program.operations else None


def _family(rng: Random, mutation: str, text: str, options: Mapping[str, str], confined: bool) -> Family:
    problems = [Problem(mutation, "p.ml", text, options)]
    match rng.randrange(6):
        case 0:
            twin = re.sub(r"\bv(\d+)\b", lambda found: f"k_{99 - int(found[1]) % 100}{found[1]}'", text)
            problems.append(Problem(f"{mutation}, renamed", "p.ml", twin, options))
        case 1:
            twin = f"{text}\nlet main = (fun pass -> pass main) (fun same -> same)"
            problems.append(Problem(f"{mutation}, passed on", "p.ml", twin, options))
        case 2 | 3:
            problems.append(Problem(f"{mutation}, commented", "p.ml", everyday.commented(rng, text), options))
        case 4 if view := _exact_view(text, options):
            problems.append(printed(rng, view.system, f"{mutation}, "))
    return Family(by_running(text, options, confined), problems)


def _claims(rng: Random, definitions: str, guard: str, params: str, call: str, termination: bool) -> Iterator[Family]:
    """A claim about the result, which holds in the window if one can be found, and then one that does not."""
    options = _TERMINATION if termination else {}

    def text(claim: str) -> str:
        test = f"if not ({claim}) then spin_ ()" if termination else f"assert ({claim})"
        return f"{SPIN * termination}{definitions}let main {params} = if {guard} then let r = {call} in {test}\n"

    slope, sign = rng.choice(["", "", "n + ", "2 * n + ", "- n + "]), rng.choice([1, -1])
    claims = [f"r {'<=' if sign > 0 else '>='} {slope}({sign * offset})" for offset in (-4, -1, 0, 1, 2, 3, 4, 8, 16)]
    low, high = 1, len(claims) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if by_running(text(claims[middle]), options, True) is False else (low, middle)
    yield _family(rng, "original", text(claims[low]), options, guard == _INSIDE)
    mutation, claim = rng.choice([("negated", f"not ({claims[low]})"), ("tightened", claims[low - 1])])
    yield _family(rng, mutation, text(claim), options, guard == _INSIDE)


def _guard(rng: Random) -> str:
    return rng.choice([_INSIDE, _INSIDE, "n >= 0", "true"])


def _iteration(rng: Random, data: bool, termination: bool = False) -> Iterator[Family]:
    definitions = computation(rng, data, str(rng.randint(0, 2)))
    return _claims(rng, definitions, _guard(rng), "n", "compute n", termination)


def recursions(rng: Random) -> Iterator[Family]:
    return _iteration(rng, data=False)


def data(rng: Random) -> Iterator[Family]:
    return _iteration(rng, data=True)


def confined(rng: Random) -> Iterator[Family]:
    """Those of `recursions` and `data` for which the oracle knows every run."""
    return _claims(rng, computation(rng, rng.random() < 0.5, "0"), _INSIDE, "n", "compute n", False)


def contracts(rng: Random) -> Iterator[Family]:
    """The guard and the assertion become a contract. The oracle has seen only the assertion."""
    for holds, (asserted, *_), _ in confined(rng):
        text = re.sub(
            r"let main n = if (.*) then let r = compute n in assert (.*)",
            r"let it n = compute n\n(*@ r = it n requires \1 ensures \2 *)\nlet main () = ()",
            asserted.text,
        )
        yield Family(holds, [Problem(asserted.mutation, "contract.ml", text)])


def temporal(rng: Random) -> Iterator[Family]:
    """LTL and the μ-calculus, judged on the listed states. A program that counts its steps never repeats a state."""
    moves = finite.steps(graph := finite.random_graph(rng))
    ltl, modal = finite.random_ltl(rng, 3), finite.random_modal(rng, 3)
    for spec, holds in (ltl, finite.all_runs_satisfy(ltl, moves)), (modal, 0 in finite.satisfying(modal, moves, {})):
        text = finite.program(graph, rng, counts=rng.random() < 0.3)
        yield Family(holds, [Problem("original", "events.ml", text, {"spec": finite.text(spec), "ideal": FLAG})])


def compiled(rng: Random) -> Iterator[Family]:
    """The compiler reads what the oracle has read with the embedded reader."""
    for holds, problems, _ in rng.choice([recursions, data, opens, inputs, orders, expressions, termination])(rng):
        own = [each for each in problems if each.file == "p.ml"]
        yield Family(holds, [each._replace(options={**each.options, **_COMPILER}) for each in own])


def any_typing(rng: Random) -> Iterator[Family]:
    """What only the compiler reads, in a program that fails if it sees a certain value."""
    text = exotic.program(rng.getrandbits(32))
    if transcript := interpret(text, reader="compiler"):
        closed = f"{next(variants(text, transcript, rng, 1, 'assert false'))}\nlet main () = ()"
        problem = Problem("original", "p.ml", closed, _COMPILER, favoured=["testing", "paths"])
        yield Family(by_running(closed, _COMPILER, True), [problem])


def termination(rng: Random) -> Iterator[Family]:
    if rng.random() < 0.3:
        yield from _iteration(rng, rng.random() < 0.3, termination=True)
        return
    stop, next = rng.choice(["i <= 0", "i <= 0", "i = 0"]), rng.choice(["i - 1", "i - 2", "i / 2", "i - Random.int 2"])
    definitions, guard = computation(rng, rng.random() < 0.3, "0", stop, next), _guard(rng)
    text = f"{definitions}let main n = if {guard} then ignore (compute n)\n"
    yield _family(rng, "original", text, _TERMINATION, guard == _INSIDE)
    yield _family(rng, "negated", text.replace(stop, f"not ({stop})"), _TERMINATION, guard == _INSIDE)


def overflow(rng: Random) -> Iterator[Family]:
    start = rng.choice(["max_int - MARGIN", "max_int - MARGIN", "min_int + MARGIN"])
    definitions, guard = computation(rng, rng.random() < 0.3, start), _guard(rng)
    text = f"{definitions}let main n = if {guard} then ignore (compute n)\n"
    for mutation, margin in ("original", rng.randint(3, 6)), ("tightened", rng.randint(0, 2)):
        yield _family(rng, mutation, text.replace("MARGIN", str(margin)), _OVERFLOW, guard == _INSIDE)


def expressions(rng: Random) -> Iterator[Family]:
    """Draws are narrowed or fixed, so that the runs are few."""
    text = program(rng.getrandbits(32)).rpartition("  ignore (Random.int (abs r")[0] + "r\n"
    text = re.sub(r"read_int \(\)|Random\.int \d+", lambda _: rng.choice(["1", "2", "(-3)", "5", "Random.int 2"]), text)
    helpers = PRELUDE.splitlines()
    text = text.replace(PRELUDE, "\n".join(rng.sample(helpers, len(helpers))) + "\n").replace("let main", "let compute")
    return _claims(rng, text, _INSIDE, "n b", "compute n b", rng.random() < 0.25)


def opens(rng: Random) -> Iterator[Family]:
    return _claims(rng, everyday.opening(rng), _INSIDE, "n", "compute n", rng.random() < 0.15)


def inputs(rng: Random) -> Iterator[Family]:
    definitions = everyday.reading(rng, WINDOW[0], WINDOW[-1])
    return _claims(rng, definitions, _INSIDE, "n", "compute n", rng.random() < 0.25)


def products(rng: Random) -> Iterator[Family]:
    text = f"{everyday.product(rng)}let main n = if {_INSIDE} then assert (compute n > 0)\n"
    yield Family(by_running(text, {}, True), [Problem("original", "p.ml", text, wraps=True)])


def orders(rng: Random) -> Iterator[Family]:
    """The claims are that the result is the one of bytecode, and that it is not."""
    definitions = operands.program(operands.clash(rng))
    if (transcript := interpret(f"{definitions}let () = say (compute 1)")) and transcript.seen:
        for mutation, relation in ("original", "="), ("negated", "<>"):
            text = f"{definitions}let main () = assert (compute 1 {relation} {transcript.seen[0][1]})\n"
            yield _family(rng, mutation, text, {}, True)


def effects(rng: Random) -> Iterator[Family]:
    """A program without inputs, which fails or spins if it sees certain values."""
    text, call = program_with_effects(rng.getrandbits(32))
    trap, options = rng.choice([("assert false", {}), ("assert false", {}), ("spin_ ()", _TERMINATION)])
    if transcript := interpret(f"{text}\nlet () = {call}"):
        for variant in list(variants(text, transcript, rng, 1, trap))[:1]:
            closed = f"{SPIN}{variant}\nlet main () = {call}"
            if not _is_supported(closed):
                return
            for mutation, each in ("original", closed), ("negated", closed.replace("v = if v = (", "v = if v <> (")):
                yield Family(by_running(each, options, True), [Problem(mutation, "p.ml", each, options)])


def _is_supported(text: str) -> bool:
    """The generator now and then leaves the fragment that hflz takes."""
    try:
        load(text)
    except InputError as error:
        if "is not supported" not in error.message:
            raise
        return False
    return True
