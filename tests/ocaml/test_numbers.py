"""Floats and integers of fixed width: their literals, their formulas, and the runs that are no witnesses."""

import math
import re
from random import Random

import pytest

import hflz
from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir.numbers import Int32, Int64, limits
from hflz_ocaml.ir.primitives import ON_NUMBERS
from hflz_ocaml.running.numbers import operation
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import Runner
from ocaml.compilers import OCAML, OCaml, each_ocaml, each_version
from ocaml.oracles import checked, interpret, needs_ocaml, run_in_ocaml, truth
from ocaml.running.runnable import Runnable
from ocaml.support import formula, load

_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 3.0, 1e-320, 1e308, -1e308, 2.0**53, math.inf, -math.inf, math.nan)
_ON_FLOATS = ("add", "sub", "mul", "div", "neg", "abs", "sqrt", "floor", "ceil", "round", "trunc", "rem")

_OBSERVATIONS = """
let wide n = say (Int64.to_int (Int64.rem n 1000003L))
let bits x = wide (Int64.bits_of_float x)
let () = List.iter bits [1.; -0.; - 0.; -. 1_0.5e-1; +. 2.; -. (-0x1.8p-1074); 1E3; 0xA.p0; 1e999; ~-. 3.; ~+. 3.]
let () = List.iter (fun n -> wide (Int64.of_int32 n)) [2147483648l; -2147483648l; 0xFFFF_FFFFl; - (5l); -0b11l; +0o7l]
let () = wide 0x8000_0000_0000_0001L; say (Nativeint.to_int (-3n))
let kind = function 0. -> 0 | -1.5 | 2. -> 1 | _ -> 2
let () = List.iter (fun x -> say (kind x)) [-0.; -1.5; nan]; say (match -1l, 2L with -1l, 2L -> 1 | _ -> 0)
let all a b =
  List.iter (fun f -> ignore (tell (f a b))) [( = ); ( <> ); ( < ); ( <= ); ( > ); ( >= )]; say (compare a b)
let floats = [nan; neg_infinity; -0.; 0.; 1.]
let each f = List.iter (fun x -> List.iter (f x) floats) floats
let () = each (fun x y -> all x y; all (x, 1) (y, 2); all [|1.; x|] [|1.; y|]; all (Some [x]) (Some [y]))
let () = each (fun x y -> ignore (tell (List.mem x [y]), tell (Array.mem x [|y|]), tell (List.mem_assoc x [y, 0])))
let () = each (fun x y -> say (compare (min x y) x); say (compare (max x y) x))
let () = let t = Hashtbl.create 1 in Hashtbl.replace t nan 1; Hashtbl.replace t nan 2; say (Hashtbl.length t)
let () = all (Bytes.of_string "b") (Bytes.of_string "ab"); all 1L (-1L); all Uchar.bom Uchar.rep
let () = say (int_of_float (2. ** 10.)); say (truncate (100. *. sin (exp 1.)))
let () = ignore (tell (abs_float (log 10. -. 2.3) < 0.01))
"""


@each_ocaml
def test_literals_and_comparisons_agree_with_ocaml(ocaml: OCaml) -> None:
    (real,) = run_in_ocaml([_OBSERVATIONS], ocaml)
    assert real.outcome == "ok" and interpret(_OBSERVATIONS, ocaml) == real


@each_version
def test_formats_agree_with_ocaml(ocaml: OCaml) -> None:
    random, calls = Random(1), []
    for _ in range(300):
        kind = random.choice([None, None, Int32, Int64])
        if kind:
            conversion, value = kind.suffix + random.choice("diuxXo"), kind(random.choice([0, 255, *limits(kind.bits)]))
        else:
            conversion, value = random.choice("feEgGFhH"), random.choice([*_FLOATS, 0.1, 1.96875, 1e-5, 123456789.125])
        # OCaml 5 rejects the flags that mean nothing.
        flag = random.choice(["", *("#" if conversion[-1] in "uxXo" else "+ #" if conversion == "F" else "+ ")])
        width, precision = random.choice(["", "", "3", "14", "-14", "014"]), random.choice(["", ".0", ".1", ".17"])
        options = flag + width + ("" if kind and width == "014" else precision)
        calls.append(f'Printf.sprintf "%{options}{conversion}" {Printer().show(value, as_argument=True)}')
    text = f'let () = failwith (String.concat "|" [{"; ".join(calls)}])'
    ours, theirs = [each.outcome.split("|") for each in (interpret(text, ocaml), *run_in_ocaml([text], ocaml))]
    assert dict(zip(calls, ours, strict=True)) == dict(zip(calls, theirs, strict=True))


@needs_ocaml
def test_primitives_that_the_library_does_not_show_have_models(file) -> None:
    text = """
        external get16 : string -> int -> int = "%caml_string_get16u"
        external set32 : bytes -> int -> int32 -> unit = "%caml_bytes_set32u"
        external swap16 : int -> int = "%bswap16"
        external swap32 : int32 -> int32 = "%bswap_int32"
        external swap64 : int64 -> int64 = "%bswap_int64"
        external code : string -> int -> int = "%string_safe_get"
        external code' : string -> int -> int = "%string_unsafe_get"
        external get8 : bytes -> int -> int = "%bytes_safe_get"
        external get8' : bytes -> int -> int = "%bytes_unsafe_get"
        external set8 : bytes -> int -> int -> unit = "%bytes_safe_set"
        external set8' : bytes -> int -> int -> unit = "%bytes_unsafe_set"
        let b = Bytes.create 4
        let () = set8 b 0 (-2); set8' b 1 0x1e4; assert (get8 b 1 = code "\\xe4" 0 && get8' b 0 = code' "a\\xfe" 1)
        let fails f = match f () with _ -> assert false | exception Invalid_argument _ -> ()
        let () = fails (fun () -> get8 b 4); fails (fun () -> code "" 0); fails (fun () -> set8 b (-1) 0)
        let () = set32 b 0 (swap32 0x616263e4l); assert (Bytes.to_string b = "abc\\xe4")
        let () = assert (swap16 (get16 "ab" 0) = 0x6162 && swap64 0x81020304050607f8L = 0xf807060504030281L)
    """
    assert OCAML.run(text).status == 0
    result = hflz.verify(file(text + 'let _ = get16 "ab" 1', "p.ml"), reader="compiler", timeout=900)
    assert result.verdict == "unsafe" and "undefined behaviour" in result.report[0]


@pytest.mark.parametrize(("literal", "message"), [("2147483649l", "not in the range"), ("1.5g", "not a literal")])
def test_a_bad_literal_is_bad_input(literal: str, message: str) -> None:
    with pytest.raises(hflz.InputError, match=f"1:9: .*({message}|literal)"):
        load(f"let x = {literal}")


def _claim(calls: list[tuple[str, list[object], object]]) -> tuple[str, str]:
    """The start of a program whose variables have the values of the operands, and the condition on the results."""
    params, given, results = [], [], []
    for number, (function, operands, result) in enumerate(calls):
        # The last operand stays a literal where the formula would not be linear, and in each second call with a mask.
        names = [f"x{number}_{i}" for i in range(len(operands))]
        texts = [Printer().show(each, as_argument=True) for each in (*operands, result)]
        free = len(names) - bool(re.search("^Int.*(shift|mul|div|rem)", function) or ("log" in function and number % 2))
        params += names[:free]
        given += [f"compare {name} {text} = 0" for name, text in zip(names[:free], texts, strict=False)]
        results.append(f"compare ({' '.join([function, *names[:free], *texts[free:-1]])}) {texts[-1]} = 0")
    return f"let main {' '.join(params)} = if {' && '.join(given)} then", " && ".join(results)


def _is_valid(text: str) -> bool | None:
    with unlimited():
        return truth(formula(text), 40_000)


@pytest.mark.parametrize("name", _ON_FLOATS)
@pytest.mark.sampled
def test_the_formula_allows_each_result_of_floats(name: str) -> None:
    random, arity = Random(name), len(ON_NUMBERS[f"float_{name}"].types) - 1
    every = [random.choices(_FLOATS, k=arity) for _ in range(24)] if arity > 1 else [[each] for each in _FLOATS]
    start, results = _claim([(f"Float.{name}", each, operation(f"float_{name}")(*each)) for each in every])
    assert _is_valid(f"{start} assert (not ({results}))") is False


def test_the_formula_allows_each_conversion() -> None:
    numbers = [-3.0, -2.5, -2.0, -0.5, 0.0, 0.9, 1.0, 2.0, 2.5, 3.0]
    calls = [("truncate", [each], int(each)) for each in numbers]
    calls += [("float", [each], float(each)) for each in (-3, -2, 0, 1, 2, 3, 2**53 + 1)]
    start, results = _claim(calls)
    assert _is_valid(f"{start} assert (not ({results}))") is False


@pytest.mark.parametrize("kind", [Int32, Int64])
@pytest.mark.parametrize(
    "name", [each[6:] for each, (types, *_) in ON_NUMBERS.items() if each.startswith("int32_") and len(types) == 3]
)
def test_the_formula_wraps_around_as_a_run_does(kind, name: str) -> None:
    random, (least, greatest) = Random(name), limits(kind.bits)

    def operands() -> list[object]:
        left, right = random.choices([least, greatest, -1, 1, 0xF0, -256, random.randint(least, greatest) | 1], k=2)
        return [kind(left), random.randrange(kind.bits) if "shift" in name else kind(right)]

    every = [[kind(least), 0 if "shift" in name else kind(-1)], *[operands() for _ in range(7)]]
    function = f"{kind.type.name.capitalize()}.{name}"
    start, results = _claim([(function, each, operation(f"{kind.type.name}_{name}")(*each)) for each in every])
    assert _is_valid(f"{start} assert (not ({results}))") is False
    assert "log" in name or _is_valid(f"{start} assert ({results})")


@pytest.mark.parametrize("operator", ["=", "<>", "<", "<=", ">", ">=", "(fun a b -> compare a b <= 0)"])
@pytest.mark.parametrize("shape", ["#", "(Some #, 1)", "[#]"])
def test_comparisons_with_nan_in_formulas(operator: str, shape: str) -> None:
    function = operator if operator[0] == "(" else f"( {operator} )"
    for left, right in ("nan", "nan"), ("nan", "1."), ("1.", "nan"):
        operands = (
            f"let a = {shape.replace('#', left)} in let b = {'a' if left == right else shape.replace('#', right)}"
        )
        for test in "", "not":
            text = f"let () = {operands} in assert ({test} ({function} a b))"
            is_safe, is_valid = interpret(text).outcome == "ok", _is_valid(text)
            assert is_valid == is_safe or (is_safe and shape == "[#]")


@pytest.mark.parametrize(
    "looks",
    [
        "Int64.bits_of_float (exp 1.) = 0L",
        "sin 1. *. sin 1. +. cos 1. *. cos 1. = 1.",
        "int_of_float (log 1000. /. log 10.) = 3",
        "int_of_float nan = 0",
        "Int32.of_float 1e10 = 0l",
        "Float.sign_bit (0. /. 0.)",
        'string_of_float (sqrt (-1.)) = "nan"',
        "Int32.shift_left 1l 32 = 0l",
        "Bytes.get (Bytes.create 1) 0 = 'a'",
        "(Array.create_float 1).(0) = 0.",
        "Bytes.create 0 == Bytes.empty",
        "let b = Bytes.make 1 'a' in let s = Bytes.unsafe_to_string b in Bytes.set b 0 'b'; s = \"a\"",
        "let s = String.make 1 'a' in Bytes.fill (Bytes.unsafe_of_string s) 0 1 'b'; s = \"a\"",
    ],
)
def test_what_depends_on_the_platform_decides_nothing(looks: str) -> None:
    for test in "", "not":
        text = f"let () = assert ({test} ({looks}))"
        with unlimited():
            assert not Runner(checked(text)).follow([]).finished
            assert not any(truth(view.system) for view in load(text).every_view())


def test_a_run_goes_on_past_what_it_does_not_look_at() -> None:
    text = (
        "let () = print_int (int_of_float nan); print_float (tan (exp 1.)); ignore (Bytes.copy (Bytes.create 2)); 1 / 0"
    )
    assert interpret(text.replace("let ()", "let _")).outcome == "Division_by_zero"


@pytest.mark.parametrize(
    "text",
    [
        "let main x = if x >= 0. && x < 10. then (Array.make 10 0).(int_of_float x)  |> ignore",
        "let main x y = assert (Float.is_nan x || Float.is_nan y || abs_float (x *. x) >= 0. && Float.max x y >= x)",
        "let main n = assert (Int64.to_int (Int64.of_int n) = n)",
        "let main x = ignore (Char.chr (Int32.to_int (Int32.shift_right_logical x 24)))",
        "let main u = assert (Uchar.is_valid (Uchar.to_int u))",
    ],
)
def test_everyday_facts_are_proved(text: str) -> None:
    assert _is_valid(text)


@each_version
@pytest.mark.usefixtures("deep")
@pytest.mark.parametrize(
    ("text", "call"),
    [
        ("let main x y = assert (x < y || x >= y +. 0.)", "nan"),
        ("let main x = if x = 0. then assert (1. /. x > 0.)", "main (-0.)"),
        ("let main x = assert (not (x > 2.5 && x < 2.75))", "main 2."),
        ("let main a b = assert (Int32.abs a >= 0l || b = 0L)", "main (-2147483648l) 1L"),
        (
            "let main u b = assert (Uchar.is_char u || Bytes.length b <> 1)",
            'main (Uchar.of_int 0x100) (Bytes.of_string "a")',
        ),
        ("let main () = assert (Random.float 2. < 1. || Random.int64 9L = 0L || Random.bits32 () = 0l)", "main ()"),
    ],
)
def test_a_witness_is_plain_and_replays(text: str, call: str, ocaml: OCaml) -> None:
    goal = Runnable(text)
    witness = goal.found_by("testing")
    assert call in goal.failure_report(witness)[1]
    assert "Assert_failure" in ocaml.run(goal.outputs(witness)[0].text).errors
