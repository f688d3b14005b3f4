let min = '\000'
let max = '\127'
let is_valid c = c <= max
let is_upper c = 'A' <= c && c <= 'Z'
let is_lower c = 'a' <= c && c <= 'z'
let is_digit c = '0' <= c && c <= '9'
let is_letter c = is_upper c || is_lower c
let is_alphanum c = is_letter c || is_digit c
let is_hex_digit c = is_digit c || ('a' <= lowercase c && lowercase c <= 'f')
let is_blank c = c = ' ' || c = '\t'
let is_white c = c = ' ' || ('\t' <= c && c <= '\r')
let is_graphic c = ' ' < c && c < max
let is_print c = c = ' ' || is_graphic c
let is_control c = c < ' ' || c = max
let uppercase c = Char.uppercase_ascii c
let lowercase c = Char.lowercase_ascii c
let digit_to_int c = if is_digit c then Char.code c - 48 else invalid_arg (Char.escaped c ^ ": not a decimal digit")

let hex_digit_to_int c =
  if not (is_hex_digit c) then invalid_arg (Char.escaped c ^ ": not a hexadecimal digit")
  else Char.code (lowercase c) - (if is_digit c then 48 else 87)

let _digit n = Primitive.char_unchecked (n + if n < 10 then 48 else 87)
let digit_of_int n = _digit (abs (n mod 10))
let lower_hex_digit_of_int n = _digit (abs (n mod 16))
let upper_hex_digit_of_int n = uppercase (lower_hex_digit_of_int n)
