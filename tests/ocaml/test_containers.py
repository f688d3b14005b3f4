"""Maps, sets, hash tables and lazy values: runs against the real library, and the formulas against the runs."""

import re
from random import Random

import pytest

from hflz_chc.limits import unlimited
from ocaml.compilers import OCaml, each_ocaml
from ocaml.containers import KINDS, filled, header, templates
from ocaml.oracles import interpret, run_in_ocaml, truth
from ocaml.support import load

_REPORT = "let () = failwith (string_of_int (List.fold_left (fun sum n -> (31 * sum + n) mod 999999937) 1 !log))"
_SHAPES = {
    "Map": "List.iter (fun m -> ignore (M.for_all (fun k v -> put k; put v; true) !m)) [a; b; c]",
    "Set": "List.iter (fun s -> ignore (M.for_all (fun k -> put k; true) !s)) [a; b; c]",
    "Hashtbl": "List.iter (fun t -> M.iter (fun k v -> put k; put v) !t) [a; b; c]",
}
_PARAMETERS = {
    "A": "first",
    "B": "second",
    "C": "third",
    "K": "key",
    "L": "keys",
    "V": "(key mod 4)",
    "P": "(List.map (fun k -> k, k mod 4) keys)",
}


def _agree(texts: list[str], ocaml: OCaml) -> None:
    for text, real in zip(texts, run_in_ocaml(texts, ocaml), strict=True):
        assert real.outcome.startswith("Failure"), text
        assert interpret(text, ocaml) == real, text


def _long_program(kind: str) -> str:
    """It defines each operation once, and then makes them in a random order on containers that it keeps filling."""
    random, family = Random(kind), kind.split()[0]
    fill = {"Map": "m := M.add k i !m", "Set": "m := M.add k !m", "Hashtbl": "M.add !m k (i mod 4)"}[family]
    cases = [re.sub(r"\b[ABCKVLP]\b", lambda letter: _PARAMETERS[letter[0]], each) for each in templates(kind)]
    lines = [
        header(kind, random, 2),
        f"let fill m l = List.iteri (fun i k -> {fill}) l",
        f"let shapes () = {_SHAPES[family]}",
        *[f"let case{i} first second third key keys = attempt (fun () -> {each})" for i, each in enumerate(cases)],
    ]
    for i in random.sample(range(len(cases)), len(cases)) * 2:
        refill = filled("fill A L; " if random.random() < 0.4 else "", random, 24)
        lines.append(
            f"let () = {refill}{filled(f'case{i} A B C K L', random, 24)}" + "; shapes ()" * (":=" in cases[i])
        )
    return "\n".join([*lines, "let () = shapes ()", _REPORT])


@each_ocaml
def test_operations_agree_with_ocaml(ocaml: OCaml) -> None:
    kinds = [kind for kind in KINDS if not ocaml.native or "logged" in kind]
    _agree([_long_program(kind) for kind in kinds], ocaml)


_QUESTIONS = {
    "Map": "put (M.cardinal !#); put_option put (M.find_opt K !#); put_bool (M.mem K !#)",
    "Set": "put (M.cardinal !#); put_bool (M.mem K !#); put_option put (M.min_elt_opt !#)",
    "Hashtbl": "put (M.length !#); put_option put (M.find_opt !# K); M.remove !# K; put_bool (M.mem !# K)",
}


def has_the_run(kind: str, template: str, seed: int) -> list[bool | None]:
    """For each view, whether it has a path with the observations of the real run. Only that path fails."""
    random = Random(f"{template} {seed}")
    operation = filled(template, random, 4)
    subject = next(iter(re.findall(r"(?<=!)[abc]\b|\b[abc](?= :=)", operation)))
    questions = filled(_QUESTIONS[kind.split()[0]].replace("#", subject), random, 4)
    text = f"{header(kind, random, 4)}\nlet () = attempt (fun () -> {operation}); {questions}"
    run = interpret(f"{text}\nlet () = List.iter (fun n -> say n) (List.rev !log)")
    assert run and run.outcome == "ok"
    cases = "".join([f"| {i} -> n = {n} " for i, (_, n) in enumerate(run.seen)])
    follower = f"let log = ref 0 let put n = if (match !log with {cases}| _ -> false) then incr log else exit 0"
    text = re.sub(r"let log = .*\nlet put n .*", follower, text)
    with unlimited():
        views = load(f"{text}\nlet () = assert (!log <> {len(run.seen)})").views()
        answers = [truth(view.system, 6000) for view in views[:3]]
    return [None if answer is None else not answer for answer in answers]


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "logged" not in kind])
def test_the_laws_allow_the_real_run(kind: str) -> None:
    found = {each: has_the_run(kind, each, 0) for each in Random(kind).sample(templates(kind), 2)}
    assert not any(False in answers for answers in found.values()), found
    assert any(True in answers for answers in found.values())
