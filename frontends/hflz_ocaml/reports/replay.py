"""A script that repeats a run in the real `ocaml`: a prelude that fixes the draws, the user's file, and the call."""

import re
from textwrap import fill
from typing import TYPE_CHECKING

from hflz_ocaml.ir.core import Primitive
from hflz_ocaml.ir.primitives import RANDOM_LIMIT
from hflz_ocaml.lowering.inputs import Attempt
from hflz_ocaml.reports import surroundings
from hflz_ocaml.reports.calls import call_of
from hflz_ocaml.reports.failures import Draws, draws_of, remarks, scanned_texts
from hflz_ocaml.running.printing import printable
from hflz_ocaml.running.runs import Run, Runner
from hflz_ocaml.running.texts import quoted
from hflz_ocaml.running.values import Overflowed

if TYPE_CHECKING:
    from hflz_ocaml.ir.builds import Build
    from hflz_ocaml.reports.contract_replay import Instrumented

_ALIAS = "hflz_entry_point"
_QUIET = '[@@@warning "-a"]\n[@@@alert "-all"]\n'

# The draws are text, since the compiler's stack does not hold a long list. The literal `Random.int 0` gives any
# integer, while a bound that only happens to be 0 raises; so the draws of the literal are marked with `?`.
_DRAWS = """\
module Hflz_replay = struct
  let words text =
    String.split_on_char ' ' (String.map (function '\\n' -> ' ' | c -> c) text) |> List.filter (( <> ) "")
  let once = words "{once}"
  let repeated = words "{repeated}"
  let left = ref once
  let stop reason = prerr_endline reason; exit 2
  let peek () =
    if !left = [] then left := repeated;
    match !left with word :: _ -> word | [] -> ""
  let next () =
    let word = peek () in
    if word = "" then stop "the replay has run out of draws";
    left := List.tl !left;
    word
  let below name bound = if bound <= 0 then invalid_arg name else int_of_string (next ())
  let int bound =
    match String.split_on_char '?' (peek ()) with
    | [ _; any ] when bound = 0 -> ignore (next ()); int_of_string any
    | _ -> below "Random.int" ({bound})
end
module Stdlib = struct
  include Stdlib
  let read_int () =
    match Hflz_replay.next () with
    | "End_of_file" -> raise End_of_file
    | "Sys_error" -> raise (Sys_error "Input/output error")
    | word -> int_of_string word
  let read_int_opt () = try Some (read_int ()) with Failure _ -> None
  module Random = struct
    include Random
    let seeded = ref false
    let init seed = seeded := true; init seed
    let full_init seeds = seeded := true; full_init seeds
    let self_init () = seeded := false
    let int bound = if !seeded && bound <> 0 then int bound else Hflz_replay.int bound
    let full_int bound = if !seeded then full_int bound else Hflz_replay.below "Random.full_int" bound
    let bits () = if !seeded then bits () else int 1
    let int_in_range ~min ~max =
      if min > max then invalid_arg "Random.int_in_range" else min + int (if !seeded then max - min + 1 else 1)
    let bool () = if !seeded then bool () else bool_of_string (Hflz_replay.next ())
    let float bound = float_of_int (int 1) /. 0x1p30 *. bound
    let bits32 () = Int32.of_int (int 1)
    let bits64 () = let high = int 1 in Int64.(add (shift_left (of_int high) 32) (of_int (int 1)))
    let nativebits () = Int64.to_nativeint (bits64 ())
    let within name draw ~min ~max =
      if min > max then invalid_arg name else match draw () with n when min <= n && n <= max -> n | _ -> min
    let int32 bound = if bound <= 0l then int32 bound else bits32 ()
    let int64 bound = if bound <= 0L then int64 bound else within "" bits64 ~min:0L ~max:(Int64.pred bound)
    let nativeint bound = Int64.to_nativeint (int64 (Int64.of_nativeint bound))
    let int32_in_range = within "Random.int32_in_range" bits32
    let int64_in_range = within "Random.int64_in_range" bits64
    let nativeint_in_range = within "Random.int64_in_range" nativebits
{states}  end
  module Hflz_outside = struct
{outside}  end
  include Hflz_outside
{checks}end
include Stdlib.Hflz_outside
module Pervasives = Stdlib
module Random = Stdlib.Random
let read_int, read_int_opt = Stdlib.(read_int, read_int_opt)
"""

_SCANF = """\
    include struct module Scanf = struct
      include Scanf
      module Scanning = struct
        include Scanning
        let stdin =
          let once = {} and repeated = {} and i = ref (-1) in
          from_function (fun () ->
            incr i;
            if !i < String.length once then once.[!i]
            else if repeated = "" then raise End_of_file
            else repeated.[(!i - String.length once) mod String.length repeated])
        let stdib = stdin
        let from_channel channel = if channel == Stdlib.stdin then stdin else from_channel channel
        let open_in name = if name = "-" then stdin else open_in name
        let open_in_bin, from_file, from_file_bin = open_in, open_in, open_in
      end
      let scanf format = bscanf Scanning.stdin format
{}    end end
"""
_SCANF_OPT = "      let scanf_opt format = bscanf_opt Scanning.stdin format\n"

_CHECKS = """\
  module Hflz_checked = struct
    let unless wrong result = if wrong then Hflz_replay.stop "integer overflow" else result
    let ( + ) a b = let r = a + b in unless ((a < 0) = (b < 0) && (r < 0) <> (a < 0)) r
    let ( - ) a b = let r = a - b in unless ((a < 0) <> (b < 0) && (r < 0) <> (a < 0)) r
    let ( * ) a b = let r = a * b in unless (a <> 0 && (r / a <> b || (a = -1 && b = min_int))) r
    let ( / ) a b = unless (a = min_int && b = -1) (a / b)
    let ( lsl ) a n = let r = a lsl n in unless (r asr n <> a) r
    let ( ~- ) a = 0 - a
    let succ a = a + 1
    let pred a = a - 1
    let abs a = if a < 0 then 0 - a else a
    let incr r = r := !r + 1
    let decr r = r := !r - 1
    module Int = struct
      include Int
      let add, sub, mul, div, shift_left = ( + ), ( - ), ( * ), ( / ), ( lsl )
      let neg, succ, pred, abs = ( ~- ), ( + ) 1, ( + ) (-1), fun a -> if a < 0 then 0 - a else a
    end
  end
  include Hflz_checked
"""


def _word(choice: Primitive, value: int) -> str:
    """The word `Failure` is no numeral, so it makes `read_int` raise just that."""
    if isinstance(choice, Attempt):
        return choice.failures[value - 1] if value else ""
    return f"?{value}" if choice.name == "Random.int 0" else str(value).lower()


def _words(draws: Draws) -> str:
    words = filter(None, [_word(choice, value) for choice, value in draws])
    return fill(" ".join(words), 100, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


def _prelude(runner: Runner, run: Run) -> str:
    program, overflows = runner.program, isinstance(run.failed, Overflowed)
    once, repeated = draws_of(run)
    bound = "bound" if program.ideal else f"if bound > {RANDOM_LIMIT} then 0 else bound"
    oldest = min(each.version for group in program.platforms for each in group)
    setting = surroundings.setting(run.outside, oldest)
    outside = setting.replacements
    if texts := scanned_texts(run):
        outside = _SCANF.format(*[quoted(text, '"') for text in texts], _SCANF_OPT if oldest >= 500 else "") + outside
    holes = {"bound": bound, "checks": _CHECKS if overflows else "", "states": setting.states, "outside": outside}
    draws = _DRAWS.format(once=_words(once), repeated=_words(repeated), **holes)
    return _QUIET + setting.preparation + draws + ("include Stdlib.Hflz_checked\n" if overflows else "") + ";;\n"


def _instrumented(runner: Runner, run: Run) -> "Instrumented | None":
    if not runner.program.reading.contracts:
        return None
    from hflz_ocaml.reports.contract_replay import Instrumented

    return Instrumented(runner.program, run)


def _of_project(runner: Runner, run: Run, build: "Build") -> str:
    from hflz_ocaml.reports.project_replay import project_script

    program = runner.program
    call = None if run.entry is None else call_of(runner, run, program.entries[run.entry].head)
    places = [choice.at for choice, _ in run.chosen("draws")]
    places += [run.failed.at] if isinstance(run.failed, Overflowed) else []
    places += run.outside.redirected if run.outside else []
    checks = _instrumented(runner, run)
    recipe = build.recipe({*map(program.places.name, places), *(checks.files() if checks else ())}, call is not None)
    prelude = _prelude(runner, run)
    if checks:
        recipe = recipe._replace(files=[checks.compiled(each, call or "") for each in recipe.files])
        prelude, call = checks.prelude() + prelude, call and checks.call(call)
    group = next((number for _, number in run.chosen("platform")), 0)
    return project_script(recipe, prelude, call, program.platforms[group])


def script(runner: Runner, run: Run) -> str:
    program = runner.program
    parts = [f"(* {remark.replace(chr(39), '')} *)\n" for remark in remarks(runner, run)]
    if build := program.reading.build:
        return "".join([*parts, _of_project(runner, run, build)])
    checks = _instrumented(runner, run)
    parts += [checks.prelude() if checks else "", _prelude(runner, run)]
    # A line directive has no escapes.
    name = printable(program.source.name).replace('"', "?")
    # A CRLF stays, since it may be part of a string. OCaml rejects a line that ends in CR alone.
    text = re.sub("\r(?!\n)", "\n", program.source.saved or program.source.text).encode("utf-8", "surrogateescape")
    if text.startswith(b"#!"):
        first, newline, rest = text.partition(b"\n")
        text = b" " * len(first) + newline + rest
    entry = None if run.entry is None else program.entries[run.entry]
    is_aliased = entry and entry.is_hidden and entry.binder not in program.interface.contracts
    call = call_of(runner, run, _ALIAS if is_aliased else entry.head) if entry else ""
    if entry and is_aliased:
        line, column = program.places.position(program.interface.end_of(entry))
        end = sum(map(len, text.splitlines(keepends=True)[: line - 1])) + column
        alias = f'\n;; let {_ALIAS} = {entry.head} ;;\n# {line} "{name}"\n{" " * column}'
        text = text[:end] + alias.encode("utf-8", "surrogateescape") + text[end:]
    if checks:
        text, call = checks.source(program.places.name(0), text, call), checks.call(call)
    parts.append(f'# 1 "{name}"\n{text.decode("utf-8", "surrogateescape")}\n')
    if entry:
        parts.append(f";;\nlet _ = {call}\n")
    return "".join(parts)
