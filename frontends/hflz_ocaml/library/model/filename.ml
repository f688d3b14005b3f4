let _on_unix result = Primitive.assuming "the system is Unix" result

let current_dir_name = "."
let parent_dir_name = ".."
let dir_sep = _on_unix "/"
let null = _on_unix "/dev/null"

let _is_slash s i = _on_unix (String.unsafe_get s i = '/')
let _from s i = Primitive.string_sub_unchecked s i (String.length s - i)
let _upto s n = Primitive.string_sub_unchecked s 0 n

let concat folder name =
  if folder = "" || _is_slash folder (String.length folder - 1) then folder ^ name else folder ^ "/" ^ name

let is_relative s = String.length s = 0 || not (_is_slash s 0)
let is_implicit s = is_relative s && not (String.starts_with ~prefix:"./" s || String.starts_with ~prefix:"../" s)
let check_suffix s suffix = _on_unix (String.ends_with ~suffix s)
let chop_suffix_opt ~suffix s = if check_suffix s suffix then Some (_upto s (String.length s - String.length suffix)) else None

let chop_suffix s suffix =
  let n = String.length s - String.length suffix in
  if n < 0 || (not (check_suffix s suffix) && Primitive.since 414) then invalid_arg "Filename.chop_suffix" else _upto s n

(* The length of what is left of the first `n` characters without those at their end that are slashes, or are none. *)
let rec _without slashes s n = if n > 0 && _is_slash s (n - 1) = slashes then _without slashes s (n - 1) else n

let basename s =
  let last = _without true s (String.length s) in
  if last > 0 then _from (_upto s last) (_without false s last) else if s = "" then "." else "/"

let dirname s =
  let last = _without true s (String.length s) in
  let first = _without false s last in
  if last = 0 && s <> "" then "/" else if first = 0 then "." else _upto s (max 1 (_without true s first))

(* Dots at the start of the last part begin no extension. *)
let _stem_length s =
  let first = _without false s (String.length s) in
  let rec scan i has_stem dot =
    if i >= String.length s then dot
    else if String.unsafe_get s i <> '.' then scan (i + 1) true dot
    else scan (i + 1) has_stem (if has_stem then i else dot) in
  scan first false (String.length s)

let extension s = _from s (_stem_length s)
let remove_extension s = _upto s (_stem_length s)
let chop_extension s = let n = _stem_length s in if n = String.length s then invalid_arg "Filename.chop_extension" else _upto s n
let quote s = _on_unix ("'" ^ String.concat "'\\''" (String.split_on_char '\'' s) ^ "'")

let temp_file ?(temp_dir : string option) (prefix : string) (suffix : string) : string =
  Channel.on_files
    (if Primitive.proving then (Channel.may_fail (); Any.string ())
     else if temp_dir = None then Primitive.ask "temporary" (prefix ^ suffix)
     else Primitive.ask "give_up" ())

let open_temp_file ?(mode = []) ?(perms = 0o600) ?temp_dir prefix suffix =
  let name = temp_file ?temp_dir prefix suffix in
  name, open_out_gen (Open_wronly :: Open_trunc :: mode) perms name

external temp_dir : ?temp_dir:string -> ?perms:int -> string -> string -> string = "returns" "Sys_error"
external temp_dir_name : string = "passes"
external get_temp_dir_name : unit -> string = "passes"
external set_temp_dir_name : string -> unit = "returns"
external quote_command : string -> ?stdin:string -> ?stdout:string -> ?stderr:string -> string list -> string = "returns" "Failure"
