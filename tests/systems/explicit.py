"""Random finite models, and a model checker for them that shares nothing with hflz.

A state is `(x, b)`. A formula is a nested tuple. LTL goes through a tableau of all truth assignments, CTL through
strongly connected components, and the μ-calculus through plain iteration.
"""

from itertools import product
from typing import NamedTuple

import networkx

STATES = list(product(range(3), [False, True]))
TESTS = {
    "true": lambda x, b: True,
    "b": lambda x, b: b,
    "not b": lambda x, b: not b,
    "x = 0": lambda x, b: x == 0,
    "x < 2": lambda x, b: x < 2,
    "x != 1": lambda x, b: x != 1,
    "x = 2 or b": lambda x, b: x == 2 or b,
    "x > 0 and not b": lambda x, b: x > 0 and not b,
}
EFFECTS = {
    "x := (x + 1) mod 3": lambda x, b: [((x + 1) % 3, b)],
    "x := 0, b := x = 1": lambda x, b: [(0, x == 1)],
    "b := not b": lambda x, b: [(x, not b)],
    "b := any": lambda x, b: [(x, False), (x, True)],
    "x := max(x - 1, 0)": lambda x, b: [(max(x - 1, 0), b)],
    "x := if b then 2 else x, b := false": lambda x, b: [(2 if b else x, False)],
    "x := x": lambda x, b: [(x, b)],
}
ACTIONS = ["p", "q", "r"]


class Sample(NamedTuple):
    initial: str
    actions: dict
    weak: list
    strong: list
    recurring: list
    invariant: str
    assumed: tuple | None
    spec: tuple
    logic: str

    def text(self, type="0..2"):
        lines = [f"var x: {type}", "var b: bool", f"init 0 <= x <= 2 and ({self.initial})"]
        lines += [f"action {name} when {guard} do {effect}" for name, (guard, effect) in self.actions.items()]
        lines += [f"fair {name}" for name in self.weak] + [f"strongly fair {name}" for name in self.strong]
        lines += [f"assume always eventually ({each})" for each in self.recurring]
        lines += [f"assume always ({self.invariant})"] + [f"assume {show(each)}" for each in [self.assumed] if each]
        return "\n".join([*lines, f"spec it: {show(self.spec)}", ""])


def sample(random, logic):
    def test():
        return random.choice(list(TESTS))

    def some(items, chance):
        return [each for each in items if random.random() < chance]

    return Sample(
        test(),
        {name: (test(), random.choice(list(EFFECTS))) for name in ACTIONS},
        some(ACTIONS, 0.25),
        some(ACTIONS, 0.15),
        some([test()], 0.2),
        test() if random.random() < 0.15 else "true",
        ("next", formula(random, "ltl", 1)) if logic == "ltl" and random.random() < 0.15 else None,
        formula(random, logic, random.choice([2, 3, 3]) + (logic == "mu")),
        logic,
    )


def formula(random, logic, depth, names=()):
    if depth == 0:
        if names and random.random() < 0.7:
            return ("name", random.choice(names))
        kind = random.choice(["test"] * 6 + ["enabled", "deadlock"] + ["fired", "grows"] * (logic == "ltl"))
        return (kind, random.choice(ACTIONS if kind in ("enabled", "fired") else list(TESTS)[1:]))
    own = {
        "ltl": ["always", "eventually", "always", "eventually", "next", "until", "unless", "iff"],
        "ctl": ["AG", "AF", "AX", "EG", "EF", "EX", "AU", "EU", "AW", "EW", "AG", "EF"],
        "mu": ["box", "diamond"] * 2 + ["mu", "nu"] * (3 if depth > 2 else 0),
    }
    op = random.choice(["and", "or", *["not"] * (not names), *own[logic]])
    if op in ("mu", "nu"):
        return (op, f"X{depth}", formula(random, logic, depth - 1, (*names, f"X{depth}")))
    first = formula(random, logic, depth - 1, names)
    if op in ("box", "diamond"):
        return (op, random.choice(["", "", "p", "not q", "q, r"]), first)
    binary = op in ("and", "or", "iff", "until", "unless", "AU", "EU", "AW", "EW")
    return (op, first, formula(random, logic, random.randrange(depth), names)) if binary else (op, first)


def show(formula):
    match formula:
        case ("test" | "name", text):
            return f"({text})"
        case ("deadlock", _):
            return "(deadlock)"
        case ("grows", _):
            return "(x' > x)"
        case ("enabled" | "fired" as op, action):
            return f"({op} {action})"
        case ("mu" | "nu" as op, name, body):
            return f"({op} {name}. {show(body)})"
        case ("box" | "diamond" as op, actions, body):
            return f"([{actions}] {show(body)})" if op == "box" else f"(<{actions}> {show(body)})"
        case ("AU" | "EU" | "AW" | "EW" as op, left, right):
            return f"{op[0]}[{show(left)} {'until' if op[1] == 'U' else 'unless'} {show(right)}]"
        case (op, body):
            return f"({op} {show(body)})"
        case (op, left, right):
            return f"({show(left)} {op} {show(right)})"


class Checker:
    def __init__(self, sample):
        self.sample, allowed = sample, TESTS[sample.invariant]
        self.states = [state for state in STATES if allowed(*state)]
        self.initial = [state for state in self.states if TESTS[sample.initial](*state)]
        self.steps = [
            (state, name, target)
            for state in self.states
            for name, (guard, effect) in sample.actions.items()
            for target in EFFECTS[effect](*state)
            if TESTS[guard](*state) and allowed(*target)
        ]
        self.steps += [(state, None, state) for state in self.states if not self.enabled(state)]

    def enabled(self, state):
        return {name for source, name, _ in self.steps if source == state and name}

    def atom(self, formula, state, action=None, target=None):
        kind, text = formula
        if kind in ("test", "grows"):
            return TESTS[text](*state) if kind == "test" else target[0] > state[0]
        return (
            action == text
            if kind == "fired"
            else text in self.enabled(state)
            if kind == "enabled"
            else not self.enabled(state)
        )

    def holds(self):
        if self.sample.logic == "ltl":
            return self.ltl(self.sample.spec)
        return set(self.initial) & self.globally(set(self.states)) <= self.where(self.sample.spec, {})

    def fair_nodes(self, edges, further=()):
        """The nodes with a fair path. An edge is `(node, node, step)`, and `further` are tests on nodes."""
        good, pending = set(), [edges]
        for part in pending:
            for nodes in networkx.strongly_connected_components(networkx.DiGraph([each[:2] for each in part])):
                inner = [each for each in part if each[0] in nodes and each[1] in nodes]
                steps = [step for *_, step in inner]
                fired = {name for _, name, _ in steps}
                starved = set(self.sample.strong) - fired
                if any(self.enabled(state) & starved for state, *_ in steps):
                    pending.append([each for each in inner if not self.enabled(each[2][0]) & starved])
                elif (
                    inner
                    and all(
                        name in fired or any(name not in self.enabled(s) for s, *_ in steps)
                        for name in self.sample.weak
                    )
                    and all(any(TESTS[test](*state) for state, *_ in steps) for test in self.sample.recurring)
                    and all(any(map(test, nodes)) for test in further)
                ):
                    good |= nodes
        while more := {source for source, target, _ in edges if target in good} - good:
            good |= more
        return good

    def ltl(self, spec):
        """A node is a step together with the set of temporal subformulas that it promises for the next position."""
        wanted = ("and", ("not", spec), self.sample.assumed or ("test", "true"))
        promised = list(dict.fromkeys(part for part in _parts(wanted) if part[0] in _TEMPORAL))

        def true(formula, node):
            step, later = node
            op, args = formula[0], [true(each, node) for each in formula[1:] if isinstance(each, tuple)]
            if not args:
                return self.atom(formula, *step)
            if op in ("not", "and", "or", "iff"):
                return {"not": not args[0], "and": all(args), "or": any(args), "iff": args[0] == args[-1]}[op]
            then = formula in later
            return {"next": then, "always": args[0] and then, "eventually": args[0] or then}.get(
                op, args[-1] or (args[0] and then)
            )

        def settled(formula, node):
            if formula[0] in ("eventually", "until"):
                return not true(formula, node) or true(formula[-1], node)
            return true(formula, node) or not any(true(each, node) for each in formula[1:])

        subsets = [
            frozenset(each for each, flag in zip(promised, flags, strict=True) if flag)
            for flags in product([0, 1], repeat=len(promised))
        ]
        nodes = list(product(self.steps, subsets))
        by_past = {}
        for node in nodes:
            kept = frozenset(each for each in promised if true(each[1] if each[0] == "next" else each, node))
            by_past.setdefault((node[0][0], kept), []).append(node)
        edges = [(node, other, node[0]) for node in nodes for other in by_past.get((node[0][2], node[1]), ())]
        further = [lambda node, each=each: settled(each, node) for each in promised if each[0] != "next"]
        return not any(node[0][0] in self.initial and true(wanted, node) for node in self.fair_nodes(edges, further))

    def globally(self, inside):
        return self.fair_nodes([(a, b, (a, name, b)) for a, name, b in self.steps if a in inside and b in inside])

    def until(self, way, aim):
        found = aim & self.globally(set(self.states))
        while more := {source for source, _, target in self.steps if target in found and source in way} - found:
            found |= more
        return found

    def where(self, formula, names):
        everywhere, op = set(self.states), formula[0]
        if op == "name":
            return names[formula[1]]
        if op in ("mu", "nu"):
            guess = everywhere if op == "nu" else set()
            while (better := self.where(formula[2], {**names, formula[1]: guess})) != guess:
                guess = better
            return guess
        args = [self.where(each, names) for each in formula[1:] if isinstance(each, tuple)]
        if not args:
            return {state for state in everywhere if self.atom(formula, state)}
        first, last = args[0], args[-1]
        if op in ("box", "diamond"):
            actions = {"": "pqr", "not q": "pr"}.get(formula[1], formula[1])
            outcomes = {
                s: [t in first for a, name, t in self.steps if a == s and name and name in actions] for s in everywhere
            }
            return {state for state, each in outcomes.items() if (all if op == "box" else any)(each)}
        fair, neither = self.globally(everywhere), everywhere - first - last
        return {
            "not": lambda: everywhere - first,
            "and": lambda: first & last,
            "or": lambda: first | last,
            "EX": lambda: {source for source, _, target in self.steps if target in first & fair},
            "AX": lambda: everywhere - {source for source, _, target in self.steps if target in fair - first},
            "EF": lambda: self.until(everywhere, first),
            "AG": lambda: everywhere - self.until(everywhere, everywhere - first),
            "EG": lambda: self.globally(first),
            "AF": lambda: everywhere - self.globally(everywhere - first),
            "EU": lambda: self.until(first, last),
            "EW": lambda: self.until(first, last) | self.globally(first),
            "AW": lambda: everywhere - self.until(everywhere - last, neither),
            "AU": lambda: everywhere - self.until(everywhere - last, neither) - self.globally(everywhere - last),
        }[op]()


_TEMPORAL = ("next", "always", "eventually", "until", "unless")


def _parts(formula):
    return [formula, *[part for each in formula[1:] if isinstance(each, tuple) for part in _parts(each)]]
