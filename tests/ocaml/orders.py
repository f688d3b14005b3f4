"""Random programs in which the order of evaluation shows: of operands, of patterns and of defaults."""

from collections.abc import Callable
from itertools import count
from random import Random

_PRELUDE = """module M = struct let zero = 0 end
type r = { a : int; b : int } and box = Box of int and two = Two of int * int
let cell = ref 0
let bump () = incr cell; !cell
let add x y = say 0; x + 2 * y
let curried x = say 1; fun y -> say 2; x + 2 * y
let labelled ~x ~y z = say 3; x + 2 * y + 3 * z
let stepwise ~x = say 4; fun ~y -> say 5; fun z -> x + 2 * y + 3 * z
let optional ?(x = see 6) ?(y = 7) ~k z = x + 2 * y + 3 * z + k
let ( let* ) x f = say 8; f x and ( and* ) x y = say 9; (x, y)
"""

# In a template, `E` is an integer expression, `<...>` is wrapped in something that has no meaning of its own, and
# `LET` is a `let` that may have an attribute.
_WRAPPERS = [
    *["({})"] * 6,
    *["begin {} end", "M.({})", "(let open M in {})", "(({}) [@a])", "({} : _)", "begin [@a] {} end"],
    *["(let module N = M in {})", "(let open struct end in {})", "(let exception X in {})", "(say 1; {})"],
    *["(let module N = struct let _ = see 2 end in {})", "(let u = 1 in {})", "(if bump () > 0 then {} else exit 0)"],
]
_TEMPLATES = [
    *["E + E", "add E E", "<add> E E", "<add E> E", "<curried E> E", "curried E E", "<( - )> E E", "<( - ) E> E"],
    *["E |> <add E>", "E |> add E", "E |> curried E", "<curried E> @@ E", "curried E @@ E", "E |> <succ>"],
    *["E |> add E |> curried E", "add E @@ curried E @@ E", "<( |> )> E <curried E>", "<( @@ )> <curried E> E"],
    *["( |> ) E <curried E>", "( @@ ) <curried> E E", "E |> <fun x -> x + E>", "(E |> curried) E", "E |> ( - ) E"],
    *["E |> labelled ~y:E ~x:E", "E |> stepwise ~y:E ~x:E", "optional ~k:E @@ E", "E |> optional ~k:E ~y:E"],
    *["labelled ~y:E E ~x:E", "<labelled ~y:E> ~x:E E", "<stepwise E> ~y:E ~x:E", "<stepwise ~y:E> ~x:E E"],
    *["<stepwise ~x:E E> ~y:E", "optional E ~k:E ~y:E", "<optional ~k:E> ~x:E E", "<optional E> ~k:E"],
    *["let g = <stepwise ~y:E E> in say 7; g ~x:E", "let g = <optional ~y:E> in say 7; g ~k:E E + g ~k:E E"],
    *["let g = <optional> ~x:E ~y:E E in say 7; g ~k:E + g ~k:E", "let g = <optional> ~x:E ~k:E in say 7; g E"],
    *["let g = <stepwise> E in let g = say 7; g ~y:E in say 7; g ~x:E", "let g = labelled ~x:E E in g ~y:E"],
    *["let g = <stepwise> ~x:E E in say 7; g ~y:E", "let g = <optional> ~x:E E in say 7; g ~k:E"],
    *["List.hd (List.map <optional ~k:E> [E; E])", "if <( && )> (E > 2) (E > 2) then 1 else 0"],
    *["if <( || )> (E > 2) (E > 2) then 1 else 0", "if (E > 2) |> ( && ) (E > 2) then 1 else 0"],
    *["if ( || ) (E > 2) @@ (E > 2) then 1 else 0", "if <( && ) (E > 4)> (E > 2) then 1 else 0"],
    *["match <E, E> with (x, y) -> x - y", "match <E, <E, E>> with (x, (y, z)) -> x - y + z"],
    *["match <E, E> with p -> fst p", "match <E, E> with (x, y) -> x - y | exception Exit -> 0"],
    *["match <E, E> with (0, _) -> 0 | p -> snd p", "<function (x, y) -> x - y> <E, E>", "fst <E, E>"],
    *["match <Two (E, E)> with Two (x, y) -> x - y", "<{ b = E; a = E }>.a", "{ <{ a = E; b = E }> with a = E }.b"],
    *["LET x = E and y = E in x - y", "LET rec x = E and y = E in x - y", "LET rec x = E and f y = x + y in f E"],
    *["LET rec f y = y and x = E and z = <E> in f x + z", "LET rec x = <E, E> in fst x", "compare E E", "min E E"],
    *["LET rec x = <E> and y = <Some E> and z = add E E in x + z", "LET rec x = <[E]> and y = <E> in y"],
    *["let* x = E and* y = E and* z = E in x - y + z", "<Array.get> <[| E; E |]> (E land 1)", "List.hd <[E; E]>"],
    *["let s = ref 0 in for i = E land 1 to E land 1 do s := E done; !s", "<( := )> <cell> E; !cell"],
]
_PATTERNS = [
    *[("{}", "E")] * 3,
    ("(Box {})", "(Box E)"),
    ("(Some {})", "(if E > 1 then Some 1 else None)"),
    ("(Some {})", "(Some E)"),
    ("{{ contents = {} }}", "cell"),
    ("{{ a = {}; _ }}", "{ a = E; b = 0 }"),
    ("({}, ())", "<E, ()>"),
    ("({}, 1)", "<E, E land 1>"),
    ("[| {} |]", "[| E |]"),
]


class _Generator:
    def __init__(self, random: Random) -> None:
        self._random, self._numbers = random, count()

    def expression(self, depth: int) -> str:
        if not depth:
            return self._random.choice([f"(see {self._random.randint(0, 5)})"] * 2 + ["(see (bump ()))", "!cell"])
        makers: list[Callable[[], str]] = [self._unpacking, self._function, lambda: self._random.choice(_TEMPLATES)]
        return f"({self._filled(self._random.choices(makers, [2, 3, 5])[0](), depth)})"

    def _filled(self, template: str, depth: int) -> str:
        choice, result, starts = self._random.choice, "", []
        for position, letter in enumerate(template := template.replace("LET", choice(["let", "let", "let[@a]"]))):
            if letter == "<" and template[position + 1] != " ":
                starts.append(len(result))
            elif letter == ">" and template[position - 1] not in " -|":
                start = starts.pop()
                result = result[:start] + choice(_WRAPPERS).format(result[start:])
            elif letter == "E" and not template[position + 1 : position + 2].isalpha():
                result += self.expression(choice([0, 0, depth - 1]))
            else:
                result += letter
        return result

    def _variables(self) -> tuple[list[str], list[str], list[str]]:
        """Names, a pattern around each, and a value for that."""
        names = [f"v{next(self._numbers)}" for _ in range(self._random.randint(2, 3))]
        chosen = self._random.choices(_PATTERNS, k=len(names))
        return names, [each.format(name) for (each, _), name in zip(chosen, names, strict=True)], [v for _, v in chosen]

    def _unpacking(self) -> str:
        names, patterns, values = self._variables()
        binding = f"{self._random.choice(['({})', '({})', '(({}) : _)', '(({}) as w)']).format(', '.join(patterns))}"
        binding += f" = <{', '.join(values)}>"
        separate = " and ".join(f"{pattern} = {value}" for pattern, value in zip(patterns, values, strict=True))
        form = self._random.choice(
            [
                *[f"LET {binding} in", f"LET {binding} in", f"let {binding} [@@a] in", f"let {binding} and _ = E in"],
                *[f"let open struct let {binding} end in", f"let {separate} in"],
                f"let module N = struct let {binding};; say 1 end in let open N in",
            ]
        )
        return f"try {form} {' + 3 * '.join(names)} with Match_failure _ -> 99"

    def _function(self) -> str:
        names, patterns, values = self._variables()
        random, text, closing = self._random, "let f", ""
        for position, pattern in enumerate(patterns):
            is_last = position == len(values) - 1
            if random.random() < 0.25:
                names.append(f"d{position}")
                pattern = f"?(d{position} = {random.choice(['E', 'E', '1'])}) {pattern}"
            elif is_last and random.random() < 0.3:
                return self._calls(f"{text} {'->' if 'fun' in text else '='} function {pattern} ->", "", names, values)
            if position and random.random() < 0.3:
                opening = random.choice(["fun", "fun", "<fun"])
                text += f" {'->' if 'fun' in text else '='} {opening}"
                closing += ">" * opening.count("<")
            text += f" {pattern}"
        return self._calls(f"{text} {'->' if 'fun' in text else '='}", closing, names, values)

    def _calls(self, head: str, closing: str, names: list[str], values: list[str]) -> str:
        steps = "".join(self._random.choice([f" {value}", f" {value} in let f = ignore E; f"]) for value in values)
        body = f"{' + 3 * '.join(names)}{closing}"
        return f"try {head} {body} in let f = f{steps} in f with Match_failure _ -> 99"


def program(seed: int) -> str:
    random = Random(seed)
    return f"{_PRELUDE}let () = say {_Generator(random).expression(random.choice([1, 1, 2]))}\n"
