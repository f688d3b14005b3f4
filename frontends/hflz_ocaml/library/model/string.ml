type t = string

let empty = ""
let length s = Primitive.string_length s
let get s i = Primitive.string_get s i
let _get s i = Primitive.string_get_unchecked s i
let _sub s start n = Primitive.string_sub_unchecked s start n

let unsafe_get s i =
  if 0 <= i && i < length s then _get s i else Primitive.undefined "String.unsafe_get reads outside its string"

(* 2^48 bytes are more than a process can address. *)
let _room n =
  if n < 0 || Primitive.exceeds n Sys.max_string_length then invalid_arg "Bytes.create"
  else if Primitive.exceeds n 0x1_0000_0000_0000 then raise Out_of_memory

let make n c = _room n; Primitive.string_make_unchecked n c

let init n f =
  _room n;
  if n = 0 then ""
  else
    let made = Primitive.array_make n (f 0) in
    for i = 1 to n - 1 do Primitive.array_set_unchecked made i (f i) done;
    Primitive.string_of_array made

let sub s start n =
  if start < 0 || n < 0 || n > length s - start then invalid_arg "String.sub / Bytes.sub" else _sub s start n

let cat a b = a ^ b

let rec concat separator parts =
  match parts with
  | [] -> ""
  | [ s ] -> s
  | s :: rest -> s ^ separator ^ concat separator rest

let equal (a : string) b = a = b
let compare (a : string) b = Stdlib.compare a b
let starts_with ~prefix s = length prefix <= length s && _sub s 0 (length prefix) = prefix
let ends_with ~suffix s = length suffix <= length s && _sub s (length s - length suffix) (length suffix) = suffix

(* Iterators *)

let iter (f : char -> unit) s = for i = 0 to length s - 1 do f (_get s i) done
let iteri (f : int -> char -> unit) s = for i = 0 to length s - 1 do f i (_get s i) done
let map f s = init (length s) (fun i -> f (_get s i))
let mapi f s = init (length s) (fun i -> f i (_get s i))
let for_all p s = let rec for_all i = i >= length s || (p (_get s i) && for_all (i + 1)) in for_all 0
let exists p s = let rec exists i = i < length s && (p (_get s i) || exists (i + 1)) in exists 0

let fold_left f acc s =
  let rec fold acc i = if i >= length s then acc else fold (f acc (_get s i)) (i + 1) in
  fold acc 0

let fold_right f s acc =
  let rec fold i acc = if i < 0 then acc else fold (i - 1) (f (_get s i) acc) in
  fold (length s - 1) acc

(* Searching. Without a match, `_next` gives the length and `_previous` gives -1. *)

let rec _next s i c = if i >= length s || _get s i = c then i else _next s (i + 1) c
let rec _previous s i c = if i < 0 || _get s i = c then i else _previous s (i - 1) c
let _index s i c = let found = _next s i c in if found < length s then found else raise Not_found
let _index_opt s i c = let found = _next s i c in if found < length s then Some found else None
let _rindex s i c = let found = _previous s i c in if found >= 0 then found else raise Not_found
let _rindex_opt s i c = let found = _previous s i c in if found >= 0 then Some found else None
let index s c = _index s 0 c
let index_opt s c = _index_opt s 0 c
let rindex s c = _rindex s (length s - 1) c
let rindex_opt s c = _rindex_opt s (length s - 1) c
let contains s c = _next s 0 c < length s

let index_from s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from / Bytes.index_from" else _index s i c

let index_from_opt s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from_opt / Bytes.index_from_opt" else _index_opt s i c

let rindex_from s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from / Bytes.rindex_from" else _rindex s i c

let rindex_from_opt s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from_opt / Bytes.rindex_from_opt" else _rindex_opt s i c

let contains_from s i c =
  if i < 0 || i > length s then invalid_arg "String.contains_from / Bytes.contains_from" else _next s i c < length s

let rcontains_from s i c =
  if i < 0 || i >= length s then invalid_arg "String.rcontains_from / Bytes.rcontains_from" else _previous s i c >= 0

(* Transforming *)

let rec _split separator s start i =
  if i >= length s then [ _sub s start (i - start) ]
  else if _get s i = separator then _sub s start (i - start) :: _split separator s (i + 1) (i + 1)
  else _split separator s start (i + 1)

let split_on_char separator s = _split separator s 0 0
let _is_space c = c = ' ' || c = '\t' || c = '\n' || c = '\012' || c = '\r'

let rec _trim s start stop =
  if start >= stop then ""
  else if _is_space (_get s start) then _trim s (start + 1) stop
  else if _is_space (_get s (stop - 1)) then _trim s start (stop - 1)
  else _sub s start (stop - start)

let trim s = _trim s 0 (length s)
let escaped (s : string) = let quoted = Primitive.format "%S" s in _sub quoted 1 (length quoted - 2)
let uppercase_ascii s = map Char.uppercase_ascii s
let lowercase_ascii s = map Char.lowercase_ascii s
let _with_first c s = Primitive.string_make_unchecked 1 c ^ _sub s 1 (length s - 1)
let capitalize_ascii s = if length s = 0 then s else _with_first (Char.uppercase_ascii (_get s 0)) s
let uncapitalize_ascii s = if length s = 0 then s else _with_first (Char.lowercase_ascii (_get s 0)) s
