type t = bytes

let empty = Primitive.bytes_make 0 '\000'
let length b = Primitive.bytes_length b
let get b i = Primitive.bytes_get b i
let set b i c = Primitive.bytes_set b i c
let _get b i = Primitive.bytes_get_unchecked b i
let _set b i c = Primitive.bytes_set_unchecked b i c
let _peek b = Primitive.bytes_peek b
let create n = String_._room n; Primitive.bytes_create n
let make n c = String_._room n; Primitive.bytes_make n c

let init n f =
  String_._room n;
  if n = 0 then Primitive.bytes_create 0
  else
    let made = Primitive.bytes_make n (f 0) in
    for i = 1 to n - 1 do _set made i (f i) done;
    made

(* Ranges *)

let _outside size start n = start < 0 || n < 0 || n > size - start

let fill b start n c =
  if _outside (length b) start n then invalid_arg "String.fill / Bytes.fill" else Primitive.bytes_fill b start n c

let blit source start b position n =
  if _outside (length source) start n || _outside (length b) position n then invalid_arg "Bytes.blit"
  else Primitive.bytes_blit source start b position n

let blit_string s start b position n =
  if _outside (String.length s) start n || _outside (length b) position n then
    invalid_arg "String.blit / Bytes.blit_string"
  else Primitive.bytes_blit_string s start b position n

let _part b start n = let made = Primitive.bytes_create n in Primitive.bytes_blit b start made 0 n; made
let _check_part b start n = if _outside (length b) start n then invalid_arg "String.sub / Bytes.sub"
let copy b = _part b 0 (length b)
let sub b start n = _check_part b start n; _part b start n
let sub_string b start n = _check_part b start n; Primitive.bytes_sub_string b start n
let to_string b = Primitive.bytes_sub_string b 0 (length b)

let of_string s =
  let made = Primitive.bytes_create (String.length s) in
  Primitive.bytes_blit_string s 0 made 0 (String.length s);
  made

(* Only a sum that has wrapped around has another sign than both its terms. *)
let _sum a b =
  let sum = a + b in
  if (a < 0) = (b < 0) && (a < 0) <> (sum < 0) then invalid_arg "Bytes.extend" else sum

let extend b left right =
  let made = create (_sum (_sum (length b) left) right) in
  let start = max 0 (-left) and position = max 0 left in
  let n = min (length b - start) (length made - position) in
  if n > 0 then blit b start made position n;
  made

let cat a b =
  let made = Primitive.bytes_create (length a + length b) in
  Primitive.bytes_blit a 0 made 0 (length a);
  Primitive.bytes_blit b 0 made (length a) (length b);
  made

let concat separator parts = of_string (String.concat (to_string separator) (List.map to_string parts))

(* Unchecked access *)

let unsafe_get b i =
  if 0 <= i && i < length b then _get b i else Primitive.undefined "Bytes.unsafe_get reads outside its bytes"

let unsafe_set b i c =
  if 0 <= i && i < length b then _set b i c else Primitive.undefined "Bytes.unsafe_set writes outside its bytes"

let _strays size start n = n <> 0 && _outside size start n

let unsafe_fill b start n c =
  if _strays (length b) start n then Primitive.undefined "Bytes.unsafe_fill writes outside its bytes"
  else if n > 0 then Primitive.bytes_fill b start n c

let unsafe_blit source start b position n =
  if _strays (length source) start n || _strays (length b) position n then
    Primitive.undefined "Bytes.unsafe_blit goes outside its bytes"
  else if n > 0 then Primitive.bytes_blit source start b position n

let unsafe_blit_string s start b position n =
  if _strays (String.length s) start n || _strays (length b) position n then
    Primitive.undefined "Bytes.unsafe_blit_string goes outside its string or its bytes"
  else if n > 0 then Primitive.bytes_blit_string s start b position n

let unsafe_to_string b = Primitive.bytes_share b; to_string b
let unsafe_of_string s = let made = of_string s in Primitive.bytes_share made; made

(* Iterators. A callback may change the bytes, so each is read in its turn. *)

let iter (f : char -> unit) b = for i = 0 to length b - 1 do f (_get b i) done
let iteri (f : int -> char -> unit) b = for i = 0 to length b - 1 do f i (_get b i) done
let map f b = init (length b) (fun i -> f (_get b i))
let mapi f b = init (length b) (fun i -> f i (_get b i))
let exists p b = let rec from i = i < length b && (p (_get b i) || from (i + 1)) in from 0
let for_all p b = not (exists (fun c -> not (p c)) b)

let fold_left f acc b =
  let rec from i acc = if i >= length b then acc else from (i + 1) (f acc (_get b i)) in
  from 0 acc

let fold_right f b acc =
  let rec below i acc = if i <= 0 then acc else below (i - 1) (f (_get b (i - 1)) acc) in
  below (length b) acc

(* As for strings *)

let equal (a : bytes) b = a = b
let compare (a : bytes) b = Stdlib.compare a b
let starts_with ~prefix b = String.starts_with ~prefix:(to_string prefix) (_peek b)
let ends_with ~suffix b = String.ends_with ~suffix:(to_string suffix) (_peek b)
let split_on_char separator b = List.map of_string (String.split_on_char separator (_peek b))
let index b c = String.index (_peek b) c
let index_opt b c = String.index_opt (_peek b) c
let rindex b c = String.rindex (_peek b) c
let rindex_opt b c = String.rindex_opt (_peek b) c
let contains b c = String.contains (_peek b) c
let index_from b i c = String.index_from (_peek b) i c
let index_from_opt b i c = String.index_from_opt (_peek b) i c
let rindex_from b i c = String.rindex_from (_peek b) i c
let rindex_from_opt b i c = String.rindex_from_opt (_peek b) i c
let contains_from b i c = String.contains_from (_peek b) i c
let rcontains_from b i c = String.rcontains_from (_peek b) i c
let trim b = of_string (String.trim (to_string b))
let escaped b = of_string (String.escaped (to_string b))
let uppercase_ascii b = of_string (String.uppercase_ascii (to_string b))
let lowercase_ascii b = of_string (String.lowercase_ascii (to_string b))
let capitalize_ascii b = of_string (String.capitalize_ascii (to_string b))
let uncapitalize_ascii b = of_string (String.uncapitalize_ascii (to_string b))
let uppercase b = of_string (String.uppercase (to_string b))
let lowercase b = of_string (String.lowercase (to_string b))
let capitalize b = of_string (String.capitalize (to_string b))
let uncapitalize b = of_string (String.uncapitalize (to_string b))
let unsafe_escape b = let e = escaped b in if length e = length b then b else e
let get_utf_8_uchar b i = String.get_utf_8_uchar (_peek b) i
let is_valid_utf_8 b = String.is_valid_utf_8 (_peek b)
let get_utf_16le_uchar b i = String.get_utf_16le_uchar (_peek b) i
let is_valid_utf_16le b = String.is_valid_utf_16le (_peek b)
let get_utf_16be_uchar b i = String.get_utf_16be_uchar (_peek b) i
let is_valid_utf_16be b = String.is_valid_utf_16be (_peek b)

(* Binary decoding and encoding. The least significant byte is at `i`, and the next is a `step` further. *)

let _byte b i = Char.code (_get b i)
let _check b i n = if i < 0 || i > length b - n then invalid_arg "index out of bounds"
let _uint16 b i step = _byte b i + 0x100 * _byte b (i + step)
let _uint32 b i step = _uint16 b i step + 0x1_0000 * _uint16 b (i + 2 * step) step
let _int64 b i step = Int64_._of_halves (_uint32 b (i + 4 * step) step) (_uint32 b i step)
let get_uint8 b i = Char.code (get b i)
let get_int8 b i = Int_._signed 0x80 (get_uint8 b i)
let get_uint16_le b i = _check b i 2; _uint16 b i 1
let get_int16_le b i = Int_._signed 0x8000 (get_uint16_le b i)
let get_int32_le b i = _check b i 4; Int32_._of_unsigned (_uint32 b i 1)
let get_int64_le b i = _check b i 8; _int64 b i 1
let get_uint16_be b i = _check b i 2; _uint16 b (i + 1) (-1)
let get_int16_be b i = Int_._signed 0x8000 (get_uint16_be b i)
let get_int32_be b i = _check b i 4; Int32_._of_unsigned (_uint32 b (i + 3) (-1))
let get_int64_be b i = _check b i 8; _int64 b (i + 7) (-1)
let get_uint16_ne b i = get_uint16_le b i
let get_int16_ne b i = get_int16_le b i
let get_int32_ne b i = get_int32_le b i
let get_int64_ne b i = get_int64_le b i

let _put16 b i step n = _set b i (Char_._low n); _set b (i + step) (Char_._low (n asr 8))
let _put32 b i step n = _put16 b i step n; _put16 b (i + 2 * step) step (n asr 16)
let _put64 b i step n = _put32 b i step (Int64_._low n); _put32 b (i + 4 * step) step (Int64_._high n)
let set_int8 b i n = set b i (Char_._low n)
let set_uint8 b i n = set_int8 b i n
let set_int16_le b i n = _check b i 2; _put16 b i 1 n
let set_uint16_le b i n = set_int16_le b i n
let set_int32_le b i n = _check b i 4; _put32 b i 1 (Int32.to_int n)
let set_int64_le b i n = _check b i 8; _put64 b i 1 n
let set_int16_be b i n = _check b i 2; _put16 b (i + 1) (-1) n
let set_uint16_be b i n = set_int16_be b i n
let set_int32_be b i n = _check b i 4; _put32 b (i + 3) (-1) (Int32.to_int n)
let set_int64_be b i n = _check b i 8; _put64 b (i + 7) (-1) n
let set_uint16_ne b i n = set_uint16_le b i n
let set_int16_ne b i n = set_int16_le b i n
let set_int32_ne b i n = set_int32_le b i n
let set_int64_ne b i n = set_int64_le b i n

(* The result is the number of bytes written, or 0 if there is no room for them. *)
let _put_encoded b i s =
  let n = String.length s in
  if n > 1 && i + (n - 1) >= length b then 0 else (_check b i n; Primitive.bytes_blit_string s 0 b i n; n)

let set_utf_8_uchar b i u = _put_encoded b i (Uchar_._utf_8 u)
let set_utf_16le_uchar b i u = _check b i 1; _put_encoded b i (Uchar_._utf_16 true u)
let set_utf_16be_uchar b i u = _check b i 1; _put_encoded b i (Uchar_._utf_16 false u)

(* The models of the primitives `%caml_bytes_get16u` and their kin *)

let _trust b i n = if i < 0 || i > length b - n then Primitive.undefined "an unchecked access goes outside its bytes"
let _unsafe_get8 b i = Char.code (unsafe_get b i)
let _unsafe_set8 b i n = unsafe_set b i (Char_._low n)
let _unsafe_get16 b i = _trust b i 2; _uint16 b i 1
let _unsafe_get32 b i = _trust b i 4; Int32_._of_unsigned (_uint32 b i 1)
let _unsafe_get64 b i = _trust b i 8; _int64 b i 1
let _unsafe_set16 b i n = _trust b i 2; _put16 b i 1 n
let _unsafe_set32 b i n = _trust b i 4; _put32 b i 1 (Int32.to_int n)
let _unsafe_set64 b i n = _trust b i 8; _put64 b i 1 n

(* Sequences, which see later changes of the bytes *)

let _seq f b =
  let rec from i () =
    if i < 0 || i >= length b then Seq.Nil else Seq.Cons (f i (Primitive.bytes_get_unchecked b i), from (i + 1))
  in
  from 0

let to_seq b = _seq (fun _ c -> c) b
let to_seqi b = _seq (fun i c -> i, c) b
let of_seq chars = of_string (String.of_seq chars)
