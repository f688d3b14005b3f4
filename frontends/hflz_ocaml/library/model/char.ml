type t = char

let code c = Primitive.char_code c
let chr n = if n < 0 || n > 255 then invalid_arg "Char.chr" else Primitive.char_unchecked n
let equal (a : char) b = a = b
let compare a b = code a - code b
let lowercase_ascii c = if 'A' <= c && c <= 'Z' then Primitive.char_unchecked (code c + 32) else c
let uppercase_ascii c = if 'a' <= c && c <= 'z' then Primitive.char_unchecked (code c - 32) else c

let escaped (c : char) =
  let quoted = Primitive.format "%C" c in
  Primitive.string_sub_unchecked quoted 1 (Primitive.string_length quoted - 2)

let unsafe_chr n =
  if 0 <= n && n <= 255 then Primitive.char_unchecked n else Primitive.opaque "a character with a code outside 0 to 255"

(* Latin-1 *)

let _is_accented_capital n = 0xC0 <= n && n <= 0xDE && n <> 0xD7
let lowercase c = if _is_accented_capital (code c) then Primitive.char_unchecked (code c + 32) else lowercase_ascii c

let uppercase c =
  if _is_accented_capital (code c - 32) then Primitive.char_unchecked (code c - 32) else uppercase_ascii c

(* The low 8 or 16 bits of an integer *)

let _low n = Primitive.char_unchecked (n land 0xFF)
let _byte n = Primitive.string_make_unchecked 1 (_low n)
let _two_bytes is_little n = if is_little then _byte n ^ _byte (n asr 8) else _byte (n asr 8) ^ _byte n
let hash (x : char) = Hashtbl.hash x
let seeded_hash seed (x : char) = Hashtbl.seeded_hash seed x
