type order = Buy of int | Sell of int

let apply stock = function
  | Buy n -> stock + abs n
  | Sell n -> if stock > 0 then stock - abs n else stock

let main orders = assert (List.fold_left apply 0 orders >= 0)
