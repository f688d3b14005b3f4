"""Formats against the real `Printf` and `Format`: their texts, their arguments, and their failures."""

import re
from itertools import product
from random import Random

import pytest

from hflz_chc.support.source import InputError
from ocaml.compilers import OCaml, each_ocaml, each_version
from ocaml.oracles import REJECTED, checked, interpret, judge_safety, run_in_ocaml

_VALUES = {
    "int": ["0", "7", "(-7)", "255", "12345", "(-1234567)", "max_int", "min_int"],
    "string": ['""', '"0x"', '"a\\n\\"\\233"'],
    "char": ["'a'", "'\\''"],
    "bool": ["true", "false"],
}
_SIZES = ["0", "1", "(-1)", "6", "(-6)", "12", "min_int"]


def _conversion(random: Random) -> str:
    flags = "".join(random.choices("-+ #0#0", k=random.choice([0, 1, 1, 2, 3])))
    width = random.choice(["", "", "1", "6", "10", "*"])
    precision = random.choice(["", "", "", "", ".", ".0", ".3", ".09", ".-7", ".+7", ".-", ".*"])
    return f"%{flags}{width}{precision}{random.choice('dddixXxoussSbBcC%@!,')}"


def _format(random: Random) -> str:
    others = ["a", "@", "@@", "@[", "@]", "@[<v 2>", "@;<1 2>", "@<3>", "@{<", ">", "@.", "%%"]
    return "".join(random.choice([_conversion(random), random.choice(others)]) for _ in range(random.randint(1, 3)))


def _agree(texts: list[str], ocaml: OCaml) -> set[str]:
    """Returns the outcomes."""
    real = run_in_ocaml(texts, ocaml)
    for text, expected in zip(texts, real, strict=True):
        if expected.outcome == REJECTED:
            with pytest.raises(InputError, match="invalid format"):
                checked(text)
        else:
            assert interpret(text, ocaml) == expected, text
    return {each.outcome.split()[0] for each in real}


@each_version
def test_texts_agree(ocaml: OCaml) -> None:
    """OCaml tells which arguments each format takes."""
    random, texts = Random(0), []
    formats = [*[_conversion(random) for _ in range(300)], *[_format(random) for _ in range(100)]]
    answers = ocaml.toplevel("".join(f'Printf.sprintf "{each}";;\n' for each in formats))
    accepted = re.findall(r"^- :([^=]*)=|^Error", answers, re.MULTILINE)
    for format, type in zip(formats, accepted, strict=True):
        if not type and ocaml.version >= 500:
            continue  # By default, it also rejects the options that mean nothing.
        params = re.findall(r"(\w+)\s+->", type)
        # Of several integers in a row, only the last may be large: the others may be widths.
        args = [random.choice(_VALUES[each] if each != "int" else _SIZES) for each in params[:-1]]
        calls = [" ".join([*args, random.choice(_VALUES[params[-1]])]) for _ in range(3)] if params else [""]
        other = "Printf.ksprintf Fun.id" if len(texts) % 6 else "(fun format -> Printf.sprintf format)"
        heads = ["Printf.sprintf", "Printf.sprintf", other]
        shown = "; ".join(f'{head} "{format}" {call}' for head, call in zip(heads, calls, strict=False))
        texts.append(f'let () = failwith (String.concat "|" [{shown}])')
    assert _agree(texts, ocaml) == {"Failure", *[REJECTED] * (ocaml.version < 500)}


@each_version
def test_invalid_formats_are_rejected(ocaml: OCaml) -> None:
    formats = ["%", "a%-", "%5", "%.", "%.*", "%_", "%y", "%5-d", "%1.2.3d", "%**d", "%3*d", "%*c", "%.-*d", "%\\n"]
    formats += ["%-_d", "%144115188075855864d", "%.99999999999999999999s", "@[<%>", "@%", "%\\233"]
    assert _agree([f'let _ = Printf.printf "{each}"' for each in formats], ocaml) == {REJECTED}


@each_version
def test_a_width_beyond_any_string_raises(ocaml: OCaml) -> None:
    formats = ['"%*d"', '"%-*d"', '"%.*d"', '"%#.*x"', '"%+3.*d"']
    calls = product(["sprintf", "eprintf"], formats, ["max_int", "(max_int - 1)", "(-max_int)", "min_int"], [0, 1, -1])
    texts = [f"let _ = Printf.{name} {format} {size} ({value})" for name, format, size, value in calls]
    assert _agree(texts, ocaml) == {"ok", "Invalid_argument"}


@each_version
def test_boxes_agree(ocaml: OCaml) -> None:
    random = Random(0)
    words = ["h", "v", "hv", "hov", "b", "x", "H", " ", " ", "\\t", "2", "0", "-", "+", "_", "4611686018427387904"]
    boxes = [f"<{''.join(random.choices(words, k=random.randrange(5)))}>" for _ in range(150)]
    around = ["@[", "@[", "@[", "@[", "@{", "@@[", "%@[", "@@@[", "@%%@[", "%%@[", "@]@}@[", "@;<1 @[", "@<-9>@["]
    formats = [f"{random.choice(around)}{box}a@ {random.choice(['', '@]', '@[<y>'])}@." for box in boxes]
    formats += ["@[<-4611686018427387904>", "@[<v", "@[ <x>", "@;<-1 -1>@?", "@[<hov 0000000000000000000002>"]
    texts = [f'let () = Format.eprintf "{each}"' for each in formats]
    texts += ['let () = Format.eprintf "@[<v %d>@{<%s>%d@}@]" min_int "x" 1', 'let () = Printf.eprintf "@[<x>"']
    texts += ['let p = Format.eprintf "%d@[<x>%d" 1 let () = say 1; p (see 2)']
    assert _agree(texts, ocaml) == {"ok", "Failure"}


_PRINTER = "let p out n = say n; if n = 0 then raise Exit\nlet s () n = string_of_int (see n)\n"
_VALUES_OF_FORMATS = [
    # Printers run in order, and only when all the arguments have come.
    *[
        f'let q = {head} "%a-%t%d%a" p (see 1) (fun _ -> say 2) let () = say 3; q 4 p 5; q 6 p 0'
        for head in [
            *["Printf.eprintf", "Printf.fprintf stderr", "Printf.bprintf (Buffer.create 1)", "Printf.ifprintf 0"],
            *["Printf.kfprintf (fun _ -> say 9) stderr", "Printf.ikfprintf say 8", "Format.eprintf"],
            *["Format.fprintf Format.err_formatter", "Format.fprintf Format.str_formatter"],
            *["Format.kasprintf failwith", "Format.kdprintf (fun d -> say 9; d Format.err_formatter)"],
            *["Format.ikfprintf (fun _ -> say 9) Format.err_formatter", "Printf.ibprintf (Buffer.create 1)"],
        ]
    ],
    'let q = Printf.sprintf "%a%t|%a" s 1 (fun () -> s () 2) let () = say 3; failwith (q s 4)',
    'let () = Format.ksprintf failwith "@[<v 1>%a@ @<9>%t@]" s 1 (fun () -> s () 2)',
    'let b = Buffer.create 1 let n b = Printf.bprintf b "<%d>" (Buffer.length b)\n'
    'let () = Printf.kbprintf (fun b -> failwith (Buffer.contents b)) b "ab%t%!%s%t" n "c" n',
    'let fail fmt = Printf.ksprintf failwith ("%d: " ^^ fmt ^^ "%%") 7 let () = fail "%s %a" "x" s 3',
    'let () = failwith (string_of_format ("%d@[" ^^ "%%" ^^ format_of_string "%s"))',
    'let f : _ format = "%d%s" let () = Printf.eprintf f 1 ""; failwith (Printf.sprintf f 2 "x")',
    'let f b = Printf.sprintf (if b then "a%d" else "%xb") 31 let () = failwith (f true ^ f false)',
    'let () = failwith (Printf.sprintf "%d%(%s%a%)%c%(%)" 1 "[%3s %a]" "x" s 2 \'c\' "end")',
    'let () = failwith (Format.asprintf "@[<v>%(%d%)@]" "a@ %d" 1)',
    'let () = failwith (Printf.sprintf "%{%x%5s%g%lu%Lo%nd%b%C%*d%n%a%t%_d%}" "%d%s%f%ld%Ld%nd%B%c%d%d%d%a%t")',
    'let () = failwith (Printf.sprintf "%{%(%d%)%{%s%}%[a]%}" "%(%i%)%{%s%}%s")',
    'let () = failwith (Printf.sprintf "%5.2f|%-8e|%F|%h|%04lx|%Ld|%nu" 2.5 1e3 1. 0.5 255l (-1L) (-1n))',
    "let () = failwith (Printf.sprintf \"%*.*f|%08.3g|%l|%n|%N|%L|%0c\" 7 1 2.25 0.1 1 (-2) 3 4 'c')",
    'let q = Printf.sprintf "%a%[a-z]%a" s 1 "x" let _ = say 2; q s 3',
    'let q = Printf.sprintf "%_d%_(%d%)%d" 1 let _ = say 2; q 3',
    'let () = Format.eprintf "%a@[<x>%a" p 1 p 2',
    'let () = failwith (Format.asprintf "%a@[<hv %d>a@;<1 -1>@{<%s>b@}@." p 1 3 "t")',
]


@each_ocaml
def test_formats_are_values(ocaml: OCaml) -> None:
    assert REJECTED not in _agree([_PRINTER + each for each in _VALUES_OF_FORMATS], ocaml)


@pytest.mark.parametrize("text", _VALUES_OF_FORMATS[::2])
def test_the_formulas_cover_the_printers(text: str) -> None:
    observers = "let say _ = () let see n = n\n"
    assert judge_safety(observers + _PRINTER + text)


@pytest.mark.parametrize("call", ['"@[<%s>" "v"', '"@[<v -%d>" 1', '"@{<@[%d<x>" 1', '"@{<%t>" ignore'])
def test_what_is_not_modelled_is_opaque(call: str) -> None:
    assert interpret(f"let main () = Format.printf {call} let () = main ()") is None
    assert interpret(f"let () = Printf.printf {call}")


@pytest.mark.parametrize(
    "call",
    [
        'Scanf.scanf "%d" (fun n -> if n > 0 then f n)',
        'Format.fprintf Format.std_formatter "%t" (fun _ -> f 1)',
        'Printf.ksprintf (fun _ -> f 1) "%d" 1',
    ],
)
def test_a_function_that_a_callback_uses_is_no_entry_point(call: str) -> None:
    assert not checked(f"let f n = assert (n > 0) let () = {call}").entries


def test_a_run_gives_up_on_a_float_with_endless_digits() -> None:
    assert interpret('let () = ignore (Printf.sprintf "%.*f" (1 lsl 40) 1.)') is None


def test_a_string_that_is_no_literal_is_no_format() -> None:
    with pytest.raises(InputError, match="it needs the compiler"):
        checked('let main x = let format = "%d" in Printf.printf format x')


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ('let () = Format.printf "%d@[<hv x>" 1', False),
        ('let () = try Format.printf "@[<hv x>"; assert false with Failure _ -> ()', True),
        ('let () = Format.printf "@[<hv %d>%*d@]" 1 2 3', True),
        ('let fail fmt = Printf.ksprintf failwith fmt let () = if false then fail "%d" 1', True),
        ('let fail fmt = Printf.ksprintf failwith fmt let () = fail "%d" 1', False),
        ('let q = Format.printf "%a%d" (fun _ n -> assert (n > 0)) 0', True),
        ('let () = Format.printf "%a%d" (fun _ n -> assert (n > 0)) 0 1', False),
        ('let () = Format.ifprintf Format.std_formatter "%t" (fun _ -> assert false)', True),
    ],
)
def test_the_formula_knows_the_failures(text: str, safe: bool) -> None:
    assert judge_safety(text)[-1] == (safe, safe)
