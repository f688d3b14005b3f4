type t = in_channel
type open_flag = Stdlib.open_flag =
  Open_rdonly | Open_wronly | Open_append | Open_creat | Open_trunc | Open_excl | Open_binary | Open_text | Open_nonblock

let stdin = Stdlib.stdin
let open_bin = Channel.open_in
let open_text = Channel.open_in
let open_gen = Channel.open_in_gen
let close = Channel.close_in
let close_noerr = Channel.close_in_noerr
let with_open_bin name f = Channel.using (open_bin name) close_noerr f
let with_open_text name f = with_open_bin name f
let with_open_gen flags permissions name f = Channel.using (open_gen flags permissions name) close_noerr f

let input_char = Channel.next
let input_byte ic = match input_char ic with Some c -> Some (Char.code c) | None -> None
let input_line = Channel.line
let really_input_string = Channel.exactly
let input_all = Channel.rest
let input = Stdlib.input
let really_input ic buffer start n = if Channel.fill "really_input" ic buffer start n = n then Some () else None

let fold_lines f start ic =
  let result = ref start in
  while match input_line ic with Some line -> result := f !result line; true | None -> false do () done;
  !result

let input_lines ic = List.rev (fold_lines (fun lines line -> line :: lines) [] ic)
let seek = LargeFile.seek_in
let pos = LargeFile.pos_in
let length = LargeFile.in_channel_length
let set_binary_mode = set_binary_mode_in

external is_binary_mode : t -> bool = "passes" "reads"
external isatty : t -> bool = "passes" "reads"
