"""In generated modules, no site at which a run fails has a proof."""

import random

from audit.test_summaries import Run, pytestmark  # noqa: F401
from hflz_ocaml.audit.witnesses.method import Witnesses

MODULE = """module M : sig
  type t val make : int -> t val f : t -> int -> int list -> (int -> int) -> int val g : t -> int -> int Seq.t
end = struct
  type t = { mutable a : int array; mutable n : int }
  let table = lazy (Array.make 3 1)
  let make x = { a = Array.make (1 + x land 1) 1; n = 0 }
  let at t x = t.a.(x)
  let rec clip t x = if x > 5 then 0 else if x < 0 then 0 else if x < Array.length t.a ~ then x else clip t (x - 1)
  let f t x l k = !; #
  let g t x =
    let l = [ x ] and k = succ in
    let rec from x () = if ? then Seq.Cons (#, from (x + 1)) else Seq.Nil in !; from x
end"""

# `#` is an integer, `?` a condition, `!` a statement, and `~` now and then an error by one.
LEAVES = {"#": ["x", "t.n", "0", "at t t.n"], "?": ["x >= 0 && x <= t.n ~", "x < 2"], "!": ["()"]}
FORMS = {
    "#": [
        *["# + #", "at t (clip t #)", "if x >= 0 && x <= t.n ~ then at t x else #", "if ? then # else #"],
        *["(Lazy.force table).(x land 1 + 1 ~)", "!; #", "let x = # in #", "try # with Exit -> !; #", "k #"],
        "if List.for_all (fun x -> x >= 0 && x < Array.length t.a ~) l then (!; List.fold_left (fun s x -> at t x) 0 l)"
        " else #",
        "let m = List.fold_left (fun m y -> max (m ~) y) x l in List.iter (fun y -> assert (y ~ <= m)) l; #",
        "let exception E of int in try (if ? then raise (E (0 ~))); k # with E x -> at t x",
        "let s = String.make (x land 1) 'a' and n = ref 0 and p = ref 0 in for i = 0 to String.length s - 1 do"
        " n := n.contents + (if s.[i] = 'a' then 2 else 1) done; let b = Bytes.create n.contents in"
        " for i = 0 to String.length s - 1 do p := p.contents + (if s.[i] = 'a' then 2 ~ else 1);"
        " Bytes.set b (p.contents - 1) 'b' done; #",
        "let rec last h x = if x > 0 && x < 3 then last (fun () -> #) (x - 1) else h in let h = last (fun () -> 0) x in"
        " t.n <- t.n ~; let y = h () in t.n <- 0; y",
    ],
    "?": ["x >= 0 && x <= t.n ~", "# > 0"],
    "!": [
        *["if t.n + 1 < Array.length t.a ~ then t.n <- t.n + 1", "t.a <- Array.make (t.n + 1) 0", "t.n <- 0 ~"],
        *["if ? then raise Exit", "let old = t.n in t.n <- old ~; !; t.n <- 0", "!; !", "t.n <- clip t #"],
    ],
}


def expanded(rng, text, depth):
    def part(letter):
        if letter == "~":
            return rng.choice(["+ 1", "", "", ""])
        if letter not in FORMS:
            return letter
        return f"({expanded(rng, rng.choice((FORMS if depth else LEAVES)[letter]), rng.randrange(depth or 1))})"

    return "".join(map(part, text))


def check(tmp_path, seed):
    """Returns the numbers of sites with a proof and with a witness."""
    run = Run(tmp_path, text := expanded(random.Random(seed), MODULE, 3))
    proofs, runs = run.standings(), run.standings(Witnesses, (0,))
    failing = {(name, site) for name, own in runs.items() for site, each in own.witnessed.items() if not each.is_huge}
    unproved = {(name, site) for name, own in proofs.items() for site in own.open}
    assert failing <= unproved, (seed, text)
    return sum([len(each.proved) for each in proofs.values()]), len(failing)


def test_no_failure_is_proved(tmp_path):
    proved, failing = map(sum, zip(*[check(tmp_path, seed) for seed in range(6)], strict=True))
    assert proved > 6 and failing > 3
