type 'a ring = { data : 'a array; mutable head : int; mutable count : int }

let create capacity x = { data = Array.make capacity x; head = 0; count = 0 }
let wrap r i = if i >= Array.length r.data then i - Array.length r.data else i

let push r x =
  r.data.(wrap r (r.head + r.count)) <- x;
  if r.count = Array.length r.data then r.head <- wrap r (r.head + 1)
  else r.count <- r.count + 1

let pop r =
  if r.count = 0 then None
  else begin
    let x = r.data.(r.head) in
    r.head <- wrap r (r.head + 1);
    r.count <- r.count - 1;
    Some x
  end

let main capacity ops =
  if capacity > 0 then begin
    let r = create capacity 0 in
    List.iter (function Some x -> push r x | None -> ignore (pop r)) ops;
    assert (r.count <= capacity)
  end
