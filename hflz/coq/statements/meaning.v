(* The meaning of a system of fixpoint equations.

   A predicate takes data and other predicates. [below t f g] says that [f] implies [g], wherever the arguments of
   [f] are below those of [g]. So [below t f f] says that [f] is monotone. *)
Inductive shape : Type := on_nothing | on_data (D : Set) (rest : shape) | on_predicate (argument rest : shape).

Fixpoint predicate (t : shape) : Type :=
  match t with
  | on_nothing => Prop
  | on_data D r => D -> predicate r
  | on_predicate a r => predicate a -> predicate r
  end.

Fixpoint below (t : shape) : predicate t -> predicate t -> Prop :=
  match t with
  | on_nothing => fun f g => f -> g
  | on_data D r => fun f g => forall x y : D, x = y -> below r (f x) (g y)
  | on_predicate a r => fun f g => forall x y, below a x y -> below r (f x) (g y)
  end.

(* Applies a quantifier pointwise, which gives unions and intersections. *)
Fixpoint pointwise (t : shape) {A : Type} (Q : (A -> Prop) -> Prop) : (A -> predicate t) -> predicate t :=
  match t with
  | on_nothing => Q
  | on_data D r => fun f x => pointwise r Q (fun i => f i x)
  | on_predicate a r => fun f x => pointwise r Q (fun i => f i x)
  end.
Definition union t {A : Type} (P : A -> Prop) := pointwise t (fun holds => exists i, P i /\ holds i).
Definition intersection t {A : Type} (P : A -> Prop) := pointwise t (fun holds => forall i, P i -> holds i).

Section Meaning.
  Context {name : Set} (shape_of : name -> shape).
  Definition valuation := forall n, predicate (shape_of n).
  Definition all_below (X Y : valuation) := forall n, below _ (X n) (Y n).

  (* The greatest and the least fixpoint, after Knaster and Tarski. *)
  Definition nu (F : valuation -> valuation) : valuation := fun n => union _ (fun X => all_below X (F X)) (fun X => X n).
  Definition mu (F : valuation -> valuation) : valuation :=
    fun n => intersection _ (fun X => all_below (F X) X) (fun X => X n).

  (* Equations of one kind that stand together have one level, and the last have level 0. The fixpoint of each level
     is taken around those of the lower ones. *)
  Context (level : name -> nat) (is_nu : nat -> bool) (body : valuation -> valuation).
  Fixpoint solution (levels : nat) (outer : valuation) : valuation :=
    match levels with
    | O => body outer
    | S k => (if is_nu k then nu else mu) (fun X => solution k (fun n => if Nat.eqb (level n) k then X n else outer n))
    end.
  Definition meaning (levels : nat) := solution levels (fun n => union _ (fun _ : valuation => False) (fun X => X n)).
End Meaning.
