let rec range i n = if i >= n then [] else i :: range (i + 1) n
let main a = List.iter (fun i -> a.(i) <- 0) (List.rev (range 0 (Array.length a)))
