exception Break

(* Each use makes a new reference, so a program may only read it. *)
let interactive = Primitive.read_only (ref false)

let word_size = 64
let int_size = 63
let max_array_length = 18014398509481983
let max_string_length = 144115188075855863
let opaque_identity x = x

external getcwd : unit -> string = "returns" "Sys_error"
external readdir : string -> string array = "returns" "Sys_error"
external command : string -> int = "returns" "Sys_error"
