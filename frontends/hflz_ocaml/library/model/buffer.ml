(* A run extends the text in place, so only `contents` may hand it out. *)
type t = { mutable text : string }

(* 2^48 bytes are more than a process can address. *)
let create size = if Primitive.exceeds size 0x1_0000_0000_0000 then raise Out_of_memory else { text = "" }

let contents b = Primitive.string_settled b.text
let length b = Primitive.string_length b.text
let clear b = b.text <- ""
let reset b = b.text <- ""
let nth b i = if i < 0 || i >= length b then invalid_arg "Buffer.nth" else Primitive.string_get_unchecked b.text i
let _outside s start n = start < 0 || n < 0 || n > Primitive.string_length s - start
let _part caller s start n = if _outside s start n then invalid_arg caller else Primitive.string_sub_unchecked s start n
let sub b start n = _part "Buffer.sub" b.text start n

let truncate b n =
  b.text <- (let s = b.text in if _outside s 0 n then invalid_arg "Buffer.truncate" else Primitive.string_shorten s n)

let add_string b s = b.text <- Primitive.string_extend b.text s
let add_char b c = add_string b (Primitive.string_make_unchecked 1 c)

let add_substring b s start n =
  if not (_outside s start n) then add_string b (Primitive.string_sub_unchecked s start n)
  else invalid_arg (if Primitive.since 503 then "Buffer.add_substring" else "Buffer.add_substring/add_subbytes")

let add_buffer b other = add_string b other.text
let output_buffer oc b = output_string oc (contents b)

let add_channel b ic n =
  if n < 0 || Primitive.exceeds n Sys.max_string_length then invalid_arg "Buffer.add_channel";
  let s = Channel.at_most ic n in
  add_string b s;
  if String.length s < n then Channel.ended ic


(* Bytes *)

let to_bytes b = Bytes.of_string b.text
let add_bytes b bytes = add_string b (Bytes.to_string bytes)

let add_subbytes b bytes start n =
  if not (Bytes_._outside (Bytes.length bytes) start n) then add_string b (Primitive.bytes_sub_string bytes start n)
  else invalid_arg (if Primitive.since 503 then "Buffer.add_subbytes" else "Buffer.add_substring/add_subbytes")

let blit b start bytes position n =
  if _outside b.text start n || Bytes_._outside (Bytes.length bytes) position n then invalid_arg "Buffer.blit"
  else Primitive.bytes_blit_string b.text start bytes position n

(* Encoding *)

let _ordered is_little low high = if is_little then low ^ high else high ^ low
let _four is_little n = _ordered is_little (Char_._two_bytes is_little n) (Char_._two_bytes is_little (n asr 16))
let _eight is_little n = _ordered is_little (_four is_little (Int64_._low n)) (_four is_little (Int64_._high n))
let add_int8 b n = add_string b (Char_._byte n)
let add_uint8 b n = add_int8 b n
let add_int16_le b n = add_string b (Char_._two_bytes true n)
let add_uint16_le b n = add_int16_le b n
let add_int32_le b n = add_string b (_four true (Int32.to_int n))
let add_int64_le b n = add_string b (_eight true n)
let add_utf_16le_uchar b u = add_string b (Uchar_._utf_16 true u)
let add_int16_be b n = add_string b (Char_._two_bytes false n)
let add_uint16_be b n = add_int16_be b n
let add_int32_be b n = add_string b (_four false (Int32.to_int n))
let add_int64_be b n = add_string b (_eight false n)
let add_utf_16be_uchar b u = add_string b (Uchar_._utf_16 false u)
let add_uint16_ne b n = add_uint16_le b n
let add_int16_ne b n = add_int16_le b n
let add_int32_ne b n = add_int32_le b n
let add_int64_ne b n = add_int64_le b n
let add_utf_8_uchar b u = add_string b (Uchar_._utf_8 u)

(* Substitution. The scans give the position after a name, or -1 if its bracket is not closed. *)

let rec _after_bracket s opening closing depth i =
  if depth = 0 then i
  else if i >= String.length s then -1
  else _after_bracket s opening closing (depth + Bool.to_int (s.[i] = opening) - Bool.to_int (s.[i] = closing)) (i + 1)

let _is_in_name = function 'a' .. 'z' | 'A' .. 'Z' | '0' .. '9' | '_' -> true | _ -> false
let rec _after_word s i = if i < String.length s && _is_in_name s.[i] then _after_word s (i + 1) else i

let _name s i =
  if i >= String.length s then None
  else if s.[i] = '(' || s.[i] = '{' then
    let stop = _after_bracket s s.[i] (if s.[i] = '(' then ')' else '}') 1 (i + 1) in
    if stop < 0 then None else Some (String.sub s (i + 1) (stop - i - 2), stop)
  else if not (_is_in_name s.[i]) && Primitive.since 502 then None
  else
    let stop = _after_word s (i + 1) in
    Some (String.sub s i (stop - i), stop)

let add_substitute b f s =
  let followed_by c i = i + 1 < String.length s && s.[i + 1] = c in
  let rec from i =
    if i < String.length s then
      match s.[i] with
      | '\\' when followed_by '$' i -> add_char b '$'; from (i + 2)
      | '\\' when followed_by '\\' i && not (Primitive.since 502) -> add_string b "\\\\"; from (i + 2)
      | '$' -> (
          match _name s (i + 1) with
          | Some (name, stop) -> add_string b (f name); from stop
          | None -> if Primitive.since 502 then (add_char b '$'; from (i + 1)) else raise Not_found)
      | c -> add_char b c; from (i + 1)
  in
  from 0

(* Sequences, which see later changes of the buffer *)

let _seq f b =
  let rec from i () =
    if i < 0 || i >= length b then Seq.Nil else Seq.Cons (f i (Primitive.string_get_unchecked b.text i), from (i + 1))
  in
  from 0

let to_seq b = _seq (fun _ c -> c) b
let to_seqi b = _seq (fun i c -> i, c) b
let add_seq b chars = Seq.iter (fun c -> add_char b c) chars
let of_seq chars = let b = create 32 in add_seq b chars; b
