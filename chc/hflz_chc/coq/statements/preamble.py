"""The Coq text with which every file starts, and the definitions that it gets on first use."""

PREAMBLE = """\
From Coq Require Import PeanoNat ZArith Lia ZifyBool.
Open Scope Z_scope.
Unset Lia Cache. Unset Nia Cache.
Set Warnings "-non-recursive,-non-full-mutual".

(* Proves facts about integers, Booleans and datatypes, after taking each [if] and [match] apart. *)
Create HintDb arith.
Ltac arith_cases :=
  match goal with
  | _ : context [match ?c with _ => _ end] |- _ => destruct c eqn:?
  | |- context [match ?c with _ => _ end] => destruct c eqn:?
  end.
Ltac arith_compare :=
  match goal with
  | |- context [@eq ?T ?a ?b] =>
    lazymatch goal with _ : a = b |- _ => fail | _ : a <> b |- _ => fail | _ => idtac end;
    lazymatch T with Z => fail | bool => fail | _ => idtac end;
    let D := fresh in assert (D : {a = b} + {a <> b}) by auto with arith nocore; destruct D
  end.
Ltac arith_close :=
  subst; repeat match goal with H : _ _ = _ _ |- _ => injection H; clear H; intros; subst end;
  first [ congruence | lia ].
Ltac arith :=
  cbv beta zeta; intros;
  first [ lia
        | autounfold with arith in *; cbv beta iota zeta in *; repeat arith_cases;
          first [ lia | congruence | Z.div_mod_to_equations; first [ lia | nia ]
                | repeat arith_compare; solve [ intuition arith_close ] ] ].
"""

DIVISION = """\
(* Division as in SMT-LIB: the remainder is not negative. What a division by zero yields is hidden by [Qed], so
   no proof can depend on it. *)
Definition div_by_zero (_ : Z) : Z. Proof. exact 0. Qed.
Definition mod_by_zero (_ : Z) : Z. Proof. exact 0. Qed.
Definition ediv (x y : Z) : Z := if y =? 0 then div_by_zero x else if 0 <? y then x / y else - (x / - y).
Definition emod (x y : Z) : Z := if y =? 0 then mod_by_zero x else if 0 <? y then x mod y else x mod - y.
#[local] Hint Unfold ediv emod : arith.
"""

ARRAYS = """\
(* An array is a function, and two arrays are equal if they agree at every index. *)
Definition store {A : Set} (a : Z -> A) (i : Z) (x : A) : Z -> A := fun j => if j =? i then x else a j.
Definition constant {A : Set} (x : A) : Z -> A := fun _ => x.
#[local] Hint Unfold store constant : arith.
"""

NAMES = ("div_by_zero", "mod_by_zero", "ediv", "emod", "store", "constant")
