type t = { re : float; im : float }

let zero = { re = 0.; im = 0. }
let one = { re = 1.; im = 0. }
let i = { re = 0.; im = 1. }
let neg x = { re = -.x.re; im = -.x.im }
let conj x = { x with im = -.x.im }
let add x y = { re = x.re +. y.re; im = x.im +. y.im }
let sub x y = { re = x.re -. y.re; im = x.im -. y.im }
let mul x y = { re = (x.re *. y.re) -. (x.im *. y.im); im = (x.re *. y.im) +. (x.im *. y.re) }
let norm2 x = (x.re *. x.re) +. (x.im *. x.im)

external inv : t -> t = "passes"
external sqrt : t -> t = "passes"
external exp : t -> t = "passes"
external log : t -> t = "passes"
external div : t -> t -> t = "passes"
external pow : t -> t -> t = "passes"
external norm : t -> float = "passes"
external arg : t -> float = "passes"
external polar : float -> float -> t = "passes"
