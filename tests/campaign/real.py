"""Holds the verdicts on programs against each real OCaml at hand. One compilation serves many programs."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from campaign.programs import SPIN, WINDOW
from ocaml.compilers import OCaml

_BATCH = 60
_ARGUMENTS = {
    "()": "()",
    "n": "(Hflz_runs.number ())",
    "n b": "(Hflz_runs.number ()) (Hflz_runs.below 2 = 1)",
}

# `every` tries the sequences of choices in turn. A failed read that nothing catches is no failure, and what a handler
# does with `Stopped` is ignored.
_HARNESS = f"""
module Hflz_runs = struct
  exception Stopped
  let ending = ref "" and given = ref [] and taken = ref [] and failed_reads = ref []
  let stop how = if !ending = "" then ending := how; raise Stopped
  let below bound =
    if List.length !taken > 40 then stop "ok";
    let value = match !given with [] -> 0 | value :: rest -> given := rest; value in
    taken := (value, bound) :: !taken; value
  let number () = {WINDOW[0]} + below {len(WINDOW)}
  let once body =
    ending := ""; taken := []; failed_reads := [];
    (try body () with e ->
      if !ending = "" && not (List.memq e !failed_reads) then ending := "raises " ^ Printexc.to_string e);
    if !ending = "" then "ok" else !ending
  let rec following = function
    | [] -> None
    | (value, bound) :: earlier when value + 1 < bound -> Some (List.rev (value + 1 :: List.map fst earlier))
    | _ :: earlier -> following earlier
  let every number body =
    let rec endings left choices =
      given := choices;
      let ending = once body in
      ending :: match following !taken with Some next when left > 0 -> endings (left - 1) next | _ -> []
    in
    List.iter (Printf.printf "\\n@%d %s\\n" number) (List.sort_uniq compare (endings 3000 []))
end
module Hflz_choosing = struct
  module Random = struct
    let int bound = if bound <= 0 || bound >= 1 lsl 30 then invalid_arg "Random.int" else Hflz_runs.below bound
    let bool () = Hflz_runs.below 2 = 1
  end
  let read_int () =
    let fail e = Hflz_runs.(failed_reads := e :: !failed_reads); raise e in
    match Hflz_runs.below 4 with
    | 0 -> Hflz_runs.number ()
    | 1 -> fail End_of_file
    | 2 -> fail (Failure "int_of_string")
    | _ -> fail (Sys_error "Input/output error")
  let read_int_opt () = try Some (read_int ()) with Failure _ -> None
end
let prerr_endline = Hflz_runs.stop
;;
"""


class Verdict(NamedTuple):
    """What hflz says of a program. `script` is its replay, if it does not hold, and `label` says where it is from."""

    label: str
    text: str
    termination: bool
    holds: bool
    script: str = ""
    report: Sequence[str] = ()

    @property
    def can_be_judged(self) -> bool:
        """Of the endless runs, only those in `spin_` can be told from long ones."""
        return self.holds or (bool(self.script) and (not self.termination or self.text.startswith(SPIN)))

    def is_about(self, version: int, native: bool) -> bool:
        """By the note that a user would read."""
        needs = [line.partition("this run needs ")[2] for line in self.report if "this run needs " in line]
        return all(any(_includes(each, version, native) for each in line.split(", or ")) for line in needs)

    def phrase(self, number: int) -> str:
        text = (self.script or self.text).replace(SPIN, 'let spin_ () = Hflz_runs.stop "spins"\n')
        if self.holds:
            params = re.findall(r"let main (n b|n|\(\)) =", self.text)[-1]
            text = f"open Hflz_choosing\n{text}\nlet _ = main {_ARGUMENTS[params]}"
        return f"let () = Hflz_runs.every {number} (fun () -> let module P = struct\n{text}\nend in ());;\n"

    def fits(self, ending: str) -> bool:
        if self.termination:
            return self.holds != (ending == "spins" or "Stack overflow" in ending)
        if self.holds:
            return ending == "ok"
        cause = re.search(r"uncaught exception (?:[\w.]+\.)?(\w+)|(integer overflow)", self.report[0])
        assert cause, self.report
        # `Printexc` spells these two out.
        spelled = ending.replace("Assertion failed", "Assert_failure").replace("matching failed", "Match_failure")
        return (cause[1] or cause[2]) in spelled


def _includes(platforms: str, version: int, native: bool) -> bool:
    if ("bytecode" if native else "native code") in platforms:
        return False
    spans = re.findall(r"(\d)\.(\d+)(?: to (\d)\.(\d+)|( or later))?", platforms)
    return not spans or any(
        (int(major), int(minor)) <= divmod(version, 100)
        and (bool(later) or divmod(version, 100) <= (int(last_major or major), int(last_minor or minor)))
        for major, minor, last_major, last_minor, later in spans
    )


def contradictions(verdicts: Sequence[Verdict], ocaml: OCaml) -> Iterator[tuple[Verdict, str]]:
    """Each verdict that some run under this OCaml contradicts, and how that run ends."""
    relevant = [each for each in verdicts if each.is_about(ocaml.version, ocaml.native)]
    for start in range(0, len(relevant), _BATCH):
        yield from _contradictions(relevant[start : start + _BATCH], ocaml)


def _contradictions(batch: Sequence[Verdict], ocaml: OCaml) -> Iterator[tuple[Verdict, str]]:
    done = ocaml.run(_HARNESS + "".join(verdict.phrase(number) for number, verdict in enumerate(batch)))
    if done.status and len(batch) > 1:
        # A program that OCaml rejects takes the others with it.
        yield from _contradictions(batch[: len(batch) // 2], ocaml)
        yield from _contradictions(batch[len(batch) // 2 :], ocaml)
    elif done.status:
        yield batch[0], done.errors
    else:
        for number, ending in re.findall(r"^@(\d+) (.*)", done.output, re.MULTILINE):
            if not batch[int(number)].fits(ending):
                yield batch[int(number)], ending
