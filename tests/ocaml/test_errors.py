"""Bad and unsupported programs are reported by name and place. In each case `$` marks the place."""

import pytest

from hflz_chc.support.source import InputError
from ocaml.support import load

_ERRORS = [
    ("let f x = 1 + $true", "has type bool but an expression was expected of type int"),
    ("let f x = if $1 then 2 else 3", "has type int but an expression was expected of type bool"),
    ("let f x = if x then $1", "has type int but an expression was expected of type unit"),
    ("let f x = x && $1", "expected of type bool"),
    ("let f x = x $x", "contain itself"),
    ("let f x = x + 1\nlet g = $f 1 2", "int -> int; it is applied to too many arguments"),
    ("let x = $1 2", "not a function"),
    ("let f (x : int) = match x with $true -> 1", "this pattern matches values of type bool"),
    ("let f (g : int * bool -> unit) = $g + 1", "has type int * bool -> unit"),
    ("let id x = x\nlet f = id id\nlet a = f 1\nlet b = f $true", "expected of type int"),
    ("let f g = g 1, g $true", "expected of type int"),
    ("let f (x : 'a) (y : 'a) = x + 1, not $y", "has type int"),
    ("let f x = max 1 $true", "expected of type int"),
    ("(* é \udcff *) let f x = $y", "unbound value `y`"),
    ("let f x = $f x", "unbound value `f`"),
    ("let f x = (let y = 1 in y) + $y", "unbound value `y`"),
    ("let f (x, $x) = 1", "bound several times"),
    ("let f = function $(x, 1) | (1, _) -> 1", "both sides"),
    ("let rec ($a, b) = 1, 2", "only variables"),
    ("let f (x : $t) = x", "unbound type constructor `t`"),
    ("type 'a t = 'a * 'a\nlet f (x : $t) = x", "expects 1 argument"),
    ("type $t = t * int", "cyclic"),
    ("type t = $'a", "'a is unbound"),
    ("let x = $Foo 1", "unbound constructor `Foo`"),
    ("let x = $Foo.bar", "unbound module `Foo`"),
    ("let f r = $r.size", "unbound record field `size`"),
    ("type t = A of int * int\nlet x = $A 1", "expects 2 argument(s)"),
    ("type t = A | $A", "defined twice"),
    ("type t = { a : int; b : int }\nlet x = ${ a = 1 }", "`b` is not given"),
    ("type t = { a : int }\nlet f r = $r.a <- 1", "not mutable"),
    ("let f ~a = a + 1\nlet x = f ~a:1 ~b:$2", "takes no argument ~b"),
    ("let r = ref []\nlet () = r := [1]; r := [$true]", "expected of type int"),
    ("let x = [1; $'a']", "has type char"),
    ("module M : sig type t val x : t end = struct type t = int let x = 1 end\nlet y = $M.x + 1", "has type M.t"),
    ("module M : sig val $f : int end = struct end", "requires the value `f`"),
    ("module M : sig end = struct let x = 1 end\nlet y = $M.x", "unbound value `M.x`"),
    ('let s = $"\\999"', "out of range"),
    ("let f x = (x + 1$", "syntax error"),
]

_REFUSALS = [
    ("let x = $Oo.id", "`Oo.id`"),
    ("let x = $0x7fffffffffffffff", "wraps around"),
    ("let x = $object end", "an object"),
    ("let x = $`A", "polymorphic variant"),
    ("module F $(X : sig end) = struct end", "a functor"),
    ("$module rec M : sig end = struct end", "a recursive module"),
    ("type _ t = $A : int t", "generalised algebraic"),
    ("type $t = ..", "extensible"),
    ('$external f : int -> int = "f"', "`external`"),
    ("let%$ext x = 1", "extension"),
    ("let f : $'a. 'a -> 'a = fun x -> x", "polymorphic annotation"),
    ("let f () = let exception E in try () with Exit | $E -> ()", "a local exception"),
    ("let f ?(a = read_int ()) ($Some b) c = a + b + c", "computed default"),
    ("let f $(type a) (x : a) = x", "locally abstract"),
]


def _error(marked: str) -> InputError:
    before, _, after = marked.partition("$")
    with pytest.raises(InputError) as caught:
        load(before + after)
    lines = before.split("\n")
    assert (caught.value.file, caught.value.line, caught.value.column) == ("p.ml", len(lines), len(lines[-1]) + 1)
    return caught.value


@pytest.mark.parametrize(("marked", "message"), _ERRORS, ids=ascii)
def test_error(marked: str, message: str) -> None:
    assert message in _error(marked).message


@pytest.mark.parametrize(("marked", "construct"), _REFUSALS)
def test_refusal(marked: str, construct: str) -> None:
    message = _error(marked).message
    assert construct in message
    assert "is not supported" in message


@pytest.mark.parametrize(
    "text",
    [
        "(* only (* a *) comment *)",
        'let[@inline] f (x [@a]) = (x [@b]) + 1 [@@c]\n[@@@assert "anything"]',
        "type 'a pair = 'a * 'a and t = int pair\ntype nonrec t = t pair\nlet main (((a, _), _) : t) = a + 1",
        "let rec x = 0 and main y = x + y",
        "let f, g = (fun x -> x), (fun x -> x, x)\nlet main () = f 1, f true, g ()",
        "let rec loop () = loop ()\nlet main () = let x = loop () in x + 1, not x",
        'let f = print_string "a"; fun x -> x\nlet main () = f 1, f true',
        'let main x = Printf.printf "%3d%% %s %b\\n%!" x (string_of_int x ^ {|a|}) true; Stdlib.( + ) x 0b1_0',
        "let main x = begin Random.self_init (); end; match x with | -1 -> begin end | _ -> ();;\nmain 1;;",
    ],
)
def test_accepted(text: str) -> None:
    assert load(text).views()
