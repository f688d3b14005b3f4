(* The part of Stdlib that the reader does not expand itself. docs/ocaml-library.md has the rules for these files. *)

type ('a, 'e) result = Ok of 'a | Error of 'e
type fpclass = FP_normal | FP_subnormal | FP_zero | FP_infinite | FP_nan
type out_channel = { descriptor : int }
type ('a, 'b, 'c, 'd) format4 = ('a, 'b, 'c, 'c, 'c, 'd) format6
type ('a, 'b, 'c) format = ('a, 'b, 'c, 'c) format4

exception Exit
exception Not_found
exception End_of_file
exception Stack_overflow
exception Out_of_memory
exception Sys_error of string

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

let stdout = { descriptor = 1 }
let stderr = { descriptor = 2 }
let print_char (_ : char) = ()
let print_float (_ : float) = ()
let prerr_float (_ : float) = ()
let print_bytes (_ : bytes) = ()
let prerr_bytes (_ : bytes) = ()
let prerr_char (_ : char) = ()
let output_char (_ : out_channel) (_ : char) = ()
let output_string (_ : out_channel) (_ : string) = ()
let flush (_ : out_channel) = ()
let flush_all () = ()
