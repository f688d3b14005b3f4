type t = { mutable text : string }

(* 2^48 bytes are more than a process can address. *)
let create size = if Primitive.exceeds size 0x1_0000_0000_0000 then raise Out_of_memory else { text = "" }

let contents b = b.text
let length b = Primitive.string_length b.text
let clear b = b.text <- ""
let reset b = b.text <- ""
let nth b i = if i < 0 || i >= length b then invalid_arg "Buffer.nth" else Primitive.string_get_unchecked b.text i
let _outside s start n = start < 0 || n < 0 || n > Primitive.string_length s - start
let _part caller s start n = if _outside s start n then invalid_arg caller else Primitive.string_sub_unchecked s start n
let sub b start n = _part "Buffer.sub" b.text start n
let truncate b n = b.text <- _part "Buffer.truncate" b.text 0 n
let add_string b s = b.text <- b.text ^ s
let add_char b c = add_string b (Primitive.string_make_unchecked 1 c)

let add_substring b s start n =
  if not (_outside s start n) then add_string b (Primitive.string_sub_unchecked s start n)
  else invalid_arg (if Primitive.since 503 then "Buffer.add_substring" else "Buffer.add_substring/add_subbytes")

let add_buffer b other = add_string b other.text
let output_buffer (_ : out_channel) (_ : t) = ()
