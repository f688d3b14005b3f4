type t = Primitive.uchar
type utf_decode = { is_valid : bool; taken : int; uchar : t }

let _of n = Primitive.uchar_unchecked n
let min = _of 0
let max = _of 0x10FFFF
let bom = _of 0xFEFF
let rep = _of 0xFFFD
let to_int u = Primitive.uchar_code u
let is_valid n = (0 <= n && n < 0xD800) || (0xE000 <= n && n <= 0x10FFFF)
let unsafe_of_int n = if is_valid n then _of n else Primitive.opaque "a Uchar.t that is no Unicode scalar value"

let of_int n =
  if is_valid n then _of n
  else
    let article = if Primitive.since 502 then "a" else "an" in
    invalid_arg (Primitive.format "%X" n ^ " is not " ^ article ^ " Unicode scalar value")

let succ u =
  let n = to_int u in
  if n = 0x10FFFF then invalid_arg "U+10FFFF has no successor" else _of (if n = 0xD7FF then 0xE000 else n + 1)

let pred u =
  let n = to_int u in
  if n = 0 then invalid_arg "U+0000 has no predecessor" else _of (if n = 0xE000 then 0xD7FF else n - 1)

let is_char u = to_int u < 256
let of_char c = _of (Char.code c)
let unsafe_to_char u = Char.unsafe_chr (to_int u)

let to_char u =
  if is_char u then Primitive.char_unchecked (to_int u)
  else invalid_arg ("U+" ^ Primitive.format "%04X" (to_int u) ^ " is not a latin1 character")

let equal (a : t) b = a = b
let compare (a : t) b = Stdlib.compare a b

(* Decoding *)

let utf_decode taken uchar =
  if taken < 0 || taken > 7 then Primitive.opaque "a decode of more than 7 bytes" else { is_valid = true; taken; uchar }

let utf_decode_invalid taken = { (utf_decode taken rep) with is_valid = false }
let _decoded taken code = { is_valid = true; taken; uchar = _of code }
let utf_decode_is_valid d = d.is_valid
let utf_decode_length d = d.taken
let utf_decode_uchar d = d.uchar
let max_utf_8_decode_length = 4

let utf_8_decode_length_of_byte = function
  | '\xF0' .. '\xF4' -> 4
  | '\xE0' .. '\xEF' -> 3
  | '\xC2' .. '\xDF' -> 2
  | c -> Bool.to_int (c < '\x80')

(* Encoding *)

let utf_8_byte_length u =
  let n = to_int u in
  if n < 0x80 then 1 else if n < 0x800 then 2 else if n < 0x10000 then 3 else 4

let utf_16_byte_length u = if to_int u < 0x10000 then 2 else 4
let _six_bits n = Char_._byte (0x80 + (n land 0x3F))

let _utf_8 u =
  let n = to_int u in
  if n < 0x80 then Char_._byte n
  else if n < 0x800 then Char_._byte (0xC0 + (n asr 6)) ^ _six_bits n
  else if n < 0x10000 then Char_._byte (0xE0 + (n asr 12)) ^ _six_bits (n asr 6) ^ _six_bits n
  else Char_._byte (0xF0 + (n asr 18)) ^ _six_bits (n asr 12) ^ _six_bits (n asr 6) ^ _six_bits n

let _utf_16 is_little u =
  let n = to_int u - 0x10000 in
  if n < 0 then Char_._two_bytes is_little (to_int u)
  else Char_._two_bytes is_little (0xD800 + (n asr 10)) ^ Char_._two_bytes is_little (0xDC00 + (n land 0x3FF))
let hash u = if Primitive.since 503 then Hashtbl.hash (to_int u) else to_int u
let seeded_hash seed u = Hashtbl.seeded_hash seed (to_int u)
