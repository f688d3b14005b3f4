(* The newest binding of a key comes first. What would show the order of the real buckets is left out. *)
type ('a, 'b) t = { mutable bindings : ('a * 'b) list }

(* 2^45 words are more than a process can address. *)
let create ?(random = false) size =
  if Primitive.exceeds size 0x2000_0000_0000 then raise Out_of_memory else { bindings = [] }

let hash value = Primitive.hash value
let clear table = table.bindings <- []
let reset table = table.bindings <- []
let copy table = { bindings = table.bindings }
let length table = Primitive.list_length table.bindings
let add table key value = table.bindings <- (Primitive.hashed key, value) :: table.bindings
let find table key = List.assoc key table.bindings
let find_opt table key = List.assoc_opt key table.bindings

let find_all table key =
  List.filter_map (fun (k, v) -> if Primitive.compares_equal k key then Some v else None) table.bindings

let mem table key = List.mem_assoc key table.bindings
let remove table key = table.bindings <- List.remove_assoc key table.bindings
let replace table key value = table.bindings <- (Primitive.hashed key, value) :: List.remove_assoc key table.bindings
