"""Random well-typed programs that terminate and stay far from overflow.

A type is "int", "bool", "unit", ("*", left, right) or ("->", argument, result). Draws stand almost anywhere, so that
the sequence of their bounds shows the order of evaluation.
"""

from random import Random

PRELUDE = """
let id x = x
let apply f x = f x
let twice f x = f (f x)
let swap (a, b) = b, a
let const x _ = x
let rec iterate n f x = if n <= 0 then x else iterate (n - 1) f (f x)
let ( +! ) a b = a - 2 * b
"""
_BASE = ["int", "int", "int", "bool", "unit"]


def program(seed: int) -> str:
    """`main` takes an integer and a Boolean. It draws below `abs r + 1` for a result `r`, and then guesses `r`."""
    generator = _Generator(Random(seed))
    scope: list[tuple[str, object]] = []
    lines = [PRELUDE]
    for _ in range(3):
        type = generator.type(2)
        value = generator.expression(type, scope, 3)
        scope = [*scope, (generator.name(), type)]
        lines.append(f"let {scope[-1][0]} : {_spell(type)} = {value}")
    result = generator.expression("int", [*scope, ("n", "int"), ("b", "bool")], 5)
    lines.append(f"let main (n : int) (b : bool) =\n  let r = {result} in")
    lines.append("  ignore (Random.int (abs r + 1)); assert (r <> read_int ())\n")
    return "\n".join(lines)


class _Generator:
    def __init__(self, random: Random) -> None:
        self.random, self.count = random, 0

    def name(self) -> str:
        self.count += 1
        return f"v{self.count}"

    def type(self, depth: int):
        if depth == 0 or self.random.random() < 0.45:
            return self.random.choice(_BASE)
        return self.random.choice(["*", "->", "->"]), self.type(depth - 1), self.type(depth)

    def data_type(self):
        return self.random.choice([*_BASE, ("*", "int", "bool"), ("*", ("*", "bool", "unit"), "int")])

    def pattern(self, type, refutable: float):
        """Its text and its variables."""
        random = self.random
        if random.random() < refutable and type in ("int", "bool"):
            return random.choice(["0", "(-1)", "(1 | 2)"] if type == "int" else ["true", "false"]), []
        if type[0] == "*" and random.random() < 0.7:
            name = self.name()
            if type[1] == type[2] == "int" and random.random() < refutable:
                return f"(({name}, (0 | 1)) | (_, {name}))", [(name, "int")]
            (left, some), (right, more) = self.pattern(type[1], refutable), self.pattern(type[2], refutable)
            if random.random() < 0.2:
                return f"(({left}, {right}) as {name})", [*some, *more, (name, type)]
            return f"({left}, {right})", some + more
        if random.random() < 0.15:
            return "()" if type == "unit" else "_", []
        name = self.name()
        return name, [(name, type)]

    def expression(self, type, scope, depth: int) -> str:
        random = self.random
        calls = [(name, args) for name, known in scope for args in _arguments(known, type) if depth > 0 or not args]
        if calls and random.random() < (0.35 if depth > 0 else 0.7):
            name, args = random.choice(calls)
            return f"({' '.join([name, *[self.expression(arg, scope, depth - 1) for arg in args]])})"
        if depth > 0 and random.random() < 0.55:
            return f"({self.general(type, scope, depth - 1)})"
        return f"({self.specific(type, scope, depth - 1)})"

    def general(self, type, scope, depth: int) -> str:
        """A form that can have any type."""

        def sub(wanted, more=()) -> str:
            return self.expression(wanted, [*scope, *more], depth)

        other = self.type(2)
        pattern, bound = self.pattern(other, 0.03)
        match self.random.randrange(13):
            case 0 | 1:
                return f"let {pattern} = ({sub(other)} : {_spell(other)}) in {sub(type, bound)}"
            case 2:
                name = self.name()
                first = f"({pattern} : {_spell(other)}) = {sub(other)}"
                return f"let {first} and {name} = {sub('int')} in {sub(type, [*bound, (name, 'int')])}"
            case 3 | 4:
                return f"if {sub('bool')} then {sub(type)} else {sub(type)}"
            case 5:
                return f"{sub('unit')}; {sub(type)}"
            case 6:
                other = self.random.choice([other, ("*", "int", "int"), self.data_type()])
                cases = []
                for refutable in 0.7, 0.7, 0.05:
                    pattern, bound = self.pattern(other, refutable)
                    # OCaml 4.13 can crash on cases that are plainly unused, so all but the last are guarded.
                    guard = f" when {sub('bool', bound)}" if refutable > 0.5 or self.random.random() < 0.05 else ""
                    cases.append(f"{pattern}{guard} -> {sub(type, bound)}")
                shape = self.random.choice(["match {0} with {1}", "(function {1}) {0}"])
                return shape.format(sub(other), " | ".join(cases))
            case 7:
                shape = self.random.choice(["{0} {1}", "{1} |> {0}", "{0} @@ {1}", "apply {0} {1}", "id {0} {1}"])
                return shape.format(sub(("->", other, type)), sub(other))
            case 8:
                shape = self.random.choice(["fst {0}", "snd (swap {0})", "const {1} {2}"])
                return shape.format(sub(("*", type, other)), sub(type), sub(other))
            case 9:
                return f"{self.random.choice(['twice', 'iterate 2'])} {sub(('->', type, type))} {sub(type)}"
            case 10:
                f, g, i, r = self.name(), self.name(), self.name(), self.name()
                step = sub(type, [(i, "int"), (r, type)])
                return (
                    f"let rec {f} {i} = if {i} <= 0 then {sub(type)} else {g} ({i} - 1)\n"
                    f"and {g} {i} = let {r} = {f} {i} in {step} in {f} ({sub('int')} mod 3)"
                )
            case 11:
                name, result = self.name(), self.type(2)
                function = ("->", other, result)
                return f"let {name} {pattern} = {sub(result, bound)} in {sub(type, [(name, function)] * 4)}"
        failure = self.random.choice(["assert false", 'failwith "no"', 'invalid_arg "bad"'])
        return f"if Random.int 9 = 0 then ({sub('unit')}; {failure}) else {sub(type)}"

    def specific(self, type, scope, depth: int) -> str:
        """A form of this type. Operators go without parentheses, to test their precedence."""
        random = self.random
        if type[0] == "*":
            return f"{self.expression(type[1], scope, depth)}, {self.expression(type[2], scope, depth)}"
        if type[0] == "->":
            if type == ("->", "int", "int") and random.random() < 0.2:
                return random.choice(["succ", "abs", "(+) 2", "( ~- )", f"max {self.expression('int', scope, depth)}"])
            pattern, bound = self.pattern(type[1], 0.03)
            return f"fun {pattern} -> {self.expression(type[2], scope + bound, depth + 1)}"
        if depth < 0:
            draw = f"Random.int {random.randint(2, 30)}"
            return random.choice(
                {
                    "int": [str(random.randint(-3, 9)), str(random.randint(1, 3)), draw, "read_int ()", "Random.int 0"],
                    "bool": ["true", "false", "Random.bool ()", f"{draw} > 3"],
                    "unit": ["", f"ignore ({draw})"],
                }[type]
            )
        data = self.data_type()
        kinds = {"I": "int", "B": "bool", "U": "unit", "D": data}
        words = random.choice(_SHAPES[type]).split()
        return " ".join(self.expression(kinds[word], scope, depth) if word in kinds else word for word in words)


_SHAPES = {
    "int": [
        *["I + I", "I - I - I", "- I + I * 2", "I * I mod 23", "I / -3 + I mod 4", "I / I", "I mod I", "I +! I"],
        *[
            "min I I",
            "max I I - abs I",
            "succ I - pred I",
            "compare D D",
            "1 + if B then I else I - 1",
            "Random.int ( I + 1 )",
        ],
    ],
    "bool": [
        *["D = D", "D <> D", "D < D", "D <= D", "D > D", "D >= D", "I == I", "B != B", "min D D = D", "I + 1 < I = B"],
        *["B && B", "B || B && B", "not B || B", "(&&) B B", "apply (||) B B"],
    ],
    "unit": ["assert ( B || B || I <> 1 )", "if B then U", "ignore I", "if B then if B then U else U ; U"],
}


def _arguments(type, wanted) -> list[list[object]]:
    """The lists of argument types that take `type` to `wanted`."""
    found = [[]] if type == wanted else []
    return found + ([[type[1], *rest] for rest in _arguments(type[2], wanted)] if type[0] == "->" else [])


def _spell(type) -> str:
    return type if isinstance(type, str) else f"({_spell(type[1])} {type[0]} {_spell(type[2])})"
