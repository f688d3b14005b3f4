(* What the modules of Digest share. A digest has `size` bytes, and a proof knows no more of it. *)

let string (algorithm : string) size (s : string) : string =
  if Primitive.proving then (let d = Any.string () in Primitive.assume (String.length d = size); d)
  else Primitive.ask "digest" (algorithm, size, s)

let substring s start n = Channel.check_range "Digest.substring" (String.length s) start n; String.sub s start n
let channel ic n = if n < 0 then Channel.rest ic else Channel.really_input_string ic n
let file name = let ic = open_in name in let s = Channel.rest ic in close_in ic; s

let _digit n = Primitive.char_unchecked (if n < 10 then 48 + n else 87 + n)

let to_hex size d =
  if String.length d <> size then invalid_arg "Digest.to_hex";
  String.init (2 * size) (fun i -> let code = Char.code (String.unsafe_get d (i / 2)) in
    _digit (if i mod 2 = 0 then code / 16 else code mod 16))

let _value c =
  match c with
  | '0' .. '9' -> Char.code c - 48
  | 'a' .. 'f' -> Char.code c - 87
  | 'A' .. 'F' -> Char.code c - 55
  | _ -> invalid_arg (if Primitive.since 502 then "Digest.of_hex" else "Digest.from_hex")

let of_hex caller size s =
  if String.length s <> 2 * size then invalid_arg caller;
  String.init size (fun i ->
    Primitive.char_unchecked (16 * _value (String.unsafe_get s (2 * i)) + _value (String.unsafe_get s (2 * i + 1))))
