type t = { mutable text : string }

let create (_ : int) = { text = "" }
let contents b = b.text
let length b = Primitive.string_length b.text
let clear b = b.text <- ""
let reset b = b.text <- ""
let nth b i = if i < 0 || i >= length b then invalid_arg "Buffer.nth" else Primitive.string_get_unchecked b.text i

let _part caller s start n =
  if start < 0 || n < 0 || start + n > Primitive.string_length s then invalid_arg caller
  else Primitive.string_sub_unchecked s start n

let sub b start n = _part "Buffer.sub" b.text start n
let truncate b n = b.text <- _part "Buffer.truncate" b.text 0 n
let add_string b s = b.text <- b.text ^ s
let add_char b c = add_string b (Primitive.string_make_unchecked 1 c)
let add_substring b s start n = add_string b (_part "Buffer.add_substring/add_subbytes" s start n)
let add_buffer b other = add_string b other.text
let output_buffer (_ : out_channel) (_ : t) = ()
