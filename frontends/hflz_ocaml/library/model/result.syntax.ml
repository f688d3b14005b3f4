let ( let* ) r f = Result.bind r f
let ( and* ) a b = Result.product a b
let ( let+ ) r f = Result.map f r
let ( and+ ) a b = Result.product a b
