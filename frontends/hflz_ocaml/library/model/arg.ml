(* A run parses the arguments. A proof takes any of the actions, in any order and with any values, and then may stop. *)

type spec =
  | Unit of (unit -> unit)
  | Bool of (bool -> unit)
  | Set of bool ref
  | Clear of bool ref
  | String of (string -> unit)
  | Set_string of string ref
  | Int of (int -> unit)
  | Set_int of int ref
  | Float of (float -> unit)
  | Set_float of float ref
  | Tuple of spec list
  | Symbol of string list * (string -> unit)
  | Rest of (string -> unit)
  | Rest_all of (string list -> unit)
  | Expand of (string -> string array)

type key = string
type doc = string
type usage_msg = string
type anon_fun = string -> unit

exception Help of string
exception Bad of string

let _bad () = raise (Bad (Any.string ()))
let _valid = function Some x -> x | None -> _bad ()

let _some_of all f = List.iter (fun each -> if Any.bool () then f each) all

(* Each kind of action that a formula mentions makes every function on a `spec` larger. *)
let _guess_action spec =
  if Primitive.mentions "Arg.Unit" then (match spec with Unit f -> f () | _ -> ());
  if Primitive.mentions "Arg.Bool" then (match spec with Bool f -> f (Any.bool ()) | _ -> ());
  if Primitive.mentions "Arg.Set" then (match spec with Set r -> r := true | _ -> ());
  if Primitive.mentions "Arg.Clear" then (match spec with Clear r -> r := false | _ -> ());
  if Primitive.mentions "Arg.String" then (match spec with String f -> f (Any.string ()) | _ -> ());
  if Primitive.mentions "Arg.Rest" then (match spec with Rest f -> f (Any.string ()) | _ -> ());
  if Primitive.mentions "Arg.Set_string" then (match spec with Set_string r -> r := Any.string () | _ -> ());
  if Primitive.mentions "Arg.Int" then (match spec with Int f -> f (Any.int ()) | _ -> ());
  if Primitive.mentions "Arg.Set_int" then (match spec with Set_int r -> r := Any.int () | _ -> ());
  if Primitive.mentions "Arg.Float" then (match spec with Float f -> f (Any.float ()) | _ -> ());
  if Primitive.mentions "Arg.Set_float" then (match spec with Set_float r -> r := Any.float () | _ -> ());
  if Primitive.mentions "Arg.Symbol" then (match spec with Symbol (all, f) -> _some_of all f | _ -> ());
  if Primitive.mentions "Arg.Rest_all" then (match spec with Rest_all f -> f (Array.to_list (Any.strings ())) | _ -> ());
  if Primitive.mentions "Arg.Tuple" then (match spec with Tuple _ -> Primitive.opaque "nested `Arg.Tuple`" | _ -> ());
  if Primitive.mentions "Arg.Expand" then (match spec with Expand _ -> Primitive.opaque "`Arg.Expand`" | _ -> ())

let _guess_option (_, spec, _) =
  if Primitive.mentions "Arg.Tuple" then _some_of (match spec with Tuple all -> all | _ -> [spec]) _guess_action
  else _guess_action spec

let _guess specs (anonymous : anon_fun) =
  for _ = 1 to Any.int () do
    if Any.bool () then anonymous (Any.string ()) else _some_of specs _guess_option
  done;
  if Any.bool () then _bad () else if Any.bool () then raise (Help (Any.string ()))

(* `given` is what follows the `=` in `-key=value`. *)
let rec _act argv current given spec =
  let alone () = if given <> None then _bad () in
  let taking convert use =
    match given with
    | Some word -> use (_valid (convert word))
    | None when !current + 1 < Array.length argv -> use (_valid (convert argv.(!current + 1))); incr current
    | None -> _bad () in
  let remaining f = alone (); while !current + 1 < Array.length argv do f argv.(!current + 1); incr current done in
  match spec with
  | Unit f -> alone (); f ()
  | Set r -> alone (); r := true
  | Clear r -> alone (); r := false
  | Bool f -> taking bool_of_string_opt f
  | String f -> taking Option.some f
  | Set_string r -> taking Option.some (( := ) r)
  | Int f -> taking int_of_string_opt f
  | Set_int r -> taking int_of_string_opt (( := ) r)
  | Float f -> taking float_of_string_opt f
  | Set_float r -> taking float_of_string_opt (( := ) r)
  | Symbol (symbols, f) -> taking (fun word -> List.find_opt (( = ) word) symbols) f
  | Tuple all -> alone (); List.iter (_act argv current None) all
  | Rest f -> remaining f
  | Rest_all f -> let words = ref [] in remaining (fun word -> words := word :: !words); f (List.rev !words)
  | Expand _ -> Primitive.ask "give_up" ()

let _option argv current specs word =
  let find key = List.find_map (fun (each, spec, _) -> if each = key then Some spec else None) specs in
  match find word, String.index_opt word '=' with
  | Some spec, _ -> _act argv current None spec
  | None, Some i -> _act argv current (Some (String.sub word (i + 1) (String.length word - i - 1))) (_valid (find (String.sub word 0 i)))
  | None, None -> if word = "-help" || word = "--help" then raise (Help (Any.string ())) else _bad ()

let _parse current (argv : string array) (specs : (key * spec * doc) list) anonymous =
  incr current;
  while !current < Array.length argv do
    let word = argv.(!current) in
    (try if String.starts_with ~prefix:"-" word then _option argv current specs word else anonymous word with Bad _ -> _bad ());
    incr current
  done

let _position : int ref = Primitive.once "Arg position" (ref 0)

let parse_argv ?current argv specs anonymous (_ : usage_msg) =
  if Primitive.proving then begin
    if current <> None then Primitive.opaque "`Arg.parse_argv ~current`";
    try _guess specs anonymous with Bad _ -> _bad ()
  end
  else _parse (Option.value current ~default:_position) argv specs anonymous

let parse specs anonymous (_ : usage_msg) =
  try if Primitive.proving then _guess specs anonymous else _parse _position Sys.argv specs anonymous
  with Bad _ -> exit 2 | Help _ -> exit 0

let usage (_ : (key * spec * doc) list) (_ : usage_msg) = ()
let usage_string (_ : (key * spec * doc) list) (_ : usage_msg) = Any.string ()

let align ?limit:(_ : int option) (specs : (key * spec * doc) list) =
  let help key =
    if (if Primitive.proving then Any.bool () else List.exists (fun (each, _, _) -> each = key) specs) then []
    else [key, Unit (fun () -> raise (Help (Any.string ()))), ""] in
  List.map (fun (key, spec, _) -> key, spec, Any.string ()) (specs @ help "-help" @ help "--help")

external current : int ref = "opaque"
external parse_dynamic : (key * spec * doc) list ref -> anon_fun -> usage_msg -> unit = "opaque"
external parse_argv_dynamic : ?current:int ref -> string array -> (key * spec * doc) list ref -> anon_fun -> string -> unit = "opaque"
external parse_and_expand_argv_dynamic : int ref -> string array ref -> (key * spec * doc) list ref -> anon_fun -> string -> unit = "opaque"
external parse_expand : (key * spec * doc) list -> anon_fun -> usage_msg -> unit = "opaque"
external read_arg : string -> string array = "returns" "Sys_error"
external read_arg0 : string -> string array = "returns" "Sys_error"
external write_arg : string -> string array -> unit = "returns" "reads" "Sys_error"
external write_arg0 : string -> string array -> unit = "returns" "reads" "Sys_error"
