let main a b = assert (List.sort compare [a; b] = [min a b; max a b])
