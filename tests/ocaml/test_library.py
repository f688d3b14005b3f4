"""The model of the standard library against the real one: types, results, exceptions and the order of callbacks."""

import re
from random import Random

import pytest

from amounts import rounds
from hflz_chc.support.limits import unlimited
from hflz_chc.support.source import Source
from hflz_ocaml.ir.platforms import Platform
from hflz_ocaml.library.names import versions_with
from hflz_ocaml.program import Program
from hflz_ocaml.running.runs import Runner
from ocaml import scalars
from ocaml.compilers import OCaml, each_back_end, each_ocaml
from ocaml.modelled import Signature, instance, names, signatures, spell
from ocaml.oracles import interpret, run_in_ocaml

_ROUNDS = max(rounds(16), 4)
_FORMATS = ("Printf", "Format", "Scanf", "Scanf.Scanning")
"""They have tests of their own."""
_WEAK = ("Weak", "Obj.Ephemeron")
_LARGE = ("Buffer", "Bytes", "Float", "Float.Array", "Int32", "Int64", "Nativeint")

_PRELUDE = """
let log = ref []
let put text = log := (text ^ " ") :: !log
let rec halve = function late :: early :: rest -> (early ^ late) :: halve rest | short -> short
let rec finish = function [] -> () | [whole] -> failwith whole | pieces -> finish (halve pieces)
let int n = Printf.sprintf "%d" n
let bool b = if b then "true" else "false"
let char c = Printf.sprintf "%C" c
let string s = Printf.sprintf "%S" s
let unit () = "()"
let out_channel _ = "channel"
let rec list f = function [] -> "[]" | x :: rest -> f x ^ "::" ^ list f rest
let array f a = let rec from i = if i = Array.length a then "|" else f a.(i) ^ ";" ^ from (i + 1) in "|" ^ from 0
let option f = function None -> "None" | Some x -> "Some " ^ f x
let result f g = function Ok x -> "Ok " ^ f x | Error x -> "Error " ^ g x
let either f g = function Either.Left x -> "Left " ^ f x | Either.Right x -> "Right " ^ g x
let pair f g (x, y) = "(" ^ f x ^ "," ^ g y ^ ")"
let cell f r = f !r
let stack f s = list f (Stack.fold (fun l x -> x :: l) [] s)
let queue f q = list f (Queue.fold (fun l x -> x :: l) [] q)
let buffer b = Buffer.contents b
let hashtbl f g t = list (pair f g) (Hashtbl.fold (fun k v l -> (k, v) :: l) t []) ^ int (Hashtbl.length t)
let statistics (s : Hashtbl.statistics) = list int [s.num_bindings; s.num_buckets] ^ array int s.bucket_histogram
let atomic f a = f (Atomic.get a)
let suspension f l = let before = bool (Lazy.is_val l) in before ^ f (Lazy.force l)
let seq f s =
  let rec from n s = match s () with Seq.Cons (x, rest) when n > 0 -> put (f x); from (n - 1) rest | _ -> "." in
  from 9 s
let filled create add items = let made = create () in List.iter (fun x -> add x made) items; made
let table items = filled (fun () -> Hashtbl.create 1) (fun (k, v) t -> Hashtbl.add t k v) items
let rec exn = function
  | Failure text -> "Failure " ^ text
  | Invalid_argument text -> "Invalid_argument " ^ text
  | Fun.Finally_raised e -> "Finally_raised " ^ exn e
  | Not_found -> "Not_found" | Exit -> "Exit" | Division_by_zero -> "Division_by_zero"
  | Lazy.Undefined -> "Undefined"
  | Out_of_memory -> "Out_of_memory" | Stack.Empty -> "Stack.Empty" | Queue.Empty -> "Queue.Empty"
let attempt f = put (try f () with e -> exn e)
let fuel = ref 0
let called text = put text; fuel := !fuel - 1; if !fuel = 0 then raise Exit
let rec watched items () =
  called "next"; match items with [] -> Seq.Nil | x :: rest -> Seq.Cons (x, watched rest)
"""
_PRELUDE += scalars.PRELUDE + scalars.FOR_WRITTEN

_SHOWN_BY = {
    "*": "pair",
    "ref": "cell",
    "Lazy.t": "suspension",
    "Hashtbl.statistics": "statistics",
    "Uchar.utf_decode": "utf_decode",
}
_MUTABLE = ("array", "ref", "Stack.t", "Queue.t", "Hashtbl.t", "Atomic.t")

_LOGICAL = {"and": "truefalse", "or": "truetrue", "xor": "falsetrue"}
_PRODUCTS = ("Result.product", "Result.Syntax.( and* )", "Result.Syntax.( and+ )")

# Calls and their logs in OCaml 5.4, for what no compiler at hand can be asked: it is newer, or it draws or prints.
_DIRECTED = {
    "List.singleton": {"list int (# 1)": "1::[]"},
    "Array.equal": {
        "bool (# (fun x y -> called (int x); x = y) [|1; 2; 3|] [|1; 0; 3|])": "1 2 false",
        "bool (# ( = ) [|1|] [|1|]) ^ bool (# ( = ) [|1|] [||])": "truefalse",
    },
    "Float.Array.equal": {"bool (# ( = ) (Float.Array.make 1 nan) (Float.Array.make 1 nan))": "false"},
    "Float.Array.compare": {"int (# compare (Float.Array.make 1 nan) (Float.Array.make 1 0.))": "-1"},
    "Uchar.max_utf_8_decode_length": {"int #": "4"},
    "Uchar.utf_8_decode_length_of_byte": {
        r"list int (List.map # ['a'; '\xC1'; '\xC2'; '\xEF'; '\xF4'; '\xF5'])": "1::0::2::3::4::0::[]"
    },
    "String.edit_distance": {
        'list int [# "kitten" "sitting"; # "ab" "ba"; # "ca" "abc"]': "3::1::3::[]",
        'list int [# "é" "e"; # ~limit:1 "ab" ""]': "1::1::[]",
    },
    "String.spellcheck": {
        'list Fun.id (# (fun f -> List.iter f ["lost"; "xyz"; "last"; "lists"]) "list")': "lost::last::lists::[]"
    },
    **{
        f"Char.Ascii.is_{kind}": {"int (List.length (List.filter # (List.init 256 Char.chr)))": str(count)}
        for kind, count in {
            "valid": 128,
            "upper": 26,
            "lower": 26,
            "digit": 10,
            "letter": 52,
            "alphanum": 62,
            "hex_digit": 22,
            "blank": 2,
            "white": 6,
            "graphic": 94,
            "print": 95,
            "control": 33,
        }.items()
    },
    "Char.Ascii.min": {"int (Char.code #)": "0"},
    "Char.Ascii.max": {"int (Char.code #)": "127"},
    "Char.Ascii.uppercase": {"char (# 'a')": "'A'"},
    "Char.Ascii.lowercase": {"char (# 'Z')": "'z'"},
    "Char.Ascii.digit_to_int": {"int (# '7')": "7", "int (# 'a')": "Invalid_argument a: not a decimal digit"},
    "Char.Ascii.hex_digit_to_int": {"list int [# '7'; # 'a'; # 'F']": "7::10::15::[]"},
    "Char.Ascii.digit_of_int": {"char (# (-13))": "'3'"},
    "Char.Ascii.lower_hex_digit_of_int": {"char (# 26)": "'a'"},
    "Char.Ascii.upper_hex_digit_of_int": {"char (# 15)": "'F'"},
    "Array.compare": {"list int [# ( - ) [|9|] [|1; 2|]; # ( - ) [|1; 5|] [|1; 2|]]": "-1::3::[]"},
    "Seq.singleton": {"seq int (# 1)": "1 ."},
    "Seq.filteri": {"seq int (# (fun i x -> i <> x) (List.to_seq [0; 5; 2; 7]))": "5 7 ."},
    **{f"Bool.log{name}": {"bool (# true true) ^ bool (# true false)": log} for name, log in _LOGICAL.items()},
    "Either.get_left": {
        "int (# (Either.Left 1))": "1",
        "int (# (Either.Right 1))": "Invalid_argument Either.t is Right _",
    },
    "Either.get_right": {"int (# (Either.Right 1))": "1"},
    "Either.retract": {"int (# (Either.Right 1))": "1"},
    "Result.get_ok'": {'int (# (Error "no"))': "Invalid_argument no"},
    "Result.error_to_failure": {'int (# (Error "no"))': "Failure no"},
    "Result.retract": {"int (# (Error 1))": "1"},
    **{path: {"result (pair int int) int (# (Error 1) (Error 2))": "Error 1"} for path in _PRODUCTS},
    "Result.Syntax.( let* )": {"result int int (# (Ok 1) Result.error)": "Error 1"},
    "Result.Syntax.( let+ )": {"result int int (# (Ok 1) succ)": "Ok 2"},
    "Pair.make": {"pair int int (# 1 2)": "(1,2)"},
    "Pair.fst": {"int (# (1, 2))": "1"},
    "Pair.snd": {"int (# (1, 2))": "2"},
    "Pair.swap": {"pair int int (# (1, 2))": "(2,1)"},
    "Pair.fold": {"int (# ( - ) (1, 2))": "-1"},
    "Pair.map": {'pair unit unit (# put put ("a", "b"))': "b a ((),())"},
    "Pair.iter": {'unit (# put put ("a", "b"))': "a b ()"},
    "Pair.map_fst": {"pair int int (# succ (1, 2))": "(2,2)"},
    "Pair.map_snd": {"pair int int (# succ (1, 2))": "(1,3)"},
    "Pair.equal": {"bool (# ( = ) ( < ) (1, 2) (1, 3))": "true"},
    "Pair.compare": {"int (# ( - ) ( - ) (1, 2) (1, 5))": "-3"},
    "Hashtbl.is_randomized": {"bool (# ())": "false"},
    "Hashtbl.randomize": {"# (); bool (Hashtbl.is_randomized ())": "true"},
    "Random.bits": {"int (# () + # ())": "0"},
    "Random.full_int": {"int (# 1 + # 1)": "0", "int (# 0)": "Invalid_argument Random.full_int"},
    "Random.int_in_range": {
        "int (# ~min:3 ~max:3 + # ~min:4 ~max:4)": "7",
        "int (# ~min:1 ~max:0)": "Invalid_argument Random.int_in_range",
    },
    "Random.float": {"bool (# 2. <= 2.)": "true"},
    **{
        f"Random.{name}": {f"{type} (# ())": "0"}
        for name, type in {"bits32": "int32", "bits64": "int64", "nativebits": "nativeint"}.items()
    },
    "Random.int32": {"int32 (# 1l)": "0", "int32 (# 0l)": "Invalid_argument Random.int32"},
    "Random.int64": {"int64 (# 1L)": "0", "int64 (# 0L)": "Invalid_argument Random.int64"},
    "Random.nativeint": {"nativeint (# 1n)": "0", "nativeint (# 0n)": "Invalid_argument Random.int64"},
    **{
        f"Random.{type}_in_range": {f"{type} (# ~min:3{suffix} ~max:3{suffix})": "3"}
        for type, suffix in {"int32": "l", "int64": "L", "nativeint": "n"}.items()
    },
    "Random.init": {"unit (# 1)": "()"},
    "Random.full_init": {"unit (# [|1|])": "()"},
    "Random.self_init": {"unit (# ())": "()"},
    "Stdlib.( ^^ )": {'Printf.sprintf (# "%d" "%c") 1 \'a\'': "1a"},
    "Stdlib.format_of_string": {'Printf.sprintf (# "%d") 1': "1"},
    "Stdlib.string_of_format": {'# "%d"': "%d"},
    "Stdlib.print_char": {"unit (# 'a')": "()"},
    **{f"Stdlib.{name}_float": {"unit (# 1.)": "()"} for name in ("print", "prerr")},
    **{f"Stdlib.{name}_bytes": {"unit (# Bytes.empty)": "()"} for name in ("print", "prerr")},
    "Stdlib.read_int_opt": {},
    "Sys.interactive": {"bool !#": "false"},
    "Array.unsafe_get": {"int (# [|4|] 0)": "4"},
    "Array.unsafe_set": {"let a = [|4|] in # a 0 5; array int a": "|5;|"},
    "String.unsafe_get": {'char (# "ab" 1)': "'b'"},
}
_CHANGED_IN_5_4 = {
    "list int (List.take (-1) [1])": "[]",
    "list int (List.drop (-1) [1])": "1::[]",
    "list int (List.sort_uniq (fun a b -> a / 10 - b / 10) [11; 12; 13; 1; 2; 23])": "1::11::23::[]",
}
_EXTREMES = ["max_int", "(max_int - 1)", "min_int", "(min_int + 1)", "(1 lsl 50)"]


def _shower(type) -> str:
    name, *args = [type] if isinstance(type, str) else type
    return f"({' '.join([_SHOWN_BY.get(name, name.removesuffix('.t').lower()), *map(_shower, args)])})"


def _is_mutable(type) -> bool:
    return type in ("Buffer.t", "bytes") or type[0] in _MUTABLE


class _Arguments:
    """The arguments of one call. They tend to have one size, and integers tend to be indices near it."""

    def __init__(self, path: str, random: Random) -> None:
        self._path, self._random = path, random
        self._is_flat = path.startswith("Float.Array")
        self._size = random.randrange(16 if "sort" in path else 6)
        self._in_range = random.random() < 0.4
        self._extreme = random.random() < 0.4 and path != "List.init"

    def value(self, type) -> str:
        random, size = self._random, self._size
        length = size if self._in_range or random.random() < 0.5 else random.randrange(5)
        if special := scalars.scalar(self._path, type, random):
            return special
        match type:
            case "bytes":
                return f"(Bytes.of_string {self.value('string')})"
            case "array", "float" if self._is_flat:
                return f"(Float.Array.of_list {self.value(('list', 'float'))})"
            case "int" if self._path.startswith("Int.shift"):
                return f"({random.randrange(40)})"
            case "int" if "_of_int" in self._path or self._path == "Char.chr":
                return f"({random.choice([-1, 0, 65, 255, 256])})"
            case "int" if "sort" in self._path:
                return str(random.randrange(20))
            case "int" if self._in_range:
                return str(random.randint(0, size // 2 + 1))
            case "int" if self._extreme and random.random() < 0.6:
                return random.choice(_EXTREMES)
            case "int":
                return f"({random.choice([-2, -1, 0, 0, 0, 1, 1, 1, 2, 2, 3, size - 1, size, size + 1])})"
            case "option", "bool" if self._path.startswith("Hashtbl"):
                return random.choice(["None", "(Some false)"])
            case "bool":
                return random.choice(["true", "false"])
            case "unit":
                return "()"
            case "char":
                return f"'{self._character()}'"
            case "string" if "_of_string" in self._path:
                words = ["true", "false", "True", "", "12", "-7", "+3", "0x1f", "1_0", "_1", " 1", "0b11", "9" * 19]
                return f'"{random.choice(words)}"'
            case "string":
                return f'"{"".join(self._character() for _ in range(length))}"'
            case "exn":
                return random.choice(["Exit", "Not_found"])
            case "out_channel":
                return "stderr"
            case "Buffer.t":
                return f"(let b = Buffer.create 1 in Buffer.add_string b {self.value('string')}; b)"
            case "list" | "array" as kind, item:
                items = "; ".join(self.value(item) for _ in range(length))
                return f"[{items}]" if kind == "list" else f"[|{items}|]"
            case "Stack.t" | "Queue.t" as kind, item:
                return f"(filled {kind[:-2]}.create {kind[:-2]}.push {self.value(('list', item))})"
            case "Hashtbl.t", key, item:
                items = self.value(("list", ("*", key, item)))
                return f"(table {items})"
            case "option", item:
                return random.choice(["None", f"(Some {self.value(item)})"])
            case "Seq.t", item:
                return f"(watched {self.value(('list', item))})"
            case "Lazy.t", item:
                return random.choice(["(Lazy.from_val #)", '(lazy (called "force"; #))']).replace("#", self.value(item))
            case "Atomic.t", item:
                return f"(Atomic.make {self.value(item)})"
            case "ref", item:
                return f"(ref {self.value(item)})"
            case "*", left, right:
                return f"({self.value(left)}, {self.value(right)})"
            case "result", left, right:
                return random.choice([f"(Ok {self.value(left)})", f"(Error {self.value(right)})"])
            case "Either.t", left, right:
                return random.choice([f"(Either.Left {self.value(left)})", f"(Either.Right {self.value(right)})"])
        raise AssertionError(type)

    def _character(self) -> str:
        rare = ["z", "A", "Z", "@", "[", "`", "{", "\\t", "\\n", "\\r", "\\012", "\\\\", "\\'", '\\"', "\\233", "\\000"]
        return self._random.choice(self._random.choice([["a", "b", " "], ["a", " "], rare]))


def _callback(path: str, type) -> str:
    """It logs its arguments, raises when the fuel runs out, and returns what depends on all of them."""
    params = []
    while type[0] == "->":
        params, type = [*params, type[1]], type[2]
    shown = " ^ ".join(f'{_shower(param)} p{i} ^ ","' for i, param in enumerate(params))
    numbers = {"int": "p{}", "char": "Char.code p{}", "unit": "0", "float": "Bool.to_int (p{} > 0.7)"}
    mixed = " + ".join(f"{i + 1} * {numbers[param].format(i)}" for i, param in enumerate(params))
    order = "compare p0 p1" if "float" in params else "p0 / 3 - p1 / 3"
    results = {
        "unit": "()",
        "float": "Float.of_int n",
        "int": order if re.search("sort|merge|compare", path) else "n mod 7",
        "bool": "n mod 3 = 0" if re.search("exists|find", path) else "n mod 3 <> 1",
        "char": "Char.chr (97 + n mod 26)",
        "list": "if n mod 3 = 0 then [] else [n; 1]",
        "option": "if n mod 3 = 0 then Some n else None",
        "result": "if n mod 2 = 0 then Ok n else Error n",
        "Either.t": "if n mod 2 = 0 then Either.Left n else Either.Right n",
        "*": "n, n + 1",
        "Seq.t": "watched (if n mod 3 = 0 then [] else [n; 1])",
    }
    if path == "Seq.unfold":
        results["option"] = "if n > 3 then None else Some (n, n + 1)"
    head = " ".join(f"p{i}" for i in range(len(params)))
    return f"(fun {head} -> called ({shown}); let n = {mixed} in {results[type if type in results else type[0]]})"


def _flattened(text: str) -> str:
    """To OCaml, a `floatarray` is no `float array`."""
    shower = "(fun a -> list float (Float.Array.to_list a))"
    return text.replace("((float) array)", "floatarray").replace("(array (float))", shower)


def _program(path: str, signature: Signature, rounds: int) -> str:
    """Defines `case`, which logs a call and then its mutable arguments, and calls that."""
    if path in scalars.WRITTEN:
        return f'let () = put "\\n{path}"; {scalars.WRITTEN[path].replace("#", path)}'
    random = Random(path)
    ground = dict.fromkeys(["'a", "'b", "'c", "'d"], "int")
    params = [(label, instance(type, ground)) for label, type in signature.params]
    data = {f"a{i}": type for i, (_, type) in enumerate(params) if type[0] != "->"}
    args = [
        f"{label}{':' * bool(label)}{_callback(path, type) if type[0] == '->' else f'a{i}'}"
        for i, (label, type) in enumerate(params)
    ]
    call = f"attempt (fun () -> {_shower(instance(signature.result, ground))} ({path} {' '.join(args)}))"
    after = "".join(f"; put ({_shower(type)} {name})" for name, type in data.items() if _is_mutable(type))
    head = " ".join(f"({name} : {spell(type)})" for name, type in data.items())
    if path.startswith("Float.Array"):
        head, call, after = [_flattened(each) for each in (head, call, after)]
    rough = str(bool(re.match(scalars.FROM_THE_C_LIBRARY, path))).lower()
    lines = [f'let case limit {head} = put "\\n{path}"; is_rough := {rough}; fuel := limit; {call}{after}']
    for _ in range(rounds * max(1, list(data.values()).count("int")) if params else 1):
        arguments = _Arguments(path, random)
        values = [arguments.value(type) for type in data.values()]
        shared = [i for i, type in enumerate(data.values()) if _is_mutable(type)]
        shared = shared if len({spell(list(data.values())[i]) for i in shared}) == 1 else []
        first = values[shared[0]] if len(shared) > 1 and random.random() < 0.4 else None
        values = ["same" if first and i in shared else value for i, value in enumerate(values)]
        limit = random.choice([0, 0, 0, 0, 1, 2, 3] if "sort" not in path else [0, 0, 0, 2, 5, 9, 14, 20])
        lines.append(f"let () = {f'let same = {first} in ' if first else ''}case {limit} {' '.join(values)}")
    return "\n".join(lines)


def _compare(lines: list[str], ocaml: OCaml) -> str:
    """Returns the log."""
    text = "\n".join([_PRELUDE, scalars.DECODES * (ocaml.version > 413), *lines, "let () = finish !log"])
    (real,), model = run_in_ocaml([text], ocaml), interpret(text, ocaml)
    assert model
    for ours, theirs in zip(*[re.split(r"(?<= )\\n(?=[A-Z])", each.outcome) for each in (model, real)], strict=True):
        assert ours == theirs
    return real.outcome


def compare_with_ocaml(module: str, rounds: int, ocaml: OCaml) -> None:
    paths = [path for name in names()[module] if (path := f"{module}.{name}") not in _DIRECTED]
    paths = [path for path in paths if ocaml.version in versions_with(path)]
    log = _compare([_program(path, signatures()[path], rounds) for path in paths], ocaml)
    assert all(path in log for path in paths)


@each_back_end
@pytest.mark.parametrize(
    "module", sorted(names().keys() - {"Random", *_LARGE, "Char.Ascii", "Pair", "Result.Syntax", *_FORMATS, *_WEAK})
)
def test_calls_agree_with_ocaml(module: str, ocaml: OCaml) -> None:
    compare_with_ocaml(module, _ROUNDS // 2 if module in ("Hashtbl", "Seq") else _ROUNDS, ocaml)


@each_back_end
@pytest.mark.parametrize("module", _LARGE)
def test_calls_in_large_modules_agree_with_ocaml(module: str, ocaml: OCaml) -> None:
    compare_with_ocaml(module, _ROUNDS // 4, ocaml)


@each_ocaml
def test_a_comparison_that_reads_and_changes_the_array_sees_the_real_sort(ocaml: OCaml) -> None:
    watch = """let watch sort n =
      let a = Array.init n (fun i -> i * 37 mod 23) in
      put "\\nSort";
      sort (fun x y -> put (array int a); a.((x + y) mod n) <- (x * y) mod 29; x - y) a"""
    calls = [f"let () = watch Array.{name} {n}" for name in ("sort", "stable_sort") for n in (2, 5, 6, 11, 13, 23)]
    assert _compare([watch, *calls], ocaml).count("Sort") == len(calls)


@each_ocaml
def test_lists_of_all_lengths_meet_the_same_callbacks(ocaml: OCaml) -> None:
    call = "attempt (fun () -> list int (List.map2 (fun x y -> put (int x); y) (List.init m succ) (List.init n pred)))"
    assert "List.map2" in _compare([f"let () = for m = 0 to 5 do for n = 0 to 5 do {call} done done"], ocaml)


@each_ocaml
def test_weak_arrays_check_the_same_ranges(ocaml: OCaml) -> None:
    weak = ["length (create i)", "length (create (max_int - j - 1))", "Option.value (get (create 2) i) ~default:7"]
    weak += ["let w = create 2 in set w i (Some 1); set w i None; Bool.to_int (check w j)"]
    weak += ["blit (create 2) i (create 3) j k; 0", "fill (create 2) i j (Some 1); 0"]
    keys = ["length (create i)", "max_ephe_length", "blit_key (create 2) i (create 3) j k; 0"]
    keys += [f"Bool.to_int (Option.is_some ({name} (create 2) i))" for name in ("get_key", "get_key_copy")]
    keys += [
        "let e = create 2 in unset_key e i; blit_data e e; unset_data e; Bool.to_int (check_key e j || check_data e)"
    ]
    calls = [f"{module}.({call})" for module, own in zip(_WEAK, (weak, keys), strict=True) for call in own]
    loops = (
        "let () = for i = -1 to 3 do for j = -1 to 3 do for k = -1 to 3 do attempt (fun () -> int %s) done done done"
    )
    assert "Weak.fill" in _compare([loops % call for call in calls], ocaml)


def test_directed_calls() -> None:
    newest = {path for path in signatures() if versions_with(path) == {504}}
    assert _DIRECTED.keys() >= newest | {f"Random.{name}" for name in names()["Random"]}
    cases = {call.replace("#", path): log for path, calls in _DIRECTED.items() for call, log in calls.items()}
    cases |= _CHANGED_IN_5_4
    calls = [f'let () = attempt (fun () -> {call}); put "/"' for call in cases]
    transcript = interpret("\n".join([_PRELUDE, *calls, "let () = finish !log"]), Platform(504))
    assert transcript
    logs = transcript.outcome.removeprefix('Failure "').split(" / ")[:-1]
    assert dict(zip(cases, logs, strict=True)) == cases


@pytest.mark.parametrize(
    ("call", "overflows"),
    [
        *[
            (call, True)
            for call in ("incr (ref max_int)", "decr (ref min_int)", "Int.add max_int 1", "Int.abs min_int")
        ],
        *[(f"Int.{name} min_int", True) for name in ("neg", "pred", "sub 0", "mul 2")],
        *[(f"Int.{call}", True) for call in ("succ max_int", "div min_int (-1)", "shift_left 1 62")],
        *[(call, False) for call in ("incr (ref (max_int - 1))", "lnot min_int", "Int.rem min_int (-1)")],
        ("try Array.sub [|1|] max_int max_int with _ -> [||]", False),
    ],
)
def test_overflow_counts_where_the_user_can_see_it(call: str, overflows: bool) -> None:
    for overflow in False, True:
        with unlimited():
            run = Runner(Program(Source("p.ml", f"let _ = {call}"), overflow=overflow)).follow([])
        assert run.failure == (("overflow", 8) if overflow and overflows else None)
