"""Random programs with finitely many states, random specs, and a check on their listed states that shares no code."""

from itertools import product
from random import Random

from hflz_chc.support.graphs import cycles, reachable

EVENTS, FINALS = ("A", "B"), ("exits", "crashes", "diverges")

_PRELUDE = """exception Leave
let apply k = k ()
let later e k = let go () = e (); k () in apply go
let rec times n e = if n > 0 then (e (); times (n - 1) e)
let a () = event "A"
let b () = event "B"
let either x y = if Random.bool () then x () else y ()
"""
_EMITTING = (
    'event "{E}"; {0} ()',
    "later {e} {0}",
    "{e} (); apply {0}",
    "(try {e} (); raise Leave with Leave -> ()); {0} ()",
    "times 1 {e}; {0} ()",
    "for _ = 1 to 1 do {e} (); {0} () done",
)
_CHOOSING = (
    "if Random.bool () then {0} () else {1} ()",
    "either {0} {1}",
    "if read_int () > 0 then {0} () else {1} ()",
)


def random_graph(random: Random) -> list[tuple]:
    """A node is an event or `either` with its successors, `exits` or `crashes`."""
    count = random.randint(3, 6)
    kinds = ["either", *random.choices([*EVENTS, "either", "exits", "crashes"], [4, 4, 3, 1, 0.5], k=count - 1)]
    arities = {"either": 2, "A": 1, "B": 1}
    return [(kind, *[random.randrange(count) for _ in range(arities.get(kind, 0))]) for kind in kinds]


def program(graph: list[tuple], random: Random, counts: bool = False) -> str:
    """If it `counts` its steps, no state of a run comes again."""
    bodies = []
    for kind, *targets in graph:
        forms = {"either": _CHOOSING, "exits": ("()", "exit 0"), "crashes": ('failwith "no"', "assert false")}
        bodies.append(
            random.choice(forms.get(kind, _EMITTING)).format(*map("f{}".format, targets), E=kind, e=kind.lower())
        )
    functions = "\nand ".join(f"f{i} () : unit = {'incr count; ' * counts}{body}" for i, body in enumerate(bodies))
    return f"{_PRELUDE}let count = ref 0\nlet rec {functions}\nlet main () = f0 ()\n"


def random_ltl(random: Random, depth: int) -> tuple:
    if depth == 0:
        atom = ("atom", random.choice([*EVENTS, *EVENTS, *FINALS]))
        return atom if random.random() < 0.7 else ("not", atom)
    op = random.choice(["always", "eventually", "next", "until", "and", "or", "not", "fair"])
    if op == "fair":
        recurs = [("always", ("eventually", random_ltl(random, 0))) for _ in range(2)]
        return "or", ("and", recurs[0], ("not", recurs[1])), random_ltl(random, depth - 1)
    return op, *[random_ltl(random, random.randrange(depth)) for _ in range(1 + (op in ("until", "and", "or")))]


def random_modal(random: Random, depth: int, names: tuple[str, ...] = ()) -> tuple:
    if depth == 0:
        return ("name", random.choice([*names, *names, "true", "false"]))
    op = random.choice(["box", "diamond", "and", "or", *["mu", "nu"] * (len(names) < 2)] if names else ["mu", "nu"])
    if op in ("mu", "nu"):
        return op, (name := f"X{len(names)}"), random_modal(random, depth, (*names, name))
    if op in ("and", "or"):
        return op, *[random_modal(random, depth - 1, names) for _ in range(2)]
    return op, random.sample([*EVENTS, *FINALS], random.randint(1, 4)), random_modal(random, depth - 1, names)


def text(formula: tuple) -> str:
    op, *args = formula
    if op in ("atom", "name"):
        return args[0]
    if op in ("mu", "nu"):
        return f"({op} {args[0]}. {text(args[1])})"
    if op in ("box", "diamond"):
        return ("([{}] {})" if op == "box" else "(<{}> {})").format(", ".join(args[0]), text(args[1]))
    return f"({op} {text(args[0])})" if len(args) == 1 else f"({text(args[0])} {op} {text(args[1])})"


def steps(graph: list[tuple]) -> dict:
    """For each state, the next events with the states after them."""
    silent = {i: targets * (kind == "either") for i, (kind, *targets) in enumerate(graph)}
    looping = {i for group in cycles(silent) for i in group}
    found = {final: {(final, final)} for final in FINALS}
    for start in silent:
        near = reachable(silent, [start])
        found[start] = {(graph[i][0], graph[i][-1]) for i in near if graph[i][0] != "either"}
        found[start] |= {("diverges", "diverges") for _ in near & looping}
    return found


def satisfying(formula: tuple, moves: dict, names: dict) -> set:
    """The states in which a formula of the μ-calculus holds."""
    op, *args = formula
    if op == "name":
        return {"true": set(moves), "false": set(), **names}[args[0]]
    if op in ("and", "or"):
        left, right = (satisfying(each, moves, names) for each in args)
        return left & right if op == "and" else left | right
    if op in ("box", "diamond"):
        after, test = satisfying(args[1], moves, names), all if op == "box" else any
        return {state for state in moves if test(to in after for event, to in moves[state] if event in args[0])}
    states = set(moves) if op == "nu" else set()
    while states != (states := satisfying(args[1], moves, {**names, args[0]: states})):
        pass
    return states


def _parts(formula: tuple) -> list[tuple]:
    return [formula, *[part for each in formula[1:] if isinstance(each, tuple) for part in _parts(each)]]


def all_runs_satisfy(formula: tuple, moves: dict) -> bool:
    """A node is a step with a guess at what each temporal part says of the rest of the run."""
    temporal = list({each for each in _parts(formula) if each[0] in ("always", "eventually", "next", "until")})

    def holds(part: tuple, event: str, guess: tuple) -> bool:
        op, *args = part
        if op == "atom":
            return args[0] == event
        now = [holds(each, event, guess) for each in args]
        if op in ("not", "and", "or"):
            return not now[0] if op == "not" else all(now) if op == "and" else any(now)
        later = guess[temporal.index(part)]
        if op in ("next", "always"):
            return later and (op == "next" or now[0])
        return now[-1] or (later and (op == "eventually" or now[0]))

    guesses = list(product([False, True], repeat=len(temporal)))
    nodes = [(step, guess) for step in set().union(*moves.values()) for guess in guesses]
    entering: dict = {}
    for step, guess in nodes:
        shown = tuple(holds(each[1] if each[0] == "next" else each, step[0], guess) for each in temporal)
        entering.setdefault((step, shown), []).append((step, guess))
    edges = {node: [to for step in moves[node[0][1]] for to in entering.get((step, node[1]), ())] for node in nodes}

    def is_settled(part: tuple, event: str, guess: tuple) -> bool:
        own, aim = holds(part, event, guess), holds(part[-1], event, guess)
        return part[0] == "next" or ((own or not aim) if part[0] == "always" else (aim or not own))

    wrong = reachable(
        edges, [node for node in nodes if node[0] in moves[0] and not holds(formula, node[0][0], node[1])]
    )
    return not any(
        group[0] in wrong and all(any(is_settled(each, step[0], guess) for step, guess in group) for each in temporal)
        for group in cycles(edges)
    )


def shown_run(report: list[str]) -> tuple[list[str], list[str]]:
    """The events of a report that happen once, and those that repeat. Without those, any may follow."""
    parts, part = ([], []), None
    for line in report:
        if not line.startswith("  "):
            part = parts[0] if line == "events:" else parts[1] if line.startswith("events ") else None
            parts[1].extend(["diverges"] * line.startswith("the run goes on for ever"))
        elif part is not None:
            final = "exits" if line.endswith("exits") else "crashes" if "uncaught exception" in line else None
            (parts[1] if final else part).append(final or line.split('"')[1])
    return parts


def is_counterexample(formula: tuple, moves: dict, stem: list[str], loop: list[str]) -> bool:
    """Whether some run has these events, and the formula is false of each that has."""
    word = [*stem, *loop]
    line = {i: {(event, i + 1 if i + 1 < len(word) or not loop else len(stem))} for i, event in enumerate(word)}
    if not loop:
        line[len(word)] = {*[(event, len(word)) for event in EVENTS], *[(final, final) for final in FINALS]}
        line |= {final: {(final, final)} for final in FINALS}
    together = {
        (i, state): [(j, to) for event, j in line[i] for own, to in moves[state] if own == event]
        for i in line
        for state in moves
    }
    is_run = not set(reachable(together, [(0, 0)])).isdisjoint(pair for group in cycles(together) for pair in group)
    return is_run and all_runs_satisfy(("not", formula), line)
