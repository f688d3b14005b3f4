"""`Scanf` against the real one: on strings, and on the inputs that runs make up."""

import re
from random import Random

import pytest

from hflz_chc.support.limits import unlimited
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.running.printing import Printer
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.texts import quoted
from ocaml.compilers import OCAML, OCaml, each_version
from ocaml.oracles import REJECTED, checked, interpret, judge_safety, needs_ocaml, run_in_ocaml
from ocaml.support import load

_SHOWN = {
    "%d": "%d %i %u %x %X %o %3d %1d %2i %2x %0d %n %l %N",
    "%ld": "%ld %lx",
    "%Ld": "%Li %Lu",
    "%nd": "%nd",
    "%h": "%f %e %g %4f %.1f %5.2f %F %h",
    "%S": "%s %3s %s@, %2s@: %S %4S %[a-c] %[^,] %2[0-9] %[]a-] %[0-9]@, %[%%%@]",
    "%C": "%c %0c %C",
    "%B": "%B %b",
    "": "%_d %_s %_c %_f %_[a-z] %!",
}
_CONVERSIONS = {conversion: shown for shown, conversions in _SHOWN.items() for conversion in conversions.split()}
_BETWEEN = ["", "", " ", " ", " ", " ", ",", "\\n", "a", "%%", " : "]
_TOKENS = {
    "[diuxXo]": "0 7 12 -345 +8 1_0 0x1F 0b11 0o7 ff 4611686018427387904 2147483648 - 0x 08",
    "[feg]": "1 1.5 -2.25e3 .5 1e 3. 1_0.125 . 1.e-2 +",
    "F": "1.5 -2.25e3 3. 0x1.8p1 1e3",
    "h": "0x1p3 -0x1.8 0xA",
    "S": r'"a" "" "a\n\"\065\x41" "a\q" "ab "\\"',
    "C": r"'a' '\n' '\065' 'ab' '\z' '",
    "[bB]": "true false tru falsey",
    ".": "abc a,b 12, ab:c %@ ]-a",
}
_PRELUDE = """
let shown read = try read () with
  | Scanf.Scan_failure text -> "Scan_failure " ^ text
  | End_of_file -> "End_of_file"
  | Failure text -> "Failure " ^ text
  | Invalid_argument text -> "Invalid_argument " ^ text
"""


def _format(random: Random) -> tuple[list[str], str]:
    """Its parts, and a receiver that shows the values."""
    conversions = random.choices(list(_CONVERSIONS), k=random.choice([1, 1, 2, 3]))
    receiver = f'(Printf.sprintf "{"|".join(filter(None, map(_CONVERSIONS.get, conversions)))}")'
    return [part for each in conversions for part in (random.choice(_BETWEEN), each)], receiver


def _text_for(part: str, random: Random) -> str:
    if part not in _CONVERSIONS:
        return part.replace("%%", "%").replace("\\n", random.choice(["\n", "\r\n"])).replace(" ", " \t"[: len(part)])
    return random.choice(next(tokens for letters, tokens in _TOKENS.items() if re.match(letters, part[-1])).split())


def _string(text: str) -> str:
    return quoted(text.encode("latin-1"), '"')


@each_version
def test_strings_are_scanned_alike(ocaml: OCaml) -> None:
    random, texts = Random(0), []
    for _ in range(45):
        parts, receiver = _format(random)
        inputs = ["".join(_text_for(part, random) for part in parts) for _ in range(8)]
        if not {"%F", "%h"} & {*parts}:
            inputs += [inputs[0][: random.randrange(4)], "?" + inputs[1]]
        scan = f'shown (fun () -> Scanf.sscanf text "{"".join(parts)}" {receiver})'
        inputs_text = "; ".join(map(_string, inputs))
        texts.append(f'{_PRELUDE}let () = failwith (String.concat "/" (List.map (fun text -> {scan}) [{inputs_text}]))')
    pairs = [(text, interpret(text, ocaml), real) for text, real in zip(texts, run_in_ocaml(texts, ocaml), strict=True)]
    for text, model, real in pairs:
        assert model == real or (model is None and re.search("%[Fh]|%4S", text.rpartition("(Printf")[0])), text
    assert sum(model is not None for _, model, _ in pairs) > 36


_PROGRAMS = [
    'let q = sscanf "1 2" "%d %d" let () = say 0; q (fun a b -> say a; say b)',
    'let b = Scanning.from_string "1 22\\n" let get () = bscanf b " %d" see\n'
    "let () = tell (Scanning.beginning_of_input b); ignore (get ()); tell (Scanning.end_of_input b); ignore (get ())\n"
    "let () = failwith (shown (fun () -> string_of_int (get ())))",
    'let () = ksscanf "x" (fun _ e -> failwith (shown (fun () -> raise e))) "%d" say',
    'let () = ksscanf "99999999999999999999" (fun _ e -> raise e) "%d" say',
    'let () = ksscanf "1" (fun _ _ -> say 0) "%d" (fun _ -> failwith "not handled")',
    'let int b = bscanf b " %d" see let () = sscanf "1 2, 3" "%r%_r,%r" int int int (fun a b -> say (a + b))',
    'let () = failwith (shown (fun () -> sscanf "ab" "a%r" (fun b -> bscanf b "%d" string_of_int) Fun.id))',
    'let () = sscanf "a" "%r" (fun _ -> invalid_arg "mine") ignore',
    'let read f = sscanf "3:x" ("%d:" ^^ f) let () = read "%c" (fun n c -> say (n + Char.code c))',
    'let () = sscanf "1" "%d%a" (fun _ _ _ -> ())',
    'let () = sscanf "1" "%*d" (fun _ _ -> ())',
    'let () = sscanf "1" "%-3d" ignore',
    'let () = failwith (unescaped "a\\\\n\\\\065" ^ shown (fun () -> unescaped "a\\"b"))',
    'let () = failwith (Scanning.name_of_input (Scanning.from_string "") ^ Scanning.(name_of_input stdin))',
]


@each_version
def test_the_other_functions_agree(ocaml: OCaml) -> None:
    optional = ['let () = List.iter (fun s -> tell (sscanf_opt s "%d" see = None)) ["1"; "x"; ""]']
    texts = [f"{_PRELUDE}open Scanf\n{each}" for each in _PROGRAMS + optional * (ocaml.version >= 500)]
    for text, real in zip(texts, run_in_ocaml(texts, ocaml), strict=True):
        assert real.outcome != REJECTED, text
        assert interpret(text, ocaml) == real, text


@pytest.mark.parametrize("text", _PROGRAMS[::3])
def test_the_formulas_cover_the_runs(text: str) -> None:
    assert judge_safety(f"let say _ = () let see n = n{_PRELUDE}open Scanf\n{text}")


def test_reading_numbers_has_the_formula_of_read_int() -> None:
    texts = ['Scanf.scanf " %d %d" (fun a b -> assert (a < b))', "let a = read_int () in assert (a < read_int ())"]
    one, other = [load(f"let () = {text}").views() for text in texts]
    assert [(view.name, view.exact) for view in one] == [(view.name, view.exact) for view in other]


@pytest.mark.parametrize(("call", "assumes"), [("scanf", True), ("bscanf Scanning.stdin", True), ('sscanf "1"', False)])
def test_a_proof_says_that_it_assumes_good_input(call: str, assumes: bool) -> None:
    assert ("no read fails" in checked(f'open Scanf let () = {call} "%d" ignore').assumptions) == assumes


def test_a_run_does_not_follow_a_failure_of_the_device() -> None:
    with unlimited():
        runner = Runner(checked('let () = try Scanf.scanf "%s" ignore with Sys_error _ -> assert false'))
        assert [runner.follow([case]).finished for case in (0, 1)] == [True, False]


def test_a_run_reads_nothing_from_a_closed_input() -> None:
    assert interpret('let () = close_in stdin; Scanf.scanf "%d" ignore') is None


@needs_ocaml
def test_the_input_of_a_run_gives_its_values_to_the_real_scanner() -> None:
    random, texts, outcomes = Random(1), [], []

    def choose(choice, bound: int | None) -> int:
        if choice.name == "scan_case":
            return random.randrange(bound) * (random.random() < 0.15)
        return random.randint(-20, 120) if bound is None else random.randrange(4 if bound > 256 else bound)

    for _ in range(40):
        calls = [f'shown (fun () -> scanf "{"".join(parts)}" {show})' for parts, show in map(_format, [random] * 2)]
        body = f'let a = {calls[0]} let b = {calls[1]} let () = failwith (a ^ "/" ^ b)'
        with unlimited():
            runner = Runner(checked(f"{_PRELUDE}open Scanf\n{body}", [Platform(OCAML.version)]), real=True)
            runs = [Run(runner.interpreter, choose, 100_000) for _ in range(8)]
        for run in [each for each in runs if each.failed][:4]:
            given = quoted(run.scanned.text() + run.scanned.rest, '"')
            texts.append(f"{_PRELUDE}let b = Scanf.Scanning.from_string {given} let scanf f = Scanf.bscanf b f\n{body}")
            outcomes.append(Printer().show(run.failed.exception))
    for text, outcome, real in zip(texts, outcomes, run_in_ocaml(texts), strict=True):
        assert outcome == real.outcome, text
    assert len(texts) > 60
    assert all(any(failure in each for each in outcomes) for failure in ("End_of_file", "Scan_failure"))
