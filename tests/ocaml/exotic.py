"""Random well-typed programs that Hindley-Milner cannot type, or whose data recurs through functions.

Each rule gives an expression of a type, with `{type}` for its operands. Only the definitions that it needs go with it.
"""

import re
from random import Random

_DEFINITIONS = {
    "term": """type _ term = Int : int -> int term | Less : int term * int term -> bool term
  | Cond : bool term * 'a term * 'a term -> 'a term | Pair : 'a term * 'b term -> ('a * 'b) term
  | First : ('a * 'b) term -> 'a term | Lift : 'a -> 'a term | Call : ('a -> 'b) term * 'a term -> 'b term
let rec eval : type a. a term -> a = function
  | Int n -> n | Less (a, b) -> eval a < eval b | Cond (c, a, b) -> if eval c then eval a else eval b
  | Pair (a, b) -> (eval a, eval b) | First p -> fst (eval p) | Lift x -> x | Call (f, x) -> eval f (eval x)""",
    "witness": """type _ witness = I : int witness | B : bool witness | F : (int -> int -> int) witness
  | R : int ref witness | L : 'a witness -> 'a list witness | A : int array witness
let rec weigh : type a. a witness -> a -> int = fun w v -> match w, v with
  | I, 0 -> 7 | I, n -> n | B, true -> 1 | B, false -> 0 | F, f -> f 2 3 | R, r -> incr r; !r
  | L _, [] -> 0 | L w, x :: rest -> weigh w x + weigh (L w) rest | A, [| x |] -> x | A, a -> Array.length a
let rec sample : type a. a witness -> int -> a = fun w n -> match w with
  | I -> n | B -> n > 1 | F -> (fun x y -> x * y + n) | R -> ref n
  | L w -> [ sample w n; sample w 1 ] | A -> [| n |]""",
    "pack": """type pack = Pack : 'a * ('a -> 'a) * ('a -> int) -> pack
let turn (Pack (x, step, show)) = Pack (step x, step, show)
let look (Pack (x, _, show)) = show x""",
    "nested": """type 'a nested = Flat of 'a | Nest of ('a * 'a) nested
let rec total : 'a. ('a -> int) -> 'a nested -> int = fun f -> function
  | Flat x -> f x | Nest inner -> total (fun (a, b) -> f a - 2 * f b) inner""",
    "twice": """type twice = { twice : 'a. ('a -> 'a) -> 'a -> 'a }
let both t n = if t.twice not true then t.twice succ n else fst (t.twice (fun (a, b) -> (b, a + 1)) (n, 0))""",
    "stream": """type stream = Next of int * (unit -> stream)
let rec from n = Next (n, fun () -> from (n + 1))
let rec mapped f (Next (x, rest)) = Next (f x, fun () -> mapped f (rest ()))
let rec zipped (Next (x, r)) (Next (y, s)) = Next (x - y, fun () -> zipped (s ()) (r ()))
let rec nth n (Next (x, rest)) = if n <= 0 then x else nth (n - 1) (rest ())""",
    "knot": """type knot = Knot of (knot -> int -> int)
let untie (Knot f as k) n = f k n""",
    "ring": """type ring = { mutable value : int; mutable next : ring }""",
    "event": """type event = ..
type event += Tick | Add of int
type event += Map of (int -> int) | Then of event * event
let rec play n = function Tick -> n + 1 | Add k -> n + k | Map f -> f n | Then (a, b) -> play (play n a) b | _ -> 0""",
    "Retry": """exception Retry of (int -> int)""",
    "COUNTER": """module type COUNTER = sig type t val start : t val step : t -> t val read : t -> int end
let count (module C : COUNTER) = C.read (C.step (C.step C.start))""",
}

_RULES = {
    "int": """{int} + {int} ;; see {int} ;; if {bool} then {int} else {int} ;; let x = {int} in x - {int}
        ;; eval {term} ;; snd (eval (Pair (Lift {bool}, {term}))) ;; eval (Lift {fun}) {int}
        ;; weigh I {int} ;; weigh B {bool} + weigh (L I) [ {int} ] ;; weigh (L R) (sample (L R) {int})
        ;; sample F {int} 1 {int} + sample I 2 ;; let r = ref {int} in let n = weigh R r in n + !r + weigh I 1
        ;; weigh A (sample A {int}) + (sample A 4).(0) ;; List.length (sample (L B) {int}) + sample I 1
        ;; look {pack} ;; List.fold_left (fun n p -> n + look p) 0 [ {pack}; {pack} ]
        ;; total {fun} (Nest (Flat ({int}, {int}))) ;; total succ (Nest (Nest (Flat ((1, {int}), (2, 3)))))
        ;; both { twice = fun f x -> f (f x) } {int} ;; both { twice = fun f x -> f x } {int}
        ;; nth 0 {stream} ;; nth 2 {stream} ;; {fun} {int} ;; play {int} {event}
        ;; untie (Knot (fun k n -> if n <= 0 then {int} else 1 + untie k (n - 1))) 2
        ;; let r = ref succ in r := (fun n -> if n <= 0 then {int} else !r (n - 1) + 2); !r 2
        ;; let rec a = { value = {int}; next = b } and b = { value = 5; next = a } in a.next.next.value <- 1; a.value
        ;; let rec f = let base = {int} in fun n -> if n <= 0 then base else f (n - 1) + 1 in f 2
        ;; let rec f n = if n > 0 then raise (Retry f) else x in
           (try f {int} with Retry g -> (try g 0 with Retry _ -> 9))
        ;; (match {tag} with `Low -> 0 | `Num n -> n | `Two (a, b) -> a - b | `High -> 9) ;; compare {tag} {tag}
        ;; (match (fun y -> y) with id -> if id {bool} then id {int} else 0)
        ;; count (if {bool} then (module struct type t = int let start = {int} let step = succ let read n = n end)
             else (module struct type t = bool * int let start = true, x
               let step (b, n) = not b, n + 3 let read = snd end))""",
    "bool": """{int} < {int} ;; eval (Less ({term}, {term})) ;; eval {term} = {int} ;; {tag} < {tag} ;; {tag} = {tag}
        ;; sample B {int} && sample I 1 > 0 ;; [ x ] == [ x + 1 ]
        ;; (try (x, succ) = ({int}, pred) with Invalid_argument _ -> true)""",
    "fun": "(fun x -> {int}) ;; ( + ) {int} ;; sample F {int} 2 ;; (let s = {stream} in fun n -> n + nth 1 s)",
    "term": """Int {int} ;; Cond (Less ({term}, Int 2), {term}, {term}) ;; First (Pair ({term}, Lift "a"))
        ;; Call (Lift {fun}, {term}) ;; Call (Call (Lift ( - ), {term}), Int 1)""",
    "pack": """Pack ({int}, {fun}, {fun}) ;; turn {pack} ;; Pack ({bool}, not, fun b -> if b then x else 0)
        ;; Pack ([ {int} ], (fun l -> 1 :: l), List.length) ;; Pack (ref {int}, (fun r -> incr r; r), ( ! ))
        ;; Pack ({fun}, (fun f n -> f (f n)), fun f -> f 1) ;; Pack ({pack}, turn, look)""",
    "stream": """from {int} ;; mapped {fun} {stream} ;; zipped {stream} {stream}
        ;; let n = {int} in let rec s = Next (n, fun () -> Next (x, fun () -> s)) in s
        ;; let r = ref {int} in let rec go () = incr r; Next (!r, go) in go ()""",
    "event": "Add {int} ;; Map {fun} ;; Then ({event}, {event})",
    "tag": "`Num {int} ;; `Two ({int}, {int}) ;; if {bool} then {tag} else {tag}",
}
_LEAVES = {
    "int": ["x", "0", "1", "3"],
    "bool": ["true", "false", "x > 1"],
    "fun": ["succ", "abs"],
    "term": ["Int x", "Lift 2"],
    "pack": ["Pack (x, succ, abs)", 'Pack ("ab", (fun s -> s ^ "c"), String.length)'],
    "stream": ["from x"],
    "event": ["Tick", "Add x"],
    "tag": ["`Low", "`High", "`Num x"],
}
_OPERAND = re.compile(rf"\{{({'|'.join(_RULES)})\}}")
_NEEDS = {
    "term": "eval",
    "witness": "weigh|sample",
    "pack": "Pack",
    "nested": "total",
    "stream": "from|Next",
    "knot": "Knot",
    "ring": "value",
    "event": "play",
    "COUNTER": "count",
}


def program(seed: int) -> str:
    random = Random(seed)

    def expression(type: str, depth: int) -> str:
        text = random.choice(_RULES[type].split(";;") if depth else _LEAVES[type]).strip()
        return f"({_OPERAND.sub(lambda found: expression(found[1], random.randrange(depth)), text)})"

    body = "; ".join([f"say {expression('int', 3)}" for _ in range(2)])
    needed = [text for name, text in _DEFINITIONS.items() if re.search(rf"\b({_NEEDS.get(name, name)})\b", body)]
    return "\n".join([*needed, f"let () = let x = {random.randrange(4)} in {body}"])
