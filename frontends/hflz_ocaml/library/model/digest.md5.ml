type t = string

let hash_length = 16
let compare = Digest.compare
let equal = Digest.equal
let string s = Hashing.string "md5" hash_length s
let bytes b = string (Bytes.to_string b)
let substring s start n = string (Hashing.substring s start n)
let channel ic n = string (Hashing.channel ic n)
let file name = string (Hashing.file name)
let output = Digest.output
let input ic = really_input_string ic hash_length
let to_hex d = Hashing.to_hex hash_length d
let of_hex = Digest.from_hex

external subbytes : bytes -> int -> int -> t = "returns" "reads" "Invalid_argument"
