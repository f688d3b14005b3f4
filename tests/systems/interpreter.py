"""Random models with records, sets and sequences, and their meaning on Python's values. It shares nothing with hflz.

Each piece of a model is its text together with a function of the *names*: the variables, `n`, and what is bound.
"""

import operator
from collections import namedtuple
from contextlib import suppress
from itertools import product

from systems.explicit import Checker, formula, show

Piece = namedtuple("Piece", "text run")
Pair = namedtuple("Pair", "k f")
PAIRS = [Pair(k, f) for k in range(2) for f in (False, True)]


class OutOfRange(Exception):
    pass


def processes(names):
    return range(1, names["n"] + 1)


def subsets(values):
    return [frozenset(x for x, flag in zip(values, flags, strict=True) if flag) for flags in bits(len(values))]


def bits(length):
    return list(product(range(2), repeat=length))


def rows(values):
    return [row for length in range(3) for row in product(values, repeat=length)]


Declared = namedtuple("Declared", "text start first values")
VARIABLES = {
    "x": Declared("x: 0..2", "0", lambda n: 0, lambda n: range(3)),
    "r": Declared("r: Pair", "{f: true, k: 0}", lambda n: Pair(0, True), lambda n: PAIRS),
    "s": Declared("s: set of P", "{}", lambda n: frozenset(), lambda n: subsets(range(1, n + 1))),
    "u": Declared(
        "u: set of P", "set(p: P. true)", lambda n: frozenset(range(1, n + 1)), lambda n: subsets(range(1, n + 1))
    ),
    "t": Declared("t[P]: 0..1", "0", lambda n: (0,) * n, bits),
    "w": Declared("w: queue[2] of 0..1", "[1]", lambda n: (1,), lambda n: rows(range(2))),
    "m": Declared("m: seq[2] of Pair", "[]", lambda n: (), lambda n: rows(PAIRS)),
    "g": Declared("g: set of Pair", "{}", lambda n: frozenset(), lambda n: subsets(PAIRS)),
}
KINDS = {"x": "int", "r": "pair", "s": "set", "u": "set", "w": "seq", "m": "pairs", "g": "group"}
ELEMENTS = {"set": "process", "seq": "int", "pairs": "pair", "group": "pair"}
SIGNS = {"=": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">=": operator.ge}


def at(row, index):
    if not 0 <= index < len(row):
        raise OutOfRange
    return row[index]


def without(row, index):
    at(row, index)
    return row[:index] + row[index + 1 :]


def strict(form, function, *parts):
    return Piece(form.format(*[x.text for x in parts]), lambda names: function(*[x.run(names) for x in parts]))


def constant(text, value):
    return Piece(text, lambda names: value)


def name(text):
    """What `let` binds is evaluated where it is used."""
    return Piece(text, lambda names: names[text]() if callable(names[text]) else names[text])


class Writer:
    """`bound` has the kind of each name in scope. Only a `risky` one uses an index that may be out of range."""

    def __init__(self, random, variables, risky):
        self.random, self.variables, self.risky, self.count = random, variables, risky, 0

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def known(self, kind, bound):
        found = [x for x in self.variables if KINDS.get(x) == kind] + [x for x in bound if bound[x] == kind]
        return name(self.random.choice(found)) if found else None

    def leaf(self, kind, bound):
        if (found := self.known(kind, bound)) and self.random.random() < 0.8:
            return found
        k = self.random.randrange(2)
        return {
            "int": constant(str(k), k),
            "process": self.random.choice([constant("1", 1), name("n")]),
            "pair": constant(f"{{k: {k}, f: false}}", Pair(k, False)),
            "set": self.random.choice([constant("{}", frozenset()), constant("{1}", frozenset([1]))]),
            "group": constant("{{k: 1, f: true}}", frozenset([Pair(1, True)])),
            "seq": self.random.choice([constant("[]", ()), constant(f"[{k}]", (k,))]),
            "pairs": constant("[{f: true, k: 0}]", (Pair(0, True),)),
        }[kind]

    def any(self, kind, bound, depth):
        if kind != "bool" and (depth <= 0 or kind == "process" or self.random.random() < 0.3):
            return self.leaf(kind, bound)
        chance, sub = self.random.random(), lambda kind: self.any(kind, bound, depth - 1)
        if depth > 0 and chance < 0.08:
            test, then, otherwise = sub("bool"), sub(kind), sub(kind)
            text = f"(if {test.text} then {then.text} else {otherwise.text})"
            return Piece(text, lambda names: (then if test.run(names) else otherwise).run(names))
        if depth > 0 and chance < 0.14:
            return self.let(bound, lambda inner: self.any(kind, inner, depth - 1))
        sources = [x for x in ("seq", "pairs") if self.risky and self.known(x, bound) and kind in (x, ELEMENTS[x])]
        if sources and chance < 0.4:
            return self.partial(name({"seq": "w", "pairs": "m"}[sources[0]]), kind in ELEMENTS, sub)
        return getattr(self, {"pairs": "seq", "group": "set"}.get(kind, kind))(kind, bound, sub, depth)

    def let(self, bound, body):
        kind, own = self.random.choice(["int", "pair", "set"]), self.fresh()
        value, inner = self.any(kind, bound, 1), body(bound | {own: kind})
        text = f"(let {own} = ({value.text}) in {inner.text})"
        return Piece(text, lambda names, *more: inner.run(names | {own: lambda: value.run(names)}, *more))

    def partial(self, row, is_row, sub):
        if is_row:
            forms = [
                strict("tail({})", lambda x: without(x, 0), row),
                strict("remove({}, {})", without, row, self.index({})),
            ]
        else:
            forms = [strict("head({})", lambda x: at(x, 0), row), strict("last({})", lambda x: at(x, len(x) - 1), row)]
            forms.append(strict("{}[{}]", at, row, self.index({})))
        return self.random.choice(forms)

    def index(self, bound):
        return self.known("int", bound) or constant("1", 1)

    def place(self, bound):
        return (
            name("x")
            if self.risky and "x" in self.variables and self.random.random() < 0.2
            else self.leaf("process", bound)
        )

    def whole(self):
        return self.random.choice([KINDS[x] for x in self.variables if KINDS.get(x) in ELEMENTS] or ["set"])

    def over(self, bound, body, among=None):
        """The binder's text, the body, and its value for each element."""
        own, source = self.fresh(), among and self.known(among, bound)
        inner = body(bound | {own: ELEMENTS[among] if source else "process"})
        head = f"{own} in {source.text}" if source else f"{own}: P"
        return (
            head,
            inner.text,
            lambda names, *more: [
                inner.run(names | {own: each}, *more) for each in (source.run if source else processes)(names)
            ],
        )

    def int(self, kind, bound, sub, depth):
        form = self.random.choice(
            ["sum", "field", "size", "size", "count", *["cell", "cell", "max"] * ("t" in self.variables)]
        )
        if form in ("count", "max"):
            return self.total(form, bound, depth - 1)
        if form == "cell":
            return strict("{}[{}]", lambda row, i: at(row, i - 1), name("t"), self.place(bound))
        if form == "sum":
            return strict("({} + {})", operator.add, sub("int"), sub("int"))
        return (
            strict("{}.k", lambda x: x.k, sub("pair"))
            if form == "field"
            else strict("size({})", len, sub(self.whole()))
        )

    def total(self, form, bound, depth):
        kind = "bool" if form == "count" else "int"
        head, text, run = self.over(bound, lambda inner: self.any(kind, inner, max(depth, kind == "int")))
        return Piece(f"{form}({head}. {text})", lambda names: (max if form == "max" else sum)(run(names)))

    def pair(self, kind, bound, sub, depth):
        return strict("{{k: {}, f: {}}}", Pair, sub("int"), sub("bool"))

    def set(self, kind, bound, sub, depth):
        sign = self.random.choice(["+", "-", "*", "one", *["all"] * (kind == "set")])
        if sign == "all":
            head, text, run = self.over(bound, lambda inner: self.any("bool", inner, depth - 1))
            return Piece(f"set({head}. {text})", lambda names: frozenset(i for i, x in enumerate(run(names), 1) if x))
        if sign == "one":
            return strict("{{{}, {}}}", lambda *both: frozenset(both), sub(ELEMENTS[kind]), sub(ELEMENTS[kind]))
        function = {"+": operator.or_, "-": operator.sub, "*": operator.and_}[sign]
        return strict(f"({{}} {sign} {{}})", function, sub(kind), sub(kind))

    def seq(self, kind, bound, sub, depth):
        if self.random.random() < 0.5:
            return strict("append({}, {})", lambda row, x: (*row, x), sub(kind), sub(ELEMENTS[kind]))
        return strict("({} + {})", operator.add, sub(kind), sub(kind))

    def bool(self, kind, bound, sub, depth):
        form = self.random.choice(
            ["int", "int", "whole", "in", "flag", *["and", "or", "forall", "exists"] * (depth > 0)]
        )
        whole = self.whole()
        if form in ("and", "or"):
            left, right = sub("bool"), sub("bool")
            text = f"({left.text} {form} {right.text})"
            return Piece(text, lambda names: right.run(names) if left.run(names) == (form == "and") else form == "or")
        if form in ("forall", "exists"):
            among = self.random.choice([None, whole])
            head, text, run = self.over(bound, lambda inner: self.any("bool", inner, depth - 1), among)
            return Piece(f"({form} {head}. {text})", lambda names: (all if form == "forall" else any)(run(names)))
        if form == "in":
            return strict("({} not in {})", lambda x, y: x not in y, sub(ELEMENTS[whole]), self.leaf(whole, bound))
        if form == "flag" and self.known("pair", bound):
            return strict("{}.f", lambda x: x.f, sub("pair"))
        kind = whole if form == "whole" else "int"
        sign = self.random.choice(list(SIGNS)[: 2 if kind in ("seq", "pairs") else 5])
        return strict(f"({{}} {sign} {{}})", SIGNS[sign], self.any(kind, bound, max(depth - 1, 1)), sub(kind))

    def effect(self, target, bound, depth=1):
        """Its function also takes the values after the step, and changes them."""
        chance = self.random.random()
        if depth and chance < 0.25:
            test, then, otherwise = self.any("bool", bound, 1), *[self.effect(target, bound, 0) for _ in range(2)]
            otherwise = self.random.choice([otherwise, None])
            text = f"(if {test.text} then {then.text}{f' else {otherwise.text}' if otherwise else ''})"
            return Piece(text, lambda names, new: (x := then if test.run(names) else otherwise) and x.run(names, new))
        if depth and chance < 0.35:
            return self.let(bound, lambda inner: self.effect(target, inner, 0))
        if target == "t" and chance < 0.55:
            among = self.random.choice([None, "set"])
            head, text, run = self.over(bound, lambda inner: self.cell(name(list(inner)[-1]), inner), among)
            return Piece(f"(forall {head}. {text})", run)
        return self.cell(self.place(bound), bound) if target == "t" else self.assignment(target, bound)

    def cell(self, index, bound):
        value = self.any("int", bound, 1)

        def run(names, new):
            at(row := list(new["t"]), i := index.run(names) - 1)
            row[i] = value.run(names)
            new["t"] = tuple(row)

        return Piece(f"t[{index.text}] := {value.text}", run)

    def assignment(self, target, bound):
        kind, chance = KINDS[target], self.random.random()
        form, change, value = ":= {}", lambda old, x: x, self.any(kind, bound, 2)
        if kind in ELEMENTS and chance < 0.5:
            value = self.any(ELEMENTS[kind], bound, 1)
            form, change = "+= {}", lambda old, x: (*old, x) if isinstance(old, tuple) else old | {x}
            if kind in ("set", "group") and chance < 0.2:
                form, change = "-= {}", lambda old, x: old - {x}
        elif kind == "pair" and chance < 0.5:
            form, change, value = ".k := {}", lambda old, x: old._replace(k=x), self.any("int", bound, 1)
        elif kind == "pairs" and self.risky and chance < 0.6:
            value = self.any("bool", bound, 0)
            form, change = "[0].f := {}", lambda old, x: (at(old, 0)._replace(f=x), *old[1:])
        run = lambda names, new: new.update({target: change(new[target], value.run(names))})  # noqa: E731
        return Piece(f"{target} {form.format(value.text)}", run)


Action = namedtuple("Action", "argument guard effects")


class World:
    """A random model without its spec. The variables in `free` have no initial value."""

    def __init__(self, random, among=tuple(VARIABLES)):
        self.variables = random.sample(among, min(len(among), random.choice([2, 3])))
        self.free = self.variables[: random.random() < 0.2]
        writer = Writer(random, self.variables, risky=random.random() < 0.5)
        self.actions = {}
        for action in "pqr":
            bound = {"a": "process"} if random.random() < 0.5 else {}
            effects = [writer.effect(x, bound) for x in random.sample(self.variables, random.choice([1, 2]))]
            guard = writer.any("bool", bound, 1) if random.random() < 0.7 else constant("true", True)
            self.actions[action] = Action(bool(bound), guard, effects)
        self.weak = [x for x, each in self.actions.items() if not each.argument and random.random() < 0.3]
        writer.risky = False
        self.test = lambda depth=1: writer.any("bool", {}, depth)

    def text(self, size):
        lines = [f"param n: int{f' = {size}' if size else ''}", "type P = 1..n", "type Pair = {k: 0..1, f: bool}"]
        lines += [
            f"var {VARIABLES[x].text}" + f" = {VARIABLES[x].start}" * (x not in self.free) for x in self.variables
        ]
        for action, (argument, guard, effects) in self.actions.items():
            lines.append(
                f"action {action}{'(a: P)' * argument} when {guard.text} do {', '.join(x.text for x in effects)}"
            )
        return "\n".join([*lines, *[f"fair {each}" for each in self.weak], ""])

    def names(self, state, size):
        return dict(zip(self.variables, state, strict=False), n=size)

    def starts(self, size):
        return list(
            product(
                *[VARIABLES[x].values(size) if x in self.free else [VARIABLES[x].first(size)] for x in self.variables]
            )
        )

    def steps(self, state, size):
        """Each action with the state after it, or with `None` if an index is out of range."""
        for action, (argument, guard, effects) in self.actions.items():
            for value in range(1, size + 1) if argument else [0]:
                names, new = self.names(state, size) | {"a": value}, self.names(state, size)
                try:
                    if not guard.run(names):
                        continue
                    for each in effects:
                        each.run(names, new)
                except OutOfRange:
                    yield action, None
                    continue
                if all(new[x] in VARIABLES[x].values(size) for x in self.variables):
                    yield action, tuple(new[x] for x in self.variables)


class TooLarge(Exception):
    pass


class Judge(Checker):
    """The `tests` are the atoms of the spec by their text. `is_faulty` says that an index can leave its range."""

    def __init__(self, world, size, spec, tests, logic):
        self.sample = namedtuple("Sample", "weak strong recurring assumed spec logic")(
            world.weak, [], [], None, spec, logic
        )
        self._tests, self._names = tests, lambda state: world.names(state, size)
        self.initial, self.steps, self.is_faulty, self._enabled = world.starts(size), [], False, {}
        self.states, seen = list(self.initial), set(self.initial)
        for state in self.states:
            found = set(world.steps(state, size))
            self.is_faulty |= any(target is None for _, target in found)
            taken = [(state, action, target) for action, target in found if target is not None]
            self._enabled[state] = {action for _, action, _ in taken}
            self.steps += taken or [(state, None, state)]
            self.states += {target for *_, target in taken} - seen
            seen.update(self.states)
            if len(seen) > 150:
                raise TooLarge

    def enabled(self, state):
        return self._enabled[state]

    def atom(self, formula, state, action=None, target=None):
        if formula[0] == "test":
            return self._tests[formula[1]].run(self._names(state))
        return super().atom(formula, state, action, target)


def spec_of(world, random, logic):
    """A random formula with tests of this world, and those tests."""
    tests = {}

    def filled(part):
        if part[0] in ("test", "grows"):
            test = world.test()
            tests[test.text] = test
            return "test", test.text
        return tuple(filled(each) if isinstance(each, tuple) else each for each in part)

    invariant = ("always" if logic == "ltl" else "AG", ("test", ""))
    return filled(invariant if random.random() < 0.4 else formula(random, logic, 2)), tests | {
        "true": constant("true", True)
    }


def judged(random, logic, size=2):
    """A world, the text of its spec, and its judge."""
    while True:
        world = World(random)
        spec, tests = spec_of(world, random, logic)
        with suppress(TooLarge):
            return world, f"spec it: {show(spec)}\n", Judge(world, size, spec, tests, logic)
