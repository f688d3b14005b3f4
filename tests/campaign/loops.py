"""Small programs whose proofs need an invariant: one iteration, in many styles."""

from random import Random

# Each defines `compute n`, which applies `step` to `start` until the counter `i` meets `STOP`.
_RECURSIONS = [
    "let rec v1 i a = if STOP then a else v1 (NEXT) (step i a)\nlet compute n = v1 n start",
    "let rec compute i = if STOP then start else step i (compute (NEXT))",
    "let rec v1 v2 i a = if STOP then a else v2 i (v1 v2 (NEXT) a)\nlet compute n = v1 step n start",
    "let rec v1 i v2 = if STOP then v2 start else v1 (NEXT) (fun a -> v2 (step i a))\n"
    "let compute n = v1 n (fun a -> a)",
    "let rec v1 i v2 = if STOP then v2 else v1 (NEXT) (fun a -> step i (v2 a))\n"
    "let compute n = v1 n (fun a -> a) start",
    "let rec v1 i a = if STOP then a else v2 (NEXT) (step i a)\n"
    "and v2 i a = if Random.bool () then v1 i a else v1 i (a + 0 * i)\nlet compute n = v1 n start",
    "let rec v1 (i, a) = if STOP then (i, a) else v1 (NEXT, step i a)\nlet compute n = snd (v1 (n, start))",
]
_WITH_DATA = [
    "let compute n = let v1 = ref start and v2 = ref n in\n"
    "  while not (let i = !v2 in STOP) do let i = !v2 in v1 := step i !v1; v2 := NEXT done; !v1",
    "let compute n = let v1 = ref start in let v2 = v1 in for i = 1 to n do v2 := step i !v1 done; !v1",
    "let rec v1 i = if STOP then [] else i :: v1 (NEXT)\n"
    "let compute n = List.fold_left (fun a i -> step i a) start (v1 n)",
    "let rec v1 i = if STOP then [] else i :: v1 (NEXT)\n"
    "let rec v2 = function [] -> start | i :: v3 -> step i (v2 v3)\nlet compute n = v2 (v1 n)",
    "let compute n = let v1 = Array.make (abs n + 1) start in\n"
    "  for i = 1 to n do v1.(i) <- step i v1.(i - 1) done; v1.(max n 0)",
    "exception Done of int\nlet rec v1 i a = if STOP then raise (Done a) else v1 (NEXT) (step i a)\n"
    "let compute n = try v1 n start with Done a -> a",
    "type cell = { mutable item : int }\n"
    "let rec v1 v2 i = if not (STOP) then (v2.item <- step i v2.item; v1 v2 (NEXT))\n"
    "let compute n = let v3 = { item = start } in v1 v3 n; v3.item",
    "type chain = End | Link of int * chain\nlet rec v1 i = if STOP then End else Link (i, v1 (NEXT))\n"
    "let rec v2 a = function End -> a | Link (i, v3) -> v2 (step i a) v3\nlet compute n = v2 start (v1 n)",
    "let rec v1 i = if STOP then None else Some (step i (Option.value (v1 (NEXT)) ~default:start))\n"
    "let compute n = match v1 n with None -> start | Some a -> a",
]
_STEPS = [
    *["a + 1", "a + 2", "a - 1", "a + i", "i", "max a i", "1 - a", "a / 2", "(a + 1) mod 3"],
    *["if a > 1 then a else a + 1", "if Random.bool () then a + 1 else a", "a + Random.int 2"],
]


def computation(rng: Random, data: bool, start: str, stop: str = "i <= 0", next: str = "i - 1") -> str:
    """Defines `compute : int -> int`. Its own names are `v1`, `v2` and so on."""
    body = rng.choice(_WITH_DATA if data else _RECURSIONS).replace("STOP", stop).replace("NEXT", next)
    return f"let start = {start}\nlet step (i : int) (a : int) = {rng.choice(_STEPS)}\n{body}\n"
