"""Whatever escapes in a run of a generated library is among the sites that the flow analysis gives."""

import random

from amounts import floor, rounds
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.audit.escapes import exposures
from hflz_ocaml.audit.verdicts.sites import exception_name
from hflz_ocaml.audit.verdicts.subject import read_subject
from hflz_ocaml.program import Program
from hflz_ocaml.running.interpreter import Interpreter
from hflz_ocaml.running.values import OutOfFuel, Raised

PRELUDE = """exception Stop exception Carry of (int -> int)
type box = { mutable act : int -> int; size : int }
let hook = ref (fun (n : int) -> n) let saved = ref Exit let box = { act = succ; size = 1 }
let table : (int, int -> int) Hashtbl.t = Hashtbl.create 3
let twice f x = f (f x) let compose f g x = f (g x)
"""

# `#` is an integer, `$` a function and `?` an exception.
LEAVES = {"#": ["x", "x", "0", "1", "2"], "$": ["succ", "!hook", "box.act"], "?": ["Stop", "Not_found", "!saved"]}
FORMS = {
    "#": [
        *["# + #", "# / #", "$ #", "$ #", "twice $ #", "if # > 1 then # else #", "if # = 1 then raise ? else #"],
        *["try # with Stop -> #", "try # with Carry g -> g #", "try # with Division_by_zero when x > 0 -> #"],
        *["try # with e -> saved := e; #", "match # with n -> n + # | exception Not_found -> #"],
        *["hook := $; #", "box.act <- $; #", "Hashtbl.replace table # $; #", "[| 1; 2 |].(#)", "assert (# < 2); #"],
        *["List.fold_left (fun x g -> g x + #) # [$; $]", "match # with 0 -> # | 1 -> #", "Lazy.force (lazy #)"],
        "let rec go g n = if n > 2 then g n else go (compose g $) (n + 1) in go $ 0",
    ],
    "$": [
        *["fun x -> #", "fun x -> #", "compose $ $", "twice $", "fst ($, #)", "Hashtbl.find table #"],
        *["List.nth [$; $] #", "let a = Array.make 2 $ in a.(0) <- $; a.(# land 1)", "{ box with size = # }.act"],
    ],
    "?": ["Carry $", "if # > 0 then ? else ?", 'Failure "no"'],
}


def generated(rng, kind, depth):
    if not depth:
        return rng.choice(LEAVES[kind])
    parts = [generated(rng, c, rng.randrange(depth)) if c in FORMS else c for c in rng.choice(FORMS[kind])]
    return f"({''.join(parts)})"


def failure(text):
    interpreter = Interpreter(Program(Source("library.ml", text), no_entry=True))
    try:
        interpreter.run(lambda choice, bound: 0, 2000)
    except Raised as raised:
        return raised.at, exception_name(raised.exception[0])
    except OutOfFuel:
        pass
    return None


def check(seed):
    """Returns the number of runs that failed."""
    rng, failures = random.Random(seed), 0
    library = PRELUDE + "".join([f"let f{i} (x : int) : int = {generated(rng, '#', 4)}\n" for i in range(3)])
    # With the state hidden from clients, no failure can be put down to a callback.
    library += "let hook = () let saved = () let box = () let table = () let twice = () let compose = ()\n"
    found = exposures(read_subject(Source("library.ml", library), "embedded"))
    for last in range(3):
        earlier = [f"let _ = try f{rng.randrange(3)} {rng.randrange(3)} with _ -> 0\n" for _ in range(3)]
        if site := failure(f"{library}{''.join(earlier)}let _ = f{last} {rng.randrange(3)}\n"):
            assert site in found[f"f{last}"].sites, (seed, library)
            failures += 1
    return failures


def test_each_failure_of_a_run_is_a_site():
    with unlimited():
        assert sum(map(check, range(max(rounds(25), 8)))) >= floor(16)
