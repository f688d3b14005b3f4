"""Programs that are wide in one way each. All are safe, and `main` takes an argument."""

from collections.abc import Callable


def _each(count: int, line: str, separator: str = "\n") -> str:
    return separator.join([line.replace("#", str(number)) for number in range(count)])


SHAPES: dict[str, Callable[[int], str]] = {
    "constructors": lambda n: (
        f"type t = {_each(n, '| C# of int')}\n"
        f"let f = function {_each(n, '| C# v -> (if v > 0 then 1 else 0) + # + 1')}\nlet main x = 100 / f x"
    ),
    "constant constructors": lambda n: (
        f"type t = {_each(n, '| C#')}\nlet f = function {_each(n, '| C# -> # + 1')}\nlet main x = 100 / f x"
    ),
    "constructions": lambda n: (
        f"type t = {_each(n, '| C# of int')}\nlet f = function C0 v -> v | _ -> 1\n"
        f"let main x = if x > 0 then ({_each(n, 'assert (f (C# x) > 0)', '; ')})"
    ),
    "recursive constructors": lambda n: (
        f"type t = Leaf {_each(n, '| C# of t')}\n"
        f"let rec f = function Leaf -> 1 {_each(n, '| C# t -> 1 + f t')}\nlet main x = 100 / f x"
    ),
    "cases": lambda n: f"let f = function {_each(n, '| # -> # + 1')} | _ -> 1\nlet main x = 100 / f x",
    "string cases": lambda n: f"let f = function {_each(n, '| {|s#|} -> # + 1')} | _ -> 1\nlet main x = 100 / f x",
    "fields": lambda n: (
        f"type t = {{ {_each(n, 'f# : int;')} }}\nlet make x = {{ {_each(n, 'f# = x;')} }}\n"
        f"let main x = let r = make x in {_each(n, 'assert (r.f# = x)', '; ')}"
    ),
    "mutable fields": lambda n: (
        f"type t = {{ {_each(n, 'mutable f# : int;')} }}\n"
        f"let main x = let r = {{ {_each(n, 'f# = 0;')} }} in {_each(n, 'r.f# <- x', '; ')}; assert (r.f0 = x)"
    ),
    "exceptions": lambda n: (
        f"{_each(n, 'exception E#')}\nlet f x = match x with {_each(n, '| # -> raise E#')} | _ -> 1\n"
        f"let main x = 100 / try f x with {_each(n, '| E# -> # + 1')}"
    ),
    "references": lambda n: f"{_each(n, 'let r# = ref 0')}\nlet main x = {_each(n, 'r# := x', '; ')}; assert (!r0 = x)",
    "references with setters": lambda n: (
        f"{_each(n, 'let r# = ref 0 let set# x = r# := x')}\nlet main x = {_each(n, 'set# x', '; ')}; assert (!r0 = x)"
    ),
    "references under branches": lambda n: (
        f"{_each(n, 'let r# = ref 0')}\nlet main x = {_each(n, '(if x > # then r# := 1)', '; ')}; assert (!r0 >= 0)"
    ),
    "arrays": lambda n: (
        f"{_each(n, 'let a# = Array.make 2 0')}\nlet main x = {_each(n, 'a#.(1) <- x', '; ')}; assert (a0.(1) = x)"
    ),
    "modules": lambda n: (
        _each(n, "module M# : sig type t val f : int -> int end = struct type t = A let f x = x + # end")
        + f"\nlet main x = {_each(n, 'assert (M#.f x >= x)', '; ')}"
    ),
    "members": lambda n: (
        f"module M = struct {_each(n, 'let v# = #')} end\nlet main x = {_each(n, 'assert (x + M.v# >= x)', '; ')}"
    ),
    "entry points": lambda n: _each(n, "let f# x = assert (x + # >= x)"),
}
