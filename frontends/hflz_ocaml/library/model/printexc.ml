type t = exn
type raw_backtrace
type raw_backtrace_entry
type raw_backtrace_slot
type backtrace_slot
type location = { filename : string; line_number : int; start_char : int; end_char : int; end_line : int; end_col : int }

let _printers : (exn -> string option) list ref = Primitive.once "printers" (ref [])
let register_printer f = Primitive.once "register_printer" (); _printers := f :: !_printers

let use_printers e =
  if Primitive.mentions "register_printer" then List.find_map (fun f -> try f e with _ -> None) !_printers else None

(* The name of an exception of the program has the path of its compilation unit, which is not known. *)
let to_string_default e =
  let with_text name text = name ^ "(" ^ Primitive.format "%S" (text : string) ^ ")" in
  if Primitive.proving then Any.string ()
  else match e with
    | Not_found -> "Not_found"
    | End_of_file -> "End_of_file"
    | Division_by_zero -> "Division_by_zero"
    | Exit -> "Stdlib.Exit"
    | Failure text -> with_text "Failure" text
    | Invalid_argument text -> with_text "Invalid_argument" text
    | Sys_error text -> with_text "Sys_error" text
    | _ -> Any.string ()

let to_string e = match use_printers e with Some text -> text | None -> to_string_default e

let print f x = try f x with e -> ignore (to_string e); raise e
let catch f x = try f x with e -> ignore (to_string e); exit 2
let raise_with_backtrace e (_ : raw_backtrace) = raise e
let print_backtrace oc = output_string oc (Any.string ())
let print_raw_backtrace oc (_ : raw_backtrace) = print_backtrace oc
let default_uncaught_exception_handler e (_ : raw_backtrace) = ignore (to_string e)

external set_uncaught_exception_handler : (exn -> raw_backtrace -> unit) -> unit = "opaque"
external record_backtrace : bool -> unit = "passes"
external backtrace_status : unit -> bool = "passes"
external get_backtrace : unit -> string = "passes"
external get_raw_backtrace : unit -> raw_backtrace = "passes"
external get_callstack : int -> raw_backtrace = "passes"
external raw_backtrace_to_string : raw_backtrace -> string = "passes"
external raw_backtrace_length : raw_backtrace -> int = "passes"
external raw_backtrace_entries : raw_backtrace -> raw_backtrace_entry array = "returns"
external backtrace_slots : raw_backtrace -> backtrace_slot array option = "returns"
external backtrace_slots_of_raw_entry : raw_backtrace_entry -> backtrace_slot array option = "returns"
external get_raw_backtrace_slot : raw_backtrace -> int -> raw_backtrace_slot = "returns" "Invalid_argument"
external get_raw_backtrace_next_slot : raw_backtrace_slot -> raw_backtrace_slot option = "returns"
external convert_raw_backtrace_slot : raw_backtrace_slot -> backtrace_slot = "returns" "Failure"
external exn_slot_id : exn -> int = "passes"
external exn_slot_name : exn -> string = "passes"
external string_of_extension_constructor : Obj.t -> string = "opaque"
