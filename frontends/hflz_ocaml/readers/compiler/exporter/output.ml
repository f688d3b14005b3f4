(* The output: one JSON value a line. A line refers to another by its number, so a reader parses only what it needs. *)

type json = Null | Bool of bool | Int of int | String of string | List of json list | Object of (string * json) list

let node tag parts = List (String tag :: parts)
let list f items = List (List.rev (List.rev_map f items))
let option f = function None -> Null | Some x -> f x
let string s = String s

(* Bytes above 127 go out as they are, whether or not they are UTF-8. *)
let add_string buffer s =
  Buffer.add_char buffer '"';
  String.iter
    (function
      | ('\000' .. '\031' | '"' | '\\') as c -> Printf.bprintf buffer "\\u%04x" (Char.code c)
      | c -> Buffer.add_char buffer c)
    s;
  Buffer.add_char buffer '"'

let add_all buffer opening closing add items =
  Buffer.add_char buffer opening;
  List.iteri (fun i item -> if i > 0 then Buffer.add_char buffer ','; add item) items;
  Buffer.add_char buffer closing

let rec add buffer = function
  | Null -> Buffer.add_string buffer "null"
  | Bool b -> Buffer.add_string buffer (string_of_bool b)
  | Int n -> Buffer.add_string buffer (string_of_int n)
  | String s -> add_string buffer s
  | List items -> add_all buffer '[' ']' (add buffer) items
  | Object fields ->
      add_all buffer '{' '}' (fun (key, value) -> add_string buffer key; Buffer.add_char buffer ':'; add buffer value) fields

let lines : json ref list ref = ref []
let count = ref 0

(* [make] gets the reference to its own line, for a value that contains itself. *)
let recursive_line make =
  let line = ref Null and number = Int !count in
  incr count;
  lines := line :: !lines;
  line := make number;
  number

let line value = recursive_line (fun _ -> value)

(* The header is the last line. *)
let finish header =
  let buffer = Buffer.create 65536 in
  List.iter (fun line -> add buffer !line; Buffer.add_char buffer '\n') (List.rev !lines);
  add buffer (Object header);
  lines := [];
  count := 0;
  set_binary_mode_out stdout true;
  Buffer.output_buffer stdout buffer
