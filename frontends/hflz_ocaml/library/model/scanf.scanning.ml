(* Anything but a string is an input. *)

type in_channel = { source : int; name : string }
type scanbuf = in_channel
type file_name = string

let _source channel = channel.source

let stdin = { source = Scanf_._input 0; name = "-" }
let stdib = stdin
let from_string text = { source = Primitive.scan_new text; name = "unnamed character string" }
let _on_file name = { source = Scanf_._input (-1); name }

let from_channel channel =
  let name = "unnamed Stdlib input channel" in
  if channel == Stdlib.stdin then { source = Scanf_._input (Primitive.scan_new_input ()); name } else _on_file name

let open_in name = if name = "-" then stdin else (ignore (Stdlib.open_in name); _on_file name)
let open_in_bin name = open_in name
let from_file name = open_in name
let from_file_bin name = open_in name
external from_function : (unit -> char) -> in_channel = "opaque"

let name_of_input channel = channel.name
let beginning_of_input channel = Primitive.scan_is_at channel.source false

(* A run does not follow what closing does to an input, and a proof lets any read fail. *)
let close_in channel = if channel.source <= 0 then ignore (beginning_of_input channel)

let end_of_input channel =
  if channel.source <= 0 then Scanf_._check_device ();
  Primitive.scan_is_at channel.source true
