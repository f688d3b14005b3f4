(* Places, identifiers and paths. *)

open Output

(* The text, if a script is being typed. *)
let script : string option ref = ref None

let files : (string, int) Hashtbl.t = Hashtbl.create 8

let file_number name =
  if not (Hashtbl.mem files name) then Hashtbl.add files name (Hashtbl.length files);
  Hashtbl.find files name

let file_names () =
  Hashtbl.fold (fun name number found -> (number, name) :: found) files [] |> List.sort compare |> List.map snd

(* In a script a place is a byte offset. Otherwise it packs a file, a line and a column, as ir/places.py describes. *)
let position (p : Lexing.position) =
  if !script <> None then p.pos_cnum
  else
    let clamped bits n = max 0 (min n ((1 lsl bits) - 1)) in
    (file_number p.pos_fname lsl 48) lor (clamped 24 p.pos_lnum lsl 24) lor clamped 24 (p.pos_cnum - p.pos_bol)

let is_written (loc : Location.t) = loc.loc_start.pos_cnum >= 0

(* What the compiler has made up has the place of what is [around] it. *)
let place around (loc : Location.t) = if is_written loc then position loc.loc_start else around

let predefined : Ident.t list ref = ref []
let ident id = String (Ident.unique_name id)

let rec path = function
  | Path.Pident id when Ident.is_predef id || List.exists (Ident.same id) !predefined ->
      node "predefined" [ String (Ident.name id) ]
  | Path.Pident id when Ident.persistent id -> node "unit" [ String (Ident.name id) ]
  | Path.Pident id -> ident id
  | Path.Pdot (inside, name) -> node "dot" [ path inside; String name ]
  | Path.Papply (f, argument) -> node "apply" [ path f; path argument ]
  | _ -> invalid_arg "path"

let type_path p =
  match Versions.inline_record p with
  | None -> path p
  | Some (owner, constructor) -> node "inline" [ path owner; option string constructor ]

let label = function
  | Asttypes.Nolabel -> String ""
  | Asttypes.Labelled name -> String ("~" ^ name)
  | Asttypes.Optional name -> String ("?" ^ name)

(* The [open]s and [include]s of a script that are in force, with the environments before and after each. *)
let opens : (int * Env.t * Env.t) list ref = ref []

let within_opens read =
  let outer = !opens in
  let result = read () in
  opens := outer;
  result

(* The modules that mention no other unit, and a count of the module paths so far that may lead to one. *)
let self_contained : (Ident.t, unit) Hashtbl.t = Hashtbl.create 16
let outward = ref 0

let note_module_path p = if not (List.for_all (Hashtbl.mem self_contained) (Path.heads p)) then incr outward

let with_outward read =
  let before = !outward in
  let result = read () in
  (result, !outward > before)

let note_open at before after = if !script <> None then opens := (at, before, after) :: !opens

(* Another version of the library may have more names or fewer. For the first name in a path, these are the opens that
   could then change its meaning, each with what it means in front of that open. *)
let rivals env (written : Longident.t) =
  let among space name find =
    let meaning env = try Some (find (Longident.Lident name) env) with Not_found -> None in
    let here = meaning env in
    let rival (at, before, after) =
      match (meaning before, meaning after, here) with
      | Some under, Some over, Some used when Path.same over used -> Some (List [ Int at; String space; String name; path under ])
      | _ -> None
    in
    List.filter_map rival !opens
  in
  match if !opens == [] then [] else Longident.flatten written with
  | [] -> List []
  | [ name ] -> List (among "value" name (fun name env -> fst (Env.find_value_by_name name env)))
  | name :: _ -> List (among "module" name (fun name env -> fst (Env.find_module_by_name name env)))
