let rec fix f x = f (fix f) x

let mc91 self x = if x > 100 then x - 10 else self (self (x + 11))

let main (n : int) = if n <= 101 then assert (fix mc91 n = 91)
