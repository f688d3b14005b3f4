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
