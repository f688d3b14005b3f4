"""Formats against the real `Printf` and `Format`: their texts, their arguments, and their failures."""

import re
from itertools import product
from random import Random

import pytest

from hflz_chc.source import InputError
from ocaml.compilers import OCaml, each_version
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
        shown = "; ".join(f'Printf.sprintf "{format}" {call}' for call in calls)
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


@pytest.mark.parametrize("format", ["@[<%s>", "@[<v -%d>", "@{<@[<x>", "%_d", "%ld", "%f"])
def test_what_is_not_modelled_is_refused(format: str) -> None:
    with pytest.raises(InputError, match="not supported"):
        checked(f'let main x = Format.printf "{format}" x')


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ('let () = Format.printf "%d@[<hv x>" 1', False),
        ('let () = try Format.printf "@[<hv x>"; assert false with Failure _ -> ()', True),
        ('let () = Format.printf "@[<hv %d>%*d@]" 1 2 3', True),
    ],
)
def test_the_formula_knows_the_failures(text: str, safe: bool) -> None:
    assert judge_safety(text)[-1] == (safe, safe)
