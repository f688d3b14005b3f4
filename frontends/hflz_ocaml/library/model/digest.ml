type t = string

let compare (a : t) b = String.compare a b
let equal (a : t) b = a = b
let string s = Hashing.string "md5" 16 s
let bytes b = string (Bytes.to_string b)
let substring s start n = string (Hashing.substring s start n)

let subbytes b start n =
  if start >= 0 && n >= 0 && start <= Bytes.length b - n then string (Bytes.sub_string b start n)
  else invalid_arg (if Primitive.since 503 then "Digest.subbytes" else "Digest.substring")

let channel ic n = string (Hashing.channel ic n)
let file name = string (Hashing.file name)
let output oc (d : t) = output_string oc d
let input ic = really_input_string ic 16
let to_hex d = Hashing.to_hex 16 d
let from_hex s = Hashing.of_hex "Digest.from_hex" 16 s
let of_hex = from_hex
