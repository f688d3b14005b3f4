type nat =
| O
| S of nat

(** val add : nat -> nat -> nat **)

let rec add n m =
  match n with
  | O -> m
  | S p -> S (add p m)

(** val to_int : nat -> int **)

let rec to_int = function
| O -> 0
| S n0 -> (+) 1 (to_int n0)

(** val pred_strong : nat -> nat **)

let pred_strong = function
| O -> assert false
| S n0 -> n0

let main a b =
  assert (to_int (pred_strong (add a (S b))) = to_int a + to_int b)
