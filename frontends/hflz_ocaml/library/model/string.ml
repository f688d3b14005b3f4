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

let _index s i c =
  let found = _next s i c in
  if Primitive.string_searched s i c found < length s then found else raise Not_found

let _index_opt s i c =
  let found = _next s i c in
  if Primitive.string_searched s i c found < length s then Some found else None

let _rindex s i c = let found = _previous s i c in if found >= 0 then found else raise Not_found
let _rindex_opt s i c = let found = _previous s i c in if found >= 0 then Some found else None
let index s c = _index s 0 c
let index_opt s c = _index_opt s 0 c
let rindex s c = _rindex s (length s - 1) c
let rindex_opt s c = _rindex_opt s (length s - 1) c
let contains s c = Primitive.string_searched s 0 c (_next s 0 c) < length s

let index_from s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from / Bytes.index_from" else _index s i c

let index_from_opt s i c =
  if i < 0 || i > length s then invalid_arg "String.index_from_opt / Bytes.index_from_opt" else _index_opt s i c

let rindex_from s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from / Bytes.rindex_from" else _rindex s i c

let rindex_from_opt s i c =
  if i < -1 || i >= length s then invalid_arg "String.rindex_from_opt / Bytes.rindex_from_opt" else _rindex_opt s i c

let contains_from s i c =
  if i < 0 || i > length s then invalid_arg "String.contains_from / Bytes.contains_from"
  else Primitive.string_searched s i c (_next s i c) < length s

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

(* Bytes. Before OCaml 5, some functions on them had a name here too. *)

let of_bytes b = Bytes.to_string b
let to_bytes s = Bytes.of_string s
let blit s start b position n = Bytes.blit_string s start b position n
let unsafe_blit s start b position n = Bytes.unsafe_blit_string s start b position n

let create n =
  if n < 0 || Primitive.exceeds n Sys.max_string_length then invalid_arg "String.create" else Bytes.create n

let set b i c = Primitive.bytes_set b i c
let unsafe_set b i c = Bytes.unsafe_set b i c
let fill b start n c = Bytes.fill b start n c
let unsafe_fill b start n c = Bytes.unsafe_fill b start n c
let copy (s : string) = s
let uppercase s = map Char.uppercase s
let lowercase s = map Char.lowercase s
let capitalize s = if length s = 0 then s else _with_first (Char.uppercase (_get s 0)) s
let uncapitalize s = if length s = 0 then s else _with_first (Char.lowercase (_get s 0)) s

(* Binary decoding. The least significant byte is at `i`, and the next is a `step` further. *)

let _byte s i = Char.code (_get s i)
let _check s i n = if i < 0 || i > length s - n then invalid_arg "index out of bounds"
let _uint16 s i step = _byte s i + 0x100 * _byte s (i + step)
let _uint32 s i step = _uint16 s i step + 0x1_0000 * _uint16 s (i + 2 * step) step
let _int64 s i step = Int64_._of_halves (_uint32 s (i + 4 * step) step) (_uint32 s i step)
let get_uint8 s i = Char.code (get s i)
let get_int8 s i = Int_._signed 0x80 (get_uint8 s i)
let get_uint16_le s i = _check s i 2; _uint16 s i 1
let get_int16_le s i = Int_._signed 0x8000 (get_uint16_le s i)
let get_int32_le s i = _check s i 4; Int32_._of_unsigned (_uint32 s i 1)
let get_int64_le s i = _check s i 8; _int64 s i 1
let get_uint16_be s i = _check s i 2; _uint16 s (i + 1) (-1)
let get_int16_be s i = Int_._signed 0x8000 (get_uint16_be s i)
let get_int32_be s i = _check s i 4; Int32_._of_unsigned (_uint32 s (i + 3) (-1))
let get_int64_be s i = _check s i 8; _int64 s (i + 7) (-1)
let get_uint16_ne s i = get_uint16_le s i
let get_int16_ne s i = get_int16_le s i
let get_int32_ne s i = get_int32_le s i
let get_int64_ne s i = get_int64_le s i

(* UTF. An invalid decode takes the bytes that could have begun a valid one, and at least one. *)

let _continues s i low high = i < length s && low <= _byte s i && _byte s i <= high
let _more s i code = 0x40 * code + _byte s i - 0x80

let get_utf_8_uchar s i =
  let first = get_uint8 s i in
  let low = if first = 0xE0 then 0xA0 else if first = 0xF0 then 0x90 else 0x80 in
  let high = if first = 0xED then 0x9F else if first = 0xF4 then 0x8F else 0xBF in
  if first < 0x80 then Uchar_._decoded 1 first
  else if first < 0xC2 || first > 0xF4 || not (_continues s (i + 1) low high) then Uchar.utf_decode_invalid 1
  else if first < 0xE0 then Uchar_._decoded 2 (_more s (i + 1) (first - 0xC0))
  else if not (_continues s (i + 2) 0x80 0xBF) then Uchar.utf_decode_invalid 2
  else if first < 0xF0 then Uchar_._decoded 3 (_more s (i + 2) (_more s (i + 1) (first - 0xE0)))
  else if not (_continues s (i + 3) 0x80 0xBF) then Uchar.utf_decode_invalid 3
  else Uchar_._decoded 4 (_more s (i + 3) (_more s (i + 2) (_more s (i + 1) (first - 0xF0))))

let _utf_16 s i is_little =
  _check s i 1;
  let unit_at j = if is_little then _uint16 s j 1 else _uint16 s (j + 1) (-1) in
  let left = length s - i in
  if left = 1 then Uchar.utf_decode_invalid 1
  else
    let high = unit_at i in
    if high < 0xD800 || high > 0xDFFF then Uchar_._decoded 2 high
    else if high > 0xDBFF then Uchar.utf_decode_invalid 2
    else if left < 4 then Uchar.utf_decode_invalid left
    else
      let low = unit_at (i + 2) in
      if low < 0xDC00 || low > 0xDFFF then Uchar.utf_decode_invalid 2
      else Uchar_._decoded 4 (0x1_0000 + 0x400 * (high - 0xD800) + low - 0xDC00)

let get_utf_16le_uchar s i = _utf_16 s i true
let get_utf_16be_uchar s i = _utf_16 s i false

let _is_valid decode s =
  let rec from i =
    i >= length s || (let d = decode s i in Uchar.utf_decode_is_valid d && from (i + Uchar.utf_decode_length d))
  in
  from 0

let is_valid_utf_8 s = _is_valid get_utf_8_uchar s
let is_valid_utf_16le s = _is_valid get_utf_16le_uchar s
let is_valid_utf_16be s = _is_valid get_utf_16be_uchar s

(* Spelling *)

let rec _decode s i =
  if i >= length s then []
  else
    let d = get_utf_8_uchar s i in
    Uchar.utf_decode_uchar d :: _decode s (i + Uchar.utf_decode_length d)

(* `row` has the distances from the prefixes of `b` to the first `i` characters of `a`, and `before` those to one less. *)
let edit_distance ?(limit = max_int) a b =
  let a = Array.of_list (_decode a 0) and b = Array.of_list (_decode b 0) in
  let size = Array.length b + 1 in
  let rec rows i before row =
    if i >= Array.length a then row.(size - 1)
    else begin
      let next = Array.make size (i + 1) in
      for j = 0 to size - 2 do
        let plain = min (row.(j) + Bool.to_int (a.(i) <> b.(j))) (1 + min row.(j + 1) next.(j)) in
        let is_swap = i > 0 && j > 0 && a.(i) = b.(j - 1) && a.(i - 1) = b.(j) in
        next.(j + 1) <- (if is_swap then min plain (before.(j - 1) + 1) else plain)
      done;
      rows (i + 1) row next
    end
  in
  let first = Array.init size Fun.id in
  let distance = rows 0 first first in
  if distance = 0 then 0 else min limit distance

let _usual_distance s = let n = List.length (_decode s 0) in if n <= 2 then 0 else if n <= 4 then 1 else 2

let spellcheck ?(max_dist = _usual_distance) (each_word : (string -> unit) -> unit) s =
  let best = ref (max_dist s) and found = ref [] in
  each_word (fun word ->
      let distance = edit_distance s word in
      if distance < !best then (best := distance; found := []);
      if distance = !best then found := word :: !found);
  List.rev !found

(* The models of the primitives `%caml_string_get16u` and their kin *)

let _trust s i n = if i < 0 || i > length s - n then Primitive.undefined "an unchecked access goes outside its string"
let _unsafe_get8 s i = Char.code (unsafe_get s i)
let _unsafe_get16 s i = _trust s i 2; _uint16 s i 1
let _unsafe_get32 s i = _trust s i 4; Int32_._of_unsigned (_uint32 s i 1)
let _unsafe_get64 s i = _trust s i 8; _int64 s i 1

(* Sequences *)

let _seq f s =
  let rec from i () =
    if i < 0 || i >= length s then Seq.Nil else Seq.Cons (f i (Primitive.string_get_unchecked s i), from (i + 1))
  in
  from 0

let to_seq s = _seq (fun _ c -> c) s
let to_seqi s = _seq (fun i c -> i, c) s
let of_seq chars = Buffer.contents (Buffer.of_seq chars)
let hash (x : string) = Hashtbl.hash x
let seeded_hash seed (x : string) = Hashtbl.seeded_hash seed x
