"""The characters of strings and bytes: in proofs, and in long runs."""

import re
from random import Random

import pytest

import hflz
from amounts import rounds
from hflz_chc.support.limits import unlimited
from hflz_ocaml.running.runs import Runner
from ocaml.oracles import checked, interpret, truth
from ocaml.support import load

_HELPERS = """
let hidden s = let rec pass n = if n = 0 then s else pass (n - 1) in let give s = s in give (pass 0)
let read s i = s.[i]
let rewritten s t =
  let b = Bytes.of_string s in Bytes.blit_string t 0 b 1 1; Bytes.blit b 0 b 1 2; Bytes.unsafe_to_string b
let filled s = let b = Bytes.create 3 in Bytes.fill b 0 3 s.[1]; Bytes.set b 1 s.[2]; Bytes.to_string b
"""
_BUILDERS = [
    "String.sub (S ^ S) 1 3",
    "String.sub (S ^ S) 2 3",
    "hidden S",
    "String.make 1 (read S 2) ^ String.sub S 0 2",
    "String.map (fun c -> Char.chr (Char.code c lxor 1)) S",
    "rewritten S S",
    "filled S",
    "string_of_int (-12)",
    "(let module M = Map.Make (String) in fst (M.min_binding (M.add S 0 (M.singleton S 1))))",
    "(let t = Hashtbl.create 1 in Hashtbl.add t (hidden {|k|}) S; try Hashtbl.find t {|k|} with Not_found -> S)",
]
_TESTS = [
    "read s I = C",
    "s.[I] < read s I",
    "String.contains s C",
    "String.index_opt s C = Some I",
    "String.for_all (( <= ) C) s",
]


def _expanded(random: Random, form: str, depth: int) -> str:
    def part(letter: str) -> str:
        if letter == "S" and depth:
            return f"({_expanded(random, random.choice(_BUILDERS), depth - 1)})"
        choices = {"S": ['"abc"', '"cca"', '"1ba"'], "C": ["'a'", "'b'", "'c'"], "I": "012"}
        return random.choice(choices[letter]) if letter in choices else letter

    return "".join(map(part, re.split(r"\b([SCI])\b", form)))


@pytest.mark.parametrize("seed", range(rounds(20)))
def test_no_view_loses_a_failing_run(seed: int) -> None:
    random = Random(seed)
    text = _expanded(random, _BUILDERS[seed % len(_BUILDERS)], seed // len(_BUILDERS))
    first, second = [_expanded(random, each, 0) for each in random.sample(_TESTS, 2)]
    start = f"{_HELPERS}let main () = let s = hidden ({text}) in let a = {first} in"
    programs = [f"{start} assert (a {op} ({second}))\n" for op in ("=", "<>")]
    (failing,) = [each for each in programs if interpret(each + "let () = main ()").outcome != "ok"]
    with unlimited():
        truths = [truth(view.system) for view in load(failing).further_views()]
    assert False in truths and not any(truths)


_PROVED = {
    "a table": """
        let value = function '0'..'9' as c -> Char.code c - 48 | 'a'..'f' as c -> Char.code c - 87 | _ -> assert false
        let main n = assert (value "0123456789abcdef".[n land 15] = n land 15)""",
    "two reads": """
        let rec later n s = if n > 0 then later (n - 1) s else assert (s.[0] = '-')
        let main n s = if s <> "" && s.[0] = '-' then later n s""",
    "a search": "let main s = if s <> {||} && String.contains s '=' then assert (s.[String.index s '='] = '=')",
    "a check": """
        let main s =
          if String.for_all (fun c -> '0' <= c && c <= '9') s then
            assert (String.fold_left (fun n c -> n + Char.code c - 48) 0 s >= 0)""",
    "a filled sequence": """
        let main n = if n > 0 && n < 9999 then begin
          let b = Bytes.create n in
          for i = 0 to n - 1 do Bytes.set b i 'x' done;
          assert ((Bytes.unsafe_to_string b).[n - 1] = 'x') end""",
    "a bit": "let main c i = Char.chr (Char.code c lor (1 lsl (i land 7)))",
    "a cipher": "let main k = String.iter (fun c -> ignore (Char.chr (Char.code c lxor Char.code k)))",
}


@pytest.mark.parametrize("name", _PROVED)
@pytest.mark.sampled
def test_everyday_facts_are_proved(name: str, file) -> None:
    engines = [] if name == "two reads" else ["refinement:tables", "refinement:precise"]
    path = file(_PROVED[name], "p.ml")
    assert hflz.verify(path, timeout=900, backend=engines).verdict == "safe"


def test_further_views_leave_the_others_alone() -> None:
    goal = load("let main s = assert (s = {||} || s.[0] <> 'a')")
    with unlimited():
        assert [view.name for view in goal.every_view()] == ["cps", "focus", "extremes", "cells"]
        assert not load("let main s = assert (String.length s >= 0)").further_views()


def test_a_buffer_takes_linear_fuel() -> None:
    text = """let () =
      let b = Buffer.create 1 in
      let before = Buffer.add_string b "ab"; Buffer.contents b in
      for i = 3 to 5002 do Buffer.add_char b (Buffer.nth b 0); Buffer.add_string b "cd"; Buffer.truncate b i done;
      assert (before = "ab" && Buffer.length b = 5002)"""
    with unlimited():
        run = Runner(checked(text)).follow([])
    assert run.finished and not run.failed and run.cost < 20_000
