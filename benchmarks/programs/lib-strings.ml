(** Small additions to [String]. *)

(** [slice s i j] is the part of [s] from [i] up to [j], both clamped. *)
let slice s i j =
  let n = String.length s in
  let i = max 0 (min n i) in
  let j = max i (min n j) in
  String.sub s i (j - i)

let chop_suffix s suffix =
  let k = String.length s - String.length suffix in
  if k >= 0 && String.sub s k (String.length suffix) = suffix then Some (slice s 0 k) else None

let reverse s =
  let n = String.length s in
  String.init n (fun i -> s.[n - 1 - i])

let center width s =
  let room = width - String.length s in
  if room <= 0 then s else String.make (room / 2) ' ' ^ s ^ String.make (room - (room / 2)) ' '

let common_prefix a b =
  let n = min (String.length a) (String.length b) in
  let rec go i = if i < n && a.[i] = b.[i] then go (i + 1) else i in
  String.sub a 0 (go 0)
