"""Random programs over maps, sets and hash tables. In a template, a capital letter stands for a random operand."""

import re
from random import Random

PRELUDE = """
let log = ref []
let put n = log := n :: !log
let put_bool b = put (if b then 1 else 0)
let put_option f = function Some x -> f x | None -> put (-1)
let put_pair (k, v) = put k; put v
let attempt f = try f () with Not_found -> put (-2) | Exit -> put (-3)
let test n = put n; n mod 3 <> 0
let choice n = put n; if n mod 4 = 0 then None else Some (n mod 11)
let number = function Some n -> n | None -> 5
"""

ORDERINGS = {
    "natural": "Int.compare",
    "reversed": "fun a b -> b - a",
    "coarse": "fun a b -> compare (a / 2) (b / 2)",
    "logged": "fun a b -> put a; put b; compare a b",
    "lawless": "fun a b -> (a + 2 * b) mod 3 - 1",
}

_ON_BOTH = """
A := M.remove K !B | put_bool (M.mem K !A) | put (M.cardinal !A) | put_bool (M.is_empty !A)
"""

_ON_MAPS = """
A := M.add K V !B | A := M.add K V !A | A := M.singleton K V | put (M.find K !A) | put_option put (M.find_opt K !A)
A := M.update K (fun old -> choice (number old + V)) !B
A := M.merge (fun k x y -> choice (k + number x - number y)) !B !C
A := M.union (fun k x y -> choice (k + x - y)) !B !C | List.iter put_pair (M.bindings !A)
M.iter (fun k v -> put (k + v)) !A | put_pair (M.min_binding !A) | put_pair (M.max_binding !A) | put_pair (M.choose !A)
put (M.fold (fun k v n -> k + v - n) !A 0) | put_option put_pair (M.min_binding_opt !A)
put_option put_pair (M.max_binding_opt !A) | put_option put_pair (M.choose_opt !A) | put_pair (M.find_first test !A)
put_pair (M.find_last test !A) | put_option put_pair (M.find_first_opt test !A)
put_option put_pair (M.find_last_opt test !A) | A := M.map (fun v -> put v; v + 1) !B
A := M.mapi (fun k v -> put k; k + v) !B | A := M.filter (fun k v -> test (k + v)) !B
A := M.filter_map (fun k v -> choice (k + v)) !B | let x, y = M.partition (fun k _ -> test k) !C in A := x; B := y
let x, v, y = M.split K !C in A := x; B := y; put_option put v | put_bool (M.for_all (fun k _ -> put k; k <> K) !A)
put_bool (M.exists (fun k _ -> put k; k = K) !A) | put_bool (M.equal (fun x y -> test (x + y)) !A !B)
put (M.compare (fun x y -> put x; x - y) !A !B) | put_bool (!A = !B) | Seq.iter put_pair (M.to_seq !A)
Seq.iter put_pair (M.to_rev_seq !A) | Seq.iter put_pair (M.to_seq_from K !A) | A := M.add_seq (List.to_seq P) !B
A := M.of_seq (List.to_seq P) | put (compare !A !B)
"""

_ON_SETS = """
A := M.add K !B | A := M.add K !A | A := M.singleton K | put (M.find K !A) | put_option put (M.find_opt K !A)
A := M.union !B !C | A := M.inter !B !C | A := M.diff !B !C | put_bool (M.disjoint !A !B) | put_bool (M.subset !A !B)
put_bool (M.equal !A !B) | put (M.compare !A !B) | List.iter put (M.elements !A) | M.iter put !A
put (M.fold ( - ) !A 0) | put (M.min_elt !A) | put (M.max_elt !A) | put (M.choose !A)
put_option put (M.min_elt_opt !A) | put_bool (!A = !B) | put_option put (M.max_elt_opt !A)
put_option put (M.choose_opt !A) | put (M.find_first test !A) | put (M.find_last test !A)
put_option put (M.find_first_opt test !A) | put_option put (M.find_last_opt test !A) | A := M.filter test !B
A := M.map (fun k -> put k; k * 7 mod 23) !B | A := M.map (fun k -> k + k mod 2) !B | A := M.filter_map choice !B
let x, y = M.partition test !C in A := x; B := y | let x, v, y = M.split K !C in A := x; B := y; put_bool v
put_bool (M.for_all (fun k -> put k; k <> K) !A) | put_bool (M.exists (fun k -> put k; k = K) !A) | A := M.of_list L
Seq.iter put (M.to_seq !A) | Seq.iter put (M.to_rev_seq !A) | Seq.iter put (M.to_seq_from K !A)
A := M.add_seq (List.to_seq L) !B | A := M.of_seq (List.to_seq L)
"""

_ON_TABLES = """
M.add !A K V | M.add !A K V | M.replace !A K V | M.remove !A K | put_bool (M.mem !A K) | put (M.find !A K)
put (M.length !A) | put_option put (M.find_opt !A K) | List.iter put (M.find_all !A K) | A := M.copy !B | M.clear !A
M.reset !A | M.iter (fun k v -> put (k + v)) !A | put (M.fold (fun k v n -> k + v - n) !A 0)
M.iter (fun k _ -> if k = K then raise Exit) !A | M.filter_map_inplace (fun k v -> choice (k + v)) !A
M.iter (fun k v -> put v; M.replace !A (k + 1) (v + 1)) !A
M.iter (fun k v -> put k; M.remove !A (k + 2); if v < 3 then M.add !A (k + 17) 3) !A | Seq.iter put (M.to_seq_keys !A)
Seq.iter (fun (k, v) -> put k; if v < 2 then M.add !A (k + 40) 2) (M.to_seq !A) | Seq.iter put (M.to_seq_values !A)
M.add_seq !A (List.to_seq P) | M.replace_seq !A (List.to_seq P) | A := M.of_seq (List.to_seq P)
put (M.stats !A).Hashtbl.max_bucket_length | put (M.stats !A).Hashtbl.num_buckets
"""

KINDS = {
    **{
        f"{family} {name}": f"{family}.Make (struct type t = int let compare = {ordering} end)"
        for family in ("Map", "Set")
        for name, ordering in ORDERINGS.items()
    },
    "Hashtbl generic": "Hashtbl",
    "Hashtbl natural": "Hashtbl.Make (struct type t = int let equal = Int.equal let hash k = k * k - 9 end)",
    "Hashtbl coarse": "Hashtbl.Make (struct type t = int let equal a b = a / 2 = b / 2 let hash k = k / 2 end)",
    "Hashtbl logged": "Hashtbl.Make (struct type t = int let equal a b = put a; a <= b let hash k = put k; k / 3 end)",
}


def templates(kind: str) -> list[str]:
    text = {"Map": _ON_BOTH + _ON_MAPS, "Set": _ON_BOTH + _ON_SETS, "Hashtbl": _ON_TABLES}[kind.split()[0]]
    return [each for line in text.split("\n") if line for each in line.split(" | ")]


def filled(template: str, random: Random, size: int) -> str:
    """Keys are below `size`, and so are the lengths of lists."""
    keys = [random.randrange(size) for _ in range(random.randrange(size))]
    operands = {
        **{name: random.choice("abc") for name in "ABC"},
        "K": str(random.randrange(size)),
        "V": str(random.randrange(4)),
        "L": f"[{'; '.join(map(str, keys))}]",
        "P": f"[{'; '.join(f'{key}, {random.randrange(4)}' for key in keys)}]",
    }
    return re.sub(r"\b[ABCKVLP]\b", lambda letter: operands[letter[0]], template)


def header(kind: str, random: Random, size: int) -> str:
    """Defines `M`, and the containers `a`, `b` and `c` with fewer than `size` keys each."""
    family = kind.split()[0]
    empty, add = {
        "Map": ("M.empty", "# := M.add K V !#"),
        "Set": ("M.empty", "# := M.add K !#"),
        "Hashtbl": ("M.create 1", "M.add !# K V"),
    }[family]
    lines = [PRELUDE, f"module M = {KINDS[kind]}"]
    for name in "abc":
        adds = [filled(add, random, size).replace("#", name) for _ in range(random.randint(size // 3, size - 1))]
        lines += [f"let {name} = ref ({empty})", f"let () = {'; '.join(adds) or '()'}"]
    return "\n".join(lines)
