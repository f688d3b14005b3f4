"""Arguments of the numeric types for the tests of the library, and the calls that random arguments do not suit."""

import re
from random import Random

PRELUDE = """
let is_rough = ref false
let float x =
  if Float.is_nan x then "nan"
  else if !is_rough then Int32.to_string (Int32.bits_of_float (Float.abs x)) ^ bool (x < -1e-30)
  else Int64.to_string (Int64.bits_of_float x)
let int32 = Int32.to_string
let int64 = Int64.to_string
let nativeint = Nativeint.to_string
let bytes b = Printf.sprintf "%S" (Bytes.to_string b)
let uchar u = string_of_int (Uchar.to_int u)
let fpclass = function FP_normal -> "N" | FP_subnormal -> "S" | FP_zero -> "Z" | FP_infinite -> "I" | FP_nan -> "nan"
"""

DECODES = """
let utf_decode d =
  Printf.sprintf "%b/%d/%s" (Uchar.utf_decode_is_valid d) (Uchar.utf_decode_length d) (uchar (Uchar.utf_decode_uchar d))
"""
"""For 4.14 and later."""

FROM_THE_C_LIBRARY = r"Float\.(exp.*|log.*|cbrt|erfc?|a?(sin|cos|tan)h?|atan2|hypot|pow)$"

_RANGES = "for i = 0 to 3 do for n = 0 to 3 - i do let b = Bytes.of_string {|abcd|} in CALL; put (bytes b) done done"
WRITTEN = {
    **dict.fromkeys(["Bytes.create", "String.create"], "List.iter (fun n -> try_int Bytes.length # n) sizes"),
    **dict.fromkeys(["Array.create_float", "Array.make_float"], "List.iter (fun n -> try_int Array.length # n) sizes"),
    "Float.Array.create": "List.iter (fun n -> try_int Float.Array.length # n) sizes",
    "Bytes.extend": """
        List.iter (fun (l, r) -> try_int Bytes.length (# (Bytes.make 2 'a') l) r)
          [max_int, 1; 1, max_int; min_int, -9; -2, -1; min_int, max_int; 5, -6; -6, 5];
        for l = -2 to 2 do for r = -2 to 2 do
          put (bytes (Bytes.sub (# (Bytes.of_string "abcde") l r) (max l 0) (5 + min l 0 + min r 0))) done done""",
    "Bytes.unsafe_get": "put (char (# (Bytes.of_string {|ab|}) 1))",
    **dict.fromkeys(["Bytes.unsafe_set", "String.unsafe_set"], _RANGES.replace("CALL", "# b i 'x'")),
    **dict.fromkeys(["Bytes.unsafe_fill", "String.unsafe_fill"], _RANGES.replace("CALL", "# b i n 'x'")),
    "Bytes.unsafe_blit": _RANGES.replace("CALL", "# b 1 b i n"),
    **dict.fromkeys(["Bytes.unsafe_blit_string", "String.unsafe_blit"], _RANGES.replace("CALL", "# {|wxyz|} 1 b i n")),
    "Float.Array.unsafe_get": "put (float (# (Float.Array.make 1 2.) 0))",
    "Float.Array.unsafe_set": "let a = Float.Array.make 1 2. in # a 0 3.; put (float (Float.Array.get a 0))",
    "Char.unsafe_chr": "put (char (# 0) ^ char (# 255))",
    "Uchar.unsafe_of_int": "put (uchar (# 0xE000))",
    "Uchar.unsafe_to_char": "put (char (# (Uchar.of_int 255)))",
    "Uchar.utf_decode": "put (utf_decode (# 3 Uchar.bom))",
    "Uchar.utf_decode_invalid": "put (utf_decode (# 2))",
    "Buffer.add_substitute": r"""
        List.iter (fun s -> let b = Buffer.create 1 in attempt (fun () -> # b (fun n -> "<" ^ n ^ ">") s; buffer b))
          ["$a $b_1-"; "$"; "x$"; "$-a"; "$$a"; "$(a(b)c)d"; "${a"; "${}"; "$(a}"; {|\$a|}; {|\\$a|}; {|\\\$a\|}]""",
}
"""Calls with `#` for the function, where a random one might be undefined, or show what OCaml leaves open."""

FOR_WRITTEN = "let sizes = [-1; 0; 3; max_int] let try_int size make n = attempt (fun () -> int (size (make n)))"

_FLOATS = "0. -0. 1. -1. 0.5 -0.5 1.5 2.5 -2.5 0.1 3. -3. 2. 1e9 0.49999999999999994 123456.789 4.9e-324 1e-310"
_HUGE = "1e15 1e16 4503599627370497. 1e39 1e300 -1e300 max_float"
_FLOAT_WORDS = "1|-1.5|1E-2|.5|5.|.|e1|1e|1_0.0_1|_|0x1.8p1|-0X.8|0xAp-2|inf|-Infinity|nan| 1|1 |+2||1e999|0x1p9999"
_INTEGER_WORDS = (
    "0|-7|+3|0x1f|1_0|_1||0b11|0o17|1l|2147483647|2147483648|-2147483648|-2147483649|0xFFFFFFFF|0x100000000|0u42"
    "|-0xFFFFFFFF|9223372036854775807|9223372036854775808|-9223372036854775808|0xFFFFFFFFFFFFFFFF|0x10000000000000000"
)
_CODES = (0, 0x41, 0x7F, 0x80, 0xFF, 0x100, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF)
_UTF_BYTES = b"\x00\x41\x80\x8f\x90\x9f\xa0\xbf\xc1\xc2\xd8\xdb\xdc\xdf\xe0\xe1\xed\xf0\xf1\xf4\xf5"
_SUFFIXES = {"int32": "l", "int64": "L", "nativeint": "n"}


def scalar(path: str, type: object, random: Random) -> str | None:
    """An argument of this type for the function at `path`, if it takes a special one."""
    module, _, name = path.rpartition(".")
    is_fixed = module.lower() in _SUFFIXES
    match type:
        case "float":
            is_bounded = re.search("to_int|^of_float", name)
            specials = "" if is_bounded or name == "frexp" else "infinity neg_infinity" + " nan" * ("bits" not in name)
            words = " ".join([_FLOATS, specials, "" if is_bounded else _HUGE]).split()
            words = words[:-1] if name == "hypot" else words
            return f"({random.choice(words)})"
        case "int32" | "int64" | "nativeint":
            half = 1 << (31 if type == "int32" else 63)
            edges = [half - 1, -half, random.randrange(-half, half), random.randrange(-half, half), half // 2, -1]
            return f"({random.choice([0, 1, -2, 7, *edges])}{_SUFFIXES[str(type)]})"
        case "Uchar.t":
            return f"(Uchar.of_int {random.choice(_CODES)})"
        case "Uchar.utf_decode":
            return random.choice(["(Uchar.utf_decode 2 Uchar.bom)", "(Uchar.utf_decode_invalid 3)"])
        case "int" if module == "Uchar":
            return f"({random.choice([-1, 0xD800, 0xDFFF, 0x110000, *_CODES[-6:]])})"
        case "int" if is_fixed and name.startswith("shift"):
            return str(random.randrange(32 if module == "Int32" else 64))
        case "int" if name == "ldexp":
            return f"({random.choice([0, 1, -1, 1024, -1074, 5000])})"
        case "int" if re.match("(set|add)_u?int(8|16)", name) and random.random() < 0.4:
            return f"({random.randrange(-70000, 70000)})"
        case "string" if "of_string" in name and (is_fixed or "float" in path.lower()):
            return f'"{random.choice((_INTEGER_WORDS if is_fixed else _FLOAT_WORDS).split("|"))}"'
        case "string" if name == "valid_float_lexem":
            return random.choice(['""', '"-12"', '"1e5"', '"inf"'])
        case "string" if re.search("utf_|int[0-9]|(case|capitalize)$", name):
            encoding = next((f"utf-16-{end}" for end in ("le", "be") if f"16{end}" in name), "utf-8")
            valid = "".join(map(chr, random.choices(_CODES, k=3))).encode(encoding)
            text = random.choice([valid, valid[:-1], bytes(random.choices(_UTF_BYTES, k=random.randrange(12)))])
            return '"' + "".join(f"\\{code:03}" for code in text) + '"'
    return None
