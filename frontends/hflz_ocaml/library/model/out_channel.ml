type t = out_channel
type open_flag = Stdlib.open_flag =
  Open_rdonly | Open_wronly | Open_append | Open_creat | Open_trunc | Open_excl | Open_binary | Open_text | Open_nonblock

let stdout = Stdlib.stdout
let stderr = Stdlib.stderr
let open_bin = Channel.open_out
let open_text = Channel.open_out
let open_gen = Channel.open_out_gen
let close = Channel.close_out
let close_noerr = Channel.close_out_noerr
let with_open_bin name f = Channel.using (open_bin name) close_noerr f
let with_open_text name f = with_open_bin name f
let with_open_gen flags permissions name f = Channel.using (open_gen flags permissions name) close_noerr f

let output_char = Channel.output_char
let output_byte = Channel.output_byte
let output_string = Channel.output_string
let output_bytes = Channel.output_bytes
let output = Channel.output
let output_substring = Channel.output_substring
let flush = Channel.flush
let flush_all = Channel.flush_all
let set_binary_mode = set_binary_mode_out

external seek : t -> int64 -> unit = "returns" "reads" "Sys_error"
external pos : t -> int64 = "passes" "reads"
external length : t -> int64 = "returns" "reads" "Sys_error"
external is_binary_mode : t -> bool = "passes" "reads"
external set_buffered : t -> bool -> unit = "returns" "reads" "Sys_error"
external is_buffered : t -> bool = "passes" "reads"
external isatty : t -> bool = "passes" "reads"
