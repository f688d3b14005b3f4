(* The part of Stdlib that the reader does not expand itself. docs/internals/library-model.md has the rules for it. *)

type ('a, 'e) result = Ok of 'a | Error of 'e
type fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan
type ('a, 'b, 'c, 'd) format4 = ('a, 'b, 'c, 'c, 'c, 'd) format6
type ('a, 'b, 'c) format = ('a, 'b, 'c, 'c) format4
type in_channel = { source : int; mutable is_spent : bool; mutable unread : int }
type out_channel = { target : int; mutable is_finished : bool }

type open_flag =
  Open_rdonly | Open_wronly | Open_append | Open_creat | Open_trunc | Open_excl | Open_binary | Open_text | Open_nonblock

exception Exit
exception Not_found
exception End_of_file
exception Stack_overflow
exception Out_of_memory
exception Sys_error of string
exception Sys_blocked_io
exception Undefined_recursive_module of (string * int * int)

let raise_notrace e = raise e
let incr r = r := Primitive.fits (!r + 1)
let decr r = r := Primitive.fits (!r - 1)
let lnot x = -1 - x
let rec ( @ ) a b = match a with [] -> b | x :: rest -> x :: (rest @ b)

let int_of_char c = Primitive.char_code c
let char_of_int n = if n < 0 || n > 255 then invalid_arg "char_of_int" else Primitive.char_unchecked n
let string_of_int (x : int) = Primitive.format "%d" x
let int_of_string_opt s = Primitive.parse_int s
let int_of_string s = match Primitive.parse_int s with Some n -> n | None -> failwith "int_of_string"
let float x = Primitive.float_of_integer (x : int)
let float_of_int x = float x
let string_of_float x = Float.to_string x
let float_of_string s = Float.of_string s
let float_of_string_opt s = Primitive.parse_float s
let valid_float_lexem s = if String.for_all (fun c -> c = '-' || ('0' <= c && c <= '9')) s then s ^ "." else s
let classify_float x = Float.classify_float x
let frexp x = Float.frexp x
let modf x = Float.modf x
let string_of_bool x = if x then "true" else "false"
let bool_of_string_opt s = if s = "true" then Some true else if s = "false" then Some false else None
let bool_of_string s = if s = "true" then true else if s = "false" then false else invalid_arg "bool_of_string"

let string_of_format fmt = Primitive.text fmt
let format_of_string (fmt : _ format6) = fmt

let ( ^^ ) first second =
  let printer k =
    Primitive.printer first (fun early ->
        Primitive.printer second (fun late -> k (fun sink text -> late sink (early sink text))))
  in
  let scanner k =
    let both early late source =
      let give_early = early source in
      let give_late = late source in
      fun receiver -> give_late (give_early receiver)
    in
    Primitive.scanner first (fun early -> Primitive.scanner second (fun late -> k (both early late)))
  in
  let substitutes = Primitive.substitutes first || Primitive.substitutes second in
  Primitive.make_format (Primitive.text first ^ "%," ^ Primitive.text second) printer scanner substitutes

let read_int_opt () = try Some (read_int ()) with Failure _ -> None

let print_char (_ : char) = ()
let print_float (_ : float) = ()
let prerr_float (_ : float) = ()
let print_bytes (_ : bytes) = ()
let prerr_bytes (_ : bytes) = ()
let prerr_char (_ : char) = ()

let stdin = Primitive.once "stdin" { source = 0; is_spent = false; unread = if Primitive.mentions "finite input" then Channel.extent () else 0 }
let stdout = Primitive.once "stdout" { target = 1; is_finished = false }
let stderr = Primitive.once "stderr" { target = 2; is_finished = false }
let read_line () = input_line stdin
let read_float_opt () = float_of_string_opt (read_line ())
let read_float = Channel.read_float
let open_in = Channel.open_in
let open_in_bin = Channel.open_in
let open_in_gen = Channel.open_in_gen
let open_out = Channel.open_out
let open_out_bin = Channel.open_out
let open_out_gen = Channel.open_out_gen
let close_in = Channel.close_in
let close_in_noerr = Channel.close_in_noerr
let close_out = Channel.close_out
let close_out_noerr = Channel.close_out_noerr
let input = Channel.input
let input_char = Channel.input_char
let input_byte = Channel.input_byte
let input_line = Channel.input_line
let input_binary_int = Channel.input_binary_int
let really_input = Channel.really_input
let really_input_string = Channel.really_input_string
let in_channel_length = Channel.length
let pos_in = Channel.position
let seek_in = Channel.seek
let output = Channel.output
let output_char = Channel.output_char
let output_byte = Channel.output_byte
let output_string = Channel.output_string
let output_substring = Channel.output_substring
let output_bytes = Channel.output_bytes
let output_binary_int = Channel.output_binary_int
let flush = Channel.flush
let flush_all = Channel.flush_all
let set_binary_mode_in (_ : in_channel) (_ : bool) = ()
let set_binary_mode_out (_ : out_channel) (_ : bool) = ()
let at_exit = Ending.at_exit
let do_at_exit = Ending.run
let __POS__ = Place.position
let __LOC__ = Place.location
let __FILE__ = Place.file
let __LINE__ = Place.line
let __POS_OF__ = Place.position_of
let __LOC_OF__ x = Any.string (), x
let __LINE_OF__ x = Any.int (), x

external __MODULE__ : string = "passes"
external __FUNCTION__ : string = "passes"
external seek_out : out_channel -> int -> unit = "returns" "reads" "Sys_error"
external pos_out : out_channel -> int = "passes" "reads"
external out_channel_length : out_channel -> int = "returns" "reads" "Sys_error"
external output_value : out_channel -> 'a -> unit = "returns" "reads" "Failure" "Invalid_argument" "Sys_error"
external input_value : in_channel -> 'a = "opaque"
external unsafe_really_input : in_channel -> bytes -> int -> int -> unit = "opaque"
external do_domain_local_at_exit : (unit -> unit) ref = "opaque"
